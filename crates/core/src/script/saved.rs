//! A committed script, and the file that keeps it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::header::{Content, HEADING, Header, VERSION, damaged};
use crate::spec::ReadTypes;
use crate::{Error, ErrorKind, Result};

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
    /// For each of those methods, the types that it read then.
    #[doc(hidden)]
    pub reads: Vec<(String, ReadTypes)>,
    /// What people have written in its header.
    #[doc(hidden)]
    pub comments: Vec<Comment>,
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

/// A line of a header that is no entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    text: String,
    /// The key of the entry below it, and how many of that key come before that one.
    above: Option<(&'static str, usize)>,
}

/// Stands for the header's first line where a key is asked for.
const HEADING_KEY: &str = "";

/// An input, and the value that a script must give for it on the mock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Example {
    /// Made up, since a model may be shown it.
    #[serde(default)]
    pub input: Value,
    /// A number may differ from it by binary noise, as `0.1 + 0.2` does from 0.3, and by no more.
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
        let header = Header::read(text)?;
        let mut script = Self { code_start: header.end, ..Self::new(text) };
        let mut counts = std::collections::HashMap::new();
        let mut comments = Vec::new();
        for line in header.lines {
            let key = match line.content {
                Content::Blank => continue,
                Content::Comment(text) => {
                    comments.push(text.to_owned());
                    continue;
                }
                Content::Heading => HEADING_KEY,
                Content::Entry { key, value } => {
                    script.read_entry(key, value).map_err(|why| damaged(line.number, &why))?;
                    key
                }
            };
            let count = counts.entry(key).or_insert(0);
            let above = Some((key, *count));
            script.comments.extend(comments.drain(..).map(|text| Comment { text, above }));
            *count += 1;
        }
        script.comments.extend(comments.into_iter().map(|text| Comment { text, above: None }));
        Ok(script)
    }

    fn read_entry(&mut self, key: &str, value: &str) -> std::result::Result<(), String> {
        let text: String = serde_json::from_str(value).unwrap_or_else(|_| value.to_owned());
        match key {
            "request" => {
                let earlier = self.request.take().map(|earlier| earlier + "\n");
                self.request = Some(earlier.unwrap_or_default() + &text);
            }
            "input" => self.input = Some(json(&text)?),
            "output" => self.output = Some(json(&text)?),
            "example" => self.examples.push(json(&text)?),
            "uses" if !text.contains('(') => return Err("`uses` needs a method's signature".into()),
            "uses" => self.uses.push(text),
            "reads" => {
                let (method, types) = text.split_once(' ').unwrap_or((&text, ""));
                self.reads.push((method.into(), json(types)?));
            }
            "doubt" => self.doubts.push(text),
            _ => self.hidden.push(text),
        }
        Ok(())
    }

    pub(crate) fn has_header(&self) -> bool {
        self.code_start > 0
    }

    /// Where it has what look like examples, and are not run.
    pub(crate) fn stray_examples(&self) -> Vec<std::ops::Range<usize>> {
        Header::stray_examples(&self.source, self.code_start)
    }

    /// Where its header has the entries of this key.
    pub(crate) fn places_of(&self, key: &str) -> Vec<std::ops::Range<usize>> {
        Header::places(&self.source, key)
    }

    /// Reads a saved script, or a plain `.ts` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let named = |error: Error| Error::new(error.kind(), format!("{}: {error}", path.display()));
        Self::parse(&crate::text::read(path)?).map_err(named)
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
        self.input.get_or_insert_with(|| json!({}));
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

    /// The SHA-256 of its [`source`](Self::source), in hexadecimal. For a loaded script, it is that of the file.
    pub fn hash(&self) -> String {
        let hash = Sha256::digest(&self.source);
        let digits = hash.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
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

impl Script {
    /// Its header's keys, each with its lines.
    fn entries(&self) -> [(&'static str, Vec<String>); 8] {
        let request = self.request.iter().flat_map(|text| text.split('\n'));
        let reads = self.reads.iter().map(|(method, types)| format!("{method} {}", json!(types)));
        [
            ("request", request.map(Into::into).collect()),
            ("input", self.input.iter().map(Value::to_string).collect()),
            ("output", self.output.iter().map(Value::to_string).collect()),
            ("example", self.examples.iter().map(|it| json!(it).to_string()).collect()),
            ("uses", self.uses.clone()),
            ("doubt", self.doubts.clone()),
            ("hidden", self.hidden.clone()),
            // Last, since a reader that does not know a key stops there.
            ("reads", reads.collect()),
        ]
    }

    fn write_header(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut lines = vec![((HEADING_KEY, 0), format!("{HEADING}{VERSION}"))];
        for (key, texts) in self.entries() {
            let line = |(count, text): (usize, &String)| {
                ((key, count), format!("// {key}: {}", one_line(text)))
            };
            lines.extend(texts.iter().enumerate().map(line));
        }
        let mut comments: Vec<&Comment> = self.comments.iter().collect();
        for (place, line) in lines {
            for comment in comments.extract_if(.., |it| it.above == Some(place)) {
                writeln!(f, "{}", comment.text)?;
            }
            writeln!(f, "{line}")?;
        }
        comments.iter().try_for_each(|comment| writeln!(f, "{}", comment.text))
    }
}

impl std::fmt::Display for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut code = self.code().trim_end();
        // It counts only on the first line.
        if code.starts_with("#!") {
            let (shebang, rest) = code.split_once('\n').unwrap_or((code, ""));
            writeln!(f, "{shebang}")?;
            code = rest;
        }
        self.write_header(f)?;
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

fn json<T: serde::de::DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    serde_json::from_str(text).map_err(|error| error.to_string().replace(" line 1 ", " "))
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
