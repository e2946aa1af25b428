//! JSON and JSON Lines. A list of objects is a table, and anything else is a document.

mod keys;
mod shape;
mod survey;

use std::io::{BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use standin_core::source::Document;

use super::blocks::{Block, Blocks};
use super::decode::TextFile;
use super::job::Job;
use super::scan::{Scan, Scanned, Visit};
use super::table::{Content, Table};
use super::{Found, Size, unreadable};
use crate::source::Query;
use crate::source::lenient::{CHANGES, Lenient};
use crate::{Error, Remedy, Result, Setting};
use keys::Position;
use shape::Shape;
use survey::Survey;

/// A document, or one line of JSON Lines, is held in memory whole.
const MAX_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, PartialEq, Hash)]
enum Form {
    /// One value a line.
    Lines,
    /// The elements of one array.
    List,
    /// Values one after another, usually just one.
    Values,
}

struct Json {
    file: TextFile,
    form: Form,
    /// Whether a number had to become text, a number null, and half a character a whole one.
    changed: Arc<[AtomicBool; 3]>,
}

pub(super) fn open(job: &Job, lines: bool) -> Result<Found> {
    let (subject, path) = (job.subject(), &job.input.path);
    let mut warnings = Vec::new();
    let file = TextFile::open(&job.input, &subject.reading, &mut warnings)?;
    let mut json = Json { file, form: Form::Values, changed: Arc::default() };
    let is_filled = |it: &std::io::Result<u8>| !it.as_ref().is_ok_and(u8::is_ascii_whitespace);
    let start: Result<Vec<u8>, _> = json.text()?.bytes().filter(is_filled).take(2).collect();
    json.form = match (start.map_err(|error| unreadable(path, error))?.as_slice(), lines) {
        ([], _) => return Err(unreadable(path, "it is empty")),
        (b"[{", _) => Form::List,
        (_, true) => Form::Lines,
        _ => Form::Values,
    };
    let document = json.document()?;
    let Survey { shape, size, changed } = match &document {
        Some(document) => json.survey_document(document)?,
        None => json.survey_rows()?,
    };
    let made = CHANGES.iter().zip(changed).filter(|(_, made)| *made);
    warnings.extend(made.map(|(note, _)| format!("{}: {note}", path.display())));
    let mut doubt = false;
    let (position, content) = match document {
        Some(_) if job.data.is_large(size) => {
            let why = "it would not fit a script's memory, unless its list is saved as JSON Lines";
            return Err(unreadable(path, why).with_remedy(Remedy::Raise(Setting::Memory)));
        }
        Some(document) => (Position::Member, Content::Document(document)),
        None => (Position::Row, Content::Rows(Scanned::new(job, json, Vec::new(), size))),
    };
    let schema = shape.schema(position, &mut doubt);
    if doubt && !job.data.has_pin(&subject.name) {
        warnings.push(format!(
            "{}: some keys could be data, so a model sees `[key: string]` in their place; if they name fields, list them in a spec file",
            subject.origin
        ));
    }
    let is_blank = |(_, field): &(&String, &Shape)| field.kinds() == [false; 5];
    let blank_columns = shape.fields.iter().filter(is_blank).map(|it| it.0.clone()).collect();
    let table = Table::new(subject.name.clone(), subject.origin.clone(), schema, content);
    Ok(Found::of(subject.finish(Table { warnings, size, blank_columns, ..table })))
}

impl Json {
    fn text(&self) -> Result<impl BufRead + use<>> {
        self.file.read(Lenient::new(self.changed.clone()))
    }

    fn broken(&self, error: serde_json::Error) -> Error {
        match error.is_io() {
            true => unreadable(self.file.path(), std::io::Error::from(error)),
            false => unreadable(self.file.path(), format!("it is not JSON: {error}")),
        }
    }

