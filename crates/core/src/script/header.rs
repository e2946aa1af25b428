//! The comments at the top of a saved script, read as entries. A line that was meant as an entry
//! and is none is an error, since it may hold an example that would no longer be run.

use std::ops::Range;

use super::Example;
use crate::{Error, ErrorKind, Result};

pub(super) const HEADING: &str = "// standin script, format ";
pub(super) const VERSION: &str = "1";
const KEYS: [&str; 8] =
    ["request", "input", "output", "example", "uses", "reads", "doubt", "hidden"];

#[derive(Default)]
pub(super) struct Header<'t> {
    pub lines: Vec<Line<'t>>,
    /// Where the code starts.
    pub end: usize,
}

pub(super) struct Line<'t> {
    pub number: usize,
    pub span: Range<usize>,
    pub content: Content<'t>,
}

#[derive(Clone, Copy)]
pub(super) enum Content<'t> {
    Heading,
    Entry { key: &'static str, value: &'t str },
    Comment(&'t str),
    Blank,
}

pub(super) fn damaged(line: usize, why: &str) -> Error {
    Error::new(ErrorKind::Source, format!("line {line} of the script's header is wrong: {why}"))
}

/// The blank lines and comments before the first code. Each is a `Comment` or `Blank` so far.
fn leading_lines(text: &str) -> Vec<(Line<'_>, bool)> {
    let mut lines = Vec::new();
    let mut start = 0;
    let mut is_in_block = false;
    while start < text.len() {
        let rest = &text[start..];
        let length = rest.find(['\n', '\r']).unwrap_or(rest.len());
        let ending = if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        let whole = rest[..length].trim_start_matches('\u{feff}').trim_end();
        let own = whole.trim_start();
        let is_block = is_in_block || own.starts_with("/*");
        if is_block {
            match own.split_once("*/") {
                Some((_, rest)) if rest.is_empty() || rest.trim_start().starts_with("//") => {
                    is_in_block = false
                }
                Some(_) => break,
                None => is_in_block = true,
            }
        } else if !(own.is_empty() || own.starts_with("//") || start == 0 && own.starts_with("#!"))
        {
            break;
        }
        let content =
            if own.is_empty() && !is_block { Content::Blank } else { Content::Comment(whole) };
        let end = (start + length + ending).min(text.len());
        lines.push((Line { number: lines.len() + 1, span: start..end, content }, is_block));
        start = end;
    }
    // A block that has code after it on its last line belongs to the code.
    while is_in_block && let Some((line, _)) = lines.pop() {
        is_in_block =
            !matches!(line.content, Content::Comment(it) if it.trim_start().starts_with("/*"));
    }
    lines
}

/// A line comment without its slashes.
fn words_of<'t>((line, is_block): &(Line<'t>, bool)) -> Option<&'t str> {
    match line.content {
        Content::Comment(text) if !is_block => {
            Some(text.trim_start().strip_prefix("//")?.trim_start())
        }
        _ => None,
    }
}

fn entry(words: &str) -> Option<Content<'_>> {
    let (name, value) = words.split_once(':')?;
    let key = KEYS.into_iter().find(|key| *key == name.trim_end())?;
    Some(Content::Entry { key, value: value.trim() })
}

fn ends_in_a_mark(words: &str) -> bool {
    words.rsplit_once(" #").is_some_and(|(signature, mark)| {
        signature.contains("):") && mark.len() == 8 && mark.bytes().all(|it| it.is_ascii_hexdigit())
    })
}

/// Whether only a header would have it. The code's own first comments may look like other entries.
fn is_unmistakable(content: Content) -> bool {
    match content {
        Content::Entry { key: "example", value } => serde_json::from_str::<Example>(value).is_ok(),
        Content::Entry { key: "uses", value } => ends_in_a_mark(value),
        _ => false,
    }
}

/// Whether it has the form of its key. Below a blank line, any other is the start of the code's own comments.
fn is_well_formed(content: Content) -> bool {
    match content {
        Content::Entry { key: "input" | "output" | "reads", value } => {
            value.contains("{\"") && value.ends_with('}') || value == "{}"
        }
        Content::Entry { key: "example" | "uses", .. } => is_unmistakable(content),
        _ => true,
    }
}

