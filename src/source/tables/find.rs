//! Finds the tables in a place, and tells each file's format.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::input::Input;
use super::job::{Job, is_called, shell_word};
use super::place::{self, Listing, Place};
use super::stack::Agreed;
use super::table::Table;
use super::{Data, Found, json, stack, text, unreadable};
use crate::schema::names;
use crate::{Error, ErrorKind, Result};

/// A setting for a table that is not there would do nothing.
pub(super) fn expect_known_readings(data: &Data, found: &Found) -> Result<()> {
    let is_known = |target: &str| found.tables.iter().any(|it| is_called(&it.aliases, target));
    if let Some((target, _)) = data.own_readings.iter().find(|(target, _)| !is_known(target)) {
        let aliases = found.tables.iter().flat_map(|it| &it.aliases).map(String::as_str);
        let advice = names::nearest(target, aliases).map(|it| format!("; did you mean {it:?}?"));
        let message = format!(
            "a reading setting is for {target:?}, and no file, sheet or method has that name{}",
            advice.unwrap_or_default()
        );
        return Err(Error::new(ErrorKind::Config, message));
    }
    Ok(())
}

pub(super) async fn tables(data: &Data, place: &Place) -> Result<Found> {
    let why = match place.url().and_then(|url| Some((url.split_once("://")?.0, url))) {
        Some(_) if place.name.is_some() => {
            "a database on a server names its own tables; give its URL without NAME="
        }
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", url)) => return super::postgres::open(data, url).await,
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => "this build lacks the cargo feature `postgres`",
        // The URL is not repeated: it may hold a password.
        Some(_) => "only postgres:// URLs are read; save other data to a file first",
        None => {
            let (data, own) = (data.clone(), place.clone());
            let done = tokio::task::spawn_blocking(move || local(&data, &own)).await;
            return done
                .map_err(|_| unreadable(&place.location, "its reader crashed; save it anew"))?;
        }
    };
    Err(Error::new(ErrorKind::Source, why))
}

fn local(data: &Data, place: &Place) -> Result<Found> {
    let name = place.name.as_deref();
    if let Some(bytes) = &place.content {
        let input = Input::of_bytes(data, &place.location, bytes.clone())?;
        return file(&Job { data, input, name, part: None, agreed: &Agreed::default() });
    }
    let listing = place.list()?;
    let read = |path: &Path, agreed: &Agreed| {
        let input = Input::of_file(data, path)?;
        file(&Job { data, input, name, part: listing.part.as_deref(), agreed })
    };
    if listing.files.is_empty() {
        let why = "it has no CSV, TSV, JSON, Parquet or SQLite file, and no workbook";
        return Err(unreadable(&place.location, why));
    }
    let mut found = match name {
        Some(_) if listing.root.is_some() => stack::open(data, place, &listing, read)?,
        _ => each(&listing, |path| read(path, &Agreed::default()))?,
    };
    found.warnings.extend(left_out(&listing.left_out));
    Ok(found)
}

fn each(listing: &Listing, read: impl Fn(&Path) -> Result<Found>) -> Result<Found> {
    let mut all = Found::default();
    let mut failure = None;
    let mut alike = IndexMap::<BTreeSet<String>, Vec<(usize, &Path)>>::new();
    let mut files: Vec<&PathBuf> = listing.files.iter().collect();
    files.sort_by_key(|it| place::gives_way(it));
    for path in files {
        match read(path) {
            Ok(found) => {
                if let [table] = found.tables.as_slice() {
                    let columns = table.columns().map(|(name, _)| name.clone()).collect();
                    alike.entry(columns).or_default().push((all.tables.len(), path));
                }
                all.add(found);
            }
            Err(error) if listing.is_folder => {
                all.warnings.push(format!("{error}; it is left out"));
                failure = failure.or(Some(error));
            }
            Err(error) => return Err(error),
        }
    }
    for (_, files) in alike.iter().filter(|(columns, files)| !columns.is_empty() && files.len() > 1)
    {
        let advice = stacking_advice(&files.iter().map(|it| it.1).collect::<Vec<_>>());
        files.iter().for_each(|(index, _)| all.tables[*index].warnings.push(advice.clone()));
    }
    failure.filter(|_| all.tables.is_empty()).map_or(Ok(all), Err)
}

