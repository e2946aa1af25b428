//! What calamine leaves out of an OpenDocument spreadsheet: merged cells, and how numbers are shown.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufReader, Cursor};

use bytes::Bytes;
use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::damaged;
use crate::source::tables::packed;

/// Of an xls or ods file. Each sheet counts as the rectangle around its cells.
pub(super) const MAX_CELLS: usize = 20_000_000;
/// Such a file can repeat one cell's text any number of times.
const MAX_TEXT: u64 = 1 << 30;
/// What calamine needs for a cell, beside its text.
const CELL_BYTES: u64 = 32;

#[derive(Default)]
pub(super) struct Layout {
    pub merged: Vec<Dimensions>,
    /// By the first row and column of a rectangle: where it ends, and its format as Excel would write it.
    formats: BTreeMap<(u32, u32), ((u32, u32), String)>,
}

impl Layout {
    pub fn of_merged(merged: Vec<Dimensions>) -> Self {
        Self { merged, ..Self::default() }
    }

    pub fn format(&self, (row, column): (u32, u32)) -> &str {
        let last_before = |position| self.formats.range(..=position).next_back();
        let found = last_before((row, u32::MAX)).and_then(|((top, _), _)| {
            last_before((*top, column)).filter(|(start, _)| start.0 == *top)
        });
        found.filter(|(_, (end, _))| row < end.0 && column < end.1).map_or("", |(_, it)| &it.1)
    }
}

/// A cell's element, which may stand for a rectangle of equal cells.
#[derive(Default)]
struct Cell {
    kind: String,
    currency: String,
    columns: u32,
    shown: String,
    /// Those that stand in its text as a count.
    spaces: u64,
    has_value: bool,
}

impl Cell {
    fn format(&self) -> Option<String> {
        let is_padded =
            self.shown.starts_with('0') && self.shown.bytes().all(|it| it.is_ascii_digit());
        match &*self.kind {
            "percentage" => Some("0%".into()),
            "currency" if !self.currency.is_empty() => Some(format!("[${}]0", self.currency)),
            "float" if is_padded && self.shown.len() > 1 => Some("0".repeat(self.shown.len())),
            _ => None,
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let found = element.try_get_attribute(name).ok().flatten();
    let value =
        found.as_ref().and_then(|it| it.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok());
    value.unwrap_or_default().into_owned()
}

fn count(element: &BytesStart, name: &str) -> u32 {
    attribute(element, name).parse().unwrap_or(1).max(1)
}

/// By the name of each sheet. It refuses a file that calamine would need gigabytes for.
pub(super) fn of_ods(bytes: Bytes) -> Result<HashMap<String, Layout>, String> {
    let mut walk = Walk { size: bytes.len() as u64, ..Walk::default() };
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let content = archive.by_name("content.xml").map_err(damaged)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut buffer = Vec::new();
    // What is not XML, as in a file with a password, is for calamine to name.
    while let Ok(event) = reader.read_event_into(&mut buffer) {
        match event {
            Event::Start(element) => walk.start(&element),
            Event::Text(text) => walk.cell.shown.push_str(text.trim()),
            Event::End(element) => walk.end(element.name().as_ref())?,
            Event::Eof => break,
            _ => {}
        }
        buffer.clear();
    }
    Ok(walk.layouts)
}

#[derive(Default)]
struct Walk {
    /// Of the file.
    size: u64,
    layouts: HashMap<String, Layout>,
    sheet: (String, Layout),
    /// The row and the column of the element in hand.
    position: (u32, u32),
    /// How many equal rows that stands for.
    rows: u32,
    cell: Cell,
    /// The rows and the columns up to the sheet's last cell.
    extent: (u64, u64),
    earlier_cells: u64,
    text_bytes: u64,
}

impl Walk {
    fn start(&mut self, element: &BytesStart) {
        match element.name().as_ref() {
            "table:table" => self.sheet.0 = attribute(element, "table:name"),
            "text:s" => self.cell.spaces += u64::from(count(element, "text:c")),
            "table:table-row" => self.rows = count(element, "table:number-rows-repeated"),
            "table:table-cell" | "table:covered-table-cell" => {
                self.cell = Cell {
                    kind: attribute(element, "office:value-type"),
                    currency: attribute(element, "office:currency"),
                    columns: count(element, "table:number-columns-repeated"),
                    shown: attribute(element, "office:string-value"),
                    spaces: 0,
                    has_value: element.attributes().flatten().any(|it| {
                        let name: &str = it.key.as_ref();
                        name.starts_with("office:") || name == "table:formula"
                    }),
                };
                let (row, column) = self.position;
                if let below @ 1.. = count(element, "table:number-rows-spanned") - 1 {
                    let end = (row.saturating_add(below), column);
                    self.sheet.1.merged.push(Dimensions::new(self.position, end));
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, name: &str) -> Result<(), String> {
        let (row, column) = self.position;
        match name {
            "table:table" => {
                let (name, layout) = std::mem::take(&mut self.sheet);
                self.layouts.insert(name, layout);
                self.earlier_cells += self.extent.0 * self.extent.1;
                (self.position, self.extent) = Default::default();
            }
            "table:table-row" => self.position = (row.saturating_add(self.rows), 0),
            "table:table-cell" | "table:covered-table-cell" => {
                let cell = std::mem::take(&mut self.cell);
                let (rows, columns) = (
                    row..row.saturating_add(self.rows),
                    column..column.saturating_add(cell.columns),
                );
                self.position.1 = columns.end;
                if !cell.has_value {
                    return Ok(());
                }
                self.extent = (rows.end.into(), self.extent.1.max(columns.end.into()));
                let copies = rows.len() as u64 * columns.len() as u64;
                let text = copies.saturating_mul(cell.shown.len() as u64 + cell.spaces);
                self.text_bytes = self.text_bytes.saturating_add(text);
                let cells = self.earlier_cells.saturating_add(self.extent.0 * self.extent.1);
                if cells > MAX_CELLS as u64 || self.text_bytes > MAX_TEXT {
                    return Err(
                        "it expands to over 20 million cells or 1 GB of text; export it as CSV"
                            .into(),
                    );
                }
                packed::expect_in_proportion(self.size, cells * CELL_BYTES + self.text_bytes)
                    .map_err(|error| error.to_string())?;
                if let Some(format) = cell.format() {
                    self.sheet.1.formats.insert((row, column), ((rows.end, columns.end), format));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
