//! `--save`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::Value;
use standin::Result;
use standin::report::{
    self, Chart, ChartKind, ChartOptions, Grid, Part, denoised, flattened, sections,
};

use super::csv::Style;
use crate::config;
use crate::sources::Api;

#[derive(Args, Clone, Default)]
pub struct Saving {
    /// Also write the value to a .csv, .json or .xlsx file, or draw it as a chart in an .svg file. An object of tables is a sheet for each
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// How a saved CSV file is written [default: as is usual in this machine's locale]
    #[arg(long, value_name = "STYLE", value_enum, hide_short_help = true)]
    pub csv: Option<Style>,
    /// The kind of a saved chart [default: what fits the columns]
    #[arg(long, value_name = "KIND", value_enum, hide_short_help = true)]
    chart: Option<KindOfChart>,
    /// The column along a saved chart's bottom, or that names its bars
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    chart_x: Option<String>,
    /// A column of numbers that a saved chart shows (repeats)
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    chart_y: Vec<String>,
    /// A column whose values each get their own line, bar or colour; '' for none
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    chart_split: Option<String>,
    /// Average the rows that have the same x, in place of summing them
    #[arg(long, hide_short_help = true)]
    chart_average: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum KindOfChart {
    Line,
    Bar,
    Scatter,
}

#[derive(Clone)]
enum Kind {
    Chart(ChartOptions),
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

    fn chart_options(&self) -> ChartOptions {
        let mut options = ChartOptions::default();
        options.kind = self.chart.map(|kind| match kind {
            KindOfChart::Line => ChartKind::Line,
            KindOfChart::Bar => ChartKind::Bar,
            KindOfChart::Scatter => ChartKind::Scatter,
        });
        options.x.clone_from(&self.chart_x);
        options.y = Some(self.chart_y.clone()).filter(|it| !it.is_empty());
        options.split_by.clone_from(&self.chart_split);
        options.averages = self.chart_average;
        options
    }

    pub fn destination_at(&self, file: &Path, api: &Api) -> Result<Destination> {
        let name = file.display();
        let kind = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Kind::Csv(self.csv.unwrap_or_else(Style::local)),
            Some("svg") => Kind::Chart(self.chart_options()),
            Some("json") => Kind::Json,
            Some("xlsx") => Kind::Workbook,
            _ => {
                return Err(config(format!(
                    "cannot save {name}: its name must end in .csv, .json, .xlsx or .svg"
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
            Kind::Chart(ref options) => {
                let refused = |why| config(format!("cannot save {name}: {why}"));
                let (chart, of_parts) = chart_of(value, options).map_err(refused)?;
                warnings
                    .extend(of_parts.iter().chain(&chart.notes).map(|it| format!("{name}: {it}")));
                chart.svg.into_bytes()
            }
            Kind::Json => format!("{value:#}\n").into_bytes(),
            Kind::Workbook => report::workbook(&tables()).map_err(|why| {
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
                    .any(report::would_be_changed)
                {
                    warnings.push(format!(
                        "{name} has text such as 007 or 1.10, which a spreadsheet would open as a number; .xlsx keeps it"
                    ));
                }
                report::csv_file(&tables, style.into())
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

/// The chart that the page would lead with. Of a value with several tables, it also says which one that is.
fn chart_of(value: &Value, options: &ChartOptions) -> Result<(Chart, Option<String>)> {
    let mut parts = Part::all_of(value);
    let count = parts.iter().filter(|it| Chart::is_possible(&it.grid)).count();
    parts.sort_by_cached_key(|it| (!it.leads_with_a_chart(), !Chart::is_possible(&it.grid)));
    let mut failure = None;
    for part in &parts {
        match Chart::of(&part.grid, options) {
            Ok(chart) => {
                let title = part.title.as_deref().unwrap_or("the first");
                let note = format!(
                    "of {count} tables, it shows {title}; --chart-x or --chart-y chooses another by its columns"
                );
                return Ok((chart, (count > 1).then_some(note)));
            }
            Err(error) => _ = failure.get_or_insert(error),
        }
    }
    Err(failure.unwrap_or_else(|| config("the value has no table to draw")))
}
