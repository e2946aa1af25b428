//! The evidence that a row's cells are names: each reads like a label, stands over data, and is
//! unlike that data. Without it, they are not sent to a model.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use csv::StringRecord;

use super::column::{is_null_marker, is_number_or_date};
use super::signs::{self, Row, holds_values};
use super::{cell, cells, length};
use crate::source::tables::labels::{self, has_given_name, is_familiar};

/// The columns in which `row` holds no name. None if it is no header at all.
pub(super) fn unnamed_columns(row: &StringRecord, below: &[Row]) -> Option<Vec<usize>> {
    // The rows of a second table say nothing about the header of the first.
    let starts_a_table = |&index: &usize| {
        below[index].apart && signs::names_values(&below[index].cells, &below[index + 1..])
    };
    let below = &below[..(2..below.len()).find(starts_a_table).unwrap_or(below.len())];
    let mut blocks = blocks(row, below);
    // The table is the block with the most cells. Beside it, people put notes and boxes.
    let cell_count =
        |block: &Range<usize>| block.clone().map(|it| column(it, below).len() + 1).sum::<usize>();
    blocks.sort_by_cached_key(|block| std::cmp::Reverse(cell_count(block)));
    let (table, others) = blocks.split_first()?;
    let is_beside_data = |it: &&Range<usize>| it.len() == 1 && column(it.start, below).is_empty();
    let unproven = others.iter().filter(|it| is_beside_data(it) || !is_header(row, below, it));
    let remarks = remarks(row, below, table);
    is_header(row, below, table).then(|| unproven.cloned().flatten().chain(remarks).collect())
}

/// The sentences that nothing below them speaks for. A form's export has such prompts among many other names.
fn remarks(row: &StringRecord, below: &[Row], block: &Range<usize>) -> Vec<usize> {
    let is_proven = |&index: &usize| {
        weight(row, below, index, false) > 0 || is_rated_statement(row, below, index)
    };
    let (proven, mut others): (Vec<usize>, Vec<usize>) = block.clone().partition(is_proven);
    others.retain(|&index| proven.len() < 3 && labels::is_sentence(cell(row, index)));
    others
}

/// The runs of columns that have an empty one between them.
fn blocks(row: &StringRecord, below: &[Row]) -> Vec<Range<usize>> {
    let width = below.iter().map(|it| length(&it.cells)).fold(length(row), usize::max);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for index in (0..width).filter(|&it| !cell(row, it).is_empty() || !column(it, below).is_empty())
    {
        match blocks.last_mut() {
            Some(last) if last.end == index => last.end += 1,
            _ => blocks.push(index..index + 1),
        }
    }
    blocks
}

fn column(index: usize, below: &[Row]) -> Vec<&str> {
    let cells = below.iter().map(|row| cell(&row.cells, index));
    cells.filter(|it| !it.is_empty()).take(signs::BELOW).collect()
}

fn is_header(row: &StringRecord, below: &[Row], block: &Range<usize>) -> bool {
    let names: Vec<&str> =
        block.clone().map(|it| cell(row, it)).filter(|it| !it.is_empty()).collect();
    if is_form(row, below, block) {
        return false;
    }
    if names.iter().all(|it| labels::is_wholly_familiar(it)) {
        return true;
    }
    // One cell alone may be a title, or the first line of a note.
    if let [name] = names[..]
        && !(name.ends_with('?')
            || !name.contains(' ')
            || holds_values(block.start, below) && below.len() > 1)
    {
        return false;
    }
    let weights: Vec<i32> =
        block.clone().map(|it| weight(row, below, it, it == block.start)).collect();
    let mut total: i32 = weights.iter().sum();
    // One statement alone may be a record's remark.
    let statements = block.clone().filter(|&it| is_rated_statement(row, below, it)).count();
    if statements > 1 || total > 0 {
        total += statements as i32;
    }
    // In a table of text, one cell in three must speak for it.
    total > 0 && (weights.contains(&2) || total as usize * 3 >= names.len())
}

