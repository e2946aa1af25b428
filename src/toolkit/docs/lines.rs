//! Makes words, lines and paragraphs of a page's glyphs, by the gaps between them.

use hayro_interpret::kurbo::{Point, Vec2};

use super::words::stands_alone;

/// A wider gap is a space. All of these are parts of the font's size.
const WORD_GAP: f64 = 0.15;
/// The same where the file draws a space. Browsers also draw one, with no width, for a soft hyphen.
const DRAWN_GAP: f64 = 0.03;
/// A wider one lies between a table's columns, and is a tab.
const COLUMN_GAP: f64 = 2.0;
/// A larger step across the line is a new one, and no superscript.
const LINE_GAP: f64 = 0.6;
const PARAGRAPH_GAP: f64 = 1.8;
const RAISED: f64 = 0.2;
/// A line of so many letters with a gap after most is spaced out, as headings are.
const FEWEST_SPACED: usize = 6;

pub(super) struct Placed {
    pub text: String,
    pub start: Point,
    pub end: Point,
    /// Along its line, and as long as its font's size.
    pub along: Vec2,
}

/// A glyph of the line in hand.
struct InLine {
    text: String,
    /// From the one before it.
    gap: f64,
    follows_a_space: bool,
    is_raised: bool,
}

#[derive(Default)]
pub(super) struct Lines {
    text: String,
    line: Vec<InLine>,
    previous: Option<Placed>,
    has_drawn_a_space: bool,
}

impl Lines {
    pub fn add(&mut self, glyph: Placed) {
        if glyph.text.trim().is_empty() {
            self.has_drawn_a_space = true;
            return;
        }
        let follows_a_space = std::mem::take(&mut self.has_drawn_a_space);
        let mut next =
            InLine { text: glyph.text.clone(), gap: 0.0, follows_a_space, is_raised: false };
        if let Some(previous) = &self.previous {
            let size = previous.along.hypot2();
            let step = glyph.start - previous.end;
            let up = previous.along.cross(step) / size;
            let growth = (glyph.along.hypot2() / size).sqrt();
            let is_in_place = (glyph.start - previous.start).hypot2() < size * 0.005;
            // Some programs make a letter bold by drawing it twice.
            if is_in_place && glyph.text == previous.text && glyph.start != glyph.end {
                return;
            } else if up.abs() > LINE_GAP * growth.max(1.0) {
                self.end_line(&glyph.text, up.abs() > PARAGRAPH_GAP);
            } else {
                next.gap = step.dot(previous.along) / size;
                next.is_raised = up > RAISED && growth < 0.9;
            }
        }
        self.line.push(next);
        self.previous = Some(glyph);
    }

    /// The gap that the letters of a spaced-out line have.
    fn letter_spacing(line: &[InLine]) -> f64 {
        let is_letter = |glyph: &InLine| glyph.text.starts_with(char::is_alphabetic);
        let pairs = line.windows(2).filter(|pair| pair.iter().all(is_letter));
        let mut gaps: Vec<f64> = pairs.map(|pair| pair[1].gap).collect();
        gaps.sort_by(f64::total_cmp);
        let usual = gaps.get(gaps.len() / 4).filter(|_| gaps.len() >= FEWEST_SPACED);
        usual.copied().filter(|gap| (DRAWN_GAP..1.0).contains(gap)).unwrap_or(0.0)
    }

    fn write_line(&mut self) {
        let line = std::mem::take(&mut self.line);
        let spacing = Self::letter_spacing(&line);
        for (index, glyph) in line.iter().enumerate() {
            let gap = glyph.gap - spacing;
            let least = if glyph.follows_a_space { DRAWN_GAP } else { WORD_GAP };
            self.text += match gap {
                _ if index == 0 => "",
                COLUMN_GAP.. => "\t",
                _ if gap > least || gap < -1.0 => " ",
                // Or a footnote's mark would become a digit of the number before it.
                _ if glyph.is_raised && glyph.text.starts_with(char::is_numeric) => "^",
                _ => "",
            };
            self.text += &glyph.text;
        }
    }

    /// A word that a hyphen has split is joined again.
    fn end_line(&mut self, next: &str, ends_paragraph: bool) {
        // In vertical writing, each character lies below the last.
        let is_vertical = matches!(&*self.line, [only] if only.text.starts_with(stands_alone));
        self.write_line();
        let before_hyphen = self.text.strip_suffix(['-', '\u{ad}', '\u{2010}']);
        match before_hyphen.filter(|it| it.ends_with(char::is_lowercase)) {
            _ if ends_paragraph => self.text += "\n\n",
            _ if is_vertical => {}
            Some(start) if next.starts_with(char::is_lowercase) => self.text.truncate(start.len()),
            _ => self.text.push('\n'),
        }
    }

    pub fn into_text(mut self) -> String {
        self.write_line();
        self.text
    }
}
