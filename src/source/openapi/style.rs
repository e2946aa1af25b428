//! Values as a parameter's `style` and `explode` spell them.

use percent_encoding::utf8_percent_encode;
use serde_json::Value;

use crate::ApiError;
use crate::source::secrets::RESERVED;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Items with this between them.
    Delimited(&'static str),
    Label,
    Matrix,
    Deep,
    Json,
    /// As it is, without escapes.
    Cookie,
}

#[derive(Clone, Copy)]
pub(super) struct Style {
    form: Form,
    explode: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { form: Form::Delimited(","), explode: true }
    }
}

pub(super) fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

impl Style {
    /// `is_pair` says that it stands in a query, a form or a cookie.
    pub fn of(parameter: &Value, is_pair: bool, is_swagger: bool) -> Self {
        let name = parameter["style"].as_str().or(parameter["collectionFormat"].as_str());
        let is_form = |media: &String| media.contains("urlencoded");
        let form = match name.unwrap_or_default() {
            _ if parameter["in"] == "querystring"
                && parameter["content"].as_object().is_some_and(|it| it.keys().any(is_form)) =>
            {
                Form::Delimited(",")
            }
            _ if parameter["content"].is_object()
                || parameter["contentType"] == "application/json" =>
            {
                Form::Json
            }
            "spaceDelimited" | "ssv" => Form::Delimited("%20"),
            "pipeDelimited" | "pipes" => Form::Delimited("%7C"),
            "tsv" => Form::Delimited("%09"),
            "label" => Form::Label,
            "matrix" => Form::Matrix,
            "deepObject" => Form::Deep,
            "cookie" => Form::Cookie,
            _ => Form::Delimited(","),
        };
        let usual = if is_swagger {
            name == Some("multi")
        } else {
            is_pair && matches!(name, None | Some("form" | "cookie"))
        };
        Self { form, explode: parameter["explode"].as_bool().unwrap_or(usual) }
    }

    /// The parts of a value, between which a delimiter goes.
    fn items(self, value: &Value, escape: fn(&str) -> String) -> Vec<String> {
        let between = if self.explode {
            "="
        } else if let Form::Delimited(mark) = self.form {
            mark
        } else {
            ","
        };
        match value {
            _ if self.form == Form::Json => vec![escape(&value.to_string())],
            Value::Array(items) => items.iter().map(|item| escape(&text(item))).collect(),
            Value::Object(fields) => fields
                .iter()
                .map(|(key, it)| format!("{}{between}{}", escape(key), escape(&text(it))))
                .collect(),
            scalar => vec![escape(&text(scalar))],
        }
    }

    pub fn header(self, value: &Value) -> String {
        self.items(value, str::to_owned).join(",")
    }

    pub fn path(self, name: &str, value: &Value) -> String {
        let items = self.items(value, encode);
        let name = encode(name);
        match (self.form, self.explode) {
            (Form::Label, explode) => format!(".{}", items.join(if explode { "." } else { "," })),
            (Form::Matrix, true) if value.is_object() => format!(";{}", items.join(";")),
            (Form::Matrix, true) => items.iter().map(|item| format!(";{name}={item}")).collect(),
            (Form::Matrix, false) => format!(";{name}={}", items.join(",")),
            _ => items.join(","),
        }
    }

    /// For a parameter that stands for all of the query.
    pub fn whole_query(self, value: &Value) -> String {
        match value {
            Value::Object(fields) if self.form != Form::Json => {
                let pairs = fields.iter().flat_map(|(name, it)| Self::default().pairs(name, it));
                pairs.collect::<Vec<_>>().join("&")
            }
            _ => encode(&text(value)),
        }
    }

    pub fn cookies(self, name: &str, value: &Value) -> Result<Vec<String>, ApiError> {
        if self.form != Form::Cookie || value.is_null() {
            return Ok(self.pairs(name, value));
        }
        let items = self.items(value, str::to_owned);
        if items.iter().any(|item| item.contains(';')) {
            return Err(ApiError::invalid_argument(format!("{name} cannot have a semicolon")));
        }
        Ok(match (self.explode, value) {
            (true, Value::Object(_)) => items,
            (true, _) => items.iter().map(|item| format!("{name}={item}")).collect(),
            (false, _) => vec![format!("{name}={}", items.join(","))],
        })
    }

    /// Encoded `name=value` pairs.
    pub fn pairs(self, name: &str, value: &Value) -> Vec<String> {
        let pair = |item: &String| format!("{}={item}", encode(name));
        let is_nested = |part: &Value| part.is_object() || part.is_array();
        let deep = Self { form: Form::Deep, explode: true };
        match (self.form, value) {
            (_, Value::Null) => Vec::new(),
            (Form::Json, _) => self.items(value, encode).iter().map(pair).collect(),
            // This is how a form clears a list or a map.
            (Form::Deep, _)
                if *value == serde_json::json!([]) || *value == serde_json::json!({}) =>
            {
                vec![pair(&String::new())]
            }
            (Form::Deep, Value::Object(fields)) => fields
                .iter()
                .flat_map(|(key, it)| self.pairs(&format!("{name}[{key}]"), it))
                .collect(),
            (Form::Deep, Value::Array(items)) => items
                .iter()
                .enumerate()
                .flat_map(|(at, it)| self.pairs(&format!("{name}[{at}]"), it))
                .collect(),
            // OpenAPI leaves these open. Brackets are what servers read.
            (_, Value::Object(fields)) if fields.values().any(is_nested) => deep.pairs(name, value),
            (_, Value::Array(items)) if items.iter().any(is_nested) => deep.pairs(name, value),
            (_, Value::Object(_)) if self.explode => self.items(value, encode),
            (Form::Delimited(mark), _) if !self.explode => {
                vec![pair(&self.items(value, encode).join(mark))]
            }
            _ => self.items(value, encode).iter().map(pair).collect(),
        }
    }
}
