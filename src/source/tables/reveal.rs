//! Turns a column into an enum of its values: the one way in which values enter a spec.

use futures_util::StreamExt;
use indexmap::IndexSet;
use serde_json::Value;

use super::Data;
use super::table::{Content, Table};
use crate::schema::{Kind, Schema, names};
use crate::source::{Query, compare};
use crate::{Effect, Error, ErrorKind, Method, Remedy, Result};

const MAX_VALUES: usize = 500;

fn refusal(column: &str, why: &str) -> Error {
    Error::new(ErrorKind::Config, format!("cannot reveal {column}: {why}"))
}

/// The columns that `METHOD.COLUMN` names, each with the index of its table. It may be a list, and have `*` in it.
pub(super) fn columns(
    given: &str,
    methods: &[String],
    tables: &mut [Table],
) -> Result<Vec<(usize, String)>> {
    let mut all = Vec::new();
    for (index, table) in tables.iter_mut().enumerate() {
        let mut own = IndexSet::new();
        each_field(&mut table.schema, &mut |name, _| _ = own.insert(name.to_owned()));
        all.extend(own.into_iter().map(|column| (index, column)));
    }
    let whole = |(index, column): &(usize, String)| format!("{}.{column}", methods[*index]);
    let is_exact = |name: &str| all.iter().any(|it| whole(it) == name);
    // A column's own name may have a comma or a star.
    let items: Vec<&str> =
        if is_exact(given) { vec![given] } else { given.split(',').map(str::trim).collect() };
    let mut found: Vec<(usize, String)> = Vec::new();
    for item in items {
        // In `orders.status,country`, the method goes for both.
        let has_method = methods.iter().any(|it| item.starts_with(&format!("{it}.")))
            || item.contains('*') && item.contains('.');
        let pattern = match found.last().filter(|_| !has_method) {
            Some((index, _)) => format!("{}.{item}", methods[*index]),
            None => item.to_owned(),
        };
        let is_name = is_exact(&pattern) || !pattern.contains('*');
        let fits = |column: &&(usize, String)| match is_name {
            true => whole(column) == pattern,
            false => names::fits_pattern(&pattern.to_lowercase(), &whole(column).to_lowercase()),
        };
        let before = found.len();
        found.extend(all.iter().filter(fits).cloned());
        if found.len() == before {
            return Err(unknown(&pattern, methods, &all));
        }
    }
    Ok(found)
}

fn unknown(pattern: &str, methods: &[String], all: &[(usize, String)]) -> Error {
    if pattern.contains('*') {
        return refusal(pattern, "no column fits it").with_remedy(Remedy::ShowTypes);
    }
    let named = methods.iter().enumerate().find_map(|(index, method)| {
        Some((index, pattern.strip_prefix(method.as_str())?.strip_prefix('.')?))
    });
    let Some((table, field)) = named else {
        return refusal(
            pattern,
            &format!("write METHOD.COLUMN, with one of {}", methods.join(", ")),
        );
    };
    let known = all.iter().filter(|(index, _)| *index == table).map(|(_, name)| name.as_str());
    match names::nearest(field, known) {
        Some(nearest) => {
            refusal(pattern, &format!("there is no such column; did you mean {nearest:?}?"))
        }
        None => refusal(pattern, "there is no such column").with_remedy(Remedy::ShowTypes),
    }
}

/// In a document, `field` is every field of that name.
pub(super) async fn apply(data: &Data, method: &str, field: &str, table: &mut Table) -> Result<()> {
    if data.never_reveal.iter().any(|pattern| Method::new(method, Effect::Read).matches(pattern)) {
        let message = format!(
            "cannot reveal {method}.{field}, since `deny` names its table; remove one of the two"
        );
        return Err(Error::new(ErrorKind::Config, message));
    }
    let mut values = Vec::<Value>::new();
    let mut batches = match &table.content {
        Content::Rows(reader) => reader.clone().rows(Query::default(), Some(&[field.into()])),
        document => document.whole(),
    };
    while let Some(batch) = batches.next().await {
        batch?.each(field, &mut |value| {
            if let Err(at) = values.binary_search_by(|known| compare(known, value)) {
                values.insert(at, value.clone());
                values.truncate(MAX_VALUES + 1);
            }
        });
        if values.len() > MAX_VALUES {
            let advice = "name the ones that matter in the request";
            return Err(refusal(
                &format!("{method}.{field}"),
                &format!("it has over {MAX_VALUES} distinct values; {advice}"),
            ));
        }
    }
    if !values.is_empty() {
        each_field(&mut table.schema, &mut |name, schema| {
            if name == field {
                enumerate(schema, &values);
            }
        });
    }
    Ok(())
}

fn each_field(schema: &mut Schema, visit: &mut impl FnMut(&str, &mut Schema)) {
    if let Kind::Object(object) = &mut schema.kind {
        object.fields.iter_mut().for_each(|(name, field)| visit(name, &mut field.schema));
    }
    schema.parts_mut().for_each(|part| each_field(part, visit));
}

fn enumerate(schema: &mut Schema, values: &[Value]) {
    let member = |member: &Schema| match &member.kind {
        Kind::String | Kind::Number | Kind::Integer | Kind::Boolean => {
            Schema::union(values.iter().map(|value| Kind::Const(value.clone()).into()))
        }
        Kind::Array(item) => {
            let mut item = Schema::clone(item);
            enumerate(&mut item, values);
            Schema::array(item)
        }
        _ => member.clone(),
    };
    *schema =
        Schema { doc: schema.doc.clone(), ..Schema::union(schema.members().iter().map(member)) };
}
