//! Rows that are the sum of others. A script that adds up the column would count them twice.

use csv::StringRecord;

use super::{cells, filled, number};

const WORDS: [&str; 15] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "zwischensumme",
    "somme",
    "suma",
    "totale",
    "totaal",
    "合計",
    "小計",
    "合计",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    /// `Total`
    Plain,
    /// `Total revenue`, but also `Total Recall`.
    Worded,
}

fn label_in(cell: &str) -> Option<Label> {
    let is_word = |word: &str| WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
    let text = cell.trim_end_matches(':');
    if text.len() > 40 || text.ends_with(|c: char| c.is_ascii_digit()) && !text.contains(' ') {
        None
    } else if is_word(text) || text.eq_ignore_ascii_case("grand total") {
        Some(Label::Plain)
    } else {
        text.split([' ', '-']).any(is_word).then_some(Label::Worded)
    }
}

pub(super) fn label(row: &StringRecord) -> Option<Label> {
    label_in(filled(row).next()?)
}

fn is_sum(value: f64, sum: f64) -> bool {
    sum != 0.0 && (value - sum).abs() <= 0.0051_f64.min(sum.abs() / 100.0) + sum.abs() * 1e-9
}

#[derive(Default)]
pub(super) struct Totals {
    /// For each column, the sum of all records, and of those since the last total.
    sums: Vec<[f64; 2]>,
    records: [u64; 2],
    /// The first line that looks like a total, and how many do.
    kept: Option<(u64, u64)>,
    /// The latest line, if it looks like a total only as the last.
    latest: Option<u64>,
}

impl Totals {
    /// Takes a row that stays in the table, with the number in each of its cells.
    pub fn see(&mut self, line: u64, row: &StringRecord, numbers: &[Option<f64>]) {
        self.sums.resize(self.sums.len().max(numbers.len()), [0.0; 2]);
        let mut count = 0;
        let mut hits = 0;
        for (number, sums) in numbers.iter().zip(&self.sums) {
            let Some(number) = *number else { continue };
            count += 1;
            hits += usize::from((0..2).any(|it| self.records[it] > 1 && is_sum(number, sums[it])));
        }
        let own = label(row);
        let labelled = || filled(row).any(|cell| label_in(cell).is_some());
        let nameless = || cells(row).next() == Some("") && filled(row).count() == count;
        if own == Some(Label::Plain) || hits > 0 && (labelled() || hits * 2 >= count && nameless())
        {
            self.kept.get_or_insert((line, 0)).1 += 1;
            self.sums.iter_mut().for_each(|sums| sums[1] = 0.0);
            self.records[1] = 0;
            self.latest = None;
            return;
        }
        let all_add_up = hits == count && count > 1 && self.records[0] > 2;
        self.latest = (all_add_up || own.is_some() && count > 0).then_some(line);
        self.records = self.records.map(|count| count + 1);
        for (number, sums) in numbers.iter().zip(&mut self.sums) {
            *sums = sums.map(|sum| sum + number.unwrap_or(0.0));
        }
    }

    /// Whether a cell of a row with this label is the sum of its whole column.
    pub fn adds_up(&self, row: &StringRecord, label: Label) -> bool {
        (label == Label::Plain || self.records[0] > 1 && self.kept.is_none())
            && self.sums.iter().zip(cells(row)).any(|(sums, cell)| {
                let mut readings = b".,".iter().filter_map(|&mark| number::parse(cell, mark));
                readings.any(|it| is_sum(it.value, sums[0]))
            })
    }

    pub fn warning(&self) -> Option<String> {
        let (line, count) = match (self.kept, self.latest) {
            (Some((line, count)), latest) => (line, count + u64::from(latest.is_some())),
            (None, latest) => (latest?, 1),
        };
        let more =
            if count > 1 { format!(", with {} more like it", count - 1) } else { String::new() };
        Some(format!(
            "line {line} looks like a total, and was kept{more}; a sum would count it twice, so remove it if it is one"
        ))
    }
}
