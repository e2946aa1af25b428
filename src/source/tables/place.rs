//! What a user names as data, and the files that this comes to.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use glob::{MatchOptions, Pattern};

use super::unreadable;
use crate::Result;

const MAX_FILES: usize = 1000;
const MAX_DEPTH: usize = 8;
/// What a folder's files must end in to be read, but for a further `.gz`.
const READ: &str = "csv tsv tab psv json geojson jsonl ndjson xlsx xlsm xls ods parquet pq \
    sqlite sqlite3 db db3";
/// What is plainly no table. A folder names any other file that it leaves out.
const NEVER_DATA: &str = "md rst ts js py r rs sh sql ipynb toml ini lock log png jpg jpeg gif \
    svg doc docx ppt pptx db-wal db-shm sqlite-wal sqlite-shm crc";

#[derive(Clone)]
pub(super) struct Place {
    /// Of the one table that it makes.
    pub name: Option<String>,
    /// A path, a pattern or a URL, perhaps with `#` and a sheet after it.
    pub location: PathBuf,
    /// If it is in memory.
    pub content: Option<Bytes>,
}

/// The files of a place, in order of name.
#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<PathBuf>,
    /// The one sheet or table of each that is wanted.
    pub part: Option<String>,
    /// If it is a folder or a pattern: the folder that all its files are in.
    pub root: Option<PathBuf>,
    pub is_folder: bool,
    /// Those of a folder that may be data, and are of no known format.
    pub left_out: Vec<PathBuf>,
}

fn is_pattern(path: &Path) -> bool {
    path.to_string_lossy().contains(['*', '?', '['])
}

/// Hidden files, and the locks that spreadsheet programs leave beside an open one.
fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '~'])
        || matches!(&*name, "node_modules" | "__MACOSX" | "Thumbs.db" | "_SUCCESS")
}

fn ends_in(path: &Path, endings: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.').map(|it| it.1);
    endings.split(' ').any(|known| Some(known) == ending)
}

/// Of `orders.xls` and `orders.xlsx`, the second is `api.orders`, as saved scripts know it.
pub(super) fn gives_way(file: &Path) -> bool {
    ends_in(file, "xls ods parquet pq") || file.extension().is_some_and(|it| it == "gz")
}

/// The same path without links or `..`, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve = |start: &Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.iter().chain(rest).collect())
    };
    path.ancestors().find_map(resolve).unwrap_or(path)
}

/// The folder before a pattern's first wildcard, and the pattern with that folder's own marks escaped.
fn anchored(pattern: &Path) -> (PathBuf, String) {
    let is_fixed = |it: &&Path| it.is_dir() || !is_pattern(it);
    let root = pattern.ancestors().skip(1).find(is_fixed).unwrap_or(Path::new(""));
    let rest = pattern.strip_prefix(root).unwrap_or(pattern);
    let escaped = Path::new(&Pattern::escape(&root.to_string_lossy())).join(rest);
    (root.into(), escaped.to_string_lossy().into_owned())
}

const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

impl Place {
    pub fn at(name: Option<&str>, location: &Path) -> Self {
        Self { name: name.map(str::to_owned), location: location.into(), content: None }
    }

    pub fn in_memory(name: &str, content: Bytes) -> Self {
        let location = format!("the input for {name}").into();
        Self { name: Some(name.into()), location, content: Some(content) }
    }

    pub fn url(&self) -> Option<&str> {
        self.location.to_str().filter(|it| it.contains("://"))
    }

    /// A path that exists has no sheet after it, whatever its name holds.
    fn path_and_part(&self) -> (&Path, Option<&str>) {
        let text = self.location.to_str().filter(|_| !self.location.exists()).unwrap_or_default();
        let splits =
            text.match_indices('#').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
        let mut splits = splits.filter(|(path, _)| path.is_file() || is_pattern(path));
        splits.next().map_or((&self.location, None), |(path, part)| (path, Some(part)))
    }

    /// It is stored with a paused run, so it has no password.
    pub fn identity(&self) -> String {
        #[cfg(feature = "postgres")]
        if let Some(url) = self.url() {
            return self.location_without_password() + &crate::postgres::place_from_outside(url);
        }
        self.location_without_password()
    }

    fn location_without_password(&self) -> String {
        match url::Url::parse(&self.location.to_string_lossy()).ok().filter(url::Url::has_host) {
            Some(url) => {
                format!("{}://{}{}", url.scheme(), url.host_str().unwrap_or_default(), url.path())
            }
            None if self.url().is_some() => "a database".into(),
            None if self.content.is_some() => self.location.display().to_string(),
            None => resolved(&self.location).display().to_string(),
        }
    }

    pub fn includes(&self, file: &Path) -> bool {
        if self.content.is_some() || self.url().is_some() {
            return false;
        }
        let (own, file) = (resolved(self.path_and_part().0), resolved(file));
        let fits = |it: Pattern| it.matches_path_with(&file, MATCHING);
        own == file
            || own.is_dir() && file.starts_with(&own) && ends_in(&file, READ)
            || !own.exists() && Pattern::new(&anchored(&own).1).is_ok_and(fits)
            || self.list().is_ok_and(|it| it.files.iter().any(|own| resolved(own) == file))
    }

    pub fn list(&self) -> Result<Listing> {
        let (path, part) = self.path_and_part();
        let mut listing = Listing { part: part.map(str::to_owned), ..Listing::default() };
        if path.is_dir() {
            listing.root = Some(path.into());
            listing.is_folder = true;
            listing.walk(path, 0)?;
        } else if is_pattern(path) && !path.exists() {
            listing.expand(path)?;
        } else {
            listing.files.push(path.into());
        }
        Ok(listing)
    }
}

impl Listing {
    fn add(&mut self, file: PathBuf, place: &Path) -> Result<()> {
        self.files.push(file);
        if self.files.len() > MAX_FILES {
            let why = format!("it has over {MAX_FILES} data files; name the ones that you need");
            return Err(unreadable(place, why));
        }
        Ok(())
    }

    fn expand(&mut self, pattern: &Path) -> Result<()> {
        let (root, escaped) = anchored(pattern);
        let matches = glob::glob_with(&escaped, MATCHING).map_err(|error| {
            unreadable(pattern, format!("it is no file or pattern: {}", error.msg))
        })?;
        for file in matches {
            let file = file.map_err(|error| unreadable(error.path(), error.error()))?;
            if !is_passed_over(&file) && !file.is_dir() {
                self.add(file, pattern)?;
            }
        }
        if self.files.is_empty() {
            return Err(unreadable(pattern, "no file fits this pattern"));
        }
        self.root = Some(root);
        Ok(())
    }

    fn walk(&mut self, folder: &Path, depth: usize) -> Result<()> {
        let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.map_err(|error| unreadable(folder, error))?;
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries.iter().filter(|it| !is_passed_over(&it.path())) {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if depth == MAX_DEPTH {
                    return Err(unreadable(&path, format!("it is over {MAX_DEPTH} folders deep")));
                }
                self.walk(&path, depth + 1)?;
            } else if ends_in(&path, READ) {
                self.add(path, folder)?;
            } else if !ends_in(&path, NEVER_DATA) {
                self.left_out.push(path);
            }
        }
        Ok(())
    }

    /// What a file is called among the others.
    pub fn name_of(&self, file: &Path) -> String {
        let within = self.root.as_ref().and_then(|root| file.strip_prefix(root).ok());
        let name = within.or(file.file_name().map(Path::new)).unwrap_or(file);
        name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}
