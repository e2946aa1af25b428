//! A table as a chart.

mod axis;
mod choice;
mod columns;
mod draw;
mod layout;
mod series;
#[cfg(test)]
mod tests;
mod text;
mod time;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::choice::Choice;
use self::columns::Column;
use self::series::Plot;
use super::Grid;
use crate::Result;

/// How the values are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChartKind {
    /// Points joined in the order of x.
    Line,
    /// Bars that start at zero, side by side where there are several series.
    Bar,
    /// A point for each row.
    Scatter,
}

/// What a user has chosen. Whatever is `None` gets a default that fits the rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ChartOptions {
    /// How the values are drawn.
    pub kind: Option<ChartKind>,
    /// The column of times, labels or numbers that the values are drawn against.
    pub x: Option<String>,
    /// The columns of numbers to draw.
    pub y: Option<Vec<String>>,
    /// A column whose values each get their own line, bar in a group, or colour of points.
    /// An empty name means none.
    pub split_by: Option<String>,
    /// Whether rows with the same x are averaged, where they would be summed.
    pub averages: bool,
    /// The width in pixels: 800 by default, and kept between 280 and 2000. The height follows.
    pub width: Option<u32>,
    /// Whether to draw on a dark background.
    pub dark: bool,
}

/// A drawn chart, and what was chosen for it.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Chart {
    /// The picture, as an SVG document that needs no other file.
    pub svg: String,
    /// How the values are drawn.
    pub kind: ChartKind,
    /// The column that the values are drawn against.
    pub x: String,
    /// The columns that are drawn.
    pub y: Vec<String>,
    /// The column whose values each have their own colour.
    pub split_by: Option<String>,
    /// One sentence for people who cannot see the chart.
    pub description: String,
    /// Whatever was left out or combined, in plain sentences.
    pub notes: Vec<String>,
    /// Whether some rows were summed or averaged.
    pub combines_rows: bool,
    /// The columns that can be chosen for `x`.
    pub x_columns: Vec<String>,
    /// The columns that can be chosen for `y`.
    pub y_columns: Vec<String>,
    /// The columns that can be chosen for `split_by`.
    pub split_columns: Vec<String>,
}

impl Chart {
    /// Draws a table. Fails if it has no rows or no numbers, or if an option does not fit it.
    pub fn of(grid: &Grid, options: &ChartOptions) -> Result<Self> {
        let columns = columns::read(grid, options.kind.is_none_or(|it| it == ChartKind::Bar));
        let choice = Choice::of(&columns, options)?;
        let plot = Plot::of(&choice)?;
        let width = options.width.unwrap_or(800).clamp(280, 2000);
        let names = |fits: fn(&Column) -> bool| {
            columns.iter().filter(|it| fits(it)).map(|it| it.name.clone()).collect()
        };
        Ok(Self {
            svg: draw::draw(&choice, &plot, width.into(), options.dark)?,
            kind: choice.kind,
            x: choice.x.name.clone(),
            y: choice.y.iter().map(|it| it.name.clone()).collect(),
            split_by: choice.split.map(|it| it.name.clone()),
            combines_rows: plot.combines_rows,
            description: plot.description,
            notes: [choice.notes, plot.notes].concat(),
            x_columns: names(|it| it.can_be_x()),
            y_columns: names(|it| it.can_be_y()),
            split_columns: names(|it| it.can_split()),
        })
    }

    /// Whether any chart can be drawn.
    pub fn is_possible(grid: &Grid) -> bool {
        columns::given(grid).any(|it| it.can_be_y())
    }

    /// Whether the default chart is worth showing unasked beside the table: it is for a time series
    /// or for 2 to 30 labelled values, and is not for a listing of records.
    pub fn is_worth_showing(grid: &Grid) -> bool {
        let columns = columns::read(grid, true);
        Choice::of(&columns, &ChartOptions::default())
            .is_ok_and(|choice| choice.is_worth_showing(&columns) && Plot::of(&choice).is_ok())
    }
}

// Even the names of the columns can be data.
impl fmt::Debug for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chart").field("kind", &self.kind).finish_non_exhaustive()
    }
}
