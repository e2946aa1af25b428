//! `--data`, and the flags that say how its files are read.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use clap::Args;
use standin::Result;
use standin::source::{Data, DateOrder, Decimal, Reading};

use super::open::unreadable;

/// Standard input is held in memory, so that it leaves nothing on disk.
const MAX_INPUT: u64 = 1 << 30;

/// A setting's value, with the file or sheet that it is for, if it is not for all.
type Scoped<T> = (Option<String>, T);

#[derive(Args, Clone, Default)]
pub struct ReadingFlags {
    /// The encoding of text files, such as utf-8, windows-1252 or shift_jis [default: detected]
    #[arg(long, value_name = "[TABLE=]NAME", value_parser = scoped(|text| Ok(text.to_owned())), hide_short_help = true)]
    encoding: Vec<Scoped<String>>,
    /// The character between cells, or `tab` [default: detected]
    #[arg(long, value_name = "[TABLE=]CHARACTER", value_parser = scoped(delimiter), hide_short_help = true)]
    delimiter: Vec<Scoped<char>>,
    /// The decimal mark, where a column could have either: point or comma
    #[arg(long, value_name = "[TABLE=]MARK", value_parser = scoped(decimal), hide_short_help = true)]
    decimal: Vec<Scoped<Decimal>>,
    /// The order of a date's parts, where a column leaves it open: dmy, mdy or ymd
    #[arg(long, value_name = "[TABLE=]ORDER", value_parser = scoped(date_order), hide_short_help = true)]
    dates: Vec<Scoped<DateOrder>>,
    /// The line of a table's header, or 0 if it has none. TABLE is a file, a sheet or a method [default: detected]
    #[arg(long, value_name = "[TABLE=]N", value_parser = scoped(line), hide_short_help = true)]
    header_row: Vec<Scoped<u64>>,
}

fn scoped<T: Clone>(
    parse: fn(&str) -> Result<T, &'static str>,
) -> impl Fn(&str) -> Result<Scoped<T>, &'static str> + Clone {
    move |text| match text
        .rsplit_once('=')
        .filter(|(table, value)| !table.is_empty() && !value.is_empty())
    {
        Some((table, value)) => Ok((Some(table.into()), parse(value)?)),
        None => Ok((None, parse(text)?)),
    }
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    if matches!(text, "tab" | "\\t") {
        Ok('\t')
    } else {
        text.parse().or(Err("give one character, or `tab`"))
    }
}

fn decimal(text: &str) -> Result<Decimal, &'static str> {
    serde_json::from_value(text.into()).or(Err("write `point` or `comma`"))
}

fn date_order(text: &str) -> Result<DateOrder, &'static str> {
    serde_json::from_value(text.into()).or(Err("write `dmy`, `mdy` or `ymd`"))
}

fn line(text: &str) -> Result<u64, &'static str> {
    text.parse().or(Err("give a line's number, or 0"))
}

impl ReadingFlags {
    /// The settings for all files, and those for single ones.
    pub fn readings(&self) -> (Reading, BTreeMap<String, Reading>) {
        let mut all = BTreeMap::<Option<String>, Reading>::new();
        let Self { encoding, delimiter, decimal, dates, header_row } = self.clone();
        encoding
            .into_iter()
            .for_each(|(table, it)| all.entry(table).or_default().encoding = Some(it));
        delimiter
            .into_iter()
            .for_each(|(table, it)| all.entry(table).or_default().delimiter = Some(it));
        decimal
            .into_iter()
            .for_each(|(table, it)| all.entry(table).or_default().decimal = Some(it));
        dates.into_iter().for_each(|(table, it)| all.entry(table).or_default().dates = Some(it));
        header_row
            .into_iter()
            .for_each(|(table, it)| all.entry(table).or_default().header_row = Some(it));
        let general = all.remove(&None).unwrap_or_default();
        (general, all.into_iter().filter_map(|(table, reading)| Some((table?, reading))).collect())
    }
}

/// The parts of `NAME=PATH`, unless the whole is a path that exists in `folder`.
pub fn name_and_path<'g>(given: &'g Path, folder: &Path) -> Option<(&'g str, &'g str)> {
    let is_name = |name: &str| {
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c))
    };
    let parts = given.to_str()?.split_once('=');
    parts.filter(|(name, path)| is_name(name) && !path.is_empty() && !folder.join(given).exists())
}

pub fn takes_standard_input(given: &Path) -> bool {
    name_and_path(given, Path::new("")).is_some_and(|(_, path)| path == "-")
}

fn standard_input() -> Result<Arc<[u8]>> {
    static READ: OnceLock<Result<Arc<[u8]>>> = OnceLock::new();
    let read = || {
        let label = Path::new("standard input");
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(MAX_INPUT + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| unreadable(label, &error))?;
        if bytes.len() as u64 > MAX_INPUT {
            return Err(unreadable(label, &"it is larger than 1 GB; save it as a file first"));
        }
        Ok(bytes.into())
    };
    READ.get_or_init(read).clone()
}

/// A shell leaves the `~` of `NAME=~/file` as it is in some places, and always in quotes.
pub fn from_home(path: &str) -> PathBuf {
    let below_home =
        path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    below_home.unwrap_or_else(|| path.into())
}

fn one(given: &Path) -> Result<Data> {
    Ok(match name_and_path(given, Path::new("")) {
        Some((name, "-")) => Data::table_in(name, standard_input()?),
        Some((name, path)) => Data::table(name, from_home(path)),
        None if given == Path::new("-") => {
            return Err(crate::config("a table on standard input needs a name: --data NAME=-"));
        }
        None => Data::new(given),
    })
}

/// None if nothing is given.
pub fn all_of(given: &[PathBuf]) -> Result<Option<Data>> {
    let mut names = HashSet::new();
    let mut named = given.iter().filter_map(|it| name_and_path(it, Path::new("")));
    if let Some((name, _)) = named.find(|(name, _)| !names.insert(*name)) {
        return Err(crate::config(format!(
            "two tables are named {name}; to stack files, give their folder or a pattern, as in --data '{name}=exports/*.csv'"
        )));
    }
    let each: Vec<Data> = given.iter().map(|it| one(it)).collect::<Result<_>>()?;
    Ok(each.into_iter().reduce(Data::and_those_of))
}
