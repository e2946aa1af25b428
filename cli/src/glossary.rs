//! The glossary file, and the question that adds to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use standin::{Glossary, Meant, Result, Unmatched};
use toml_edit::{Array, DocumentMut, Item};

use crate::args::Running;
use crate::config;
use crate::output::{note, printable, read_line, warn};
use crate::settings::{edit_toml, read_toml};

const USUAL: &str = "standin.glossary.toml";
const VERSION: i64 = 1;
const HEADING: &str = "# The stored values that words stand for. No model sees this file, and it holds real values.\n";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stored {
    #[serde(rename = "standin_glossary")]
    _version: Option<i64>,
    may_be_absent: Vec<String>,
    means: BTreeMap<String, Values>,
    never_means: BTreeMap<String, Values>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a value, or a list of values")]
enum Values {
    Text(String),
    Number(serde_json::Number),
    Boolean(bool),
    List(Vec<Values>),
}

impl Values {
    fn texts(self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text],
            Self::Number(number) => vec![number.to_string()],
            Self::Boolean(flag) => vec![flag.to_string()],
            Self::List(list) => list.into_iter().flat_map(Self::texts).collect(),
        }
    }
}

/// `folder` is that of the settings.
pub fn path(running: &Running, folder: &Path) -> PathBuf {
    running.glossary.clone().unwrap_or_else(|| folder.join(USUAL))
}

/// The file's, with `--means`.
pub fn load(running: &Running, folder: &Path) -> Result<Glossary> {
    let path = path(running, folder);
    // On a terminal, answers will make the file.
    let is_required = running.glossary.is_some() && !crate::output::is_interactive();
    of((is_required || path.exists()).then_some(&path), &running.means)
}

/// An empty value in `means` says that its term may match nothing.
pub fn of(file: Option<&Path>, means: &[(String, String)]) -> Result<Glossary> {
    let mut glossary = file.map(read).transpose()?.unwrap_or_default();
    for (term, value) in means {
        glossary = match value.is_empty() {
            true => glossary.may_be_absent(term),
            false => glossary.means(term, [value]),
        };
    }
    Ok(glossary)
}

fn read(path: &Path) -> Result<Glossary> {
    #[derive(Deserialize)]
    struct Versioned {
        standin_glossary: Option<i64>,
    }
    if let Some(other) = read_toml::<Versioned>(path)?.standin_glossary.filter(|it| *it != VERSION)
    {
        return Err(config(format!(
            "{} has format {other}, and this standin reads format {VERSION}; upgrade standin",
            path.display()
        )));
    }
    let stored: Stored = read_toml(path)?;
    let mut glossary = Glossary::new();
    for term in stored.may_be_absent {
        glossary = glossary.may_be_absent(&term);
    }
    for (term, values) in stored.never_means {
        glossary = glossary.never_means(&term, values.texts());
    }
    for (term, values) in stored.means {
        glossary = glossary.means(&term, values.texts());
    }
    Ok(glossary)
}

/// Asks a person what a term means, and keeps the answer in the file.
pub fn ask(term: &Unmatched, path: &Path) -> Meant {
    let meant = put_to_user(term);
    if meant != Meant::Unsure {
        match keep(path, term, &meant) {
            Ok(()) => note(&format!("Kept in {}.", path.display())),
            Err(error) => warn(&format!("{error}; your answer holds only until this command ends")),
        }
    }
    meant
}

pub fn keep(path: &Path, term: &Unmatched, meant: &Meant) -> Result<()> {
    edit_toml(path, |file| add(file, term, meant))
}

fn put_to_user(term: &Unmatched) -> Meant {
    let place = term.column.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
    let mut lines = vec![format!("Nothing{place} matched '{}'.", term.term)];
    let values = term.values.iter().zip(&term.counts);
    let mut values: Vec<String> = values
        .map(|(value, count)| match standin::text::clip(value, 60) {
            shown if shown.contains(',') => format!("\"{shown}\" ({count})"),
            shown => format!("{shown} ({count})"),
        })
        .collect();
    values.extend(term.has_more.then(|| "another value".into()));
    values.push("none".into());
    lines.push(format!("Which of these mean '{}'? {}", term.term, values.join(", ")));
    note(&printable(&lines.join("\n")));
    loop {
        let Some(answer) =
            read_line("Type the values with commas between, or none. Enter alone skips:")
        else {
            return Meant::Unsure;
        };
        match understand(&answer, term) {
            Ok(meant) => return meant,
            Err(problem) => note(&printable(&problem)),
        }
    }
}

fn understand(answer: &str, term: &Unmatched) -> Result<Meant, String> {
    let same = |typed: &str, value: &str| value.trim().to_lowercase() == typed.to_lowercase();
    let known = |typed: &str| term.values.iter().find(|value| same(typed, value)).cloned();
    if answer.is_empty() {
        return Ok(Meant::Unsure);
    }
    // A value that is spelt `none` is chosen in quotes.
    if answer == "none" || same("none", answer) && known(answer).is_none() {
        return Ok(Meant::Nothing);
    }
    if let Some(whole) = known(answer) {
        return Ok(Meant::Values(vec![whole]));
    }
    let answer = answer.replace(", \"", ",\"");
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .trim(csv::Trim::All)
        .from_reader(answer.as_bytes());
    let typed = reader.records().next().and_then(Result::ok).unwrap_or_default();
    let mut values = Vec::new();
    for typed in typed.iter().filter(|it| !it.is_empty()) {
        // A value that was too long to show whole is chosen by its start.
        let starts =
            |value: &&String| typed.len() >= 20 && value.starts_with(typed.trim_end_matches('…'));
        let value = known(typed).or_else(|| term.values.iter().find(starts).cloned());
        let value = value.or_else(|| term.has_more.then(|| typed.to_owned()));
        values.push(value.ok_or_else(|| {
            format!("{typed:?} is not among them. Put a value that has a comma in double quotes.")
        })?);
    }
    Ok(if values.is_empty() { Meant::Unsure } else { Meant::Values(values) })
}

/// What people have written in the file stays as it is.
fn add(file: &mut DocumentMut, term: &Unmatched, meant: &Meant) -> Option<()> {
    if file.is_empty() {
        file["standin_glossary"] = toml_edit::value(VERSION);
        file.key_mut("standin_glossary")?.leaf_decor_mut().set_prefix(HEADING);
    }
    let (section, values) = match meant {
        Meant::Values(values) => ("means", values),
        _ if term.is_complete() => ("never_means", &term.values),
        _ => return extend(&mut file["may_be_absent"], std::slice::from_ref(&term.term)),
    };
    let section = file.entry(section).or_insert_with(toml_edit::table).as_table_like_mut()?;
    extend(section.entry(&term.term).or_insert(toml_edit::value(Array::new())), values)
}

fn extend(item: &mut Item, texts: &[String]) -> Option<()> {
    if !item.is_array() {
        *item = toml_edit::value(item.as_value().into_iter().cloned().collect::<Array>());
    }
    let list = item.as_array_mut()?;
    for text in texts {
        if list.iter().all(|known| known.as_str() != Some(text)) {
            list.push(text);
        }
    }
    Some(())
}
