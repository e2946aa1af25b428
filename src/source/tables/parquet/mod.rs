//! Parquet files. Their shape comes from the footer, and only the columns that a step needs are read.

mod arrow;
mod footer;
mod shape;

use std::sync::Arc;

use indexmap::IndexMap;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field as Stored;
use parquet::schema::types::{Type, TypePtr};
use serde_json::Value;

use super::input::Input;
use super::job::Job;
use super::memo::Memo;
use super::pin::Pinned;
use super::scan::{Scan, Scanned, Visit};
use super::table::{Content, Table};
use super::{Found, packed, unreadable};
use crate::schema::{Field, Kind, Rest, Schema};
use crate::source::Query;
use crate::{Error, Result};
use footer::{chunks, is_surely_exact, nulls, size_of};
use shape::{Node, Shape};

struct Column {
    name: String,
    /// Its place among the file's.
    index: usize,
    stored: TypePtr,
    node: Node,
    long_as_text: bool,
}

struct Parquet {
    input: Input,
    columns: Vec<Column>,
}

/// Takes a row's cells in the columns that were asked for, and says whether more are wanted.
type VisitStored<'a> = dyn FnMut(&mut dyn Iterator<Item = (usize, &Stored)>) -> Result<bool> + 'a;

pub(super) fn open(job: &Job) -> Result<Found> {
    let subject = job.subject();
    let mut file = Parquet { input: job.input.clone(), columns: Vec::new() };
    let reader = file.reader()?;
    let about = reader.metadata();
    let mut size = size_of(about);
    packed::expect_in_proportion(job.input.size(), footer::unpacked_bytes(about))
        .map_err(|error| unreadable(&job.input.path, error))?;
    let stored = about.file_metadata().schema().get_fields();
    let (names, withheld) =
        subject.declared_names(&stored.iter().map(|it| it.name()).collect::<Vec<_>>());
    let mut warnings = Vec::from_iter(withheld);
    let note = arrow::note(about);
    for (index, (name, stored)) in names.into_iter().zip(stored).enumerate() {
        match Node::of(stored, 0).filter(|_| file.columns.iter().all(|it| it.name != name)) {
            Some(mut node) => {
                arrow::refine(&note, index, &mut node);
                let long_as_text = subject.pinned(&name) == Some(Pinned::Text);
                file.columns.push(Column { name, index, stored: stored.clone(), node, long_as_text });
            }
            None => warnings.push(format!("{}: column {name:?} is left out, since its type cannot be read or its name is taken", subject.origin)),
        }
    }
    if file.columns.is_empty() {
        return Err(unreadable(&job.input.path, "it has no column that can be read"));
    }
    let is_large = job.data.is_large(size);
    let memo = Memo::of(
        &job.input,
        ("parquet", is_large, Vec::from_iter(file.columns.iter().map(|it| it.index))),
    );
    let (nullable, long) = Memo::or_find(memo, || file.survey(&*reader, is_large))?;
    file.columns.iter_mut().zip(long).for_each(|(column, long)| column.long_as_text |= long);
    let mut fields = IndexMap::new();
    let mut blank_columns = Vec::new();
    let mut column_warnings = Vec::new();
    for (column, nullable) in file.columns.iter().zip(nullable) {
        let schema = column.node.schema(nullable, column.long_as_text);
        if chunks(about, column.index).all(|it| nulls(it) == Some(it.num_values().unsigned_abs())) {
            blank_columns.push(column.name.clone());
        }
        if schema.members().iter().any(|it| it.kind == Kind::String) {
            size.texts = size.texts.saturating_add(size.rows);
        }
        for doubt in doubts(&column.node, chunks(about, column.index).any(footer::has_infinity)) {
            let Column { name, .. } = column;
            column_warnings
                .push((name.clone(), format!("{}: column {name:?} {doubt}", subject.origin)));
        }
        fields.insert(column.name.clone(), Field { schema, optional: false });
    }
    let content = Content::Rows(Scanned::new(job, file, fields.keys().cloned().collect(), size));
    let table = Table::new(
        subject.name.clone(),
        subject.origin.clone(),
        Schema::object(fields, Rest::Closed),
        content,
    );
    Ok(Found::of(subject.finish(Table { warnings, column_warnings, size, blank_columns, ..table })))
}

fn doubts(node: &Node, has_infinity: bool) -> impl Iterator<Item = &'static str> {
    let all = [
        (has_infinity, "has an infinite number, which was read as null"),
        (
            node.has(|it| matches!(it, Shape::OtherPeriod)),
            "has pandas periods, which were read as counts since 1970; save them as dates or text",
        ),
        (
            node.has(Shape::is_keyed_by_data),
            "has keys that may be data, and a model is not told them; a spec file can name them",
        ),
    ];
    all.into_iter().filter_map(|(applies, doubt)| applies.then_some(doubt))
}

