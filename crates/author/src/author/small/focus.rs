//! The part of an API that a request is about, in as few tokens as it can be shown in.

use std::collections::HashSet;

use heck::ToLowerCamelCase;

use super::finish::field_names;
use super::words::words;
use crate::emit::{found, is_large, property_key, scope_text, signature, type_text};
use crate::spec::search::stem;
use crate::spec::{Kind, Method, Rest, Schema, names};
use crate::{Effect, Spec};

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

/// A method that gives a list of records, with no need of arguments.
struct List<'s> {
    method: &'s Method,
    record: &'s Schema,
    noun: String,
    /// The expression that gives the array.
    fetch: String,
}

fn list<'s>(spec: &'s Spec, method: &'s Method) -> Option<List<'s>> {
    let types = spec.types();
    let call = format!("await api.{}()", method.name);
    let is_record = |schema: &Schema| matches!(types.resolve(schema).kind, Kind::Object(_));
    let own = method.name.rsplit('.').next()?;
    let (record, noun, fetch) = match &types.resolve(&method.result).kind {
        _ if method.effect != Effect::Read || method.required_arguments() > 0 => return None,
        Kind::Array(item) => (&**item, own, call),
        Kind::Object(object) => match &object.rest {
            Rest::Of(entry) if object.fields.is_empty() => {
                (&**entry, own, format!("Object.values({call})"))
            }
            _ => {
                let mut lists =
                    object.fields.iter().filter_map(|(name, field)| match &field.schema.kind {
                        Kind::Array(item) if is_record(item) && names::is_identifier(name) => {
                            Some((name, item))
                        }
                        _ => None,
                    });
                let (name, item) = lists.next().filter(|_| lists.next().is_none())?;
                (&**item, own, format!("({call}).{name}"))
            }
        },
        _ => return None,
    };
    let noun = if let Kind::Ref(name) = &record.kind {
        name.clone()
    } else {
        names::type_name(&names::singular(noun))
    };
    is_record(record).then_some(List { method, record: types.resolve(record), noun, fetch })
}

fn stems(text: &str) -> HashSet<String> {
    const FILLER: &str = "the a an of in on to is are was has have by for id name number give its all what which how many most and with total";
    let words = words(text).into_iter().filter(|word| !FILLER.split(' ').any(|it| it == word));
    words.map(|word| stem(&word).to_owned()).collect()
}

impl List<'_> {
    fn fields(&self) -> HashSet<&str> {
        let mut names = HashSet::new();
        field_names(self.record, &mut names);
        names
    }

    /// Whether it has a key that is named after `other`.
    fn refers_to(&self, other: &List) -> bool {
        let plain = |name: &str| name.replace('_', "").to_lowercase();
        self.noun != other.noun
            && self.fields().iter().any(|it| plain(it) == plain(&other.noun) + "id")
    }

    fn variable(&self) -> String {
        let name = self.noun.to_lower_camel_case();
        match name.strip_suffix('y').filter(|rest| !rest.ends_with(['a', 'e', 'o'])) {
            Some(rest) => format!("{rest}ies"),
            None if name.ends_with('s') => format!("{name}List"),
            None => name + "s",
        }
    }
}

/// The lists that the request names, then those that have the columns that it names, then those that join them.
fn choose<'l, 's>(lists: &'l [List<'s>], request: &str, widen: bool) -> Vec<&'l List<'s>> {
    let asked = stems(request);
    let named = |list: &&List| {
        Some(stems(&list.noun)).is_some_and(|it| !it.is_empty() && it.is_subset(&asked))
    };
    let mut chosen: Vec<&List> = lists.iter().filter(named).take(MAX_LISTS).collect();
    let covered = |list: &List| -> HashSet<String> {
        list.fields()
            .into_iter()
            .chain([&*list.noun])
            .flat_map(stems)
            .filter(|it| asked.contains(it))
            .collect()
    };
    let is_new = |list: &&List, chosen: &[&List]| chosen.iter().all(|it| !std::ptr::eq(*it, *list));
    let linked = |a: &List, b: &List| a.refers_to(b) || b.refers_to(a);
    let known: HashSet<String> = chosen.iter().flat_map(|it| covered(it)).collect();
    let gain = |list: &&List| covered(list).difference(&known).count();
    let near = |list: &&List| chosen.is_empty() || chosen.iter().any(|it| linked(it, list));
    let best = lists.iter().filter(near).rev().max_by_key(gain);
    chosen.extend(
        best.filter(|best| chosen.is_empty() || gain(best) > 0 && chosen.len() < MAX_LISTS),
    );
    if let [first, second] = chosen[..]
        && !linked(first, second)
    {
        chosen.extend(lists.iter().find(|it| linked(it, first) && linked(it, second)));
    }
    if let [only] = chosen[..]
        && (widen || words(request).iter().any(|it| it == "never"))
    {
        let holders = lists.iter().filter(|it| is_new(it, &chosen) && it.refers_to(only));
        let amounts = |list: &&List| list.fields().len();
        chosen.extend(holders.max_by_key(amounts));
    }
    // As in the examples, a list comes before those that it refers to.
    chosen.sort_by_key(|list| lists.iter().filter(|it| list.refers_to(it)).count() == 0);
    chosen
}

/// The names of the lists that a request is about.
pub fn relevant_methods(spec: &Spec, request: &str) -> Vec<String> {
    let lists: Vec<List> = spec.methods().filter_map(|method| list(spec, method)).collect();
    choose(&lists, request, false).iter().map(|list| list.method.name.clone()).collect()
}

fn interface(name: &str, schema: &Schema) -> String {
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
        let mark = if field.optional { "?" } else { "" };
        format!(
            " {}{mark}: {}{};",
            property_key(key),
            type_text(&field.schema),
            note.unwrap_or_default()
        )
    };
    format!("interface {name} {{{} }}", object.fields.iter().map(field).collect::<String>())
}

impl Focus {
    /// With `widen`, a list that refers to the one that the request names is added.
    pub fn of(spec: &Spec, request: &str, widen: bool) -> Self {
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
        let lists: Vec<List> = spec.methods().filter_map(|method| list(spec, method)).collect();
        let is_list =
            |method: &&Method| lists.iter().any(|list| std::ptr::eq(list.method, *method));
        let mut others: Vec<&Method> = spec.methods().filter(|it| !is_list(it)).collect();
        let asked = stems(request);
        let overlap = |method: &&Method| {
            let own = stems(&format!("{} {}", method.name, method.doc().unwrap_or_default()));
            std::cmp::Reverse(own.intersection(&asked).count())
        };
        if others.len() > MAX_METHODS {
            others.sort_by_key(overlap);
            others.truncate(MAX_METHODS);
        }
        let chosen = choose(&lists, request, widen);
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
            loaded.iter().map(|it| interface(&it.noun, it.record)).collect();
        let unseen = named.into_iter().filter(|name| loaded.iter().all(|it| it.noun != *name));
        lines.extend(unseen.filter_map(|name| Some(interface(name, spec.types().get(name)?))));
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
                .map(|it| format!("  const {} = {};\n", it.variable(), it.fetch))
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
