//! The types that a script reads from a method, which its file keeps so that a change shows.

use std::collections::{BTreeSet, HashSet, VecDeque};

use indexmap::IndexMap;
use serde_json::Value;

use super::{Kind, Method, Rest, Schema, Spec};
use crate::text::stable_hash;

/// Types by their path, such as `result[].total`. Each is its alternatives, with ` | ` between them.
pub type ReadTypes = IndexMap<String, String>;

/// Begins the path of an argument. Alone, it has the names of all: two of one type can change places and still check.
const ARGUMENTS: &str = "arguments";
/// Begins the path of an error's code that the script names.
const ERROR: &str = "error.";
/// Stands for the paths past the limits below.
const MORE: &str = "more";
/// A large API's types lead to each other without end.
const MAX_PATHS: usize = 500;
/// For a script that takes records whole, and so names none of them.
const MAX_PATHS_OF_WHOLE: usize = 100;
const MAX_DEPTH: usize = 8;
/// More values of an enum than this are kept as one mark.
const MAX_CHOICES: usize = 12;

struct Place<'s> {
    path: String,
    schemas: Vec<&'s Schema>,
    is_optional: bool,
    depth: usize,
}

fn word_for(schema: &Schema) -> String {
    match (&schema.kind, schema.format()) {
        (Kind::String, Some(format)) => format!("{format} string"),
        (Kind::Integer, _) => "integer".into(),
        (Kind::Array(_) | Kind::Tuple(_), _) => "list".into(),
        (Kind::Object(_), _) => "object".into(),
        _ => crate::emit::type_text(schema),
    }
}

fn text_of(alternatives: &[&Schema], is_optional: bool) -> String {
    let (constants, others): (Vec<&Schema>, _) =
        alternatives.iter().partition(|it| matches!(it.kind, Kind::Const(_)));
    let mut words: BTreeSet<String> = constants.into_iter().map(word_for).collect();
    if words.len() > MAX_CHOICES {
        let all = Vec::from_iter(words);
        words = [format!("one of {} #{:x}", all.len(), stable_hash(&all.join(" ")))].into();
    }
    words.extend(others.into_iter().map(word_for));
    words.extend(is_optional.then(|| "undefined".to_owned()));
    Vec::from_iter(words).join(" | ")
}

/// Whether each value of the first type is one of the second. An integer in place of a number is a change,
/// since that is how a fraction becomes a percentage, or euros become cents.
fn is_within(inner: &str, outer: &str) -> bool {
    let had = |word: &str| outer.split(" | ").any(|it| it == word);
    let is_text = |word: &str| word.ends_with(" string") || word.starts_with('"');
    had("any") || inner.split(" | ").all(|word| had(word) || is_text(word) && had("string"))
}

impl Spec {
    /// `follows` is asked about each field, with its path and its name.
    fn types_at(
        &self,
        method: &Method,
        most: usize,
        follows: impl Fn(&str, &str) -> bool,
    ) -> ReadTypes {
        let mut found = ReadTypes::new();
        let root = |path, schema, is_optional| Place {
            path,
            schemas: vec![schema],
            is_optional,
            depth: 0,
        };
        let mut waiting = VecDeque::from([root("result".into(), &method.result, false)]);
        waiting.extend(
            method
                .own_params()
                .map(|(name, it)| root(format!("{ARGUMENTS}.{name}"), &it.schema, it.optional)),
        );
        let mut is_too_deep = false;
        for _ in 0..most {
            let Some(Place { path, schemas, is_optional, depth }) = waiting.pop_front() else {
                break;
            };
            // Each member of a union may lead to the same union again.
            let mut seen = HashSet::new();
            let all = schemas.iter().flat_map(|it| self.types().alternatives(it));
            let alternatives: Vec<&Schema> =
                all.filter(|it| seen.insert(std::ptr::from_ref(*it))).collect();
            let mut inner: IndexMap<String, (Vec<&Schema>, bool)> = IndexMap::new();
            let mut note = |path: String, schema, is_optional: bool| {
                let known = inner.entry(path).or_default();
                known.0.push(schema);
                known.1 |= is_optional;
            };
            for schema in &alternatives {
                match &schema.kind {
                    Kind::Array(item) => note(format!("{path}[]"), &**item, false),
                    Kind::Tuple(parts) => {
                        parts
                            .iter()
                            .enumerate()
                            .for_each(|(index, it)| note(format!("{path}[{index}]"), it, false));
                    }
                    Kind::Object(object) => {
                        for (name, field) in &object.fields {
                            let path = format!("{path}.{name}");
                            // A script passes each field that an argument needs, by name or not.
                            if follows(&path, name)
                                || path.starts_with(ARGUMENTS) && !field.optional
                            {
                                note(path, &field.schema, field.optional);
                            }
                        }
                        if let Rest::Of(rest) = &object.rest {
                            note(format!("{path}.*"), &**rest, false);
                        }
                    }
                    _ => {}
                }
            }
            // A table's known texts are those that were revealed for one request, and no type of its own.
            let text = Schema::from(Kind::String);
            let is_revealed = |it: &Schema| {
                method.row().is_some() && matches!(it.kind, Kind::Const(Value::String(_)))
            };
            let plain: Vec<&Schema> =
                alternatives.iter().map(|&it| if is_revealed(it) { &text } else { it }).collect();
            found.insert(path, text_of(&plain, is_optional));
            if depth == MAX_DEPTH {
                is_too_deep |= !inner.is_empty();
                continue;
            }
            waiting.extend(inner.into_iter().map(|(path, (schemas, is_optional))| Place {
                path,
                schemas,
                is_optional,
                depth: depth + 1,
            }));
        }
        if is_too_deep || !waiting.is_empty() {
            found.insert(MORE.into(), "not recorded".into());
        }
        found
    }

