//! Rows that are the sum of others. A script that adds up the column would count them twice.

use std::collections::HashSet;
use std::sync::LazyLock;

use csv::StringRecord;

use super::{Cells, cells, filled, number};

const WORDS: &str = "total totals subtotal sum summe gesamt gesamtsumme gesamtergebnis insgesamt \
    zwischensumme somme totaux suma totales soma totale totaal summa totalt yhteensä razem celkem \
    összesen toplam jumlah итого всего разом σύνολο المجموع الإجمالي 合計 小計 総計 總計 合计 小计 总计 합계 소계 총계";

/// Rows below the first that it may be the subtotal of.
const MAX_GROUP: u64 = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    /// `Total`
    Plain,
    /// `Total revenue`, but also `Total Recall`.
    Worded,
}

fn is_total_word(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.split(' ').collect());
    ALL.contains(word)
}

fn label_in(cell: &str) -> Option<Label> {
    let is_word = |word: &str| match word.is_ascii() {
        true => {
            (3..=14).contains(&word.len())
                && word.bytes().all(|it| it.is_ascii_alphabetic())
                && is_total_word(&word.to_ascii_lowercase())
        }
        false => is_total_word(&word.to_lowercase()),
    };
    // Most rows start with an id or a date, in which there is no word.
    if cell.bytes().all(|byte| byte < b'A') {
        return None;
    }
    let text = cell.trim_end_matches(':');
    if text.len() > 60 || text.ends_with(|c: char| c.is_ascii_digit()) && !text.contains(' ') {
        None
    } else if is_word(text) || text.eq_ignore_ascii_case("grand total") {
        Some(Label::Plain)
    } else {
        text.split([' ', '-', ':', '(', ')']).any(is_word).then_some(Label::Worded)
    }
}

pub(super) fn label(row: &impl Cells) -> Option<Label> {
    label_in(filled(row).next()?)
}

fn is_sum(value: f64, sum: f64) -> bool {
    sum != 0.0 && (value - sum).abs() <= 0.0051_f64.min(sum.abs() / 100.0) + sum.abs() * 1e-9
}

fn has_sum(cell: &str, sum: f64) -> bool {
    b".,".iter().filter_map(|&mark| number::parse(cell, mark)).any(|it| is_sum(it.value, sum))
}

/// Whether so many cells of a row's `count` are sums that it is seldom chance. `largest` is the largest of them.
fn is_telling(hits: usize, count: usize, largest: f64) -> bool {
    hits > 1 && hits * 2 >= count || hits > 0 && (largest >= 100.0 || largest.fract() != 0.0)
}

/// Whether a first row has no name of its own, as a total that stands above its rows may have.
pub(super) fn may_lead(row: &StringRecord) -> bool {
    let is_number = |cell: &str| b".,".iter().any(|&mark| number::parse(cell, mark).is_some());
    cells(row).next() == Some("") && filled(row).all(|it| is_number(it) || label_in(it).is_some())
}

/// Whether a cell says `Total`, and no more.
pub(super) fn is_named_so(row: &StringRecord) -> bool {
    filled(row).any(|it| label_in(it) == Some(Label::Plain))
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
    /// The first record's line and numbers.
    first: Option<(u64, Vec<Option<f64>>)>,
    first_has_a_gap: bool,
    /// Whether that record is the sum of some that follow it.
    first_heads_a_group: bool,
}

