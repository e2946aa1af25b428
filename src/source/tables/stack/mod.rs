//! Several files as one table. Each is read in its own way, and then they are made to agree.

mod agreement;
mod rows;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::place::{Listing, Place};
use super::table::{Content, Table};
use super::{Data, Found, Size, unreadable};
use crate::Result;
use crate::schema::{Field, Kind, Rest, Schema, names};
pub(super) use agreement::Agreed;
use rows::Stacked;

/// Files that are together larger than this are not kept in memory.
const KEPT_BYTES: u64 = 32 << 20;

pub(super) fn open(
    data: &Data,
    place: &Place,
    listing: &Listing,
    read: impl Fn(&Path, &Agreed) -> Result<Found>,
) -> Result<Found> {
    let bytes: u64 = listing.files.iter().filter_map(|it| Some(it.metadata().ok()?.len())).sum();
    let unsettled = Agreed { are_large: bytes > KEPT_BYTES, ..Agreed::default() };
    let mut general = Vec::new();
    let mut parts = Vec::new();
    for file in &listing.files {
        let Found { tables, warnings } = read(file, &unsettled)?;
        general.extend(warnings);
        parts.extend(tables);
    }
    // The names of columns must agree before their types can be compared.
    let mut agreed = Agreed { headers: agreement::headers(&parts), ..unsettled };
    let read_again = |parts: &mut [Table], agreed: &Agreed| -> Result<()> {
        for (part, file) in parts.iter_mut().zip(&listing.files) {
            if agreed.would_change(part) {
                *part = read(file, agreed)?.tables.remove(0);
            }
        }
        Ok(())
    };
    read_again(&mut parts, &agreed)?;
    let mut clashes = agreed.settle_columns(&parts);
    read_again(&mut parts, &agreed)?;
    clashes.extend(agreement::remaining_differences(&parts));
    let mut table = joined(data, place, listing, parts)?;
    table.column_warnings.splice(0..0, clashes);
    table.warnings.splice(0..0, copies(&listing.files));
    Ok(Found { tables: vec![table], warnings: general })
}

/// The columns that have values, with their types.
fn typed_columns(part: &Table) -> impl Iterator<Item = (&String, &Field)> {
    part.columns().filter(|(name, _)| !part.blank_columns.contains(name))
}

/// A file that was downloaded twice would be counted twice.
fn copies(files: &[PathBuf]) -> Vec<String> {
    let size = |file: &Path| file.metadata().map_or(0, |it| it.len());
    let mut sizes = HashMap::<u64, usize>::new();
    files.iter().for_each(|file| *sizes.entry(size(file)).or_default() += 1);
    let hash = |file: &Path| {
        let mut hasher = DefaultHasher::new();
        for line in BufReader::new(std::fs::File::open(file).ok()?).split(b'\n') {
            hasher.write(&line.ok()?);
        }
        Some(hasher.finish())
    };
    let mut seen = HashMap::new();
    let mut warnings = Vec::new();
    for file in files.iter().filter(|file| sizes.get(&size(file)) > Some(&1)) {
        if let Some(first) = hash(file).and_then(|hash| seen.insert(hash, file)) {
            let (file, first) = (file.display(), first.display());
            warnings.push(format!("{file} is a copy of {first}, so their rows are there twice"));
        }
    }
    warnings
}

/// One type that allows the values of both. Texts of two formats have none.
fn either(first: &Schema, second: &Schema) -> Schema {
    let mut members: Vec<Schema> = Vec::new();
    for member in first.members().iter().chain(second.members()) {
        let member = Schema { doc: None, ..member.clone() };
        match members.iter_mut().find(|it| it.kind == member.kind) {
            Some(known) if *known != member => *known = member.kind.into(),
            Some(_) => {}
            None => members.push(member),
        }
    }
    members.sort_by_key(|it| it.kind == Kind::Null);
    Schema { doc: first.doc.clone().or(second.doc.clone()), ..Schema::union(members) }
}

/// The columns of all files, in the order in which they first come.
fn fields_of(parts: &[Table]) -> IndexMap<String, Field> {
    let mut fields = IndexMap::<String, Field>::new();
    let names: IndexSet<&String> = parts.iter().flat_map(Table::columns).map(|it| it.0).collect();
    let null = Schema::from(Kind::Null);
    for name in names {
        let typed = parts.iter().filter_map(|part| typed_columns(part).find(|it| it.0 == name));
        let typed: Vec<&Field> = typed.map(|(_, field)| field).collect();
        let start = typed.first().map_or(Kind::String.into(), |it| it.schema.clone());
        let mut schema = typed.iter().fold(start, |schema, it| either(&schema, &it.schema));
        let lacks_it =
            |part: &Table| part.size.rows > 0 && typed_columns(part).all(|it| it.0 != name);
        if typed.is_empty() || parts.iter().any(lacks_it) {
            schema = either(&schema, &null);
        }
        fields.insert(name.clone(), Field { schema, optional: typed.iter().any(|it| it.optional) });
    }
    fields
}

