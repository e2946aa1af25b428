//! What an operation takes as its request's body.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::media::{essence, is_json, is_json_sequence, is_text};
use super::operation::{Declared, Reader};
use super::style::Style;
use crate::schema::{Kind, Schema};

const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const FILE_DOC: &str = "A file's content in base64, alone or with its name.";
/// The schemas that are looked through for one form's files.
const BUDGET: usize = 200;

pub(super) struct Body {
    pub media: String,
    pub form: Form,
    pub required: bool,
    pub styles: IndexMap<String, Style>,
    /// The fields that are files.
    pub files: Vec<String>,
    /// The media types that each field may have, with commas between them.
    pub part_types: IndexMap<String, String>,
}

/// Where a body can have several, the first of these is chosen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    Json,
    UrlEncoded,
    Multipart,
    /// JSON values, one after another.
    Sequence,
    Text,
    File,
}

impl Form {
    fn of(media: &str) -> Self {
        match &*essence(media) {
            media if is_json(media) => Self::Json,
            media if media.contains("urlencoded") => Self::UrlEncoded,
            media if media.starts_with("multipart/") => Self::Multipart,
            media if is_text(media) => Self::Text,
            _ => Self::File,
        }
    }
}

/// A file as a script gives it.
fn file_schema() -> Value {
    let text = |doc: &str| json!({ "type": "string", "description": doc });
    let properties = json!({ "content": text("In base64."), "name": text("Its file name."), "type": text("Its media type.") });
    json!({
        "description": FILE_DOC,
        "anyOf": [{ "type": "string" }, { "properties": properties, "required": ["content"], "additionalProperties": false }],
    })
}

impl<'a> Reader<'a> {
    pub fn body(
        &mut self,
        json: &'a Value,
        declared: &Declared<'a>,
    ) -> Result<Option<(Body, Schema)>, String> {
        let Some((media, content, required)) = self.content(json, declared)? else {
            return Ok(None);
        };
        let encodings = || content["encoding"].as_object().into_iter().flatten();
        let is_swagger = self.document.get("swagger").is_some();
        let mut body = Body {
            form: Form::of(&media),
            media: if media == "*/*" { "application/json".into() } else { media },
            required,
            styles: encodings()
                .map(|(name, it)| (name.clone(), Style::of(it, true, is_swagger)))
                .collect(),
            files: Vec::new(),
            part_types: encodings()
                .filter_map(|(name, it)| Some((name.clone(), it["contentType"].as_str()?.into())))
                .collect(),
        };
        let item = content.get("itemSchema");
        let schema = match body.form {
            Form::Multipart
                if item
                    .or(content.get("prefixEncoding"))
                    .or(content.get("itemEncoding"))
                    .is_some() =>
            {
                return Err("its body has parts without names (`prefixEncoding`, `itemEncoding`), which cannot be sent".into());
            }
            Form::Multipart => {
                let form = self.with_files(&content["schema"], &mut body, &mut { BUDGET });
                self.requests.schema(&form)
            }
            Form::Text if let Some(item) = item.filter(|_| is_json_sequence(&body.media)) => {
                body.form = Form::Sequence;
                Schema::array(self.requests.schema(item))
            }
            Form::Text | Form::Sequence => Kind::String.into(),
            Form::File => self.requests.schema(&file_schema()),
            Form::Json | Form::UrlEncoded => self.requests.schema(&content["schema"]),
        };
        Ok(Some((body, schema)))
    }

