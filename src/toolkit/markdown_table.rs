//! Tables as GitHub's Markdown has them.

/// Further cells join the last column.
pub(super) const MAX_COLUMNS: usize = 256;

fn line(cells: &[String], width: usize) -> String {
    let mut line = String::from("|");
    for column in 0..width {
        let end = if column + 1 == width { cells.len() } else { column + 1 };
        let words =
            cells.get(column..end).unwrap_or_default().iter().flat_map(|it| it.split_whitespace());
        line += &format!(" {} |", Vec::from_iter(words).join(" ").replace('|', "\\|"));
    }
    line
}

/// Each cell is Markdown. A table must have a header, so one that has none gets an empty one.
pub(super) fn table(rows: &[Vec<String>], has_header: bool) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0).clamp(1, MAX_COLUMNS);
    let mut lines: Vec<String> = rows.iter().map(|row| line(row, width)).collect();
    if !has_header || lines.is_empty() {
        lines.insert(0, line(&[], width));
    }
    lines.insert(1, format!("|{}", " --- |".repeat(width)));
    lines.join("\n")
}
