//! The part of an API that a request is about, in as few tokens as it can be shown in.

use super::super::likeness;
use super::super::lists::List;
use super::super::names::{letters, plain};
use crate::Spec;
use crate::emit::{found, is_large, property_key, scope_text, signature, type_text};
use crate::spec::{Kind, Method, Schema};

/// An API of methods with arguments is shown whole up to this size.
const MAX_METHODS: usize = 8;
/// Bytes that are shown of an API which has to be searched.
const MAX_TYPES: usize = 3000;
const MAX_LISTS: usize = 3;

pub(super) struct Focus {
    pub types: String,
    /// Statements that fetch its lists, with which the model's reply is begun.
    pub loads: String,
    /// The kinds of worked example that suit it.
    pub marks: Vec<&'static str>,
}

/// The lists that are most like the request.
fn choose<'l, 's>(lists: &'l [List<'s>], request: &str) -> Vec<&'l List<'s>> {
    let describe = |list: &List| match &list.record.kind {
        Kind::Object(object) => {
            object.fields.keys().fold(list.noun.clone(), |all, it| all + " " + it)
        }
        _ => list.noun.clone(),
    };
    let mut likest = likeness::ranked(request, lists.iter().map(describe));
    likest.truncate(MAX_LISTS);
    likest.sort();
    likest.into_iter().map(|index| &lists[index]).collect()
}

/// The names of the lists that a request is about.
pub fn relevant_methods(spec: &Spec, request: &str) -> Vec<String> {
    choose(&List::all(spec), request).iter().map(|list| list.method.name.clone()).collect()
}

/// With `is_only_read`, fields have plain names, which are mapped back after a dot.
fn interface(name: &str, schema: &Schema, is_only_read: bool) -> String {
    let Kind::Object(object) = &schema.kind else {
        return format!("type {name} = {};", type_text(schema));
    };
    let field = |(key, field): (&String, &crate::spec::Field)| {
        let is_date = field
            .schema
            .members()
            .iter()
            .any(|it| it.format().is_some_and(|it| it.contains("date")));
        let note = field.schema.doc.as_deref().or(is_date.then_some("YYYY-MM-DD"));
        let note =
            note.map(|note| format!(" /* {} */", note.replace("*/", "* /").replace('\n', " ")));
        let is_alone =
            object.fields.keys().filter(|it| letters(&plain(it)) == letters(&plain(key))).count()
                == 1;
        let mark = if field.optional { "?" } else { "" };
        format!(
            " {}{mark}: {}{};",
            if is_only_read && is_alone { plain(key) } else { property_key(key).to_string() },
            type_text(&field.schema),
            note.unwrap_or_default()
        )
    };
    format!("interface {name} {{{} }}", object.fields.iter().map(field).collect::<String>())
}

impl Focus {
    pub fn of(spec: &Spec, request: &str) -> Self {
        if spec.methods().len() > MAX_METHODS
            && spec.methods().any(|it| it.row().is_none())
            && is_large(spec, MAX_TYPES * 4)
        {
            return Self {
                types: found(spec, request, MAX_TYPES),
                loads: String::new(),
                marks: vec!["", "call"],
            };
        }
        let lists = List::all(spec);
        let is_list =
            |method: &&Method| lists.iter().any(|list| std::ptr::eq(list.method, *method));
        let mut others: Vec<&Method> = spec.methods().filter(|it| !is_list(it)).collect();
        if others.len() > MAX_METHODS {
            let describe = |it: &&Method| format!("{} {}", it.name, it.doc().unwrap_or_default());
            let likest = likeness::ranked(request, others.iter().map(describe));
            others = likest.into_iter().take(MAX_METHODS).map(|index| others[index]).collect();
        }
        let chosen = choose(&lists, request);
        let (large, loaded): (Vec<&List>, Vec<_>) =
            chosen.iter().partition(|it| it.method.is_typed_as_large());
        // With other methods on offer, a list may be beside the point.
        let loaded: Vec<&List> =
            loaded.into_iter().filter(|_| others.is_empty() && spec.input().is_none()).collect();
        let unloaded =
            chosen.iter().filter(|it| loaded.iter().all(|own| !std::ptr::eq(*own, **it)));
        let declared: Vec<&Method> =
            unloaded.map(|it| it.method).chain(others.iter().copied()).collect();

        let roots =
            declared.iter().flat_map(|it| it.schemas()).chain(loaded.iter().map(|it| it.record));
        let named = spec.types().reached(
            roots
                .chain(spec.scope().globals.values().map(|it| &it.schema))
                .chain(spec.input())
                .chain(spec.output()),
        );
        let mut lines: Vec<String> =
            loaded.iter().map(|it| interface(&it.noun, it.record, true)).collect();
        let unseen = named.into_iter().filter(|name| loaded.iter().all(|it| it.noun != *name));
        let params = declared.iter().flat_map(|it| it.own_params()).map(|(_, it)| &it.schema);
        let written = spec.types().reached(params.chain(spec.output()));
        lines.extend(unseen.filter_map(|name| {
            Some(interface(name, spec.types().get(name)?, !written.contains(name)))
        }));
        if !declared.is_empty() {
            lines.push("declare const api: {".into());
            lines.extend(declared.iter().map(|method| declaration(method)));
            lines.push("};".into());
        }
        lines.extend(Some(scope_text(spec).trim().to_owned()).filter(|it| !it.is_empty()));
        lines.extend(
            spec.input().map(|input| format!("declare const input: {};", type_text(input))),
        );
        lines.extend(
            spec.output()
                .map(|output| format!("declare function main(): Promise<{}>;", type_text(output))),
        );

        let is_nested = |list: &&List| {
            list.record.parts().any(|it| it.parts().any(|_| !matches!(it.kind, Kind::Union(_))))
        };
        let marks = [
            ("", large.is_empty()),
            ("join", loaded.len() > 1),
            ("nested", loaded.iter().any(is_nested)),
            ("large", !large.is_empty()),
            ("call", !others.is_empty()),
        ];
        Self {
            types: lines.join("\n"),
            loads: loaded
                .iter()
                .map(|it| format!("  const {} = {};\n", it.variable(), it.fetch()))
                .collect(),
            marks: marks.into_iter().filter(|(_, suits)| *suits).map(|(mark, _)| mark).collect(),
        }
    }
}

fn declaration(method: &Method) -> String {
    let note = method
        .doc()
        .map(|doc| format!(" // {}", doc.replace(['\n', '\r'], " ")))
        .unwrap_or_default();
    let shape = match (method.row(), method.is_typed_as_large()) {
        (Some(_), _) if method.own_params().next().is_some() => signature(method, None),
        (Some(row), true) => format!("(): AsyncIterable<{}>", type_text(row)),
        (Some(row), _) => format!("(): Promise<{}[]>", type_text(row)),
        (None, _) => signature(method, None),
    };
    format!("  {}{shape};{note}", method.name)
}