/// A script names its tables one by one, and so leaves out the file that comes next month.
fn stacking_advice(files: &[&Path]) -> String {
    let paths: Vec<String> = files.iter().map(|it| it.display().to_string()).collect();
    let mut start = paths[0].as_str();
    while !paths.iter().all(|it| it.starts_with(start)) {
        start = &start[..start.floor_char_boundary(start.len() - 1)];
    }
    // Next year's files share no digit with these.
    let folder = start.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    let start =
        &start[..start[folder..].find(char::is_numeric).map_or(start.len(), |at| folder + at)];
    let depth = paths[0][start.len()..].matches(std::path::is_separator).count();
    let ending = |file: &Path| file.extension().map(|it| format!(".{}", it.to_string_lossy()));
    let ending = ending(files[0]).filter(|it| paths.iter().all(|path| path.ends_with(it)));
    let word = start.split(|c: char| !c.is_alphabetic()).rfind(|it| !it.is_empty());
    let name = names::method_name(word.unwrap_or("rows"));
    let flag = format!("{name}={start}*{}{}", "/*".repeat(depth), ending.unwrap_or_default());
    format!(
        "{} files such as {} have the same columns, and each is a table of its own; to read them as one, and new ones with them, use --data {}",
        files.len(),
        paths[0],
        shell_word(&flag)
    )
}

fn left_out(files: &[PathBuf]) -> Option<String> {
    const NAMED: usize = 10;
    let mut names: Vec<String> =
        files.iter().take(NAMED).map(|it| it.display().to_string()).collect();
    names.extend((files.len() > NAMED).then(|| format!("{} more", files.len() - NAMED)));
    (!names.is_empty()).then(|| {
        format!(
            "left out, since the ending is that of no known format: {}; give a text table by its own path",
            names.join(", ")
        )
    })
}

fn file(job: &Job) -> Result<Found> {
    let found = by_format(job)?;
    let path = &job.input.path;
    let parts = || found.tables.iter().filter_map(|it: &Table| it.part.as_deref());
    if let (Some(part), None) = (job.part, parts().next()) {
        return Err(unreadable(path, format!("it has no sheets, so none is called {part:?}")));
    }
    if let (Some(name), [_, _, ..]) = (job.name, found.tables.as_slice()) {
        let all: Vec<&str> = parts().collect();
        let flag = shell_word(&format!("{name}={}#{}", path.display(), all[0]));
        let why =
            format!("a name is for one table, and it has {all:?}; choose one, as in --data {flag}");
        return Err(unreadable(path, why));
    }
    Ok(found)
}

/// Content decides before the name does.
fn by_format(job: &Job) -> Result<Found> {
    let why = match (job.input.start()?.as_slice(), &*job.input.extension()) {
        ([], _) => "it is empty",
        #[cfg(feature = "sqlite")]
        (b"SQLite format 3\0", _) => return super::sqlite::open(job),
        #[cfg(not(feature = "sqlite"))]
        (b"SQLite format 3\0", _) => "this build lacks the cargo feature `sqlite`",
        #[cfg(feature = "xlsx")]
        ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
            return super::workbook::open(job);
        }
        #[cfg(not(feature = "xlsx"))]
        ([b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
            "this build lacks the cargo feature `xlsx`"
        }
        // A text table may start with the same four letters, but not with a control character after them.
        #[cfg(feature = "parquet")]
        ([b'P', b'A', b'R', b'1', 0x0e..0x20, ..], _) | (_, "parquet" | "pq") => {
            return super::parquet::open(job);
        }
        #[cfg(not(feature = "parquet"))]
        (_, "parquet" | "pq") => "this build lacks the cargo feature `parquet`",
        (
            [0x1f, 0x8b, ..]
            | [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [0xfd, b'7', b'z', b'X', ..]
            | [b'7', b'z', 0xbc, 0xaf, ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..],
            _,
        ) => "it is packed twice, or not with gzip; unpack it first",
        ([b'%', b'P', b'D', b'F', ..], _) => "it is a PDF; export the table as CSV",
        (_, "sqlite" | "sqlite3" | "db" | "db3") => "it is no SQLite database, or is encrypted",
        (_, "jsonl" | "ndjson") => return json::open(job, true),
        (_, "csv" | "tsv") => return text::open(job),
        (_, "json" | "geojson") => return json::open(job, false),
        ([0xef, 0xbb, 0xbf, start @ ..] | start, _) => {
            return match start.trim_ascii_start() {
                [b'{' | b'[', ..] => json::open(job, false),
                _ => text::open(job),
            };
        }
    };
    Err(unreadable(&job.input.path, why))
}
