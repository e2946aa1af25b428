//! A committed script, and the file that keeps it.

use std::io::Write;
use std::path::Path;

use serde_json::Value;

use crate::{Error, ErrorKind, Result};

const HEADING: &str = "// standin script, format ";
const VERSION: &str = "1";

/// TypeScript for the sandbox, with the request that it answers.
///
/// It is saved as one `.ts` file that can be edited by hand: a header of comments, then the code.
///
/// ```
/// let script = standin::Script::new("return 6 * 7;");
/// let saved = standin::Script::parse(&script.to_string())?;
/// assert_eq!(saved.code(), "return 6 * 7;\n");
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The text whose lines errors count: a loaded file whole, or else the code alone.
    source: String,
    code_start: usize,
    pub(crate) request: Option<String>,
    /// The signatures of the methods that it called when it was committed.
    pub(crate) uses: Vec<String>,
    pub(crate) doubts: Vec<String>,
}

impl Script {
    /// A script written by hand.
    pub fn new(code: impl Into<String>) -> Self {
        Self { source: code.into(), ..Self::default() }
    }

    /// Reads a saved script. Text without a header is taken for code.
    pub fn parse(text: &str) -> Result<Self> {
        let mut script = Self::new(text);
        let mut lines = text.split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        let Some(version) = first.trim_start_matches('\u{feff}').trim().strip_prefix(HEADING)
        else {
            return Ok(script);
        };
        if version != VERSION {
            return Err(Error::new(
                ErrorKind::Source,
                format!(
                    "this script has format {version}, and this standin reads format {VERSION}; upgrade standin"
                ),
            ));
        }
        script.code_start = first.len();
        for line in lines {
            let entry = line.strip_prefix("// ").and_then(|entry| entry.split_once(':'));
            let text = |value: &str| {
                let value = value.trim();
                serde_json::from_str(value).unwrap_or_else(|_| value.to_owned())
            };
            match entry {
                Some(("request", value)) => {
                    let earlier = script.request.take().map(|earlier| earlier + "\n");
                    script.request = Some(earlier.unwrap_or_default() + &text(value));
                }
                Some(("uses", value)) => script.uses.push(text(value)),
                Some(("doubt", value)) => script.doubts.push(text(value)),
                _ => {
                    script.code_start += if line.trim().is_empty() { line.len() } else { 0 };
                    break;
                }
            }
            script.code_start += line.len();
        }
        Ok(script)
    }

    /// Reads a saved script, or a plain `.ts` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(&crate::text::read(path.as_ref())?)
    }

    /// Saves it. The file is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        write_whole(path, &self.to_string()).map_err(|error| {
            Error::new(ErrorKind::Config, format!("cannot write {}: {error}", path.display()))
        })
    }

    /// Its TypeScript, without a file's header.
    pub fn code(&self) -> &str {
        &self.source[self.code_start..]
    }

    /// The text whose lines diagnostics and errors count: for a loaded script, the whole file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// What it was written for.
    pub fn request(&self) -> Option<&str> {
        self.request.as_deref()
    }

    /// What went wrong on the mock, and may have been the mock's fault. Each run repeats these
    /// as warnings.
    pub fn doubts(&self) -> &[String] {
        &self.doubts
    }
}

impl std::fmt::Display for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{HEADING}{VERSION}")?;
        let request =
            self.request.iter().flat_map(|text| text.split('\n')).map(|line| ("request", line));
        let uses = self.uses.iter().map(|text| ("uses", text.as_str()));
        for (key, text) in
            request.chain(uses).chain(self.doubts.iter().map(|text| ("doubt", &**text)))
        {
            writeln!(f, "// {key}: {}", one_line(text))?;
        }
        writeln!(f, "\n{}", self.code().trim_end())
    }
}

/// Text as it is, or as a JSON string if anything in it could end the comment or be lost.
fn one_line(text: &str) -> String {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
    if text.contains(breaks) || text.starts_with('"') || text != text.trim() || text.is_empty() {
        Value::from(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
    } else {
        text.to_owned()
    }
}

fn write_whole(path: &Path, text: &str) -> std::io::Result<()> {
    // Through a link, the file that it points at is the one to replace.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return std::fs::write(path, text);
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let create = |draft: &Path| std::fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().make_in(folder, create)?;
    draft.write_all(text.as_bytes())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
