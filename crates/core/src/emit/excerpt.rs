//! The parts of an API that is too large to show whole.

use heck::ToSnakeCase;
use indexmap::{IndexMap, IndexSet};

use super::typescript::{members, named_type, signature_text};
use crate::spec::{Kind, Method, Schema, Spec};
use crate::text::clip;

const OUTLINE: usize = 2000;
const RESULTS: usize = 8;
/// A longer choice of values is shown by its first few.
const MAX_CHOICES: usize = 16;
/// Ever briefer ways to show a type: how deep, and how many bytes of each doc.
const DETAIL: [(usize, usize); 5] = [(4, 200), (3, 80), (2, 50), (2, 0), (1, 0)];

/// Whether its declarations take more than `budget` bytes.
pub fn is_large(spec: &Spec, budget: usize) -> bool {
    spec.methods().len() > budget / 40 || spec.typescript().len() > budget
}

/// The methods' names if they fit, and else what they are about; then all but the API.
pub fn outline(spec: &Spec) -> String {
    let mut list = spec.methods().map(Method::name).collect::<Vec<_>>().join(", ");
    if list.len() > OUTLINE {
        let mut topics: IndexMap<String, usize> = IndexMap::new();
        for method in spec.methods() {
            let (source, name) =
                method.name.split_at(method.name.rfind('.').map_or(0, |dot| dot + 1));
            let words = name.to_snake_case();
            let is_verb = |word: &&str| {
                "get post put patch delete list create update fetch"
                    .split(' ')
                    .any(|it| it == *word)
            };
            *topics
                .entry(format!(
                    "{source}{}",
                    words.split('_').find(|it| !is_verb(it)).unwrap_or(name)
                ))
                .or_default() += 1;
        }
        topics.sort_by(|_, a, _, b| b.cmp(a));
        list = clip(
            &topics
                .iter()
                .map(|(topic, count)| format!("{topic} ({count})"))
                .collect::<Vec<_>>()
                .join(", "),
            OUTLINE,
        );
    }
    let mut about =
        spec.doc().map(|doc| format!("// {}\n", first_words(doc, 300))).unwrap_or_default();
    about.extend(
        spec.group_docs().map(|(group, doc)| format!("// {group}: {}\n", first_words(doc, 300))),
    );
    let mut out = format!(
        "{about}// `{}` has {} methods: {list}\n",
        spec.scope().api_name(),
        spec.methods().len()
    );
    let own = spec
        .input()
        .into_iter()
        .chain(spec.output())
        .chain(spec.scope().globals.values().map(|it| &it.schema));
    for name in spec.types().reached(own) {
        out.extend(spec.types().get(name).map(|schema| named_type(name, schema)));
    }
    out + &signature_text(spec)
}

fn first_words(doc: &str, most: usize) -> String {
    clip(&doc.split_whitespace().collect::<Vec<_>>().join(" "), most)
}

/// Below `depth` objects, any is `any`.
fn pruned(schema: &Schema, (depth, doc): (usize, usize)) -> Schema {
    let mut brief = schema.clone();
    prune(&mut brief, depth, doc);
    brief
}

fn prune(schema: &mut Schema, depth: usize, doc: usize) {
    schema.doc = schema.doc.as_deref().filter(|_| doc > 0).map(|text| first_words(text, doc));
    schema.rules.retain(|rule, _| {
        doc > 0 && matches!(rule.as_str(), "default" | "format" | "minimum" | "maximum")
    });
    match &mut schema.kind {
        Kind::Object(_) if depth == 0 => schema.kind = Kind::Any,
        Kind::Integer if doc == 0 => schema.kind = Kind::Number,
        Kind::Union(members) if members.len() > MAX_CHOICES => {
            members.truncate(MAX_CHOICES / 2);
            members.push(Kind::Any.into());
        }
        _ => {}
    }
    let below = depth.saturating_sub(matches!(schema.kind, Kind::Object(_)).into());
    schema.parts_mut().for_each(|part| prune(part, below, doc));
}

/// The fullest text that fits.
fn within(budget: usize, text: impl Fn((usize, usize)) -> String) -> String {
    let fitting = DETAIL.into_iter().map(&text).find(|it| it.len() <= budget);
    fitting.unwrap_or_else(|| clip(&text(DETAIL[DETAIL.len() - 1]), budget) + "\n")
}

fn method_text(spec: &Spec, method: &Method, budget: usize) -> String {
    within(budget, |detail| {
        let mut brief = Method { result: pruned(&method.result, detail), ..method.clone() };
        brief.doc = method.doc().map(|doc| first_words(doc, 120 + detail.1));
        brief
            .params
            .fields
            .values_mut()
            .for_each(|param| param.schema = pruned(&param.schema, detail));
        let mut out = String::new();
        let name = format!("{}\0{}", spec.scope().api_name(), method.name.replace('.', "\0"));
        members(&mut out, vec![(&name, &brief)], 0, &|_| None);
        out.replace('\0', ".") + "\n"
    })
}

/// Adds the named types that `roots` refer to themselves, for as long as there is room.
fn add_types<'s>(
    spec: &'s Spec,
    roots: impl IntoIterator<Item = &'s Schema>,
    out: &mut String,
    budget: usize,
) {
    let mut names = IndexSet::new();
    roots.into_iter().for_each(|root| root.each_ref(&mut |name| _ = names.insert(name)));
    for (name, schema) in names.into_iter().filter_map(|name| Some((name, spec.types().get(name)?)))
    {
        let room = budget.saturating_sub(out.len());
        if room > 400 && !out.contains(&format!("interface {name} ")) {
            *out +=
                &within(room.min(budget / 3), |detail| named_type(name, &pruned(schema, detail)));
        }
    }
}

/// What a search finds, in about `budget` bytes: a method or a type by its name, or else the best methods.
pub fn found(spec: &Spec, query: &str, budget: usize) -> String {
    let name =
        query.trim().trim_start_matches("type ").trim_start_matches("interface ").trim_matches('`');
    let name = name.strip_prefix(&format!("{}.", spec.scope().api_name())).unwrap_or(name);
    let mut out = String::new();
    if let Some(schema) = spec.types().get(name) {
        out = within(budget, |detail| named_type(name, &pruned(schema, detail)));
        add_types(spec, [schema], &mut out, budget);
        return out;
    }
    let methods =
        spec.find(name).map_or_else(|| spec.search(query), |index| vec![spec.method(index)]);
    let (full, rest) = methods[..methods.len().min(RESULTS)]
        .split_at(methods.len().min(if budget < 6000 { 1 } else { 3 }));
    out.extend(full.iter().map(|method| method_text(spec, method, budget / (full.len() + 2))));
    for method in rest {
        let title = method.doc().and_then(|doc| doc.lines().next()).unwrap_or_default();
        out += &format!(
            "// {}.{}: {}\n",
            spec.scope().api_name(),
            method.name,
            first_words(title, 80)
        );
    }
    let tables = full.iter().any(|method| method.row().is_some());
    out += if tables {
        concat!("\n", include_str!("tables.d.ts"), "\n")
    } else if rest.is_empty() {
        ""
    } else {
        "\n"
    };
    add_types(spec, full.iter().flat_map(|method| method.schemas()), &mut out, budget);
    out
}

impl Spec {
    /// What a model's `search` tool answers: the declarations that fit some words, or a method or type by its name.
    pub fn excerpt(&self, query: &str) -> String {
        found(self, query, 8000)
    }
}
