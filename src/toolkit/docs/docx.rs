//! A Word document as Markdown: its headings, paragraphs, tables, text boxes and notes, with tracked changes accepted.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::toolkit::folder::MAX_TEXT;
use crate::toolkit::markdown_table::{self, MAX_COLUMNS};

/// Bytes of one document's XML, unpacked.
const MAX_XML: u64 = 256 << 20;
const MAX_CELLS: usize = 1_000_000;
/// Of text boxes.
const MAX_DEPTH: usize = 100;
const TOO_LARGE: &str =
    "it has more than 16 MB of text, a table of more than a million cells, or text boxes 100 deep";
const DAMAGED: &str = "it is damaged, or no docx file";
/// How an encrypted document begins, and one in Word's older format.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
/// Old text, earlier formatting, a second copy for older programs, and hints at pronunciation.
const SKIPPED: [&str; 5] = ["del", "moveFrom", "pPrChange", "Fallback", "rt"];
/// The parts besides the body that have text, each with the heading that it gets.
const OTHER_PARTS: [(&str, &str); 5] = [
    ("word/footnotes", "Footnotes"),
    ("word/endnotes", "Endnotes"),
    ("word/comments", "Comments"),
    ("word/header", "Page header"),
    ("word/footer", "Page footer"),
];

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut all = element.attributes().flatten();
    Some(all.find(|it| it.key.local_name().as_ref() == name)?.value.into_owned())
}

/// The level of a heading, from 1.
fn outline_level(element: &BytesStart) -> Option<usize> {
    attribute(element, "val")?.parse().ok().filter(|level| *level < 9).map(|level: usize| level + 1)
}

/// The level of each style that is a heading. Its id is in the author's language, and its name in English.
fn heading_styles(xml: &str) -> HashMap<String, usize> {
    let mut reader = Reader::from_str(xml);
    let mut levels = HashMap::new();
    let mut style = String::new();
    while let Ok(event) = reader.read_event() {
        let element = match event {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => break,
            _ => continue,
        };
        let value = || attribute(&element, "val");
        let level = match element.local_name().as_ref() {
            "style" => {
                style = attribute(&element, "styleId").unwrap_or_default();
                None
            }
            "name" => {
                value().and_then(|it| it.to_lowercase().strip_prefix("heading ")?.parse().ok())
            }
            "basedOn" => value().and_then(|it| levels.get(&it).copied()),
            "outlineLvl" => outline_level(&element),
            _ => None,
        };
        levels.extend(level.map(|level| (style.clone(), level)));
    }
    levels
}

#[derive(Default)]
struct Paragraph {
    text: String,
    level: Option<usize>,
    is_item: bool,
}

#[derive(Default)]
struct Writer {
    markdown: String,
    /// One in a text box lies inside another.
    paragraphs: Vec<Paragraph>,
    /// Of the outermost table. An inner one's text goes into its cell.
    rows: Vec<Vec<String>>,
    tables: usize,
    /// Columns that the cell in hand spans besides its own.
    spanned: usize,
    is_in_text: bool,
    /// Whether the run in hand is a superscript, which must not become a digit of the number before it.
    is_raised: bool,
    /// Of the table in hand, as wide as its widest row.
    widest: usize,
}

impl Writer {
    fn text(&mut self, text: &str) {
        if let Some(paragraph) = self.paragraphs.last_mut() {
            if std::mem::take(&mut self.is_raised) && text.starts_with(char::is_numeric) {
                paragraph.text.push('^');
            }
            paragraph.text += text;
        }
    }

    fn is_too_large(&self) -> bool {
        self.markdown.len() as u64 > MAX_TEXT
            || self.rows.len() * self.widest.max(1) > MAX_CELLS
            || self.paragraphs.len() > MAX_DEPTH
    }

    fn start(&mut self, element: &BytesStart, headings: &HashMap<String, usize>) {
        let value = || attribute(element, "val").unwrap_or_default();
        match (element.local_name().as_ref(), self.paragraphs.last_mut()) {
            ("p", _) => self.paragraphs.push(Paragraph::default()),
            ("r", _) => self.is_raised = false,
            ("vertAlign", _) => self.is_raised = value() == "superscript",
            ("t", _) => self.is_in_text = true,
            ("tab" | "br" | "cr", _) => self.text(" "),
            ("noBreakHyphen", _) => self.text("-"),
            ("pStyle", Some(paragraph)) => {
                paragraph.level = headings.get(&value()).copied();
                paragraph.is_item = value().starts_with("List");
            }
            ("outlineLvl", Some(paragraph)) => paragraph.level = outline_level(element),
            ("numPr", Some(paragraph)) => paragraph.is_item = true,
            ("tbl", _) => self.tables += 1,
            ("tr", _) if self.tables == 1 => self.rows.push(Vec::new()),
            ("tc", _) if self.tables == 1 => self.add_cells(1),
            ("gridSpan", _) if self.tables == 1 => {
                self.spanned = value().parse().unwrap_or(1).clamp(1, MAX_COLUMNS) - 1;
            }
            _ => {}
        }
    }

