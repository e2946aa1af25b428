//! A PDF's text, page by page. hayro gives each glyph with its place, and the gaps make words and lines.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, InterpreterWarning, SoftMask, interpret_page,
};
use unicode_normalization::UnicodeNormalization;

use super::read::Document;
use crate::sections;
use crate::toolkit::folder::MAX_TEXT;

/// The font's size, in a glyph's own units.
const EM: f64 = 1000.0;
/// A wider gap, as a part of the font's size, is a space.
const WORD_GAP: f64 = 0.15;
/// A larger step across the line is a new one, and no superscript.
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.8;
/// A page with a picture and fewer letters is a scan, perhaps with a stamp or a page number on it.
const FEWEST_LETTERS: usize = 20;
const NAMED_PAGES: usize = 20;

/// The glyph that was drawn last.
struct Previous {
    start: Point,
    end: Point,
    /// Along its line, and as long as its font's size.
    along: Vec2,
    text: String,
}

#[derive(Default)]
struct Page {
    text: String,
    previous: Option<Previous>,
    has_picture: bool,
    /// Glyphs that the file gives no letter for.
    unknown: usize,
}

impl Page {
    fn add(&mut self, text: String, place: Affine, width: f64) {
        let start = place * Point::ZERO;
        if let Some(previous) = &self.previous {
            let size = previous.along.hypot2();
            let gap = start - previous.end;
            let ahead = gap.dot(previous.along) / size;
            let across = (gap.cross(previous.along) / size).abs();
            // Some programs make a letter bold by drawing it twice.
            if text == previous.text
                && width > 0.0
                && (start - previous.start).hypot2() < size * 0.005
            {
                return;
            } else if across > PARAGRAPH_GAP {
                self.text += "\n\n";
            } else if across > LINE_GAP {
                self.end_line(&text);
            } else if !(-1.0..WORD_GAP).contains(&ahead) && !self.text.ends_with(' ') && text != " "
            {
                self.text.push(' ');
            }
        }
        self.text += &text;
        let end = place * Point::new(width, 0.0);
        self.previous =
            Some(Previous { start, end, along: place * Point::new(EM, 0.0) - start, text });
    }

    /// A word that a hyphen has split is joined again.
    fn end_line(&mut self, next: &str) {
        let line = self.text.trim_end_matches(' ');
        let before_hyphen = line.strip_suffix(['-', '\u{ad}', '\u{2010}']);
        match before_hyphen.filter(|it| it.ends_with(char::is_lowercase)) {
            Some(start) if next.starts_with(char::is_lowercase) => self.text.truncate(start.len()),
            _ => self.text.push('\n'),
        }
    }

    fn lacks_text(&self) -> bool {
        let letters = self.text.chars().filter(|c| c.is_alphanumeric()).count();
        self.has_picture && letters < FEWEST_LETTERS || self.unknown > letters / 10
    }
}

impl Device<'_> for Page {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let text = match glyph.as_unicode() {
                _ if self.text.len() as u64 > MAX_TEXT => return,
                Some(BfString::Char(c)) => c.to_string(),
                Some(BfString::String(text)) => text,
                None => String::new(),
            };
            if text.is_empty() || text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
                self.unknown += 1;
                continue;
            }
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let is_ligature = text.starts_with(|c| ('\u{fb00}'..='\u{fb06}').contains(&c));
            let text = if is_ligature { text.nfkc().collect() } else { text };
            self.add(text, props.transform * glyph.transform(), width.map_or(EM / 2.0, f64::from));
        }
    }

    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {
        self.has_picture = true;
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
    }
    fn pop_transparency_group(&mut self) {}
}

/// Or why it is left out.
pub(super) fn read(path: &str, bytes: Vec<u8>) -> Result<Document, String> {
    catch_unwind(AssertUnwindSafe(|| read_pages(path, bytes)))
        .unwrap_or_else(|_| Err(DAMAGED.into()))
}

const DAMAGED: &str = "it is damaged, or no PDF";

fn read_pages(path: &str, bytes: Vec<u8>) -> Result<Document, String> {
    let pdf = Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(DecryptionError::PasswordProtected) => {
            "it needs a password; save a copy with none"
        }
        LoadPdfError::Decryption(_) => "its encryption cannot be read; save a copy with none",
        LoadPdfError::Invalid => DAMAGED,
    })?;
    let lacks_a_font = Arc::new(AtomicBool::new(false));
    let noted = lacks_a_font.clone();
    let warning_sink = Arc::new(move |warning| {
        noted.fetch_or(matches!(warning, InterpreterWarning::UnsupportedFont), Relaxed);
    });
    let settings = InterpreterSettings { warning_sink, ..InterpreterSettings::default() };
    let cache = InterpreterCache::new();
    let mut document = Document::default();
    let mut unread = Vec::new();
    let mut bytes_of_text = 0;
    for (source, number) in pdf.pages().iter().zip(1..) {
        let area = Rect::new(0.0, 0.0, 1.0, 1.0);
        let mut context =
            Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings.clone());
        let mut page = Page::default();
        interpret_page(source, &mut context, &mut page);
        bytes_of_text += page.text.len() as u64;
        if bytes_of_text > MAX_TEXT {
            return Err("it has more than 16 MB of text".into());
        }
        if lacks_a_font.swap(false, Relaxed) || page.lacks_text() {
            unread.push(number.to_string());
        }
        document.add(sections::of_text(&format!("Page {number}"), &page.text));
    }
    if document.passages.is_empty() {
        return Err(
            "it has no text that can be read; if it is a scan, have its text recognised (OCR)"
                .into(),
        );
    }
    if !unread.is_empty() {
        let more = if unread.len() > NAMED_PAGES { " and more" } else { "" };
        unread.truncate(NAMED_PAGES);
        document.doubt = Some(format!(
            "left out some or all of page {}{more} of {path:?}: it is a picture, or its font has no letters that can be read",
            unread.join(", ")
        ));
    }
    Ok(document)
}
