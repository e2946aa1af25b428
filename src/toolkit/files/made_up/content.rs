//! What a made-up file holds: what its extension promises, with the texts that the script looks for.

use serde_json::{Value, json};
use standin_core::mock::MockContext;
use standin_core::script::result_field;
use standin_core::text::is_among;

use crate::toolkit::folder::{extension, file_name};

pub(super) const BINARY: &[u8] = b"\0made up";
const BINARY_KINDS: &str = "pdf doc docx xls xlsx ppt pptx odt ods jpg jpeg png gif bmp webp heic tif tiff ico \
    mp3 wav flac m4a ogg mp4 mov avi mkv webm zip gz tar tgz rar 7z exe dmg iso bin sqlite db parquet epub";
/// JSON files of these names hold an object. Any other holds a list, which more scripts can work on.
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
    let record = |row| {
        let mut record = crate::toolkit::made_up::record(context, row);
        record["note"] = texts.join(" ").into();
        record
    };
    let records: Vec<Value> = rows.clone().map(record).collect();
    let lines = rows.map(|row| context.text("description", row)).chain(texts.iter().cloned());
    let kind = extension(path);
    let is_parsed = context.is_parsed_as_json(&result_field("read"));
    let lines: Vec<String> = match &*kind {
        _ if is_binary(&kind) => return None,
        "csv" => delimited(&records, ","),
        "tsv" => delimited(&records, "\t"),
        "jsonl" | "ndjson" => records.iter().map(Value::to_string).collect(),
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
            vec![format!("{:#}", if is_object { records[0].clone() } else { json!(records) })]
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
