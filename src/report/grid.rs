//! A value as rows and columns.

use std::collections::HashSet;

use serde_json::{Map, Value};

/// An object with more fields is keyed by data, and stays in one cell.
const MAX_SPREAD: usize = 20;

/// Whether there are any, and each is an object with a field.
pub fn are_records<'a>(mut values: impl ExactSizeIterator<Item = &'a Value>) -> bool {
    values.len() > 0 && values.all(|value| value.as_object().is_some_and(|it| !it.is_empty()))
}

/// A table. **It may hold real data**, which `Debug` leaves out.
#[derive(Clone)]
pub struct Grid {
    /// The names of its columns, if it has any.
    pub header: Vec<Value>,
    /// Its rows.
    pub rows: Vec<Vec<Value>>,
}

impl std::fmt::Debug for Grid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Grid").finish_non_exhaustive()
    }
}

impl Grid {
    /// A row for each element of a list, or each entry of an object.
    pub fn of(value: &Value) -> Self {
        let single = |name: &str, rows| Self { header: vec![name.into()], rows };
        match value {
            Value::Array(rows) if are_records(rows.iter()) => Self::of_records(rows.iter()),
            Value::Array(rows) if rows.iter().all(Value::is_array) => Self {
                header: Vec::new(),
                rows: rows.iter().filter_map(Value::as_array).cloned().collect(),
            },
            Value::Array(items) => {
                single("value", items.iter().map(|it| vec![it.clone()]).collect())
            }
            Value::Object(entries) => {
                let mut grid = match are_records(entries.values()) {
                    true => Self::of_records(entries.values()),
                    false => single("value", entries.values().map(|it| vec![it.clone()]).collect()),
                };
                grid.header.insert(0, "key".into());
                let rows = grid.rows.iter_mut().zip(entries.keys());
                rows.for_each(|(row, key)| row.insert(0, key.as_str().into()));
                grid
            }
            other => single("value", vec![vec![other.clone()]]),
        }
    }

    fn of_records<'a>(records: impl Iterator<Item = &'a Value> + Clone) -> Self {
        let mut seen = HashSet::new();
        let keys = records.clone().filter_map(Value::as_object).flat_map(|record| record.keys());
        let names: Vec<&String> = keys.filter(|name| seen.insert(*name)).collect();
        Self {
            rows: records
                .map(|record| names.iter().map(|name| record[name].clone()).collect())
                .collect(),
            header: names.into_iter().map(|name| name.as_str().into()).collect(),
        }
    }

    /// Its header, if it has one, and then its rows.
    pub fn lines(&self) -> impl Iterator<Item = &Vec<Value>> {
        Some(&self.header).filter(|header| !header.is_empty()).into_iter().chain(&self.rows)
    }
}

/// The same rows with a column for each field of an object inside them, such as `sum.total`.
pub fn flattened(value: &Value) -> Value {
    fn add(
        row: &mut Map<String, Value>,
        prefix: &str,
        fields: &Map<String, Value>,
        top: &Map<String, Value>,
    ) {
        for (name, cell) in fields {
            let name = format!("{prefix}{name}");
            let is_free = |inner: &String| !top.contains_key(&format!("{name}.{inner}"));
            match cell
                .as_object()
                .filter(|it| (1..=MAX_SPREAD).contains(&it.len()) && it.keys().all(is_free))
            {
                Some(inner) => add(row, &format!("{name}."), inner, top),
                None => _ = row.insert(name, cell.clone()),
            }
        }
    }
    let flat = |row: &Value| {
        let mut flat = Map::new();
        row.as_object().into_iter().for_each(|fields| add(&mut flat, "", fields, fields));
        // JavaScript puts keys such as `2024` first, and so a row's label would be after its years.
        let mut cells: Vec<_> = flat.into_iter().collect();
        let numbered = cells.iter().take_while(|(name, _)| name.parse::<u32>().is_ok()).count();
        let labels = cells[numbered..].iter().take_while(|(_, cell)| !cell.is_number()).count();
        cells[..numbered + labels].rotate_left(numbered);
        Value::Object(cells.into_iter().collect())
    };
    match value {
        Value::Array(rows) if are_records(rows.iter()) => rows.iter().map(flat).collect(),
        other => other.clone(),
    }
}

fn is_table(value: &Value) -> bool {
    match value {
        Value::Array(rows) => rows.iter().all(Value::is_object) || rows.iter().all(Value::is_array),
        _ => false,
    }
}

/// The parts of a report, each with its name: its loose values together, and then each list and object.
/// None if the value is no object with a table in it.
pub fn sections(value: &Value) -> Option<Vec<(Option<String>, Grid)>> {
    let entries = value.as_object().filter(|it| it.values().any(is_table))?;
    let is_loose = |it: &Value| !it.is_array() && !it.is_object();
    let loose: Map<_, _> = entries
        .iter()
        .filter(|it| is_loose(it.1))
        .map(|(key, it)| (key.clone(), it.clone()))
        .collect();
    let loose = (!loose.is_empty()).then(|| (None, Grid::of(&loose.into())));
    let named = entries.iter().filter(|it| !is_loose(it.1));
    Some(
        loose
            .into_iter()
            .chain(named.map(|(name, it)| (Some(name.clone()), Grid::of(&flattened(it)))))
            .collect(),
    )
}

/// A number without the noise that binary arithmetic leaves in its last digits. Any other value stays.
pub fn denoised(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(denoised).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), denoised(it))).collect()
        }
        Value::Number(number) if number.is_f64() => {
            let number = number.as_f64().unwrap_or_default();
            let to = |digits: usize| format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
            // Fifteen digits are always exact, so a number with no more than that is as it was meant.
            if to(15) == number || number.abs() >= 1e13 {
                return value.clone();
            }
            // A long sum can be off in more of them.
            let clean = if (to(11) - number).abs() <= number.abs() * 1e-13 && number.abs() < 1e9 {
                to(11)
            } else if to(13) == to(15) && (to(15) - number).abs() <= number.abs() * 4e-16 {
                to(15)
            } else {
                return value.clone();
            };
            if clean.fract() == 0.0 { (clean as i64).into() } else { clean.into() }
        }
        other => other.clone(),
    }
}

/// A cell as text: nothing for null, and JSON for a list or an object.
pub fn plain(cell: &Value) -> String {
    match cell {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

#[test]
fn noise_goes_and_meant_digits_stay() {
    for (number, shown) in [
        (13162.119999999995, "13162.12"),
        (0.1 + 0.2, "0.3"),
        (1234567.8900000123, "1234567.89"),
        (2.9999999999999996, "3"),
        (1.0 / 3.0, "0.3333333333333333"),
        (1700000000.1234567, "1700000000.1234567"),
        (1234567890.1200001, "1234567890.12"),
        (1234567890120.01, "1234567890120.01"),
        (1e-7, "1e-7"),
    ] {
        assert_eq!(denoised(&number.into()).to_string(), shown);
    }
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let cents: Vec<i64> = (0..rng.usize(1..2000)).map(|_| rng.i64(1..100_000)).collect();
        let sum: f64 = cents.iter().map(|&it| it as f64 / 100.0).sum();
        let shown = denoised(&sum.into()).as_f64().unwrap();
        let exact = cents.iter().sum::<i64>() as f64 / 100.0;
        assert!(shown == exact || shown == sum, "{sum} gave {shown}");
    }
}