/// How much one cell speaks for its row being the header, or against it.
fn weight(row: &StringRecord, below: &[Row], index: usize, is_first: bool) -> i32 {
    let own = cell(row, index);
    let data = column(index, below);
    let share = |test: &dyn Fn(&str) -> bool| {
        data.iter().filter(|it| test(it)).count() as f64 / data.len().max(1) as f64
    };
    if holds_values(index, below) {
        return match own {
            // The column of a table's index often has no name.
            "" => -i32::from(!is_first),
            _ if is_null_marker(own) || signs::is_absent(own) => -2,
            _ if labels::why_no_name(own).is_some() => 0,
            _ if !is_familiar(own) && cells(row).filter(|it| *it == own).count() > 1 => 0,
            _ => 2,
        };
    }
    let is_brief = own.split_whitespace().count() <= 3 || own.ends_with('?');
    match own {
        "" => 0,
        _ if is_familiar(own) => i32::from(share(&is_familiar) <= 0.5),
        _ if has_given_name(own)
            && (share(&has_given_name) > 0.0 || labels::why_no_name(own).is_some()) =>
        {
            -4
        }
        _ if is_identifier(own) => i32::from(share(&is_identifier) == 0.0),
        _ => i32::from(is_brief && labels::is_label_by_itself(own) && is_unlike(own, &data)),
    }
}

/// Whether a cell is a survey's statement, with far shorter answers such as `Agree` below it.
fn is_rated_statement(row: &StringRecord, below: &[Row], index: usize) -> bool {
    let (own, answers) = (cell(row, index), column(index, below));
    let is_far_shorter = |answer: &&str| answer.chars().count() * 3 <= own.chars().count() * 2;
    own.split_whitespace().count() > 3
        && !own.ends_with('?')
        && !labels::mentions_a_person(own)
        && answers.iter().collect::<HashSet<_>>().len() < answers.len()
        && answers.iter().filter(|it| is_far_shorter(it)).count() * 4 >= answers.len() * 3
}

/// As programmers write a name: `unit_price`, `unitPrice` or `x`.
fn is_identifier(text: &str) -> bool {
    let is_joined = text.contains('_')
        || text.starts_with(char::is_lowercase) && text.contains(char::is_uppercase);
    text.chars().all(|c| c.is_alphabetic() || c == '_')
        && (is_joined || text.len() == 1 && text != text.to_uppercase())
}

/// Whether a column's cells all have something in common that the text above them lacks.
fn is_unlike(own: &str, data: &[&str]) -> bool {
    let traits: [fn(&str) -> bool; 6] = [
        |it| it.contains(char::is_numeric),
        |it| it.contains(char::is_lowercase),
        |it| it.starts_with(char::is_uppercase),
        |it| it.starts_with(char::is_alphabetic),
        |it| it.contains(|c: char| c.is_ascii_alphabetic()),
        |it| it.ends_with('?'),
    ];
    let differs = |has: &fn(&str) -> bool| data.iter().all(|it| has(it) != has(own));
    let mut counts = HashMap::<&str, usize>::new();
    data.iter().for_each(|it| *counts.entry(it).or_default() += 1);
    let is_category = data.len() >= 4 && counts.values().all(|&count| count > 1)
        || data.len() >= counts.len() * 3;
    let is_short = data.iter().all(|it| it.chars().count() >= 2 * own.chars().count());
    let has_given_names = data.iter().filter(|it| has_given_name(it)).count() * 2 > data.len();
    data.len() > 1
        && (traits.iter().any(differs)
            || is_category
            || is_short
            || has_given_names && !own.contains(' '))
}

/// Whether the block is labels with a value beside each, and so has a value where a name would be.
fn is_form(row: &StringRecord, below: &[Row], block: &Range<usize>) -> bool {
    let is_pair = |first: usize| {
        let (label, value) = (cell(row, first), cell(row, first + 1));
        let beside =
            below.iter().take(signs::BELOW).filter(|it| !cell(&it.cells, first + 1).is_empty());
        let (labels, values): (Vec<&str>, Vec<&str>) =
            beside.map(|it| (cell(&it.cells, first), cell(&it.cells, first + 1))).unzip();
        let is_label = |text: &str| text.ends_with(':') || is_familiar(text);
        let are_labels =
            is_label(label) && labels.iter().filter(|it| is_label(it)).count() * 2 > labels.len();
        let typed = values.iter().filter(|it| is_number_or_date(it)).count();
        let is_mixed = typed > 0
            && (values.len() - typed) * 3 >= values.len()
            && !labels.iter().any(|it| has_given_name(it) || is_number_or_date(it));
        (are_labels || is_mixed || label.ends_with(':'))
            && labels.iter().collect::<HashSet<_>>().len() == labels.len()
            && value.len() > 3
            && !is_familiar(value)
            && !is_identifier(value)
    };
    matches!(block.len(), 2 | 4) && block.clone().step_by(2).all(is_pair)
        || block.len() == 4 && cell(row, block.start).ends_with(':') && is_pair(block.start)
}