    /// What a script reads of a method. `names` are all the fields that it can reach, unless it takes records whole.
    pub(crate) fn read_types(&self, method: &Method, names: Option<&[String]>) -> ReadTypes {
        let most = if names.is_some() { MAX_PATHS } else { MAX_PATHS_OF_WHOLE };
        let mut types = self.types_at(method, most, |_, name| {
            names.is_none_or(|all| all.iter().any(|it| it == name))
        });
        // The paths inside a plain list or object say that it is one.
        let paths: Vec<String> = types.keys().cloned().collect();
        let has_parts = |path: &str| {
            paths
                .iter()
                .any(|it| it.strip_prefix(path).is_some_and(|rest| rest.starts_with(['.', '['])))
        };
        types.retain(|path, text| !(matches!(&**text, "list" | "object") && has_parts(path)));
        let caught = names.unwrap_or_default().iter().filter(|code| has_code(method, code));
        types.extend(caught.map(|code| (format!("{ERROR}{code}"), "code".into())));
        if method.own_params().count() > 1 {
            types.insert(ARGUMENTS.into(), argument_names(method));
        }
        types
    }

    /// How a method differs from what a script read `then`, each in a few words.
    pub(crate) fn changes_since(&self, method: &Method, then: &ReadTypes) -> Vec<String> {
        let now = self
            .types_at(method, 2 * MAX_PATHS, |path, _| then.keys().any(|it| it.starts_with(path)));
        let mut changes = Vec::new();
        for (path, old) in then {
            match now.get(path) {
                _ if path == MORE => {}
                _ if path == ARGUMENTS => {
                    let new = argument_names(method);
                    if !format!("{new},").starts_with(&format!("{old},")) {
                        changes.push(format!("its arguments were ({old}), and are now ({new})"));
                    }
                }
                _ if path.strip_prefix(ERROR).is_some_and(|code| has_code(method, code)) => {}
                // A method may take more than it did, and give less.
                Some(new) if path.starts_with(ARGUMENTS) && is_within(old, new) => {}
                Some(new) if !path.starts_with(ARGUMENTS) && is_within(new, old) => {}
                Some(new) => changes.push(format!("{path} was {old}, and is now {new}")),
                None => changes.push(format!("{path} is gone")),
            }
        }
        changes
    }

    /// Why the header could miss a change: it was cut short, or the script reads more than it did `then`, as after an edit by hand.
    pub(crate) fn gap_in(
        &self,
        method: &Method,
        then: &ReadTypes,
        names: Option<&[String]>,
    ) -> Option<String> {
        if then.contains_key(MORE) {
            return Some("the script can reach more of its types than a header records".into());
        }
        let is_new = |path: &String| {
            path.starts_with("result") && !then.keys().any(|it| it.starts_with(path))
        };
        let path = self.read_types(method, Some(names?)).into_keys().find(is_new)?;
        Some(format!("the header does not say what {path} was"))
    }
}

fn has_code(method: &Method, code: &str) -> bool {
    method.doc().is_some_and(|doc| doc.contains(&crate::ErrorCode::tag(code)))
}

fn argument_names(method: &Method) -> String {
    method.own_params().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
}
