//! A table as a database client prints it, or as Markdown has it: with ruler lines, and a count of rows.

use csv::StringRecord;

use super::filled;

/// A line such as `-----+------` or `|:---|---:|`.
pub(super) fn is_ruler(line: &str) -> bool {
    line.bytes().all(|it| b"-=+|:,; \t".contains(&it))
        && ["---", "===", ":-", "-:"].iter().any(|it| line.contains(it))
}

pub(super) fn is_ruler_row(row: &StringRecord) -> bool {
    is_ruler(row.as_slice())
}

/// Such as `(3 rows affected)`, `3 rows in set (0.00 sec)` or `(3 Zeilen)`.
pub(super) fn is_row_count(line: &str) -> bool {
    let line = line.trim();
    let mut words = line.trim_start_matches('(').split(' ');
    let is_count = words.next().is_some_and(|it| it.parse::<u64>().is_ok());
    let noun = words.next().unwrap_or_default();
    is_count
        && !noun.is_empty()
        && (line.starts_with('(') && line.ends_with(')') || matches!(noun, "row" | "rows"))
        || line.starts_with("Completion time: ")
}

pub(super) fn is_row_count_row(row: &StringRecord) -> bool {
    let mut texts = filled(row);
    texts.next().is_some_and(is_row_count) && texts.next().is_none()
}

/// Where the columns start, in characters, if a ruler has a run of dashes for each with spaces between.
pub(super) fn column_starts(ruler: &str) -> Option<Vec<usize>> {
    let bytes = ruler.trim_end().as_bytes();
    let starts =
        (0..bytes.len()).filter(|&at| bytes[at] == b'-' && (at == 0 || bytes[at - 1] == b' '));
    let starts: Vec<usize> = starts.collect();
    (starts.len() > 1 && bytes.iter().all(|it| b"- ".contains(it))).then_some(starts)
}

/// A line's cells. None if a word lies across the start of a column.
pub(super) fn cut(line: &str, starts: &[usize]) -> Option<StringRecord> {
    let letters: Vec<char> = line.chars().collect();
    let mut row = StringRecord::new();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).map_or(letters.len(), |&end| end.min(letters.len()));
        if end < letters.len() && letters[end - 1] != ' ' {
            return None;
        }
        let start = if index == 0 { 0 } else { start.min(end) };
        row.push_field(letters[start..end].iter().collect::<String>().trim());
    }
    Some(row)
}
