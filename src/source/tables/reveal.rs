//! Turns a column into an enum of its values: the one way in which values enter a spec.

use futures_util::StreamExt;
use serde_json::Value;

use super::table::Table;
use crate::schema::{Kind, Schema, names};
use crate::source::compare;
use crate::{Error, ErrorKind, Remedy, Result};

const MAX_VALUES: usize = 500;

/// `column` is `METHOD.COLUMN`. In a document, it is every field of that name.
pub(super) async fn apply(column: &str, methods: &[String], tables: &mut [Table]) -> Result<()> {
    let refuse = |why| Error::new(ErrorKind::Config, format!("cannot reveal {column}: {why}"));
    let named = methods.iter().zip(tables).find_map(|(method, table)| {
        Some((column.strip_prefix(method.as_str())?.strip_prefix('.')?, table))
    });
    let Some((field, table)) = named else {
        return Err(refuse(format!("write METHOD.COLUMN, with one of {}", methods.join(", "))));
    };
    let mut known = Vec::new();
    each_field(&mut table.schema, &mut |name, _| known.push(name.to_owned()));
    if !known.iter().any(|name| name == field) {
        return Err(match names::nearest(field, known.iter().map(String::as_str)) {
            Some(nearest) => refuse(format!("there is no such column; did you mean {nearest:?}?")),
            None => refuse("there is no such column".into()).with_remedy(Remedy::ShowTypes),
        });
    }
    let mut values = Vec::<Value>::new();
    let mut batches = table.content.whole();
    while let Some(batch) = batches.next().await {
        batch?.each(field, &mut |value| {
            if let Err(at) = values.binary_search_by(|known| compare(known, value)) {
                values.insert(at, value.clone());
                values.truncate(MAX_VALUES + 1);
            }
        });
        if values.len() > MAX_VALUES {
            let advice = "name the ones that matter in the request";
            return Err(refuse(format!("it has over {MAX_VALUES} distinct values; {advice}")));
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