/// The key that a comment was probably meant to have.
fn meant_key(words: &str) -> Option<&'static str> {
    // A second `//` switches a line off on purpose.
    if words.starts_with("//") {
        return None;
    }
    if words.starts_with('{') && words.contains("\"output\"") {
        return Some("example");
    }
    if ends_in_a_mark(words) {
        return Some("uses");
    }
    let (name, _) = words.split_once("{\"")?;
    let name = name.trim_matches(|it: char| !it.is_alphabetic()).to_lowercase();
    KEYS.into_iter().find(|key| strsim::damerau_levenshtein(key, &name) <= key.len() / 3)
}

fn is_meant_as_heading(words: &str) -> bool {
    words
        .to_lowercase()
        .split([' ', ','])
        .filter(|it| !it.is_empty())
        .take(3)
        .eq(["standin", "script", "format"])
}

impl<'t> Header<'t> {
    /// It is empty if the text has no heading.
    pub fn read(text: &'t str) -> Result<Self> {
        let mut lines = leading_lines(text);
        let is_own =
            |line: &(Line, bool)| words_of(line).and_then(entry).is_some_and(is_unmistakable);
        let Some(first) = lines.iter().position(|it| words_of(it).is_some_and(is_meant_as_heading))
        else {
            return Ok(Self::default());
        };
        expect_version(words_of(&lines[first]).unwrap_or_default(), first + 1)?;
        let last_sure = lines.iter().rposition(is_own).unwrap_or(first).max(first);
        let blank =
            lines[last_sure..].iter().position(|(it, _)| matches!(it.content, Content::Blank));
        lines.truncate(blank.map_or(lines.len(), |after| last_sure + after + 1));
        let blank = lines[first..].iter().position(|(it, _)| matches!(it.content, Content::Blank));
        let unbroken = first..blank.map_or(lines.len(), |after| first + after);
        for (index, line) in lines.iter_mut().enumerate() {
            let Some(words) = words_of(line) else { continue };
            let counts = |it: &Content| {
                unbroken.contains(&index)
                    || is_unmistakable(*it)
                    || index > first && is_well_formed(*it)
            };
            if index == first {
                line.0.content = Content::Heading;
            } else if let Some(entry) = entry(words).filter(counts) {
                line.0.content = entry;
            } else if let Some(key) = meant_key(words) {
                let why = format!(
                    "write it as `// {key}: …` on one line, or begin it with `// //` to switch it off"
                );
                return Err(damaged(index + 1, &why));
            }
        }
        let end = lines.last().map_or(0, |(line, _)| line.span.end);
        Ok(Self { lines: lines.into_iter().map(|(line, _)| line).collect(), end })
    }

    /// The comments before the code that look like examples, and lie outside the header.
    pub fn stray_examples(text: &str, end: usize) -> Vec<Range<usize>> {
        let is_stray = |line: &(Line, bool)| {
            line.0.span.start >= end && words_of(line).and_then(meant_key) == Some("example")
        };
        leading_lines(text).into_iter().filter(is_stray).map(|(line, _)| line.span).collect()
    }

    /// The bytes of each entry with this key, from the start of its line to its colon.
    pub fn places(text: &str, wanted: &str) -> Vec<Range<usize>> {
        let lines = Header::read(text).unwrap_or_default().lines;
        let own = lines
            .into_iter()
            .filter(|it| matches!(it.content, Content::Entry { key, .. } if key == wanted));
        own.map(|Line { span, .. }| span.start..span.start + text[span].find(':').unwrap_or(0) + 1)
            .collect()
    }
}

fn expect_version(heading: &str, line: usize) -> Result<()> {
    match heading.rsplit(' ').next().unwrap_or_default() {
        VERSION => Ok(()),
        version if version.parse::<u32>().is_ok() => Err(Error::new(
            ErrorKind::Source,
            format!(
                "this script has format {version}, and this standin reads format {VERSION}; upgrade standin"
            ),
        )),
        _ => Err(damaged(line, &format!("it should read `{HEADING}{VERSION}`"))),
    }
}
