//! A spec as Markdown, for people.

use super::rules::description;
use super::typescript::{LARGE, signature, type_text};
use crate::spec::{Effect, Kind, Object, Rest, Schema, Spec};

impl Spec {
    /// The API's documentation as Markdown.
    pub fn markdown(&self) -> String {
        let mut parts = vec!["# API".to_owned()];
        parts.extend(self.doc().map(str::to_owned));
        parts.extend(self.group_docs().map(|(group, doc)| format!("{}: {doc}", code(group))));
        parts.push("## Methods".into());
        for method in self.methods() {
            parts.push(format!("### {}", code(method.name())));
            parts.push(format!(
                "```ts\n{}.{}{}\n```",
                self.scope().api_name(),
                method.name(),
                signature(method, None)
            ));
            parts.extend(method.doc().map(str::to_owned));
            parts.push(match method.effect() {
                Effect::Read => "Only reads.".into(),
                Effect::Write => "Writes.".into(),
                Effect::WriteWithApproval => "Writes, and always needs approval.".into(),
            });
            let fields = method.own_params().map(|(name, it)| (name.clone(), it.clone())).collect();
            parts.extend(table("Argument", &Object { fields, rest: Rest::Closed }));
            parts.extend(
                method
                    .row()
                    .map(|_| "A table. Its query takes `where`, `orderBy` and `limit`, and `summarize` groups its rows.".into()),
            );
            parts.extend(method.is_typed_as_large().then(|| LARGE.to_owned()));
            if let Kind::Object(object) = &method.result.kind {
                parts.extend(table("Result field", object));
            }
        }
        let scope = super::scope_text(self);
        parts.extend((!scope.is_empty()).then(|| format!("## Globals\n\n````ts{scope}````")));
        let own = [("input", self.input()), ("Output", self.output())];
        let named = self.named_types().map(|name| (name, self.types().get(name)));
        for (index, (name, schema)) in own
            .into_iter()
            .chain(named)
            .filter_map(|(name, schema)| Some((name, schema?)))
            .enumerate()
        {
            parts.extend((index == 0).then(|| "## Types".to_owned()));
            parts.push(format!("### {}", code(name)));
            parts.extend(Some(description(schema)).filter(|text| !text.is_empty()));
            parts.extend(match &schema.kind {
                Kind::Object(object) if !matches!(object.rest, Rest::Of(_)) => {
                    table("Field", object)
                }
                _ => Some(code(&type_text(schema))),
            });
        }
        parts.join("\n\n") + "\n"
    }
}

fn table(title: &str, object: &Object) -> Option<String> {
    let mut text = format!("| {title} | Type | Required | Notes |\n|---|---|---|---|");
    rows(&mut text, "", object);
    (!object.fields.is_empty()).then_some(text)
}

/// A row for each field, and for the fields of the unnamed objects inside it.
fn rows(text: &mut String, prefix: &str, object: &Object) {
    for (name, field) in &object.fields {
        let path = format!("{prefix}{name}");
        let inner = unnamed_object(&field.schema);
        let kind =
            inner.map_or_else(|| type_text(&field.schema), |(_, tail)| format!("object{tail}"));
        let required = if field.optional { "no" } else { "yes" };
        let notes = description(&field.schema).replace('<', "&lt;");
        let cells = [code(&path), code(&kind), required.into(), notes];
        let cells = cells.map(|cell| cell.replace('|', "\\|").replace(['\r', '\n'], " "));
        *text += &format!("\n| {} |", cells.join(" | "));
        if let Some((object, tail)) = inner {
            rows(text, &format!("{path}{tail}."), object);
        }
    }
}

fn unnamed_object(schema: &Schema) -> Option<(&Object, &'static str)> {
    let (schema, tail) = match &schema.kind {
        Kind::Array(item) => (&**item, "[]"),
        _ => (schema, ""),
    };
    match &schema.kind {
        Kind::Object(object) if !object.fields.is_empty() => Some((object, tail)),
        _ => None,
    }
}

/// A code span that no backtick in the text can end.
fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}
