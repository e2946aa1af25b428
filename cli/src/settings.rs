//! `standin.toml`: the sources that flags can give, with names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use standin::source::{DateOrder, Decimal, Reading};
use standin::{Error, ErrorKind, Result, Rule};

const USUAL: &str = "standin.toml";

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
    pub openapi: Option<String>,
    #[serde(alias = "base-url")]
    pub base_url: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub bearer: Option<String>,
    pub basic: Option<String>,
    #[serde(alias = "api-key")]
    pub api_key: Option<String>,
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
    #[serde(alias = "max-depth")]
    pub max_depth: Option<u8>,
    #[serde(alias = "max-requests")]
    pub max_requests: Option<usize>,
    #[serde(alias = "max-tokens")]
    pub max_tokens: Option<u64>,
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
    /// The given file, or else `standin.toml` if the current folder has one.
    pub fn load(given: Option<&Path>) -> Result<Self> {
        let Some(path) = given.or(Some(Path::new(USUAL)).filter(|usual| usual.exists())) else {
            return Ok(Self::default());
        };
        let wrong =
            |why: String| Error::new(ErrorKind::Config, format!("{}: {why}", path.display()));
        let text = standin::text::read(path)?;
        // The parser's own display would quote the line, which may hold a password.
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
            wrong(format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let Self { sources, functions, context, helpers, skills, mock, .. } = &mut settings;
        let placed = |text: &str| -> Result<PathBuf> {
            let text = standin::text::expand(text).map_err(|error| wrong(error.to_string()))?;
            Ok(if text.contains("://") { text.into() } else { folder.join(text) })
        };
        for source in sources.iter_mut() {
            source.folder = folder.into();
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
        let lists = sources.iter_mut().flat_map(|it| [&mut it.data, &mut it.spec, &mut it.guide]);
        for place in lists.chain([functions, context, helpers, skills, mock]).flatten() {
            *place = placed(&place.to_string_lossy())?;
        }
        Ok(settings)
    }
}
