//! What a made-up file holds: what its extension promises, with the texts that the script looks for.

use serde_json::{Value, json};
use standin_core::mock::MockContext;
use standin_core::script::result_field;
use standin_core::text::is_among;

use crate::toolkit::folder::{extension, file_name, plain_path};

pub(super) const BINARY: &[u8] = b"\0made up";
const BINARY_KINDS: &str = "pdf doc docx xls xlsx ppt pptx odt ods jpg jpeg png gif bmp webp heic tif tiff ico \
    mp3 wav flac m4a ogg mp4 mov avi mkv webm zip gz tar tgz rar 7z exe dmg iso bin sqlite db parquet epub";
/// Unless the script shows otherwise, JSON files of these names hold an object, and others a list.
const SETTINGS: [&str; 8] =
    ["config", "setting", "package", "manifest", "state", "option", "meta", "preference"];
const ROWS: usize = 3;

/// Which of the texts that the script looks for a file has.
#[derive(Clone, Copy)]
pub(super) enum Sought {
    All,
    /// Files take turns, and one has none, so that each branch of a script is taken.
    Nth(usize),
}

pub(super) fn is_binary(extension: &str) -> bool {
    is_among(&extension.to_lowercase(), BINARY_KINDS)
}

/// In what `read` gives, or with `search`.
pub(super) fn sought_texts(context: &MockContext) -> Vec<String> {
    let mut texts = context.sought_parts(&result_field("read"));
    texts.extend(context.sought_wholes("text"));
    texts.extend(context.sought_parts("text"));
    texts.into_iter().collect()
}

/// None for a kind of file that is not text.
pub(super) fn text(
    context: &MockContext,
    path: &str,
    row: usize,
    sought: Sought,
) -> Option<String> {
    let mut texts = sought_texts(context);
    if let Sought::Nth(turn) = sought {
        texts = Vec::from_iter(texts.get(turn % (texts.len() + 1)).cloned());
    }
    let rows = row * ROWS..(row + 1) * ROWS;
    let kind = extension(path);
    // A script finds a table's column by its name.
    let mut columns = sought_texts(context);
    columns.retain(|it| {
        is_among(&kind, "csv tsv") && it.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c))
    });
    let record = |row| {
        let mut record = crate::toolkit::made_up::record(context, row);
        for column in &columns {
            if record.get(column).is_none() {
                record[column] = (row + 1).to_string().into();
            }
        }
        record["note"] = texts.join(" ").into();
        record
    };
    let records: Vec<Value> = rows.clone().map(record).collect();
    let lines = rows.map(|row| context.text("description", row)).chain(texts.iter().cloned());
    let is_origin = |origin: &str| plain_path(origin).is_ok_and(|it| it == path);
    let expected = |row| context.json(&result_field("read"), is_origin, row);
    let is_parsed = context.is_parsed_as_json(&result_field("read"));
    let lines: Vec<String> = match &*kind {
        _ if is_binary(&kind) => return None,
        "csv" => delimited(&records, ","),
        "tsv" => delimited(&records, "\t"),
        "jsonl" | "ndjson" => {
            let line = |(index, record): (usize, &Value)| {
                expected(row * ROWS + index).as_ref().unwrap_or(record).to_string()
            };
            records.iter().enumerate().map(line).collect()
        }
        "md" => [format!("# {}", context.text("title", row)), String::new()]
            .into_iter()
            .chain(lines)
            .collect(),
        "html" | "htm" | "xml" => {
            vec![format!(
                "<div>\n{}\n</div>",
                Vec::from_iter(lines.map(|it| format!("<p>{it}</p>"))).join("\n")
            )]
        }
        _ if kind == "json" || is_parsed && kind != "txt" => {
            let name = file_name(path).to_lowercase();
            let is_object = SETTINGS.iter().any(|it| name.contains(it));
            let usual = || if is_object { records[0].clone() } else { json!(records) };
            vec![format!("{:#}", expected(row).unwrap_or_else(usual))]
        }
        _ if context.is_read_as_number(&result_field("read")) && texts.is_empty() => {
            vec![records[0]["id"].to_string()]
        }
        _ => lines.collect(),
    };
    Some(lines.join("\n") + "\n")
}

/// A header, and a line for each record.
fn delimited(records: &[Value], delimiter: &str) -> Vec<String> {
    let line = |cells: Vec<String>| cells.join(delimiter);
    let cell = |value: &Value| match value {
        Value::String(text) => text.replace([',', '\t', '\n', '"'], " "),
        other => other.to_string(),
    };
    let records = || records.iter().filter_map(Value::as_object);
    let header = records().take(1).map(|it| line(it.keys().cloned().collect()));
    header.chain(records().map(|it| line(it.values().map(cell).collect()))).collect()
}
