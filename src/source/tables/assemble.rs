//! From the tables that were found to a spec and its source.

use super::table::{Content, Table, Tables};
use super::{Data, Found, pin, reveal};
use crate::schema::{Kind, Object, Rest, Schema, Types, names};
use crate::{Effect, Live, Method, Result, Spec};

/// Each table's origin, key and method. A table keeps its method when the files around it come and
/// go, since rules go by that name.
pub(super) type Named = Vec<(String, String, String)>;

pub(super) async fn live(data: &Data, found: Found, named: &mut Named) -> Result<Live> {
    let Found { mut tables, mut warnings } = found;
    let is_first = named.is_empty();
    let mut method_names: Vec<String> = Vec::new();
    for table in &tables {
        let wanted = data.method_name(&table.name);
        let free = || named.iter().filter(|it| !method_names.contains(&it.2));
        // A workbook's one sheet may have another name each month.
        let earlier =
            free().find(|it| it.0 == table.origin).or(free().find(|it| it.1 == table.key));
        let name = match earlier {
            Some((.., name)) => name.clone(),
            None => {
                let name = names::unique(&wanted, |name| named.iter().any(|it| it.2 == name));
                named.push((table.origin.clone(), table.key.clone(), name.clone()));
                name
            }
        };
        if let Some((_, first)) = method_names.iter().zip(&tables).find(|it| *it.0 == wanted) {
            let first = &first.origin;
            let later = &table.origin;
            warnings.push(format!("{first} is api.{wanted}, so {later} is api.{name}"));
        }
        method_names.push(name);
    }
    name_references(&mut tables, &method_names);
    // Once the source is open, a table that no longer fits must not stop the others.
    let fail = |table: &mut Table, error| match is_first {
        true => Err(error),
        false => {
            table.failure.get_or_insert(error);
            Ok(())
        }
    };
    let mut docs = Vec::new();
    for (table, name) in tables.iter_mut().zip(&method_names) {
        let doc = pin::apply(data, name, table).await;
        docs.push(doc.or_else(|error| fail(table, error).map(|()| None))?);
    }
    let mut revealed = Vec::new();
    for pattern in &data.reveal {
        revealed.extend(reveal::columns(pattern, &method_names, &mut tables)?);
    }
    for (index, column) in revealed {
        let (method, table) = (&method_names[index], &mut tables[index]);
        reveal::apply(data, method, &column, table).await.or_else(|error| fail(table, error))?;
    }
    let mut types = Types::default();
    let mut methods = Vec::new();
    let mut contents = Vec::new();
    let mut warnings_by_table = Vec::new();
    for ((table, name), doc) in tables.into_iter().zip(method_names).zip(docs) {
        let Table { mut schema, large, size, content, warnings, column_warnings, failure, .. } =
            table;
        let noun = names::singular(name.rsplit('.').next().unwrap_or_default());
        let method = match (&content, &mut schema.kind) {
            (Content::Rows(_), _) => {
                let row = Kind::Ref(types.add(&noun, schema)).into();
                let mut method = Method::table(&name, row, large, &types);
                method.is_crowding = !large && data.is_crowding(size);
                method
            }
            (_, Kind::Object(Object { rest: Rest::Of(entry), fields }))
                if fields.is_empty() && matches!(entry.kind, Kind::Object(_)) =>
            {
                **entry = Kind::Ref(types.add(&noun, std::mem::take(entry))).into();
                document(&name, schema)
            }
            _ => document(&name, schema),
        };
        methods.push(method.with_doc(doc));
        warnings_by_table.push((warnings, column_warnings));
        contents.push(failure.map_or(Ok(content), Err));
    }
    let named = |pin: &&Spec| methods.iter().any(|method| pin.get(method.name()).is_some());
    let doc = data.pins.iter().find(named).and_then(Spec::doc).map(str::to_owned);
    let spec = Spec::new(doc, methods, types);
    let names: Vec<String> = spec.methods().map(|method| method.name().into()).collect();
    let contents = names.iter().cloned().zip(contents).collect();
    let mut live = Live::from_source(Tables { spec, contents });
    for warning in warnings {
        live = live.warning(warning);
    }
    for (name, (warnings, column_warnings)) in names.iter().zip(warnings_by_table) {
        for warning in warnings {
            live = live.warning_about(name, warning);
        }
        for (column, warning) in column_warnings {
            live = live.warning_about_column(name, &column, warning);
        }
    }
    Ok(live)
}

/// Has each foreign key name its table's method, and drops one whose table was not read.
fn name_references(tables: &mut [Table], method_names: &[String]) {
    let names: Vec<String> = tables.iter().map(|table| table.name.clone()).collect();
    for (own, table) in tables.iter_mut().enumerate() {
        for column in table.schema.parts_mut() {
            let Some((table, field)) = column.take_references() else { continue };
            // Of two databases with such a table, a table's own is the one that it was read beside.
            let named = (0..names.len()).filter(|&index| names[index] == table);
            if let Some(index) = named.min_by_key(|index| index.abs_diff(own)) {
                column.set_references(&method_names[index], &field);
            }
        }
    }
}

fn document(name: &str, result: Schema) -> Method {
    Method::new(name, Effect::Read).with_result(result).synchronous()
}
