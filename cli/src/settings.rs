//! `standin.toml`: the sources that flags can give, with names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use standin::source::{DateOrder, Decimal, OAuth, Paging, Reading};
use standin::{Error, ErrorKind, Result, Rule};
use toml_edit::DocumentMut;

pub const USUAL: &str = "standin.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "source")]
    pub sources: Vec<Source>,
    #[serde(deserialize_with = "one_or_more")]
    pub functions: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub context: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub helpers: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub skills: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub mock: Vec<PathBuf>,
    #[serde(alias = "api-name")]
    pub api_name: Option<String>,
    /// Texts that are kept from the model.
    #[serde(deserialize_with = "one_or_more")]
    pub hide: Vec<String>,
    descriptions: BTreeMap<String, Description>,
}

/// `crm.Status = "…"` is a table to TOML, and `"crm.Status" = "…"` is not.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a description in quotes")]
enum Description {
    Words(String),
    OfParts(BTreeMap<String, Description>),
}

fn flattened(descriptions: &BTreeMap<String, Description>) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (name, description) in descriptions {
        match description {
            Description::Words(words) => all.push((name.clone(), words.clone())),
            Description::OfParts(parts) => all.extend(
                flattened(parts).into_iter().map(|(part, words)| (format!("{name}.{part}"), words)),
            ),
        }
    }
    all
}

/// The parser's own display would quote the line, which may hold a password.
fn wrong_toml(path: &Path, text: &str, span: Option<std::ops::Range<usize>>, why: &str) -> Error {
    let before = text.get(..span.map_or(0, |span| span.start)).unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    Error::new(ErrorKind::Config, format!("{}: line {line}: {why}", path.display()))
}

pub fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let text = standin::text::read(path)?;
    toml::from_str(&text).map_err(|error| wrong_toml(path, &text, error.span(), error.message()))
}

/// Changes a file, or makes it, and keeps its comments and layout. `change` gives None if a key is of another type.
pub fn edit_toml(path: &Path, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<()> {
    let text = if path.exists() { standin::text::read(path)? } else { String::new() };
    let mut file: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        wrong_toml(path, &text, error.span(), error.message())
    })?;
    let misfit =
        || crate::config(format!("cannot add to {}: a section of it is no table", path.display()));
    change(&mut file).ok_or_else(misfit)?;
    standin::text::write(path, &file.to_string())
}

pub fn has_sources(file: &Path) -> bool {
    file.exists() && Settings::load(Some(file)).is_ok_and(|it| !it.sources.is_empty())
}

/// Empty words remove it.
pub fn keep_description(file: &Path, subject: &str, words: &str) -> Result<()> {
    edit_toml(file, |settings| {
        let all =
            settings.entry("descriptions").or_insert_with(toml_edit::table).as_table_like_mut()?;
        // A person may have written it as `crm.Status`, with no quotes.
        let (method, column) = subject.split_once('.').unwrap_or((subject, ""));
        let (all, key) = match all.get(method).is_some_and(|it| it.is_table_like()) {
            true if column.is_empty() => return None,
            true => (all.get_mut(method)?.as_table_like_mut()?, column),
            false => (all, subject),
        };
        match words {
            "" => _ = all.remove(key),
            _ => _ = all.insert(key, toml_edit::value(words)),
        }
        Some(())
    })
}

