//! `learn`, and the file of the shapes that it has learnt.

use std::path::PathBuf;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use standin::source::shape_of;
use standin::{Effect, Error, ErrorKind, Result, Runner, Script};

use super::Sources;
use super::open::{read_json, unreadable};
use crate::args::Learn;
use crate::output::{Output, note};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Shapes {
    standin_shapes: u64,
    /// JSON Schemas, by method.
    pub results: Map<String, Value>,
}

impl Shapes {
    pub fn path(sources: &Sources) -> PathBuf {
        let beside = sources
            .config
            .as_ref()
            .and_then(|it| it.parent())
            .map(PathBuf::from)
            .unwrap_or_default();
        sources.shapes.clone().unwrap_or_else(|| beside.join("standin.shapes.json"))
    }

    pub fn load(sources: &Sources) -> Result<Self> {
        let path = Self::path(sources);
        if !path.exists() {
            return Ok(Self { standin_shapes: VERSION, results: Map::new() });
        }
        let shapes: Self =
            serde_json::from_value(read_json(&path)?).map_err(|error| unreadable(&path, &error))?;
        match shapes.standin_shapes {
            VERSION => Ok(shapes),
            other => Err(unreadable(
                &path,
                &format!(
                    "it has format {other}, and this standin reads format {VERSION}; upgrade standin"
                ),
            )),
        }
    }
}

pub async fn learn(learn: Learn, output: &Output) -> Result<ExitCode> {
    let (api, name) =
        (learn.sources.open(&learn.sandbox).await?, learn.method.trim_start_matches("api."));
    let live = api.live()?;
    let refusal = match live.spec().methods().find(|it| it.name() == name).map(|it| it.effect()) {
        Some(Effect::Read) => None,
        Some(_) => {
            Some(format!("api.{name} may write; if it only reads, say so with --reads {name}"))
        }
        None => Some(format!("there is no method {name:?}; `standin types` lists them")),
    };
    refusal.map_or(Ok(()), |message| Err(Error::new(ErrorKind::Config, message)))?;
    let script = Script::new(format!(
        "return api.{name}({});",
        if learn.args.is_some() { "input" } else { "" }
    ));
    let run = Runner::new(live.clone())
        .sandbox(api.sandbox)
        .run_with(&script, &learn.args.unwrap_or_default())
        .await?;
    let mut shapes = Shapes::load(&learn.sources)?;
    let seen = shape_of([run.value().expose()]);
    let mut known: Vec<Value> = shapes
        .results
        .get(name)
        .map_or(Vec::new(), |it| it["anyOf"].as_array().cloned().unwrap_or(vec![it.clone()]));
    known.retain(|it| *it != seen);
    let schema =
        if known.is_empty() { seen } else { json!({ "anyOf": ([known, vec![seen]].concat()) }) };
    let types = live.spec().only(|it| it.name() == name).with_result(name, &schema).excerpt(name);
    shapes.results.insert(name.into(), schema);
    let path = Shapes::path(&learn.sources);
    standin::text::write(&path, &format!("{:#}\n", json!(shapes)))?;
    note(&format!("saved the shape, and no value, in {}", path.display()));
    Ok(output.document("types", &types.trim_end().into()))
}
