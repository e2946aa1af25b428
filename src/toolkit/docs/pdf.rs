//! A PDF's text, page by page. hayro gives each glyph with its place.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::object::dict::keys;
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name};
use hayro_interpret::hayro_syntax::{DecryptionError, LoadPdfError, Pdf};
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, InterpreterWarning, SoftMask, interpret_page,
};
use unicode_normalization::UnicodeNormalization;

use super::lines::{Lines, Placed};
use super::read::Document;
use crate::sections;
use crate::text::{clip, decode};
use crate::toolkit::folder::MAX_TEXT;

/// The font's size, in a glyph's own units.
const EM: f64 = 1000.0;
const MAX_PAGE_TIME: Duration = Duration::from_secs(10);
const MAX_PAGE_GLYPHS: usize = 1_000_000;
/// A page with a picture and fewer letters is a scan, perhaps with a page number on it.
const FEWEST_LETTERS: usize = 20;
/// The same if pictures cover half of it, since scanners add a line of their own.
const FEWEST_ON_A_PICTURE: usize = 150;
/// Of one page, and the bytes of each.
const MAX_COMMENTS: usize = 1000;
const MAX_COMMENT: usize = 64 << 10;
const NAMED_PAGES: usize = 20;
/// Bytes at a file's end that may follow its end mark.
const TAIL: usize = 4096;
const DAMAGED: &str = "it is damaged, or no PDF";

/// hayro can be stopped only by unwinding, and a few forms that draw each other would take years.
struct TooMuchWork;

struct Page {
    lines: Lines,
    deadline: Instant,
    letters: usize,
    /// Glyphs that the file gives no letter for.
    unknown: usize,
    picture_area: f64,
    /// Whether it has text that is not drawn, as a scan has once its text is recognised.
    is_recognised: bool,
}

impl Page {
    fn new() -> Self {
        Self {
            lines: Lines::default(),
            deadline: Instant::now() + MAX_PAGE_TIME,
            letters: 0,
            unknown: 0,
            picture_area: 0.0,
            is_recognised: false,
        }
    }

    fn proceed(&self) {
        if Instant::now() > self.deadline || self.letters > MAX_PAGE_GLYPHS {
            resume_unwind(Box::new(TooMuchWork));
        }
    }

    fn lacks_text(&self, area: f64) -> bool {
        let fewest =
            if self.picture_area > area / 2.0 { FEWEST_ON_A_PICTURE } else { FEWEST_LETTERS };
        let is_scan = self.picture_area > 0.0 && self.letters < fewest && !self.is_recognised;
        is_scan || self.unknown > self.letters / 10
    }
}

/// Ligatures and Kangxi radicals look like ordinary letters, and no script would find them.
fn is_lookalike(c: char) -> bool {
    matches!(c, '\u{fb00}'..='\u{fb06}' | '\u{2e80}'..='\u{2fdf}')
}

impl Device<'_> for Page {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, mode: &DrawMode) {
        self.is_recognised |= matches!(mode, DrawMode::Invisible);
        for glyph in run.glyphs() {
            self.proceed();
            let text = match glyph.as_unicode() {
                Some(BfString::Char(c)) => c.to_string(),
                Some(BfString::String(text)) => text,
                None => String::new(),
            };
            if text.is_empty() || text.contains(|c: char| c.is_control() && !c.is_whitespace()) {
                self.unknown += 1;
                continue;
            }
            self.letters += text.trim().chars().count();
            let width = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let place = props.transform * glyph.transform();
            let start = place * Point::ZERO;
            self.lines.add(Placed {
                text: if text.contains(is_lookalike) { text.nfkc().collect() } else { text },
                start,
                end: place * Point::new(width.map_or(EM / 2.0, f64::from), 0.0),
                along: place * Point::new(EM, 0.0) - start,
            });
        }
    }

    fn draw_image(&mut self, image: Image<'_, '_>, props: ImageDrawProps<'_>) {
        let pixels = f64::from(image.width()) * f64::from(image.height());
        self.picture_area += props.transform.determinant().abs() * pixels;
        self.proceed();
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {
        self.proceed();
    }

    fn push_clip_path(&mut self, _: &ClipPath) {
        self.proceed();
    }

    fn push_transparency_group(
        &mut self,
        _: f32,
        _: Option<SoftMask<'_>>,
        _: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.proceed();
    }

    fn pop_clip(&mut self) {}

    fn pop_transparency_group(&mut self) {}
}

/// The sticky notes and other comments on a page.
fn comments(page: &Dict) -> String {
    let Some(annotations) = page.get::<Array>(keys::ANNOTS) else { return String::new() };
    // Of a link, it only says where that leads.
    let comments = annotations
        .filter_iter::<Dict>()
        .filter(|it| it.get::<Name>(keys::SUBTYPE).as_deref() != Some(b"Link"));
    let texts =
        comments.take(MAX_COMMENTS).filter_map(|it| it.get::<object::String>(keys::CONTENTS));
    texts.map(|text| format!("\n\n{}", clip(&decode(text.as_bytes()), MAX_COMMENT))).collect()
}

/// hayro would read what is left of half a download, with the wrong letters for the fonts that are lost.
fn is_cut_short(bytes: &[u8]) -> bool {
    let end = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
    !bytes[end.saturating_sub(TAIL)..end].windows(5).any(|it| it == b"%%EOF")
}

/// Or why it is left out.
pub(super) fn read(path: &str, bytes: Vec<u8>) -> Result<Document, String> {
    if is_cut_short(&bytes) {
        return Err("it is damaged: it lacks the end that a PDF has".into());
    }
    catch_unwind(AssertUnwindSafe(|| read_pages(path, bytes))).unwrap_or_else(|stop| {
        let too_much =
            "one of its pages takes more than 10 seconds, or has more than a million letters";
        Err(if stop.is::<TooMuchWork>() { too_much } else { DAMAGED }.into())
    })
}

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
        let (width, height) = source.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let mut context =
            Context::new(Affine::IDENTITY, area, &cache, pdf.xref(), settings.clone());
        let mut page = Page::new();
        interpret_page(source, &mut context, &mut page);
        if lacks_a_font.swap(false, Relaxed) || page.lacks_text(area.area()) {
            unread.push(number.to_string());
        }
        let text = page.lines.into_text() + &comments(source.raw());
        bytes_of_text += text.len() as u64;
        if bytes_of_text > MAX_TEXT {
            return Err("it has more than 16 MB of text".into());
        }
        document.add(sections::of_text(&format!("Page {number}"), &text));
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