    /// There if the file is one value, and no list of rows.
    fn document(&self) -> Result<Option<Document>> {
        if self.form != Form::Values {
            return Ok(None);
        }
        let mut text = String::new();
        let read = self.text()?.take(MAX_BYTES as u64 + 1).read_to_string(&mut text);
        if read.map_err(|error| unreadable(self.file.path(), error))? > MAX_BYTES {
            let why = "a document may have 256 MB; save its list as JSON Lines, in a .jsonl file";
            return Err(unreadable(self.file.path(), why));
        }
        // What is wrong with a text that is not one value is found as it is read.
        Ok(RawValue::from_string(text).ok().map(Document::new))
    }

    fn lines(&self) -> Result<Blocks> {
        let whole_rows = |text: &[u8]| memchr::memrchr(b'\n', text).map(|at| at + 1);
        Ok(Blocks::new(self.file.path().into(), self.text()?, MAX_BYTES, whole_rows))
    }

    /// Says whether it got to the block's end.
    fn lines_in(&self, block: &Block, visit: &mut Visit) -> Result<bool> {
        for (line, number) in block.text.split(|byte| *byte == b'\n').zip(block.line..) {
            if line.trim_ascii().is_empty() {
                continue;
            }
            let value = serde_json::from_slice(line.trim_ascii_end()).map_err(|error| {
                let why = error.to_string();
                let why = why.split(" at line ").next().unwrap_or_default();
                unreadable(self.file.path(), format!("line {number} is not one JSON value: {why}"))
            })?;
            if !visit(&mut vec![value]) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn rows(&self, visit: &mut Visit) -> Result<()> {
        let parser =
            || self.text().map(std::io::BufReader::new).map(serde_json::Deserializer::from_reader);
        match self.form {
            Form::Lines => {
                for block in self.lines()? {
                    if !self.lines_in(&block?, visit)? {
                        break;
                    }
                }
            }
            Form::List => {
                let mut parser = parser()?;
                let mut stopped = false;
                let read = parser.deserialize_seq(Elements(visit, &mut stopped));
                if !stopped {
                    read.and_then(|()| parser.end()).map_err(|error| self.broken(error))?;
                }
            }
            Form::Values => {
                for value in parser()?.into_iter() {
                    if !visit(&mut vec![value.map_err(|error| self.broken(error))?]) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Its rows are always whole.
impl Scan for Json {
    fn scan(&self, _: &[usize], _: &Query, visit: &mut Visit) -> Result<()> {
        self.rows(visit)
    }

    fn blocks(&self) -> Option<Result<Blocks>> {
        (self.form == Form::Lines).then(|| self.lines())
    }

    fn scan_block(&self, block: &Block, _: &[usize], visit: &mut Visit) -> Result<()> {
        self.lines_in(block, visit).map(drop)
    }
}

/// Hands over an array's elements one by one, and notes if no more are wanted.
struct Elements<'a, 'v>(&'a mut Visit<'v>, &'a mut bool);

impl<'de> Visitor<'de> for Elements<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        while !*self.1
            && let Some(value) = elements.next_element::<Value>()?
        {
            *self.1 = !(self.0)(&mut vec![value]);
        }
        Ok(())
    }
}

/// A JSON Schema that fits all these values and holds none of them, under the rules for data files.
///
/// ```
/// let schema = standin::source::shape_of(&[serde_json::json!({ "ada@example.org": 5 })]);
/// assert!(!schema.to_string().contains("ada"));
/// ```
pub fn shape_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Value {
    infer(values, Position::Member)
}

/// The same for the `input` of a script, whose outermost keys are trusted as a table's header is.
pub fn shape_of_input<'v>(values: impl IntoIterator<Item = &'v Value>) -> Value {
    infer(values, Position::Row)
}

fn infer<'v>(values: impl IntoIterator<Item = &'v Value>, position: Position) -> Value {
    let mut shape = Shape::default();
    values.into_iter().for_each(|value| shape.see(value, &mut Size::default()));
    shape.schema(position, &mut false).to_json()
}
