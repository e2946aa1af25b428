//! A script's value for people: as tables, CSV, a workbook or a chart. And calls, as the tables that an approver reads.
//!
//! ```
//! use standin::report::{Chart, Part};
//!
//! let value = serde_json::json!([{ "count": 3, "year": 2023 }, { "count": 5, "year": 2024 }, { "count": 4, "year": 2025 }]);
//! let chart = Chart::of(&Part::all_of(&value)[0].grid, &Default::default())?;
//! assert!(chart.x == "year" && chart.y == ["count"] && chart.svg.starts_with("<svg"));
//! # Ok::<(), standin::Error>(())
//! ```

mod calls;
mod cells;
mod chart;
mod csv;
mod grid;
mod parts;
mod workbook;

pub use self::csv::{CsvStyle, csv_file, csv_text};
pub use calls::{CallCell, CallRow, CallTable, Total};
pub use chart::{Chart, ChartKind, ChartOptions};
pub use grid::{Grid, denoised};
pub use parts::{Part, PartKind};
pub use workbook::workbook;
#[doc(hidden)]
pub use {
    self::csv::would_be_changed,
    cells::{is_decimal, names_an_identifier, names_money, type_name, written_number},
    grid::{are_records, flattened, plain, sections},
};
