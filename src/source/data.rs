//! A CSV file as an API with one method.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::host::{Answer, Arguments, Backend, Call, Fault};
use crate::spec::{Delivery, Field, Kind, Method, Object, Rest, Schema, Types, names};
use crate::{Effect, Error, ErrorKind, Live, Result, Spec};

/// Data files as an API. Only names, types and nullability go into its spec.
#[derive(Clone, Debug)]
pub struct Data(std::path::PathBuf);

impl Data {
    /// A CSV file with a header row.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self(path.as_ref().to_owned())
    }

    /// Reads its shape.
    pub async fn open(&self) -> Result<Live> {
        let failed = |why: csv::Error| {
            Error::new(ErrorKind::Source, format!("cannot read {}: {why}", self.0.display()))
        };
        let text = crate::text::read(&self.0)?;
        let mut reader =
            csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(text.as_bytes());
        let header = reader.headers().map_err(failed)?.clone();
        let records = reader.records().collect::<Result<Vec<_>, _>>().map_err(failed)?;
        let mut rows = vec![serde_json::Map::new(); records.len()];
        let mut fields = indexmap::IndexMap::new();
        for (index, name) in header.iter().enumerate() {
            let cells = || records.iter().map(|record| &record[index]);
            let number = |cell: &str| cell.parse::<serde_json::Number>().ok();
            let numeric = cells().all(|cell| matches!(cell, "" | "NA") || number(cell).is_some());
            let value = |cell: &str| match numeric {
                true => number(cell).into(),
                false => Value::from(Some(cell).filter(|cell| !cell.is_empty())),
            };
            let kind = if numeric { Kind::Number } else { Kind::String };
            let null = cells().any(|cell| value(cell).is_null()).then_some(Kind::Null);
            let schema = Schema::union([kind].into_iter().chain(null).map(Schema::from));
            fields.insert(name.to_owned(), Field { schema, optional: false });
            rows.iter_mut()
                .zip(cells())
                .for_each(|(row, cell)| _ = row.insert(name.to_owned(), value(cell)));
        }
        let name = names::method_name(&self.0.file_stem().unwrap_or_default().to_string_lossy());
        let mut types = Types::default();
        let row = types.add(name.trim_end_matches('s'), Schema::object(fields, Rest::Closed));
        let result = Schema::array(Kind::Ref(row).into());
        let (effect, delivery, params) = (Effect::Read, Delivery::Promise, Object::default());
        let method = Method { name, doc: None, effect, delivery, params, result, timeout: None };
        Ok(Live::of(Spec::new(None, vec![method], types), Table(Arc::new(rows.into()))))
    }
}

struct Table(Arc<Value>);

impl Backend for Table {
    fn call(&self, _: usize, _: Arguments) -> Result<Call, Fault> {
        let rows = self.0.clone();
        Ok(Box::pin(async move { Ok(Answer::Value(Value::clone(&rows))) }))
    }
}
