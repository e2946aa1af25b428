//! What calamine leaves out of an OpenDocument spreadsheet: merged cells, and how numbers are shown.

use std::collections::HashMap;
use std::io::{BufReader, Cursor};

use bytes::Bytes;
use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use super::damaged;

/// Of an xls or ods file. Each sheet counts as the rectangle around its cells.
pub(super) const MAX_CELLS: usize = 20_000_000;
/// Such a file can repeat one cell's text any number of times.
const MAX_TEXT: u64 = 1 << 30;

#[derive(Default)]
pub(super) struct Layout {
    pub merged: Vec<Dimensions>,
    /// By row and column, as Excel would write them.
    pub formats: HashMap<(u32, u32), String>,
}

/// A cell's element, which may stand for a rectangle of equal cells.
#[derive(Default)]
struct Cell {
    kind: String,
    currency: String,
    columns: u32,
    shown: String,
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
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let content = archive.by_name("content.xml").map_err(damaged)?;
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    let mut walk = Walk::default();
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
            "table:table-row" => self.rows = count(element, "table:number-rows-repeated"),
            "table:table-cell" | "table:covered-table-cell" => {
                self.cell = Cell {
                    kind: attribute(element, "office:value-type"),
                    currency: attribute(element, "office:currency"),
                    columns: count(element, "table:number-columns-repeated"),
                    shown: attribute(element, "office:string-value"),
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
                if cell.kind.is_empty() {
                    return Ok(());
                }
                self.extent = (rows.end.into(), self.extent.1.max(columns.end.into()));
                let copies = rows.len() as u64 * columns.len() as u64;
                self.text_bytes =
                    self.text_bytes.saturating_add(copies.saturating_mul(cell.shown.len() as u64));
                if self.earlier_cells.saturating_add(self.extent.0 * self.extent.1)
                    > MAX_CELLS as u64
                    || self.text_bytes > MAX_TEXT
                {
                    return Err(
                        "it expands to over 20 million cells or 1 GB of text; export it as CSV"
                            .into(),
                    );
                }
                if let Some(format) = cell.format() {
                    let positions =
                        rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
                    self.sheet.1.formats.extend(positions.map(|it| (it, format.clone())));
                }
            }
            _ => {}
        }
        Ok(())
    }
}