    /// The media type, what describes it, and whether it is required.
    fn content(
        &self,
        json: &'a Value,
        declared: &Declared<'a>,
    ) -> Result<Option<(String, Value, bool)>, String> {
        let request = self.follow(&json["requestBody"])?;
        let contents = request["content"].as_object().into_iter().flatten();
        if let Some((media, content)) = contents.min_by_key(|(media, _)| Form::of(media)) {
            return Ok(Some((
                media.clone(),
                self.follow(content)?.clone(),
                request["required"] == true,
            )));
        }
        let consumes = json["consumes"].as_array().or(self.document["consumes"].as_array());
        let consumed =
            consumes.into_iter().flatten().filter_map(Value::as_str).min_by_key(|it| Form::of(it));
        let placed = |wanted: &'static str| {
            let all = declared.iter().filter(move |((place, _), _)| *place == wanted);
            all.map(|((_, name), it)| (*name, *it))
        };
        if let Some((_, parameter)) = placed("body").next() {
            let media = consumed.unwrap_or("application/json");
            return Ok(Some((media.into(), parameter.clone(), parameter["required"] == true)));
        }
        if placed("formData").next().is_none() {
            return Ok(None);
        }
        let required: Vec<_> = placed("formData")
            .filter(|(_, it)| it["required"] == true)
            .map(|(name, _)| name)
            .collect();
        let properties: Value = placed("formData").map(|(name, it)| (name, it.clone())).collect();
        let has_file = placed("formData").any(|(_, it)| it["type"] == "file")
            || consumed.is_some_and(|it| Form::of(it) == Form::Multipart);
        let media =
            if has_file { "multipart/form-data" } else { "application/x-www-form-urlencoded" };
        let form = json!({ "schema": { "properties": properties, "required": required }, "encoding": properties });
        Ok(Some((media.into(), form, !required.is_empty())))
    }

    /// A form's schema, with each file as a script gives it, however the form is composed.
    fn with_files(&self, schema: &Value, body: &mut Body, budget: &mut usize) -> Value {
        let Some(mut keywords) = self.opened(schema, budget) else { return schema.clone() };
        for member in members(&mut keywords) {
            *member = self.with_files(member, body, budget);
        }
        for (name, field) in
            keywords.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
        {
            let stated = body.part_types.get(name);
            let is_binary = stated.is_some_and(|it| !is_text(it) && !is_json(it));
            let mut media = None;
            if let Some(as_file) = self.as_file(field, is_binary, &mut media, &mut { BUDGET }) {
                *field = as_file;
                body.files.push(name.clone());
                if let Some(media) = media {
                    body.part_types.entry(name.clone()).or_insert(media);
                }
            }
        }
        keywords.into()
    }

    /// None if a field can be no file. `media` gets the type that its schema states.
    fn as_file(
        &self,
        schema: &Value,
        is_binary: bool,
        media: &mut Option<String>,
        budget: &mut usize,
    ) -> Option<Value> {
        let mut keywords = self.opened(schema, budget)?;
        let text = |key: &str| keywords.get(key).and_then(Value::as_str);
        let is_plain = ["type", "items", "properties"]
            .iter()
            .chain(&COMBINERS)
            .all(|it| !keywords.contains_key(*it));
        let has_raw_content =
            text("contentMediaType").is_some() && text("contentEncoding").is_none();
        if text("type") == Some("file")
            || text("format") == Some("binary")
            || has_raw_content
            || is_binary && is_plain
        {
            *media = text("contentMediaType").map(str::to_owned);
            let mut file = file_schema();
            if let Some(doc) = text("description") {
                file["description"] = format!("{doc}\n{FILE_DOC}").into();
            }
            let types = keywords.get("type").and_then(Value::as_array);
            let is_nullable = types.is_some_and(|it| it.contains(&"null".into()));
            file["nullable"] =
                (is_nullable || keywords.get("nullable") == Some(&true.into())).into();
            return Some(file);
        }
        let mut has_file = false;
        let mut mend = |part: &mut Value| {
            if let Some(file) = self.as_file(part, is_binary, media, budget) {
                *part = file;
                has_file = true;
            }
        };
        members(&mut keywords).for_each(&mut mend);
        keywords.get_mut("items").into_iter().for_each(mend);
        has_file.then(|| keywords.into())
    }

    /// A copy of a schema's keywords, past any `$ref`.
    fn opened(&self, schema: &Value, budget: &mut usize) -> Option<Map<String, Value>> {
        *budget = budget.checked_sub(1)?;
        super::document::follow(self.document, schema).ok()?.as_object().cloned()
    }
}

fn members(keywords: &mut Map<String, Value>) -> impl Iterator<Item = &mut Value> {
    let lists = keywords.iter_mut().filter(|(key, _)| COMBINERS.contains(&key.as_str()));
    lists.filter_map(|(_, list)| list.as_array_mut()).flatten()
}
