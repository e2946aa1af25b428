//! The API that the flags describe.

use std::path::{Path, PathBuf};

use clap::Args;
use standin::source::Data;
use standin::{Error, ErrorKind, Live, Result, Spec, read_text};

use crate::output::Output;

#[derive(Args)]
#[command(next_help_heading = "Sources")]
pub struct Sources {
    /// A CSV file (repeats)
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// A shape with no data behind it: a spec file, an MCP tools/list result or an OpenAI tools array (repeats)
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
    /// Markdown for the model: rules and worked examples (repeats)
    #[arg(long, value_name = "FILE")]
    guide: Vec<PathBuf>,
}

pub struct Api {
    pub spec: Spec,
    live: Option<Live>,
    pub guides: Vec<String>,
}

impl Sources {
    pub async fn open(&self, _: &mut Output) -> Result<Api> {
        let mut live: Option<Live> = None;
        for path in &self.data {
            let opened = Data::new(path).open().await?;
            live = Some(live.map_or(Ok(opened.clone()), |live| live.merge(opened))?);
        }
        let mut spec = live.as_ref().map(|live| live.spec().clone());
        for path in &self.spec {
            let shape = read_spec(path)?;
            spec = Some(spec.map_or(Ok(shape.clone()), |spec| spec.merge(&shape))?);
        }
        let spec = spec.ok_or_else(|| {
            Error::new(ErrorKind::Config, "there is no API; give --data FILE or --spec FILE")
        })?;
        let guides = self.guide.iter().map(|path| read_text(path)).collect::<Result<_>>()?;
        Ok(Api { spec, live, guides })
    }
}

impl Api {
    pub fn live(&self) -> Result<Live> {
        let live = self
            .live
            .clone()
            .filter(|live| live.spec().methods().len() == self.spec.methods().len());
        let message = "--spec gives a shape with no real API behind it; give --data to run, or use `test` for the mock";
        live.ok_or_else(|| Error::new(ErrorKind::Config, message))
    }
}

fn read_spec(path: &Path) -> Result<Spec> {
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
    };
    let json = serde_json::from_str(&read_text(path)?)
        .map_err(|error| failed(&format!("it is not JSON: {error}")))?;
    Spec::from_json(&json).map_err(|error| failed(&error))
}
