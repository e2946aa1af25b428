//! Workbooks. Each sheet is read as a text table, so titles and footers are found the same way.

mod cell;
mod layout;
mod ranges;
mod sheet;
mod xlsx;

use std::io::{self, Cursor, Read};

use bytes::Bytes;
use calamine::{SheetType, SheetVisible};

use super::job::Job;
use super::{Found, packed, text, unreadable};
use crate::Result;
use sheet::Sheet;

/// What has been read of a workbook.
struct Book<'a> {
    job: &'a Job<'a>,
    sheets: Vec<Sheet>,
    hidden: Vec<String>,
    /// The bytes that further cells may take.
    room: usize,
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is no xlsx, xls or ods workbook, or is damaged ({error}); save it as .xlsx")
}

impl Book<'_> {
    /// The names of the sheets that are to be read.
    fn choose(&mut self, all: &[calamine::Sheet]) -> Result<Vec<String>, String> {
        let all = all.iter().filter(|it| it.typ == SheetType::WorkSheet);
        let mut chosen = Vec::new();
        for sheet in all.clone().filter(|it| self.job.wants(&it.name)) {
            let is_read = sheet.visible == SheetVisible::Visible || self.job.part.is_some();
            if is_read { &mut chosen } else { &mut self.hidden }.push(sheet.name.clone());
        }
        match self.job.part.filter(|_| chosen.is_empty()) {
            Some(part) => {
                let names: Vec<&String> = all.map(|it| &it.name).collect();
                Err(format!("it has no sheet {part:?}; its sheets are {names:?}"))
            }
            None => Ok(chosen),
        }
    }

    fn read(&mut self, bytes: Bytes) -> Result<(), String> {
        if !bytes.starts_with(b"PK") {
            return ranges::read_xls(bytes, self);
        }
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes.clone())).map_err(damaged)?;
        expect_in_proportion(&mut archive, bytes.len() as u64)?;
        let has = |name: &str| archive.index_for_name(name).is_some();
        if has("content.xml") {
            ranges::read_ods(bytes, self)
        } else if has("xl/workbook.bin") {
            Err("it is a binary workbook; save it as .xlsx".into())
        } else if self.job.input.extension() == "zip" && !has("[Content_Types].xml") {
            Err("it is a zip archive; unpack it first".into())
        } else {
            xlsx::read(bytes, self)
        }
    }
}

/// The sizes that an archive states may be false, so it is unpacked once to count them.
fn expect_in_proportion(
    archive: &mut zip::ZipArchive<Cursor<Bytes>>,
    size: u64,
) -> Result<(), String> {
    const STEP: u64 = 16 << 20;
    const MAX_UNPACKED: u64 = 8 << 30;
    let mut total = 0;
    for index in 0..archive.len() {
        let stated = archive.by_index_raw(index).map_err(damaged)?.compressed_size().min(size);
        let mut entry = archive.by_index(index).map_err(damaged)?;
        let before = total;
        while let count @ 1.. =
            io::copy(&mut entry.by_ref().take(STEP), &mut io::sink()).map_err(damaged)?
        {
            total += count;
            let checked = packed::expect_in_proportion(size, total)
                .and(packed::expect_in_proportion(stated, total - before));
            checked.map_err(|error| error.to_string())?;
            if total > MAX_UNPACKED {
                return Err("it expands to over 8 GB; export it as CSV".into());
            }
        }
    }
    Ok(())
}

pub(super) fn open(job: &Job) -> Result<Found> {
    let path = &job.input.path;
    let label = |sheet: &str| format!("{}, sheet {sheet:?}", path.display());
    let mut book = Book { job, sheets: Vec::new(), hidden: Vec::new(), room: sheet::MAX_BYTES };
    book.read(job.input.whole()?).map_err(|why| unreadable(path, why))?;
    let mut found = Found::default();
    found
        .warnings
        .extend(book.hidden.iter().map(|it| format!("{} is hidden, and is left out", label(it))));
    let is_lone = book.sheets.iter().filter(|it| !it.is_empty()).count() == 1 && job.part.is_none();
    for mut sheet in book.sheets {
        let origin = label(&sheet.name);
        let own = std::mem::take(&mut sheet.warnings).into_iter();
        let warnings: Vec<String> = own.map(|it| format!("{origin}: {it}")).collect();
        let written = if is_lone { job.input.stem() } else { sheet.name.clone() };
        let subject = job.subject_in(origin, Some(&sheet.name), &written);
        match text::table(&subject, sheet)? {
            Some(mut table) => {
                table.warnings.splice(0..0, warnings);
                found.tables.push(subject.finish(table));
            }
            None => found.warnings.extend(warnings),
        }
    }
    if found.tables.is_empty() { Err(unreadable(path, "its sheets are empty")) } else { Ok(found) }
}
