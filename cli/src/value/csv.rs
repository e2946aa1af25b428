//! `--csv`.

use clap::ValueEnum;
use standin::report::CsvStyle;

/// The languages whose spreadsheets have a decimal comma, and so expect semicolons.
const COMMA_LANGUAGES: &str = "bg ca cs da de el es et fi fr hr hu id is it lt lv nb nl nn no pl pt ro ru sk sl sr sv tr uk vi";
/// Their countries that have a decimal point.
const POINT_COUNTRIES: [&str; 7] = ["CH", "LI", "MX", "US", "PR", "DO", "GT"];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Style {
    /// Commas between cells, and decimal points
    Comma,
    /// Semicolons between cells, and decimal commas, as Excel has it in most of Europe
    Semicolon,
}

impl Style {
    /// What a spreadsheet program on this machine expects.
    pub fn local() -> Self {
        let locale = ["LC_ALL", "LC_NUMERIC", "LANG"]
            .into_iter()
            .find_map(crate::environment::variable)
            .unwrap_or_default();
        let mut parts = locale.split(['_', '.', '@']);
        let (language, country) =
            (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let has_commas = COMMA_LANGUAGES.split(' ').any(|it| it == language)
            && !POINT_COUNTRIES.contains(&country);
        if has_commas { Self::Semicolon } else { Self::Comma }
    }
}

impl From<Style> for CsvStyle {
    fn from(style: Style) -> Self {
        match style {
            Style::Comma => Self::Comma,
            Style::Semicolon => Self::Semicolon,
        }
    }
}
