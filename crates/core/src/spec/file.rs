//! The spec as a JSON file. The stored format has its own types, so that it outlives the others.

use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    Delivery, Effect, Field, Global, Helpers, Importer, Method, Object, Rest, Scope, Spec, names,
    tools,
};
use crate::{Error, ErrorKind, Result};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    standin: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// The descriptions of `api.<name>`.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    groups: IndexMap<String, String>,
    methods: Vec<StoredMethod>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    input: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    output: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    api_name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    globals: Vec<StoredGlobal>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    helpers: Vec<Helpers>,
    #[serde(default, rename = "$defs")]
    defs: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
struct StoredMethod {
    name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    effect: Effect,
    returns: Delivery,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    timeout_ms: Option<u64>,
    /// A table's query is left out, since it follows from its rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    params: Vec<StoredParam>,
    result: Value,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    coerces: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    crowding: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    javascript: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undo: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    route: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredGlobal {
    name: String,
    schema: Value,
    value: Value,
}

#[derive(Serialize, Deserialize)]
struct StoredParam {
    name: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    schema: Value,
}

fn unreadable(message: String) -> Error {
    Error::new(ErrorKind::Source, message)
}

impl Spec {
    /// The spec as one JSON document, which [`from_json`](Self::from_json) reads back.
    pub fn to_json(&self) -> Value {
        let param = |(name, param): (&String, &Field)| StoredParam {
            name: name.clone(),
            optional: param.optional,
            schema: param.schema.to_json(),
        };
        let method = |method: &Method| StoredMethod {
            name: method.name.clone(),
            description: method.doc.clone(),
            effect: method.effect,
            returns: method.delivery,
            timeout_ms: method.timeout.map(|timeout| timeout.as_millis() as u64),
            params: method.own_params().map(param).collect(),
            result: method.result.to_json(),
            coerces: method.coerces,
            crowding: method.is_crowding,
            javascript: method.javascript.clone(),
            undo: method.undo.clone(),
            route: method.route.clone(),
        };
        let global = |(name, it): (&String, &Global)| StoredGlobal {
            name: name.clone(),
            schema: it.schema.to_json(),
            value: it.value.clone(),
        };
        let stored = |name: &str| Some((name.to_owned(), self.types().get(name)?.to_json()));
        let mut defs: Map<_, _> = self.named_types().filter_map(stored).collect();
        defs.sort_keys();
        serde_json::json!(File {
            standin: VERSION,
            description: self.0.doc.clone(),
            groups: self.group_docs().map(|(group, doc)| (group.into(), doc.into())).collect(),
            methods: self.methods().map(method).collect(),
            input: self.input().map(|schema| schema.to_json()),
            output: self.output().map(|schema| schema.to_json()),
            api_name: self.scope().api_name.clone(),
            globals: self.scope().globals.iter().map(global).collect(),
            helpers: self.scope().helpers.clone(),
            defs,
        })
    }

    /// Reads what [`to_json`](Self::to_json) wrote, an MCP `tools/list` result, or an OpenAI
    /// `tools` array.
    pub fn from_json(json: &Value) -> Result<Spec> {
        let Some(version) = json.get("standin") else {
            return tools::read(json).map_err(unreadable);
        };
        if *version != VERSION {
            return Err(unreadable(format!(
                "this spec has format {version}, and this standin reads format {VERSION}; upgrade standin"
            )));
        }
        let file: File = serde_path_to_error::deserialize(json)
            .map_err(|error| unreadable(format!("the spec is malformed at {error}")))?;
        let mut importer = Importer::new(json);
        let mut methods = Vec::new();
        for stored in file.methods {
            if !stored.name.split('.').all(names::is_identifier) || stored.name == "then" {
                let name = &stored.name;
                let fit = names::method_name(&stored.name);
                return Err(unreadable(format!("{name:?} cannot name a method; write {fit:?}")));
            }
            let param = |param: StoredParam| {
                let schema = importer.schema(&param.schema);
                (param.name, Field { schema, optional: param.optional })
            };
            let fields = stored.params.into_iter().map(param).collect();
            methods.push(Method {
                name: stored.name,
                doc: stored.description,
                effect: stored.effect,
                delivery: stored.returns,
                params: Object { fields, rest: Rest::Closed },
                result: importer.schema(&stored.result),
                timeout: stored.timeout_ms.map(Duration::from_millis),
                coerces: stored.coerces,
                is_imported: false,
                is_crowding: stored.crowding,
                javascript: stored.javascript,
                undo: stored.undo,
                route: stored.route,
            });
        }
        let input = file.input.map(|json| importer.schema(&json));
        let output = file.output.map(|json| importer.schema(&json));
        let global = |it: StoredGlobal| {
            (it.name, Global { schema: importer.schema(&it.schema), value: it.value })
        };
        let scope = Scope {
            api_name: file.api_name,
            globals: file.globals.into_iter().map(global).collect(),
            helpers: file.helpers,
        };
        let types = importer.finish();
        for method in &mut methods {
            match (method.row(), method.delivery) {
                (Some(_), _) => method.add_query(&types),
                (None, Delivery::Value | Delivery::Promise) => {}
                (None, _) => {
                    return Err(unreadable(format!(
                        "the result of the table {} must be an array",
                        method.name
                    )));
                }
            }
        }
        let spec = Spec::new(file.description, methods, types);
        Ok(spec.changed(|parts| {
            parts.input = input;
            parts.output = output;
            parts.scope = scope;
            parts.group_docs = file.groups;
        }))
    }
}