fn joined(data: &Data, place: &Place, listing: &Listing, parts: Vec<Table>) -> Result<Table> {
    let mut fields = fields_of(&parts);
    let mut warnings = Vec::new();
    let mut lacking = IndexSet::new();
    let mut readers = Vec::new();
    let mut rest = Rest::Closed;
    for (part, file) in parts.iter().zip(&listing.files) {
        let reader = match (&part.content, &part.schema.kind) {
            (Content::Rows(reader), Kind::Object(row)) => {
                rest = if rest == Rest::Closed { row.rest.clone() } else { rest };
                reader.clone()
            }
            (Content::Document(list), _)
                if part.size.cells == 1 && list.text().starts_with('[') =>
            {
                continue;
            }
            _ => return Err(unreadable(file, "it is no table of rows, so it cannot be stacked")),
        };
        readers.push((listing.name_of(file).into(), reader));
        let own: IndexSet<&String> = part.columns().map(|(name, _)| name).collect();
        let missing: Vec<&String> = fields.keys().filter(|name| !own.contains(name)).collect();
        if !missing.is_empty() {
            lacking.extend(missing.iter().copied().cloned());
            warnings.push((missing, &part.origin));
        }
    }
    let mut warnings = differences(&warnings);
    let file_column = names::unique("sourceFile", |name| fields.contains_key(name));
    if file_column != "sourceFile" {
        warnings.push(format!(
            "the files have a column sourceFile, so their names are in {file_column}"
        ));
    }
    let doc = Some("The name of the file that the row is from.".into());
    fields.insert(
        file_column,
        Field { schema: Schema { doc, ..Kind::String.into() }, optional: false },
    );
    let columns = fields.keys().cloned().collect();
    let stacked = Stacked { parts: readers, columns, lacking: lacking.into_iter().collect() };
    let name = place.name.clone().unwrap_or_default();
    let origin = place.location.display().to_string();
    let mut table =
        Table::new(name, origin, Schema::object(fields, rest), Content::Rows(Arc::new(stacked)));
    table.warnings = warnings;
    let mut size = Size::default();
    for (column, warning) in shared_warnings(&parts) {
        match column {
            Some(column) => table.column_warnings.push((column.into(), warning)),
            None => table.warnings.push(warning),
        }
    }
    for part in parts {
        // A text for each row holds its file's name.
        size.add(Size { rows: 0, cells: part.size.rows, texts: part.size.rows, text_bytes: 0 });
        size.add(part.size);
        table.large |= part.large;
        table.aliases.extend(part.aliases);
    }
    table.large |= data.is_large(size);
    table.size = size;
    Ok(table)
}

/// The files' own warnings, each with its column if it has one. What several files have is said once.
fn shared_warnings(parts: &[Table]) -> Vec<(Option<&str>, String)> {
    let mut alike = IndexMap::<_, (&String, usize)>::new();
    for part in parts {
        let of_columns = part.column_warnings.iter().map(|(name, text)| (Some(&**name), text));
        for (column, text) in part.warnings.iter().map(|text| (None, text)).chain(of_columns) {
            let file = part.aliases.first().map_or("", String::as_str);
            let mut general = text.replace(&part.origin, "").replace(file, "");
            if column.is_some() {
                // Each file has a cell and a line of its own as the example.
                general = general.split('"').step_by(2).collect();
                general.retain(char::is_alphabetic);
            }
            alike.entry((column, general)).or_insert((text, 0)).1 += 1;
        }
    }
    let worded = |((column, _), (text, count)): ((_, String), (&String, usize))| match count {
        1 => (column, text.clone()),
        _ => (column, format!("{text} (the same goes for {} more of the files)", count - 1)),
    };
    alike.into_iter().map(worded).collect()
}

/// One warning for each set of columns that files lack. The rarest set comes first.
fn differences(missing: &[(Vec<&String>, &String)]) -> Vec<String> {
    let mut files = IndexMap::<&[&String], Vec<&str>>::new();
    missing.iter().for_each(|(columns, file)| files.entry(columns).or_default().push(file));
    files.sort_by(|_, a, _, b| a.len().cmp(&b.len()));
    let warning = |(columns, files): (&&[&String], &Vec<&str>)| {
        let (named, more) = files.split_at(files.len().min(3));
        let more =
            if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        format!(
            "the columns {columns:?} are null in the rows of {}{more}, since only other files have them",
            named.join(", ")
        )
    };
    files.iter().map(warning).collect()
}
