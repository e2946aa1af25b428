//! What Parquet has no types for, and pandas, Polars and Arrow note in its footer: time zones,
//! durations, and pandas' months and days. Without the note they would be UTC, and bare numbers.

use base64::Engine;
use jiff::fmt::temporal::DateTimeParser;
use parquet::file::metadata::ParquetMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

use super::shape::{Node, Shape};

/// Empty if the file has none.
pub(super) fn note(about: &ParquetMetaData) -> Vec<u8> {
    let notes = about.file_metadata().key_value_metadata().into_iter().flatten();
    let note = notes.filter(|it| it.key == "ARROW:schema").find_map(|it| it.value.as_ref());
    note.and_then(|it| base64::prelude::BASE64_STANDARD.decode(it).ok()).unwrap_or_default()
}

/// Gives the column at `index` the type that its writer knew. None if the note says nothing of it.
pub(super) fn refine(note: &[u8], index: usize, node: &mut Node) -> Option<()> {
    // Its length stands before it.
    let message = MessageRef::read_as_root(note.get(8..)?).ok()?;
    let MessageHeaderRef::Schema(schema) = message.header().ok()?? else { return None };
    refine_by(schema.fields().ok()??.get(index)?.ok()?, node)
}

fn refine_by(field: FieldRef, node: &mut Node) -> Option<()> {
    let child = |field: FieldRef<'_>, index: usize, node: &mut Node| {
        refine_by(field.children().ok()??.get(index)?.ok()?, node)
    };
    match (&mut node.shape, field.type_().ok()??) {
        (Shape::Timestamp(_, Some(zone)), TypeRef::Timestamp(noted)) => {
            *zone = DateTimeParser::new().parse_time_zone(noted.timezone().ok()??).ok()?;
        }
        (Shape::Long, TypeRef::Duration(noted)) => {
            node.shape = Shape::Duration(match noted.unit().ok()? {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            });
        }
        (Shape::Long, _) => {
            node.shape = match &*frequency(field)? {
                "D" => Shape::Date,
                "M" => Shape::Month,
                _ => Shape::OtherPeriod,
            };
        }
        (Shape::List(item), _) => child(field, 0, item)?,
        (Shape::Map(_, value), _) => child(field.children().ok()??.get(0)?.ok()?, 1, value)?,
        (Shape::Group(parts), _) => {
            parts.iter_mut().enumerate().for_each(|(index, it)| _ = child(field, index, &mut it.1));
        }
        _ => {}
    }
    Some(())
}

/// Of a pandas period, which is stored as a count of such spans since 1970.
fn frequency(field: FieldRef) -> Option<String> {
    let entries = field.custom_metadata().ok()??;
    let entry = |key: &str| {
        let mut all = entries.iter().flatten();
        all.find(|it| it.key().ok().flatten() == Some(key))?.value().ok()?
    };
    entry("ARROW:extension:name").filter(|it| *it == "pandas.period")?;
    let about: serde_json::Value = serde_json::from_str(entry("ARROW:extension:metadata")?).ok()?;
    about["freq"].as_str().map(str::to_owned)
}
