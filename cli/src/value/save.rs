//! `--save`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::Value;
use standin::Result;

use super::csv::{self, Style};
use super::grid::{Grid, denoised, flattened, sections};
use super::workbook;
use crate::config;
use crate::sources::Api;

#[derive(Args, Clone, Default)]
pub struct Saving {
    /// Also write the value to a .csv, .json or .xlsx file. An object of tables is a sheet for each
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// How a saved CSV file is written [default: as is usual in this machine's locale]
    #[arg(long, value_name = "STYLE", value_enum, hide_short_help = true)]
    pub csv: Option<Style>,
}

#[derive(Clone, Copy)]
enum Kind {
    Csv(Style),
    Json,
    Workbook,
}

/// A file that a value may be written to.
#[derive(Clone)]
pub struct Destination {
    pub file: PathBuf,
    kind: Kind,
}

impl Saving {
    /// Found out before the run, which may be slow, or write.
    pub fn destination(&self, api: &Api) -> Result<Option<Destination>> {
        self.save.as_ref().map(|file| self.destination_at(file, api)).transpose()
    }

    pub fn destination_at(&self, file: &Path, api: &Api) -> Result<Destination> {
        let name = file.display();
        let kind = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Kind::Csv(self.csv.unwrap_or_else(Style::local)),
            Some("json") => Kind::Json,
            Some("xlsx") => Kind::Workbook,
            _ => {
                return Err(config(format!(
                    "cannot save {name}: its name must end in .csv, .json or .xlsx"
                )));
            }
        };
        crate::overwrite::expect_writable(file)?;
        crate::overwrite::expect_no_source(file, api)?;
        Ok(Destination { file: file.into(), kind })
    }
}

impl Destination {
    /// Gives what its user should know of the file.
    pub fn write(&self, value: &Value) -> Result<Vec<String>> {
        let name = self.file.display();
        let tables = || {
            let value = denoised(value);
            sections(&value).unwrap_or_else(|| vec![(None, Grid::of(&flattened(&value)))])
        };
        let mut warnings = Vec::new();
        let bytes = match self.kind {
            Kind::Json => format!("{value:#}\n").into_bytes(),
            Kind::Workbook => workbook::bytes(&tables()).map_err(|why| {
                config(format!("cannot save {name}: {why}; save it as .csv or .json"))
            })?,
            Kind::Csv(style) => {
                let tables = tables();
                if tables.len() > 1 {
                    warnings.push(format!(
                        "{name} has {} tables, one below another; in .xlsx each has a sheet",
                        tables.len()
                    ));
                }
                if tables
                    .iter()
                    .flat_map(|(_, grid)| grid.lines())
                    .flatten()
                    .any(csv::would_be_changed)
                {
                    warnings.push(format!(
                        "{name} has text such as 007 or 1.10, which a spreadsheet would open as a number; .xlsx keeps it"
                    ));
                }
                let text = |(title, grid): &(Option<String>, Grid)| {
                    let title =
                        title.as_deref().filter(|_| tables.len() > 1).map(|it| vec![it.into()]);
                    csv::text(title.iter().chain(grid.lines()), style, ::csv::Terminator::CRLF)
                };
                // Excel takes a file for UTF-8 only if it has this mark.
                format!("\u{feff}{}", tables.iter().map(text).collect::<Vec<_>>().join("\r\n"))
                    .into_bytes()
            }
        };
        standin::text::write_private_bytes(&self.file, &bytes)?;
        Ok(warnings)
    }

    /// What a person is told once it is written.
    pub fn saved(&self) -> String {
        let advice = match self.kind {
            Kind::Csv(Style::Comma) => "; if Excel shows it as one column, add --csv semicolon",
            Kind::Csv(Style::Semicolon) => {
                ", with semicolons and decimal commas; --csv comma has commas and points"
            }
            _ => "",
        };
        format!("saved {}{advice}", self.file.display())
    }
}
