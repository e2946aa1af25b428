//! Turns a small model's draft into a whole script: adds the helpers that it calls, and mends what
//! can be mended for certain.

use std::collections::HashSet;

use crate::spec::{Kind, Schema};
use crate::{Diagnostic, Spec};

fn calls(code: &str, name: &str) -> bool {
    code.match_indices(&format!("{name}(")).any(|(at, _)| {
        !code[..at].ends_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '$'))
    })
}

pub(super) fn with_helpers(code: &str) -> String {
    let blocks = include_str!("helpers.ts").split("\n\n");
    let named =
        |block: &'static str| Some((block.strip_prefix("function ")?.split_once('<')?.0, block));
    let (mut unused, mut whole): (Vec<_>, _) =
        (blocks.filter_map(named).collect(), code.trim_end().to_owned());
    let declared =
        |name| ["function", "const", "let"].iter().any(|it| code.contains(&format!("{it} {name}")));
    while let Some(index) =
        unused.iter().position(|(name, _)| calls(&whole, name) && !declared(*name))
    {
        whole = format!("{whole}\n\n{}", unused.remove(index).1.trim_end());
    }
    whole
}

pub(super) fn field_names<'s>(schema: &'s Schema, names: &mut HashSet<&'s str>) {
    if let Kind::Object(object) = &schema.kind {
        names.extend(object.fields.keys().map(String::as_str));
    }
    schema.parts().for_each(|part| field_names(part, names));
}

/// The code before the dot of the field that an error is about, that field, and the rest.
fn around<'c>(code: &'c str, error: &Diagnostic) -> Option<(&'c str, &'c str, &'c str)> {
    let line = code.split_inclusive('\n').nth((error.place.line as usize).checked_sub(1)?)?;
    let column = line.char_indices().nth((error.place.column as usize).checked_sub(1)?)?.0;
    let (before, rest) = code.split_at(line.as_ptr() as usize - code.as_ptr() as usize + column);
    let (wrong, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    Some((before.strip_suffix('.')?, wrong, after))
}

pub(super) fn misreads_a_group(error: &Diagnostic) -> bool {
    error.known_fields == ["key", "rows"]
}

/// What was probably meant where the helpers were mixed up. One counts only if it leaves no other error.
pub(super) fn guesses(code: &str, error: &Diagnostic) -> Vec<String> {
    let one_row =
        code.replace("topBy(", "maxBy(").replace("bottomBy(", "minBy(").replace(", 1).", ").");
    let key = around(code, error).filter(|_| misreads_a_group(error));
    [one_row]
        .into_iter()
        .filter(|it| it != code)
        .chain(key.map(|(before, _, after)| format!("{before}.key{after}")))
        .collect()
}

/// The code with a misspelt field put right, if the API has just one that differs only in case or punctuation.
pub(super) fn mended(code: &str, error: &Diagnostic, spec: &Spec) -> Option<String> {
    let (before, wrong, after) = around(code, error)?;
    let mut names = HashSet::new();
    let named = spec.named_types().filter_map(|name| spec.types().get(name));
    named
        .chain(spec.methods().map(|method| &method.result))
        .for_each(|it| field_names(it, &mut names));
    let plain = |name: &str| name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    let mut same = names.into_iter().filter(|name| *name != wrong && plain(name) == plain(wrong));
    let right = same.next().filter(|_| same.next().is_none())?;
    let access = match (crate::spec::names::is_identifier(right), before.ends_with('?')) {
        (true, _) => format!(".{right}"),
        (false, optional) => {
            format!("{}[{}]", if optional { "." } else { "" }, serde_json::Value::from(right))
        }
    };
    Some(format!("{before}{access}{after}"))
}
