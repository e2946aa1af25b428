//! Shapes and text as SVG.

const FONTS: &str = "Roboto, Helvetica, Arial, sans-serif";
const FONT_SIZE: f64 = 12.0;

pub struct Theme {
    background: &'static str,
    pub text: &'static str,
    pub axis: &'static str,
    pub grid: &'static str,
    pub series: [&'static str; super::series::MAX_SERIES],
}

pub const LIGHT: Theme = Theme {
    background: "#ffffff",
    text: "#1c2330",
    axis: "#8a93a3",
    grid: "#e6e9ef",
    series: [
        "#2f6fde", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#b84a00", "#3b3568", "#999999",
    ],
};

pub const DARK: Theme = Theme {
    background: "#1b2029",
    text: "#e6e9ef",
    axis: "#737d8f",
    grid: "#303846",
    series: [
        "#7aa7ff", "#f0b03c", "#2fbf96", "#e08fbd", "#c4ebff", "#e2703a", "#f0e87a", "#8b919c",
    ],
};

pub struct Svg {
    pub theme: &'static Theme,
    pub width: f64,
    body: String,
}

impl Svg {
    pub fn new(theme: &'static Theme, width: f64) -> Self {
        Self { theme, width, body: String::new() }
    }

    /// Writes a line of text whose middle is at height `y`.
    pub fn text(&mut self, (x, y): (f64, f64), anchor: &str, text: &str) {
        let (y, text) = (y + FONT_SIZE / 3.0, escaped(text));
        self.body +=
            &format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#);
    }

    pub fn title(&mut self, at: (f64, f64), anchor: &str, text: &str) {
        self.body += r#"<g font-weight="600">"#;
        self.text(at, anchor, text);
        self.body += "</g>";
    }

    pub fn rule(&mut self, (x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str) {
        self.body += &format!(
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{colour}" shape-rendering="crispEdges"/>"#
        );
    }

    /// Fills the box between two opposite corners.
    pub fn bar(&mut self, a: (f64, f64), b: (f64, f64), colour: &str) {
        let (x, y) = (a.0.min(b.0), a.1.min(b.1));
        let (width, height) = ((a.0 - b.0).abs().max(0.5), (a.1 - b.1).abs().max(0.5));
        self.body += &format!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#
        );
    }

    pub fn line(&mut self, points: &[(f64, f64)], thickness: f64, colour: &str) {
        let points: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.body += &format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{thickness}"/>"#,
            points.join(" ")
        );
    }

    pub fn dots(&mut self, points: &[(f64, f64)], radius: f64, opacity: f64, colour: &str) {
        self.body += &format!(r#"<g fill="{colour}" fill-opacity="{opacity}">"#);
        for (x, y) in points {
            self.body += &format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}"/>"#);
        }
        self.body += "</g>";
    }

    pub fn finish(self, height: f64, description: &str) -> String {
        let Self { theme: Theme { background, text, .. }, width, body } = self;
        let (height, description) = (height.ceil(), escaped(description));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" font-family=\"{FONTS}\" \
             font-size=\"{FONT_SIZE}\" fill=\"{text}\" stroke-linejoin=\"round\">\
             <title>{description}</title>\
             <rect width=\"100%\" height=\"100%\" fill=\"{background}\"/>{body}</svg>\n"
        )
    }
}

fn escaped(text: &str) -> String {
    // XML has no way to write most of these.
    let text =
        text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The viewer picks the font, so these are the widths of a wide one.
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
