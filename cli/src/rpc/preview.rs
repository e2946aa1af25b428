//! A run's value as HTML, for a notebook.

use serde_json::Value;
use standin::Run;
use standin::report::{Grid, Part, PartKind, plain};

const MAX_PARTS: usize = 20;
const MAX_ROWS: usize = 100;
const MAX_COLUMNS: usize = 50;
/// In bytes.
const MAX_CELL: usize = 2000;

fn escaped(text: &str) -> String {
    let text = standin::text::clip(text, MAX_CELL);
    // Jupyter would set what stands between two dollar signs as a formula.
    let html = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    html.replace('$', "<span>$</span>")
}

fn paragraph(text: &str) -> String {
    format!("<p style=\"white-space: pre-wrap\">{}</p>", escaped(text))
}

fn row(cells: &[Value], tag: &str) -> String {
    let cell = |it: &Value| format!("<{tag}>{}</{tag}>", escaped(&plain(it)));
    format!("<tr>{}</tr>", cells.iter().take(MAX_COLUMNS).map(cell).collect::<String>())
}

fn table(grid: &Grid) -> String {
    let rows: String = grid.rows.iter().take(MAX_ROWS).map(|cells| row(cells, "td")).collect();
    let mut html =
        format!("<table><thead>{}</thead><tbody>{rows}</tbody></table>", row(&grid.header, "th"));
    html += &left_out(grid.rows.len(), MAX_ROWS, "rows");
    html += &left_out(grid.header.len(), MAX_COLUMNS, "columns");
    html
}

fn left_out(count: usize, most: usize, things: &str) -> String {
    match count > most {
        true => paragraph(&format!("These are the first {most} of {count} {things}.")),
        false => String::new(),
    }
}

fn part(part: &Part) -> String {
    let title = part.title.as_ref().map(|it| format!("<h4>{}</h4>", escaped(it)));
    let body = match part.kind {
        PartKind::Nothing => paragraph("No value."),
        PartKind::NoRows => paragraph("No rows."),
        PartKind::Figure | PartKind::Text => {
            part.grid.rows.iter().flatten().map(|cell| paragraph(&plain(cell))).collect()
        }
        _ => table(&part.grid),
    };
    title.unwrap_or_default() + &body
}

pub fn html(run: &Run) -> String {
    let mut html = String::new();
    for warning in run.warnings().expose() {
        html += &paragraph(&format!("Warning: {warning}"));
    }
    if let Some(calls) = run.planned() {
        let count = calls.expose().len();
        html += &paragraph(&format!("A dry run: {count} call(s) wait, and had made-up answers."));
    }
    let parts = Part::all_of(run.value().expose());
    html.extend(parts.iter().take(MAX_PARTS).map(part));
    html + &left_out(parts.len(), MAX_PARTS, "parts")
}
