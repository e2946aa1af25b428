//! A spec as a `.d.ts` file.

use indexmap::IndexMap;
use serde_json::Value;

use super::rules::description;
use crate::spec::{Delivery, Effect, Kind, Method, Object, Rest, Schema, Spec, names};

pub(super) const LARGE: &str = "Too large for an array: use `summarize`, or read it with `for await` and keep only running totals. `orderBy` needs a `limit`.";

impl Spec {
    /// TypeScript declarations of `api` and its types: all that a model learns of it.
    pub fn typescript(&self) -> String {
        let mut out = String::new();
        if self.methods().any(|method| method.row().is_some()) {
            out += concat!(include_str!("tables.d.ts"), "\n");
        }
        for name in self.named_types() {
            out.extend(self.types().get(name).map(|schema| named_type(name, schema)));
        }
        comment(&mut out, self.doc().unwrap_or_default(), 0);
        out += &format!("declare const {}: {{\n", self.scope().api_name());
        members(
            &mut out,
            self.methods().map(|method| (method.name(), method)).collect(),
            1,
            &|group| self.group_docs().find(|it| it.0 == group).map(|it| it.1),
        );
        out += "};\n";
        out + &signature_text(self)
    }
}

pub(super) fn named_type(name: &str, schema: &Schema) -> String {
    let mut out = String::new();
    let text = block(schema, Some(0));
    comment(&mut out, &description(schema), 0);
    out + &match &schema.kind {
        Kind::Object(Object { rest: Rest::Unsaid | Rest::Closed, fields })
            if !fields.is_empty() =>
        {
            format!("interface {name} {text}\n\n")
        }
        _ => format!("type {name} = {text};\n\n"),
    }
}

/// All that a script has besides `api`, and what it must return.
pub(super) fn signature_text(spec: &Spec) -> String {
    let mut out = scope_text(spec);
    for (start, schema) in
        [("declare const input:", spec.input()), ("type Output =", spec.output())]
    {
        let Some(schema) = schema else { continue };
        out += "\n";
        comment(&mut out, &description(schema), 0);
        out += &format!("{start} {};\n", block(schema, Some(0)));
    }
    out
}

/// The globals with their values, and the helpers.
pub fn scope_text(spec: &Spec) -> String {
    let mut out = String::new();
    for (name, global) in &spec.scope().globals {
        out += "\n";
        let doc = format!("{}\nIts value: {}", description(&global.schema), literal(&global.value));
        comment(&mut out, doc.trim_start(), 0);
        out += &format!("declare const {name}: {};\n", block(&global.schema, Some(0)));
    }
    spec.scope().helpers.iter().fold(out, |out, helpers| format!("{out}\n{}", helpers.declarations))
}

/// Methods by what is left of their names; those that share a first part form an object.
pub(super) fn members<'d>(
    out: &mut String,
    methods: Vec<(&str, &Method)>,
    level: usize,
    doc_of_group: &dyn Fn(&str) -> Option<&'d str>,
) {
    let indent = "  ".repeat(level);
    let mut groups: IndexMap<&str, Vec<(&str, &Method)>> = IndexMap::new();
    for (name, method) in methods {
        if let Some((group, rest)) = name.split_once('.') {
            groups.entry(group).or_default().push((rest, method));
        } else {
            comment(out, &method_doc(method), level);
            *out += &format!("{indent}{name}{};\n", signature(method, Some(level)));
        }
    }
    for (group, methods) in groups {
        let path =
            methods.first().and_then(|(rest, it)| it.name().strip_suffix(rest)?.strip_suffix('.'));
        comment(out, path.and_then(doc_of_group).unwrap_or_default(), level);
        *out += &format!("{indent}{group}: {{\n");
        members(out, methods, level + 1, doc_of_group);
        *out += &format!("{indent}}};\n");
    }
}

fn method_doc(method: &Method) -> String {
    let mut lines: Vec<String> = method.doc.iter().cloned().collect();
    for (name, param) in &method.params.fields {
        let text = description(&param.schema);
        let name = names::parameter_name(name);
        lines.extend((!text.is_empty()).then(|| format!("@param {name} {text}")));
    }
    lines.extend(method.is_typed_as_large().then(|| LARGE.to_owned()));
    let result = description(&method.result);
    lines.extend((!result.is_empty()).then(|| format!("@returns {result}")));
    lines.extend((method.effect != Effect::Read).then(|| "@writes".to_owned()));
    lines.join("\n")
}

/// `(a: A): R`, over several lines if `level` says how far it is indented.
pub fn signature(method: &Method, level: Option<usize>) -> String {
    signature_with(method, level, |row| match method.is_typed_as_large() {
        true => format!("AsyncIterable<{row}> & Summarizable<{row}>"),
        false => format!("Rows<{row}>"),
    })
}

