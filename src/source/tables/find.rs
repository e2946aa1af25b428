//! Finds the tables in a place: walks a folder, and tells each file's format.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Data, Found, json, text, unreadable};
use crate::{Error, ErrorKind, Result};

const MAX_FILES: usize = 1000;
const MAX_DEPTH: usize = 8;
/// What a folder's files must end in to be read.
const EXTENSIONS: &str =
    "csv tsv tab psv json geojson jsonl ndjson xlsx xlsm sqlite sqlite3 db db3";

pub(super) async fn tables(data: &Data, place: &Path) -> Result<Found> {
    let url = place.to_str().and_then(|url| Some((url.split_once("://")?.0, url)));
    let why = match url {
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", url)) => return super::postgres::open(data, url).await,
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => "this build lacks the cargo feature `postgres`",
        // The URL is not repeated: it may hold a password.
        Some(_) => "only postgres:// URLs are read; save other data to a file first",
        None => {
            let data = data.clone();
            let path = place.to_owned();
            let work =
                move || if path.is_dir() { folder(&data, &path) } else { file(&data, &path) };
            let done = tokio::task::spawn_blocking(work).await;
            return done.map_err(|_| unreadable(place, "its reader crashed; save it anew"))?;
        }
    };
    Err(Error::new(ErrorKind::Source, why))
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn folder(data: &Data, path: &Path) -> Result<Found> {
    let mut files = Vec::new();
    let mut all = Found::default();
    let mut failure = None;
    walk(path, 0, &mut files)?;
    for path in files {
        match file(data, &path) {
            Ok(mut found) => {
                all.tables.append(&mut found.tables);
                all.warnings.append(&mut found.warnings);
            }
            Err(error) => {
                all.warnings.push(format!("{error}; it is left out"));
                failure = failure.or(Some(error));
            }
        }
    }
    let empty = || unreadable(path, "it has no CSV, TSV, JSON, xlsx or SQLite file");
    if all.tables.is_empty() { Err(failure.unwrap_or_else(empty)) } else { Ok(all) }
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|error| unreadable(folder, error))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = entry.path();
        if name.starts_with(['.', '~']) || matches!(&*name, "node_modules" | "__MACOSX") {
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if depth == MAX_DEPTH {
                return Err(unreadable(&path, format!("it is over {MAX_DEPTH} folders deep")));
            }
            walk(&path, depth + 1, files)?;
        } else if EXTENSIONS.split(' ').any(|known| known == extension(&path)) {
            files.push(path);
        }
        if files.len() > MAX_FILES {
            let why = format!("it has over {MAX_FILES} data files; name the ones that you need");
            return Err(unreadable(folder, why));
        }
    }
    Ok(())
}

/// Content decides before the name does.
fn file(data: &Data, path: &Path) -> Result<Found> {
    let failed = |error| unreadable(path, error);
    if !std::fs::metadata(path).map_err(failed)?.is_file() {
        return Err(unreadable(path, "it is read more than once, so it must be a plain file"));
    }
    let mut start = Vec::new();
    std::fs::File::open(path).and_then(|it| it.take(16).read_to_end(&mut start)).map_err(failed)?;
    let why = match (start.as_slice(), &*extension(path)) {
        ([], _) => "it is empty",
        #[cfg(feature = "sqlite")]
        (b"SQLite format 3\0", _) => return super::sqlite::open(data, path),
        #[cfg(not(feature = "sqlite"))]
        (b"SQLite format 3\0", _) => "this build lacks the cargo feature `sqlite`",
        #[cfg(feature = "xlsx")]
        ([b'P', b'K', 3, 4, ..], _) => return super::xlsx::open(data, path),
        #[cfg(not(feature = "xlsx"))]
        ([b'P', b'K', 3, 4, ..], _) => "this build lacks the cargo feature `xlsx`",
        ([0xd0, 0xcf, 0x11, 0xe0, ..], _) => {
            "it is an old or a password-protected workbook; save it as .xlsx with no password"
        }
        ([0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..], _) => "it is compressed; unpack it first",
        ([b'P', b'A', b'R', b'1', ..], "parquet") => "Parquet is not read; export it as CSV",
        (_, "sqlite" | "sqlite3" | "db" | "db3") => "it is no SQLite database, or is encrypted",
        (_, "xlsx" | "xlsm") => "it is no xlsx workbook; if it is text, rename it to .csv",
        (_, "jsonl" | "ndjson") => return json::open(data, path, true),
        (_, "csv" | "tsv") => return text::open(data, path),
        (_, "json" | "geojson") | ([b'{' | b'[', ..], _) => return json::open(data, path, false),
        _ => return text::open(data, path),
    };
    Err(unreadable(path, why))
}
