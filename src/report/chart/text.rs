//! How much room text needs.

pub const FONT_SIZE: f64 = 12.0;

/// The viewer picks the font, so these are the widths of a wide one. plotters only counts bytes.
fn advance(letter: char) -> f64 {
    FONT_SIZE
        * match letter {
            'i' | 'j' | 'l' | 'I' | ' ' | '.' | ',' | ':' | '\'' => 0.32,
            'f' | 'r' | 't' | '-' | '(' | ')' | '/' => 0.42,
            'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
            'a'..='z' | '0'..='9' => 0.64,
            ..'\u{2000}' => 0.8,
            '\u{2000}'..'\u{1f000}' => 1.05,
            _ => 1.3,
        }
}

pub fn text_width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

/// Cuts the middle out of text that is too wide: labels that begin alike often end differently.
pub fn clipped(text: &str, room: f64) -> String {
    fn fitting(letters: impl Iterator<Item = char>, mut room: f64) -> usize {
        let fits = |it: &char| {
            room -= advance(*it);
            room >= 0.0
        };
        letters.take_while(fits).map(char::len_utf8).sum()
    }
    if fitting(text.chars(), room) == text.len() {
        return text.into();
    }
    let room = room - advance('…');
    let start = &text[..fitting(text.chars(), room * 0.65)];
    let end = &text[text.len() - fitting(text.chars().rev(), room * 0.35)..];
    format!("{start}…{end}")
}

/// Text as it is drawn. plotters lets through the characters that XML has no way to write.
pub fn label(text: &str, room: f64) -> String {
    let is_unfit = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    clipped(text, room).replace(is_unfit, " ")
}
