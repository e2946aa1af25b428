//! When an answer counts as the expected one. Public benchmarks have looser rules than equality.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Rows with more columns than this must have them in the expected order.
const MAX_SHUFFLED_COLUMNS: usize = 7;

/// The fields of a task that say how its answer is compared.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Matching {
    #[serde(rename = "match")]
    rules: Rules,
    unordered: bool,
    /// Whether repeats of a row are passed over.
    distinct: bool,
    columns: Option<usize>,
    /// A difference between numbers that is allowed whatever their size.
    tolerance: Option<f64>,
    /// WikiTableQuestions' answers as they are written, and as numbers or dates.
    gold: Value,
    canon: Value,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rules {
    #[default]
    Exact,
    /// The rows of a query, with their columns in any order.
    Sql,
    /// A set of texts, numbers and dates, however they are spelt.
    Wtq,
}

impl Matching {
    /// Without `match`, a field such as `columns` is its user's own.
    pub fn read<'d, D: Deserializer<'d>>(task: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(task)?;
        if !fields.contains_key("match") {
            fields.retain(|name, _| name == "unordered" || name == "tolerance");
        }
        serde_json::from_value(fields.into()).map_err(D::Error::custom)
    }

    pub fn accepts(&self, answer: &Value, expected: &Value) -> bool {
        match self.rules {
            Rules::Exact => self.same_json(answer, expected),
            Rules::Sql => self.same_rows(answer, expected),
            Rules::Wtq => self.same_denotation(answer, expected),
        }
    }

    fn is_near(&self, a: f64, b: f64) -> bool {
        (a - b).abs() <= f64::max(1e-6 * a.abs().max(b.abs()), self.tolerance.unwrap_or(1e-9))
    }

    fn same_items<T>(&self, found: &[T], wanted: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
        if found.len() != wanted.len() || !self.unordered {
            return found.len() == wanted.len()
                && found.iter().zip(wanted).all(|(a, b)| same(a, b));
        }
        let mut left: Vec<&T> = found.iter().collect();
        wanted
            .iter()
            .all(|it| left.iter().position(|own| same(own, it)).map(|at| left.remove(at)).is_some())
    }

    fn same_json(&self, found: &Value, wanted: &Value) -> bool {
        match (found, wanted) {
            (Value::Array(a), Value::Array(b)) => {
                self.same_items(a, b, |a, b| self.same_json(a, b))
            }
            (Value::Object(a), Value::Object(b)) => {
                a.len() == b.len()
                    && b.iter().all(|(key, b)| a.get(key).is_some_and(|a| self.same_json(a, b)))
            }
            _ if let (Some(a), Some(b), Some(_)) =
                (found.as_f64(), wanted.as_f64(), self.tolerance) =>
            {
                self.is_near(a, b)
            }
            _ => standin_core::json::similar(found, wanted),
        }
    }

    fn same_rows(&self, answer: &Value, expected: &Value) -> bool {
        let width = self.columns.unwrap_or(1);
        let [found, wanted] = [answer, expected].map(|value| {
            let mut rows = rows(value, width);
            let mut seen = std::collections::HashSet::new();
            rows.retain(|row| !self.distinct || seen.insert(row.clone()));
            rows
        });
        let fits = found.iter().chain(&wanted).all(|row| row.len() == width);
        fits && self.same_in_some_order(&found, &wanted, width, &mut Vec::new())
    }

    /// `order` has the found column for each of the first wanted ones.
    fn same_in_some_order(
        &self,
        found: &[Vec<&Value>],
        wanted: &[Vec<&Value>],
        width: usize,
        order: &mut Vec<usize>,
    ) -> bool {
        if found.is_empty() || order.len() == width {
            let same = |a: &Vec<&Value>, b: &Vec<&Value>| {
                order.iter().zip(b).all(|(at, b)| self.same_cell(a[*at], b))
            };
            return self.same_items(found, wanted, same);
        }
        let columns =
            if width > MAX_SHUFFLED_COLUMNS { order.len()..order.len() + 1 } else { 0..width };
        for column in columns {
            if !order.contains(&column) {
                order.push(column);
                if self.same_in_some_order(found, wanted, width, order) {
                    return true;
                }
                order.pop();
            }
        }
        false
    }

    fn same_cell(&self, found: &Value, wanted: &Value) -> bool {
        match (number(found), number(wanted)) {
            (Some(a), Some(b)) if a.fract() == 0.0 && b.fract() == 0.0 => a == b,
            (Some(a), Some(b)) => self.is_near(a, b),
            _ if let (Some(a), Some(b)) = (found.as_str(), wanted.as_str()) => a.trim() == b.trim(),
            _ => found == wanted,
        }
    }

