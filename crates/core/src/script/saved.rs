//! A committed script, and the file that keeps it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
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
    #[doc(hidden)]
    pub request: Option<String>,
    /// The signatures of the methods that it called when it was committed.
    #[doc(hidden)]
    pub uses: Vec<String>,
    #[doc(hidden)]
    pub doubts: Vec<String>,
    /// The texts of its request that the model was not sent, and must not be when it revises the script.
    #[doc(hidden)]
    pub hidden: Vec<String>,
    /// JSON Schemas.
    #[doc(hidden)]
    pub input: Option<Value>,
    #[doc(hidden)]
    pub output: Option<Value>,
    #[doc(hidden)]
    pub examples: Vec<Example>,
    /// The parameters of a function to save the code in, since editors refuse a top-level `return`.
    #[doc(hidden)]
    pub wrapper: Option<String>,
}

/// An input, and the value that a script must give for it on the mock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Example {
    /// Made up, since a model may be shown it.
    #[serde(default)]
    pub input: Value,
    /// Numbers may differ from it by one part in a million, unless both are whole.
    pub output: Value,
    /// Whether the model is told only that it fails.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held_out: bool,
}

impl Example {
    /// One that the model is shown.
    pub fn new(input: Value, output: Value) -> Self {
        Self { input, output, held_out: false }
    }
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
        for (line, number) in lines.zip(2..) {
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
                Some(("input", value)) => script.input = Some(json(&text(value), number)?),
                Some(("output", value)) => script.output = Some(json(&text(value), number)?),
                Some(("example", value)) => script.examples.push(json(&text(value), number)?),
                Some(("uses", value)) => script.uses.push(text(value)),
                Some(("doubt", value)) => script.doubts.push(text(value)),
                Some(("hidden", value)) => script.hidden.push(text(value)),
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

    /// The `.ts` files in a folder and those below it, sorted, without `.d.ts` and hidden ones.
    pub fn find(folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let mut folders = vec![folder.as_ref().to_owned()];
        let mut files = Vec::new();
        while let Some(folder) = folders.pop() {
            let failed = |error| {
                Error::new(ErrorKind::Source, format!("cannot read {}: {error}", folder.display()))
            };
            for entry in folder.read_dir().map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let name = entry.file_name().to_string_lossy().into_owned();
                if name.starts_with('.') || name == "node_modules" {
                    continue;
                } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(entry.path());
                } else if name.ends_with(".ts") && !name.ends_with(".d.ts") {
                    files.push(entry.path());
                }
            }
        }
        files.sort();
        Ok(files)
    }

    /// Saves it. The file is replaced whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::text::write(path.as_ref(), &self.to_string())
    }

    /// The same script with an `input` of this JSON Schema.
    pub fn with_input(self, schema: Value) -> Self {
        Self { input: Some(schema), ..self }
    }

    /// The same script with other code.
    #[doc(hidden)]
    pub fn with_code(self, code: String) -> Self {
        Self { source: code, code_start: 0, ..self }
    }

    /// With an `input` of any type, unless it declares one.
    #[doc(hidden)]
    pub fn taking_input(mut self) -> Self {
        self.input.get_or_insert_with(|| serde_json::json!({}));
        self
    }

    /// The JSON Schema of its `input`.
    pub fn input(&self) -> Option<&Value> {
        self.input.as_ref()
    }

    /// The JSON Schema of its value.
    pub fn output(&self) -> Option<&Value> {
        self.output.as_ref()
    }

    /// What it must give on the mock.
    pub fn examples(&self) -> &[Example] {
        &self.examples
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

    /// Its request as any model may see it.
    #[doc(hidden)]
    pub fn request_without_hidden_text(&self) -> Option<String> {
        let mut hidden: Vec<&String> = self.hidden.iter().filter(|it| !it.is_empty()).collect();
        hidden.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Some(
            hidden
                .into_iter()
                .fold(self.request.clone()?, |request, text| request.replace(text, "…")),
        )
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
        request.clone().try_for_each(|(key, text)| writeln!(f, "// {key}: {}", one_line(text)))?;
        let schemas = [("input", &self.input), ("output", &self.output)];
        let schemas = schemas
            .into_iter()
            .filter_map(|(key, schema)| Some((key, schema.as_ref()?.to_string())));
        let examples =
            self.examples.iter().map(|it| ("example", serde_json::json!(it).to_string()));
        let uses = self.uses.iter().map(|text| ("uses", text.clone()));
        for (key, text) in schemas
            .chain(examples)
            .chain(uses)
            .chain(self.doubts.iter().map(|text| ("doubt", text.clone())))
            .chain(self.hidden.iter().map(|text| ("hidden", text.clone())))
        {
            writeln!(f, "// {key}: {}", one_line(&text))?;
        }
        let code = self.code().trim_end();
        let Some(parameters) = &self.wrapper else { return writeln!(f, "\n{code}") };
        // Indenting would change a text that runs over several lines.
        let splits_text = |line: &str| {
            line.matches('`').count() % 2 == 1 || line.ends_with('\\') || line.contains("\\`")
        };
        let indent = if code.lines().any(splits_text) { "" } else { "  " };
        writeln!(f, "\nexport default async function ({parameters}) {{")?;
        code.lines().try_for_each(|line| {
            writeln!(f, "{}{line}", if line.is_empty() { "" } else { indent })
        })?;
        writeln!(f, "}}")
    }
}

fn json<T: serde::de::DeserializeOwned>(text: &str, line: usize) -> Result<T> {
    serde_json::from_str(text).map_err(|error| {
        Error::new(
            ErrorKind::Source,
            format!(
                "line {line} of the script's header is wrong: {}",
                error.to_string().replace(" line 1 ", " ")
            ),
        )
    })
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
