//! From the tables that were found to a spec and its backend.

use super::table::{Content, Table, Tables};
use super::{Data, pin, reveal};
use crate::spec::{Delivery, Kind, Method, Object, Rest, Schema, Types, names};
use crate::{Effect, Live, Result, Spec};

pub(super) async fn live(
    data: &Data,
    mut tables: Vec<Table>,
    mut warnings: Vec<String>,
) -> Result<Live> {
    let mut method_names: Vec<String> = Vec::new();
    for table in &tables {
        let wanted = data.method_name(&table.name);
        let name = names::unique(&wanted, |name| method_names.iter().any(|taken| taken == name));
        if let Some((_, first)) = method_names.iter().zip(&tables).find(|it| *it.0 == wanted) {
            let (first, later) = (&first.origin, &table.origin);
            warnings.push(format!("{first} is api.{wanted}, so {later} is api.{name}"));
        }
        method_names.push(name);
    }
    let mut docs = Vec::new();
    for (table, name) in tables.iter_mut().zip(&method_names) {
        docs.push(pin::apply(data, name, table).await?);
    }
    for column in &data.reveal {
        reveal::apply(column, &method_names, &mut tables).await?;
    }
    let (mut types, mut methods, mut contents) = (Types::default(), Vec::new(), Vec::new());
    for ((table, name), doc) in tables.into_iter().zip(method_names).zip(docs) {
        let Table { mut schema, large, content, .. } = table;
        let noun = names::singular(name.rsplit('.').next().unwrap_or_default());
        let method = match (&content, &mut schema.kind) {
            (Content::Rows(_), _) => {
                let row = Kind::Ref(types.add(&noun, schema)).into();
                Method::table(name, row, large, &types)
            }
            (_, Kind::Object(Object { rest: Rest::Of(entry), fields }))
                if fields.is_empty() && matches!(entry.kind, Kind::Object(_)) =>
            {
                **entry = Kind::Ref(types.add(&noun, std::mem::take(entry))).into();
                document(name, schema)
            }
            _ => document(name, schema),
        };
        methods.push(Method { doc, ..method });
        contents.push(content);
    }
    let named = |pin: &&Spec| methods.iter().any(|method| pin.find(method.name()).is_some());
    let doc = data.pins.iter().find(named).and_then(Spec::doc).map(str::to_owned);
    let spec = Spec::new(doc, methods, types);
    Ok(Live::of(spec.clone(), Tables(spec, contents)).warned(warnings))
}

fn document(name: String, result: Schema) -> Method {
    let params = Object { rest: Rest::Closed, ..Object::default() };
    Method { params, result, ..Method::new(name, Effect::Read, Delivery::Value) }
}
