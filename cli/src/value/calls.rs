//! Calls as tables on a terminal, for the person who approves them. No row is left out.

use console::{Alignment, measure_text_width, pad_str};
use standin::report::{CallCell, CallTable};
use standin::{ApiCall, Spec};

use crate::output::printable;

/// `repeats` says of each call whether an earlier run has made it.
pub fn show_calls(calls: &[ApiCall], spec: &Spec, repeats: &[bool]) -> String {
    let screen = console::Term::stderr().size_checked().map_or(120, |(_, width)| width.into());
    let tables = CallTable::all_of(calls, spec);
    let texts: Vec<String> = tables.iter().map(|it| show_table(it, repeats, screen)).collect();
    printable(&texts.join("\n\n"))
}

fn show_table(table: &CallTable, repeats: &[bool], screen: usize) -> String {
    let route = table.route.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
    let noun = if table.only_reads { "call" } else { "write" };
    let plural = if table.count == 1 { "" } else { "s" };
    let mut lines = vec![format!("{}{route}: {} {noun}{plural}", table.method, table.count)];
    let label = |call: usize| match repeats.get(call) {
        Some(true) => format!("{} (made before)", call + 1),
        _ => (call + 1).to_string(),
    };
    let mut cells = table.rows.iter().flat_map(|row| row.cells.iter().flatten());
    let has_documents = cells.any(|it| it.size.is_some() || it.text.contains(['\n', '\t']));
    let columns = in_columns(table, label);
    if has_documents || columns.iter().any(|line| measure_text_width(line) > screen) {
        for row in &table.rows {
            lines.push(format!("  {}", label(row.call)));
            let filled = table.columns.iter().zip(&row.cells);
            lines.extend(
                filled.filter_map(|(name, cell)| Some(on_its_own_lines(name, cell.as_ref()?))),
            );
        }
    } else {
        lines.extend(columns);
    }
    for total in &table.totals {
        let unit = total.unit.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
        lines.push(format!("  total {}{unit}: {}", total.column, total.sum));
    }
    lines.join("\n")
}

fn in_columns(table: &CallTable, label: impl Fn(usize) -> String) -> Vec<String> {
    let mut lines = vec![String::new(); table.rows.len() + 1];
    let mut add = |cells: Vec<String>, side: Alignment| {
        let width = cells.iter().map(|it| measure_text_width(it)).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &format!("  {}", pad_str(&cell, width, side, None));
        }
    };
    let labels = table.rows.iter().map(|row| label(row.call));
    add(["#".into()].into_iter().chain(labels).collect(), Alignment::Left);
    for (index, name) in table.columns.iter().enumerate() {
        let cells = || table.rows.iter().map(|row| row.cells[index].as_ref());
        let side = if cells().flatten().all(|it| it.is_number) {
            Alignment::Right
        } else {
            Alignment::Left
        };
        let texts = cells().map(|cell| cell.map(|it| it.text.clone()).unwrap_or_default());
        add([name.replace('\n', "\\n")].into_iter().chain(texts).collect(), side);
    }
    lines.iter().map(|line| line.trim_end().into()).collect()
}

/// A bar before each line of a text keeps it from posing as another argument.
fn on_its_own_lines(name: &str, cell: &CallCell) -> String {
    let name = name.replace('\n', "\\n");
    let Some(size) = &cell.size else {
        return format!("    {name}: {}", cell.text.replace('\n', "\n      | "));
    };
    let (text, more) = match &cell.start {
        Some(start) => (start, ", of which this is the start"),
        None => (&cell.text, ""),
    };
    let lines: String = text.lines().flat_map(|line| ["\n      | ", line]).collect();
    format!("    {name}: {size}{more}{lines}")
}