/// A `[[source]]`, or all the source flags together.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    pub name: Option<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub data: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub spec: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub guide: Vec<PathBuf>,
    #[serde(deserialize_with = "one_or_more")]
    pub reveal: Vec<String>,
    pub encoding: Option<String>,
    pub delimiter: Option<char>,
    pub decimal: Option<Decimal>,
    pub dates: Option<DateOrder>,
    #[serde(alias = "header-row")]
    pub header_row: Option<u64>,
    /// The same five settings for single files and sheets, by name.
    pub reading: BTreeMap<String, Reading>,
    pub openapi: Option<String>,
    #[serde(alias = "base-url")]
    pub base_url: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub bearer: Option<String>,
    pub basic: Option<String>,
    #[serde(alias = "api-key")]
    pub api_key: Option<String>,
    /// By the name of their scheme.
    #[serde(alias = "api-keys")]
    pub api_keys: BTreeMap<String, String>,
    pub oauth: Option<OAuth>,
    pub anonymous: bool,
    /// By the pattern of their methods.
    pub paging: BTreeMap<String, Paging>,
    /// In seconds.
    pub timeout: Option<f64>,
    /// In megabytes.
    #[serde(alias = "max-reply")]
    pub max_reply: Option<usize>,
    #[serde(deserialize_with = "one_or_more")]
    pub mcp: Vec<String>,
    pub env: BTreeMap<String, String>,
    #[serde(deserialize_with = "one_or_more")]
    pub include: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub exclude: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub reads: Vec<String>,
    #[serde(alias = "read-only")]
    pub read_only: bool,
    /// The rule for all its writes.
    pub writes: Option<Rule>,
    #[serde(deserialize_with = "one_or_more")]
    pub allow: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub ask: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub deny: Vec<String>,
    pub trusted: bool,
    pub undo: BTreeMap<String, String>,
    pub files: Option<PathBuf>,
    pub docs: Option<PathBuf>,
    pub notes: Option<Notes>,
    #[serde(deserialize_with = "one_or_more")]
    pub http: Vec<String>,
    #[serde(alias = "allow-private")]
    pub allow_private: bool,
    pub web: Option<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub shell: Vec<String>,
    pub wrapper: Vec<String>,
    pub cwd: Option<PathBuf>,
    pub ai: Option<String>,
    pub agent: Option<String>,
    /// What an agent is for.
    pub doc: String,
    /// The JSON Schema of an agent's answers, or the file that has it.
    pub result: Option<serde_json::Value>,
    #[serde(alias = "max-depth")]
    pub max_depth: Option<u8>,
    #[serde(alias = "max-requests")]
    pub max_requests: Option<usize>,
    #[serde(alias = "max-tokens")]
    pub max_tokens: Option<u64>,
    /// Each with its name and its file's content.
    #[serde(skip)]
    pub tables_in_memory: Vec<(String, std::sync::Arc<[u8]>)>,
    /// Whether someone is there to sign in.
    #[serde(skip)]
    pub has_person: bool,
    /// Where its paths count from.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected true, or the file of a checkpoint")]
pub enum Notes {
    InMemory(bool),
    Checkpoint(PathBuf),
}

fn one_or_more<'de, D: serde::Deserializer<'de>, T: From<String>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string, or a list of strings")]
    enum Given {
        One(String),
        More(Vec<String>),
    }
    Ok(match Given::deserialize(from)? {
        Given::One(one) => vec![one.into()],
        Given::More(more) => more.into_iter().map(T::from).collect(),
    })
}

impl Source {
    pub fn has_data(&self) -> bool {
        !self.data.is_empty() || !self.tables_in_memory.is_empty()
    }

    pub fn reading(&self) -> Reading {
        let mut reading = Reading::default();
        reading.encoding = self.encoding.clone();
        reading.delimiter = self.delimiter;
        reading.decimal = self.decimal;
        reading.dates = self.dates;
        reading.header_row = self.header_row;
        reading
    }
}

impl Settings {
    /// Each `METHOD` or `METHOD.COLUMN`, with the words on it.
    pub fn descriptions(&self) -> Vec<(String, String)> {
        flattened(&self.descriptions)
    }

    /// The given file, or else `standin.toml` if the current folder has one.
    pub fn load(given: Option<&Path>) -> Result<Self> {
        let Some(path) = given.or(Some(Path::new(USUAL)).filter(|usual| usual.exists())) else {
            return Ok(Self::default());
        };
        let wrong =
            |why: String| Error::new(ErrorKind::Config, format!("{}: {why}", path.display()));
        let mut settings: Self = read_toml(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let Self { sources, functions, context, helpers, skills, mock, .. } = &mut settings;
        let placed = |text: &str| -> Result<PathBuf> {
            let text = standin::text::expand(text).map_err(|error| wrong(error.to_string()))?;
            Ok(if text.contains("://") { text.into() } else { folder.join(text) })
        };
        for source in sources.iter_mut() {
            source.folder = folder.into();
            for given in &mut source.data {
                *given = match crate::sources::name_and_path(given, folder) {
                    Some((_, "-")) => {
                        return Err(wrong("standard input is given with --data".into()));
                    }
                    Some((name, path)) => format!("{name}={}", placed(path)?.display()).into(),
                    None => placed(&given.to_string_lossy())?,
                };
            }
            let checkpoint = if let Some(Notes::Checkpoint(file)) = &mut source.notes {
                Some(file)
            } else {
                None
            };
            for place in
                [source.files.as_mut(), source.docs.as_mut(), source.cwd.as_mut(), checkpoint]
                    .into_iter()
                    .flatten()
            {
                *place = placed(&place.to_string_lossy())?;
            }
            source.openapi = source
                .openapi
                .as_deref()
                .map(placed)
                .transpose()?
                .map(|it| it.to_string_lossy().into());
        }
        let lists = sources.iter_mut().flat_map(|it| [&mut it.spec, &mut it.guide]);
        for place in lists.chain([functions, context, helpers, skills, mock]).flatten() {
            *place = placed(&place.to_string_lossy())?;
        }
        Ok(settings)
    }
}