/// `rows` gives a table's result for the type of its rows.
fn signature_with(method: &Method, level: Option<usize>, rows: impl Fn(&str) -> String) -> String {
    let required = method.required_arguments();
    let params = method.own_params().enumerate().map(|(index, (name, param))| {
        let name = names::parameter_name(name);
        let text = block(&param.schema, level);
        match (param.optional, index < required) {
            (false, _) => format!("{name}: {text}"),
            (true, true) => format!("{name}: {text} | undefined"),
            (true, false) => format!("{name}?: {text}"),
        }
    });
    let mut params: Vec<String> = params.collect();
    if let Some(row) = method.row() {
        let row = block(row, level);
        params.push(format!("{}?: Query<{row}>", method.query_name()));
        return format!("({}): {}", params.join(", "), rows(&row));
    }
    let result = match method.result.kind {
        Kind::Null => "void".to_owned(),
        _ => block(&method.result, level),
    };
    let result = match method.delivery {
        Delivery::Value => result,
        _ => format!("Promise<{result}>"),
    };
    format!("({}): {result}", params.join(", "))
}

/// A type on one line, without its docs.
pub fn type_text(schema: &Schema) -> String {
    block(schema, None)
}

fn block(schema: &Schema, level: Option<usize>) -> String {
    let list = |parts: &[Schema], between| {
        let mut texts: Vec<_> = parts.iter().map(|part| block(part, level)).collect();
        texts.dedup();
        texts.join(between)
    };
    match &schema.kind {
        Kind::Any => "any".into(),
        Kind::Never => "never".into(),
        Kind::Null => "null".into(),
        Kind::Boolean => "boolean".into(),
        Kind::Integer | Kind::Number => "number".into(),
        Kind::String => "string".into(),
        Kind::Const(value) => literal(value),
        Kind::Array(item) => match &item.kind {
            Kind::Union(_) | Kind::Object(Object { rest: Rest::Of(_), .. }) => {
                format!("({})[]", block(item, level))
            }
            _ => format!("{}[]", block(item, level)),
        },
        Kind::Tuple(parts) => format!("[{}]", list(parts, ", ")),
        Kind::Union(members) => list(members, " | "),
        Kind::Object(object) => object_text(object, level),
        Kind::Ref(name) => name.clone(),
    }
}

fn object_text(object: &Object, level: Option<usize>) -> String {
    let mut text = String::from("{");
    for (name, field) in &object.fields {
        let inner = level.map(|level| level + 1);
        match inner {
            Some(inner) => {
                text.push('\n');
                comment(&mut text, &description(&field.schema), inner);
                text += &"  ".repeat(inner);
            }
            None => text.push(' '),
        }
        let mark = if field.optional { "?" } else { "" };
        text += &format!("{}{mark}: {};", property_key(name), block(&field.schema, inner));
    }
    match level {
        _ if object.fields.is_empty() => text.push('}'),
        Some(level) => text += &format!("\n{}}}", "  ".repeat(level)),
        None => text += " }",
    }
    let Rest::Of(rest) = &object.rest else { return text };
    let rest = format!("{{ [key: string]: {} }}", block(rest, level));
    if object.fields.is_empty() { rest } else { format!("{text} & {rest}") }
}

/// JSON, less the two line breaks that it allows inside a string and TypeScript counts as lines.
fn literal(value: &Value) -> String {
    value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

/// A name as it is written before the colon in an object.
pub fn property_key(name: &str) -> String {
    if names::is_identifier(name) { name.to_owned() } else { literal(&name.into()) }
}

fn comment(out: &mut String, text: &str, level: usize) {
    let indent = "  ".repeat(level);
    let text = text.replace("*/", "*\\/");
    match text.lines().collect::<Vec<_>>().as_slice() {
        [] => {}
        [line] => *out += &format!("{indent}/** {line} */\n"),
        lines => {
            *out += &format!("{indent}/**\n");
            for line in lines {
                *out += format!("{indent} * {line}").trim_end();
                out.push('\n');
            }
            *out += &format!("{indent} */\n");
        }
    }
}

/// A method as `name(a: A): R`, on one line. Saved scripts are compared with it, so its form must not change.
fn declaration(method: &Method) -> String {
    let rows = if method.is_large_table() { "AsyncIterable" } else { "Rows" };
    format!("{}{}", method.name(), signature_with(method, None, |row| format!("{rows}<{row}>")))
}

/// The same with a mark that changes when any type that it leads to does. Saved scripts keep this.
pub fn marked_declaration(spec: &Spec, method: &Method) -> String {
    let reached = spec.types().reached(method.schemas());
    let texts = reached.iter().filter_map(|name| spec.types().get(name)).map(type_text);
    // FNV-1a, because the standard library's hash may change between releases.
    let mix = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!(
        "{} #{:08x}",
        declaration(method),
        texts.flat_map(String::into_bytes).fold(0x811c_9dc5, mix)
    )
}