    fn add_cells(&mut self, count: usize) {
        if let Some(row) = self.rows.last_mut() {
            row.resize(MAX_COLUMNS.min(row.len() + count), String::new());
            self.widest = self.widest.max(row.len());
        }
    }

    fn end(&mut self, name: &str) {
        match name {
            "t" => self.is_in_text = false,
            "p" => self.end_paragraph(),
            "tc" if self.tables == 1 => {
                let spanned = std::mem::take(&mut self.spanned);
                self.add_cells(spanned);
            }
            "tbl" => {
                self.tables = self.tables.saturating_sub(1);
                if self.tables == 0 {
                    self.markdown += &markdown_table::table(&std::mem::take(&mut self.rows), true);
                    self.markdown += "\n\n";
                    self.widest = 0;
                }
            }
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        let Paragraph { text, level, is_item } = self.paragraphs.pop().unwrap_or_default();
        let text = text.replace(['\n', '\r'], " ");
        let text = text.trim();
        if let Some(cell) = self.rows.last_mut().and_then(|row| row.last_mut()) {
            *cell += &format!(" {text}");
            return;
        }
        let mark = match level {
            _ if text.is_empty() => return,
            Some(level) => format!("{} ", "#".repeat(level.clamp(1, 6))),
            None if is_item => "- ".into(),
            // It must not read as a heading, or open a block that hides the later ones.
            None if text.starts_with(['#', '`', '~', '<']) || text.starts_with("---") => {
                "\\".into()
            }
            None => String::new(),
        };
        self.markdown += &format!("{mark}{text}\n\n");
    }
}

fn part_as_markdown(xml: &str, headings: &HashMap<String, usize>) -> Result<String, &'static str> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut writer = Writer::default();
    while !writer.is_too_large() {
        match reader.read_event().map_err(|_| DAMAGED)? {
            Event::Start(element) if SKIPPED.contains(&element.local_name().as_ref()) => {
                reader.read_to_end(element.name()).map_err(|_| DAMAGED)?;
            }
            Event::Start(element) => writer.start(&element, headings),
            Event::End(element) => writer.end(element.local_name().as_ref()),
            Event::Text(text) if writer.is_in_text => writer.text(&text),
            Event::CData(text) if writer.is_in_text => writer.text(&text),
            Event::GeneralRef(name) if writer.is_in_text => {
                writer.text(
                    &quick_xml::escape::unescape(&format!("&{};", &*name)).map_err(|_| DAMAGED)?,
                );
            }
            Event::Eof => return Ok(writer.markdown),
            _ => {}
        }
    }
    Err(TOO_LARGE)
}

/// Or why it is left out.
pub(super) fn to_markdown(bytes: Vec<u8>) -> Result<String, &'static str> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err("it needs a password, or is in Word's older format; save a copy as plain docx");
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| DAMAGED)?;
    let mut names: Vec<String> = archive.file_names().flatten().map(Into::into).collect();
    names.retain(|name| name.ends_with(".xml"));
    names.sort();
    let mut room = MAX_XML;
    let mut part = |name: &str| {
        let mut xml = Vec::new();
        let packed = archive.by_name(name).map_err(|_| DAMAGED)?;
        packed.take(room + 1).read_to_end(&mut xml).map_err(|_| DAMAGED)?;
        room = room
            .checked_sub(xml.len() as u64)
            .ok_or("it has more than 256 MB when it is unpacked")?;
        Ok::<_, &str>(crate::text::decode(&xml))
    };
    let headings = heading_styles(&part("word/styles.xml").unwrap_or_default());
    let mut convert = |name: &str| part_as_markdown(&part(name)?, &headings);
    // Word for the web calls it document2.
    let body = names.iter().find(|name| name.starts_with("word/document")).ok_or(DAMAGED)?;
    let mut markdown = convert(body)?;
    for (start, heading) in OTHER_PARTS {
        for name in names.iter().filter(|name| name.starts_with(start)) {
            let text = convert(name)?;
            if !text.is_empty() {
                markdown += &format!("# {heading}\n\n{text}");
            }
            if markdown.len() as u64 > MAX_TEXT {
                return Err(TOO_LARGE);
            }
        }
    }
    if markdown.is_empty() { Err("it has no text") } else { Ok(markdown) }
}