impl Parquet {
    fn damaged(&self, error: parquet::errors::ParquetError) -> Error {
        // The crate's message may go on to quote a cell.
        let said = error.to_string();
        let why = said.split(['.', '[']).next().unwrap_or_default();
        unreadable(&self.input.path, format!("it is no Parquet file, or is damaged ({why})"))
    }

    fn reader(&self) -> Result<Box<dyn FileReader>> {
        if !self.input.is_plain_file() {
            return Ok(Box::new(
                SerializedFileReader::new(self.input.whole()?).map_err(|it| self.damaged(it))?,
            ));
        }
        let file = std::fs::File::open(&self.input.path)
            .map_err(|error| unreadable(&self.input.path, error))?;
        self.input.expect_unchanged()?;
        Ok(Box::new(SerializedFileReader::new(file).map_err(|it| self.damaged(it))?))
    }

    /// Reads the columns for which the footer leaves open whether a number is too long, or is NaN.
    /// Gives whether each column can be null, and whether it has such a long number.
    fn survey(&self, reader: &dyn FileReader, is_large: bool) -> Result<(Vec<bool>, Vec<bool>)> {
        let about = reader.metadata();
        let mut nullable = Vec::new();
        let mut open = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            let is_float = matches!(column.node.shape, Shape::Float);
            let has_nulls = column.node.is_optional
                && chunks(about, column.index).any(|it| nulls(it) != Some(0));
            nullable.push(has_nulls || is_float && is_large);
            let may_be_long = column.node.has(|it| matches!(it, Shape::Long))
                && !chunks(about, column.index).all(is_surely_exact);
            if may_be_long || is_float && !nullable[index] {
                open.push(index);
            }
        }
        let mut long = vec![false; nullable.len()];
        for group in (0..reader.num_row_groups()).filter(|_| !open.is_empty()) {
            self.read(reader, group, &open, &mut |cells| {
                for (index, cell) in cells {
                    let node = &self.columns[index].node;
                    long[index] |= node.is_too_long(cell);
                    nullable[index] |= matches!(node.shape, Shape::Float)
                        && node.value(cell, false) == Some(Value::Null);
                }
                Ok(true)
            })?;
        }
        Ok((nullable, long))
    }

    /// Some columns of one group of rows. Says whether it got to their end.
    fn read(
        &self,
        reader: &dyn FileReader,
        group: usize,
        wanted: &[usize],
        visit: &mut VisitStored,
    ) -> Result<bool> {
        let failed =
            |error| self.input.expect_unchanged().err().unwrap_or_else(|| self.damaged(error));
        let fields = wanted.iter().map(|&index| Arc::clone(&self.columns[index].stored)).collect();
        let root = reader.metadata().file_metadata().schema().name();
        let projection =
            Type::group_type_builder(root).with_fields(fields).build().map_err(failed)?;
        let group = reader.get_row_group(group).map_err(failed)?;
        for row in group.get_row_iter(Some(projection)).map_err(failed)? {
            let row = row.map_err(failed)?;
            let cells = row.get_column_iter().map(|(_, cell)| cell);
            if !visit(&mut wanted.iter().copied().zip(cells))? {
                return self.input.expect_unchanged().map(|()| false);
            }
        }
        self.input.expect_unchanged().map(|()| true)
    }

    /// The same as rows.
    fn rows(
        &self,
        reader: &dyn FileReader,
        group: usize,
        wanted: &[usize],
        visit: &mut Visit,
    ) -> Result<bool> {
        let mut row = Vec::new();
        self.read(reader, group, wanted, &mut |cells| {
            row.clear();
            for (index, cell) in cells {
                let Column { name, node, long_as_text, .. } = &self.columns[index];
                let misfit = || {
                    unreadable(
                        &self.input.path,
                        format!(
                            "column {name:?} has a value that is outside the range of its type"
                        ),
                    )
                };
                row.push(node.value(cell, *long_as_text).ok_or_else(misfit)?);
            }
            Ok(visit(&mut row))
        })
    }
}

impl Scan for Parquet {
    /// A group's other columns are read only if a row passes in those that are tested.
    fn scan(&self, columns: &[usize], query: &Query, visit: &mut Visit) -> Result<()> {
        let reader = self.reader()?;
        let is_tested =
            |index: &usize| query.tests.iter().any(|it| it.0 == self.columns[*index].name);
        let tested: Vec<usize> = columns.iter().copied().filter(is_tested).collect();
        let place = |name: &str| tested.iter().position(|it| self.columns[*it].name == name);
        let mut fails = |row: &mut Vec<Value>| {
            !query.accepts(|name| place(name).map_or(&Value::Null, |it| &row[it]))
        };
        for group in 0..reader.num_row_groups() {
            let has_none = !tested.is_empty() && self.rows(&*reader, group, &tested, &mut fails)?;
            if !has_none && !self.rows(&*reader, group, columns, visit)? {
                break;
            }
        }
        Ok(())
    }
}