impl Totals {
    /// Takes a row that stays in the table, with the number in each of its cells.
    pub fn see(&mut self, line: u64, row: &StringRecord, numbers: &[Option<f64>]) {
        self.sums.resize(self.sums.len().max(numbers.len()), [0.0; 2]);
        let mut count = 0;
        let mut hits = 0;
        let mut largest = 0.0_f64;
        for (number, sums) in numbers.iter().zip(&self.sums) {
            let Some(number) = *number else { continue };
            count += 1;
            if (0..2).any(|it| self.records[it] > 1 && is_sum(number, sums[it])) {
                hits += 1;
                largest = largest.max(number.abs());
            }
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
        let adds_up = is_telling(hits, count, largest) && (self.records[0] > 2 || largest >= 10.0);
        self.latest = (adds_up || own.is_some() && count > 0).then_some(line);
        self.records = self.records.map(|count| count + 1);
        for (number, sums) in numbers.iter().zip(&mut self.sums) {
            *sums = sums.map(|sum| sum + number.unwrap_or(0.0));
        }
        if self.first.is_none() {
            self.first = Some((line, numbers.into()));
            self.first_has_a_gap = cells(row).take(super::length(row)).any(str::is_empty);
        }
        if (3..=MAX_GROUP).contains(&self.records[0]) {
            let (hits, count, largest) = self.first_against_the_rest();
            let is_marked = count > 1 && largest >= 10.0
                || self.first_has_a_gap && is_telling(hits, count, largest);
            self.first_heads_a_group |= hits == count && is_marked;
        }
    }

    /// Whether the first record is no longer held against those that follow.
    pub fn is_past_the_start(&self) -> bool {
        self.records[0] > MAX_GROUP
    }

    /// Takes the numbers of rows that have no label, unless one of them is a sum. Says whether it did.
    pub fn see_plain_records(&mut self, numbers: &[Option<f64>], width: usize) -> bool {
        let mut sums = self.sums.clone();
        sums.resize(width, [0.0; 2]);
        for row in numbers.chunks(width) {
            for (number, sums) in row.iter().zip(&mut sums) {
                let Some(number) = *number else { continue };
                if sums.iter().any(|sum| is_sum(number, *sum)) {
                    return false;
                }
                *sums = sums.map(|sum| sum + number);
            }
        }
        self.sums = sums;
        self.records = self.records.map(|count| count + (numbers.len() / width) as u64);
        self.latest = self.latest.filter(|_| numbers.is_empty());
        true
    }

    /// How many of the first record's numbers are the sum of those below, how many it has, and the largest such.
    fn first_against_the_rest(&self) -> (usize, usize, f64) {
        let numbers = self.first.iter().flat_map(|(_, numbers)| numbers).zip(&self.sums);
        let pairs = numbers.filter_map(|(number, sums)| Some(((*number)?, sums[0])));
        let hits = pairs.clone().filter(|(own, all)| is_sum(*own, all - own));
        (hits.clone().count(), pairs.count(), hits.map(|it| it.0.abs()).fold(0.0, f64::max))
    }

    /// Whether a row that was not taken is the sum of all that were.
    pub fn are_summed_in(&self, row: &StringRecord) -> bool {
        let sums = self.sums.iter().zip(cells(row)).filter(|(sums, cell)| has_sum(cell, sums[0]));
        let largest = sums.clone().map(|(sums, _)| sums[0].abs()).fold(0.0, f64::max);
        self.records[0] > 1 && is_telling(sums.count(), filled(row).count(), largest)
    }

    /// Whether a cell of a row with this label is the sum of its whole column.
    pub fn adds_up(&self, row: &StringRecord, label: Label) -> bool {
        (label == Label::Plain || self.records[0] > 1 && self.kept.is_none())
            && self.sums.iter().zip(cells(row)).any(|(sums, cell)| has_sum(cell, sums[0]))
    }

    pub fn warning(&self) -> Option<String> {
        let (hits, count, largest) = self.first_against_the_rest();
        let leads = self.first_heads_a_group
            || self.records[0] > 2
                && largest >= 10.0
                && (is_telling(hits, count, largest) || self.first_has_a_gap && hits == count);
        let first = self.first.as_ref().filter(|_| leads).map(|(line, _)| (*line, 1));
        let all = [first, self.kept, self.latest.map(|line| (line, 1))].into_iter().flatten();
        let (line, count) = all.reduce(|(line, count), more| (line, count + more.1))?;
        let more =
            if count > 1 { format!(", with {} more like it", count - 1) } else { String::new() };
        Some(format!(
            "line {line} looks like a total, and was kept{more}; a sum would count it twice, so remove it if it is one"
        ))
    }
}