    fn same_denotation(&self, answer: &Value, expected: &Value) -> bool {
        if items(answer).iter().any(|it| it.is_null() || it.is_array() || it.is_object()) {
            return false;
        }
        let gold = items(if self.gold.is_null() { expected } else { &self.gold });
        let found = Denotation::set(items(answer), &[]);
        let wanted = Denotation::set(gold, items(&self.canon));
        found.len() == wanted.len()
            && wanted.iter().all(|it| found.iter().any(|own| own.matches(it)))
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A cell, a row, a column, or a list of arrays or objects.
fn rows(value: &Value, width: usize) -> Vec<Vec<&Value>> {
    let is_one_row = |cells: &[Value]| {
        width > 1 && !cells.is_empty() && cells.iter().all(|it| !it.is_array() && !it.is_object())
    };
    if value.as_array().is_some_and(|it| is_one_row(it)) {
        return vec![items(value).iter().collect()];
    }
    let cells = items(value).iter().map(|row| match row {
        Value::Object(fields) => fields.values().collect(),
        other => items(other).iter().collect(),
    });
    cells.collect()
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}

struct Denotation {
    text: String,
    meaning: Option<Meaning>,
}

#[derive(PartialEq)]
enum Meaning {
    Number(f64),
    /// Year, month and day, as far as they are known.
    Date([Option<u16>; 3]),
}

impl Denotation {
    /// Without repeats. `canonical` may give each one's meaning.
    fn set(values: &[Value], canonical: &[Value]) -> Vec<Self> {
        let mut set: Vec<Self> = Vec::new();
        for (index, value) in values.iter().enumerate() {
            let text = match value {
                Value::String(text) => text.clone(),
                Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
                other => other.to_string(),
            };
            let exact =
                canonical.get(index).filter(|it| !it.is_null() && *it != "").unwrap_or(value);
            let new = Self { text: normal_text(&text), meaning: Meaning::of(exact) };
            let repeats = |it: &Self| {
                it.meaning == new.meaning && (it.meaning.is_some() || it.text == new.text)
            };
            if !set.iter().any(repeats) {
                set.push(new);
            }
        }
        set
    }

    fn matches(&self, other: &Self) -> bool {
        self.text == other.text
            || match (&self.meaning, &other.meaning) {
                (Some(Meaning::Number(a)), Some(Meaning::Number(b))) => (a - b).abs() < 1e-6,
                (a, b) => a.is_some() && a == b,
            }
    }
}

impl Meaning {
    fn of(value: &Value) -> Option<Self> {
        if let Some(number) = number(value) {
            return Some(Self::Number(number));
        }
        let part = |text: &str| match text.to_lowercase().as_str() {
            "xx" | "xxxx" => Some(None),
            digits => digits.parse().ok().map(Some),
        };
        let parts: Vec<Option<u16>> =
            value.as_str()?.split('-').map(part).collect::<Option<_>>()?;
        match <[_; 3]>::try_from(parts).ok()? {
            [Some(year), None, None] => Some(Self::Number(year.into())),
            date => Some(Self::Date(date)),
        }
    }
}

/// Without case, accents, quotes around it, notes after it, and a final full stop.
fn normal_text(text: &str) -> String {
    let plain = |letter| match letter {
        '‘' | '’' | '´' | '`' => '\'',
        '“' | '”' => '"',
        '‐' | '‑' | '‒' | '–' | '—' | '−' => '-',
        other => other,
    };
    let whole: String = text.nfkd().filter(|it| !is_combining_mark(*it)).map(plain).collect();
    let mut text = whole.trim();
    while let Some(shorter) = without_a_note(text) {
        text = shorter.trim();
    }
    let words: Vec<&str> = text.strip_suffix('.').unwrap_or(text).split_whitespace().collect();
    words.join(" ").to_lowercase()
}

fn without_a_note(text: &str) -> Option<&str> {
    let before = |open: &str, close: char| {
        let (before, note) = text.strip_suffix(close)?.rsplit_once(open)?;
        (!before.is_empty() && !note.contains(close)).then_some(before)
    };
    let unquoted =
        text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).filter(|it| !it.contains('"'));
    before("[", ']')
        .or(before(" (", ')'))
        .or(text.strip_suffix(['•', '♦', '†', '‡', '*', '#', '+']))
        .or(unquoted)
}
