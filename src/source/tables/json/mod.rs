//! JSON and JSON Lines. A list of objects is a table, and anything else is a document.

mod keys;
mod shape;

use std::io::{BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};
use serde_json::Value;

use super::decode::TextFile;
use super::job::Job;
use super::scan::{Scan, Scanned, Visit};
use super::table::{Content, Table};
use super::{Found, Size, unreadable};
use crate::source::lenient::{CHANGES, Lenient};
use crate::{Remedy, Result, Setting};
use keys::Position;
use shape::Shape;

/// A document, or one line of JSON Lines, is held in memory whole.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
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
    let mut shape = Shape::default();
    let mut size = Size::default();
    let mut first = None;
    json.scan(&mut |row| {
        shape.see(&row[0], &mut size);
        first = first.take().or(row.pop());
        true
    })?;
    let made = CHANGES.iter().zip(&*json.changed).filter(|(_, made)| made.load(Relaxed));
    warnings.extend(made.map(|(note, _)| format!("{}: {note}", path.display())));
    let mut doubt = false;
    let (position, content) = match first {
        Some(value) if json.form == Form::Values && shape.count() == 1 => {
            if job.data.is_large(size) {
                let why =
                    "it would not fit a script's memory, unless its list is saved as JSON Lines";
                return Err(unreadable(path, why).with_remedy(Remedy::Raise(Setting::Memory)));
            }
            (Position::Member, Content::Document(Arc::new(value)))
        }
        _ => (Position::Row, Content::Rows(Scanned::new(job, json, Vec::new(), size))),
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

    fn is_too_long(&self) -> Result<bool> {
        let mut bytes = self.file.input.stream()?.take(MAX_BYTES + 1);
        let length = std::io::copy(&mut bytes, &mut std::io::sink());
        Ok(length.map_err(|error| unreadable(self.file.path(), error))? > MAX_BYTES)
    }

    fn lines(&self, visit: &mut Visit) -> Result<()> {
        let mut text = self.text()?;
        let mut line = Vec::new();
        for number in 1_u64.. {
            line.clear();
            let read = text.by_ref().take(MAX_BYTES).read_until(b'\n', &mut line);
            if read.map_err(|error| unreadable(self.file.path(), error))? == 0 {
                break;
            }
            if line.trim_ascii().is_empty() {
                continue;
            }
            let value = serde_json::from_slice(line.trim_ascii_end()).map_err(|error| {
                let why = error.to_string();
                let why = why.split(" at line ").next().unwrap_or_default();
                unreadable(self.file.path(), format!("line {number} is not one JSON value: {why}"))
            })?;
            if !visit(&mut vec![value]) {
                break;
            }
        }
        Ok(())
    }
}

impl Scan for Json {
    fn scan(&self, visit: &mut Visit) -> Result<()> {
        let broken = |error: serde_json::Error| match error.is_io() {
            true => unreadable(self.file.path(), std::io::Error::from(error)),
            false => unreadable(self.file.path(), format!("it is not JSON: {error}")),
        };
        let parser =
            || self.text().map(std::io::BufReader::new).map(serde_json::Deserializer::from_reader);
        match self.form {
            Form::Lines => self.lines(visit),
            Form::List => {
                let mut parser = parser()?;
                let mut stopped = false;
                let read = parser.deserialize_seq(Elements(visit, &mut stopped));
                if stopped { Ok(()) } else { read.and_then(|()| parser.end()).map_err(broken) }
            }
            Form::Values if self.is_too_long()? => Err(unreadable(
                self.file.path(),
                "a document may have 256 MB; save its list as JSON Lines, in a .jsonl file",
            )),
            Form::Values => {
                for value in parser()?.into_iter() {
                    if !visit(&mut vec![value.map_err(broken)?]) {
                        break;
                    }
                }
                Ok(())
            }
        }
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
