//! The API that the flags and the settings describe.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use standin::source::{Data, DateOrder, Decimal, shape_of};
use standin::{Error, ErrorKind, Live, Mock, Result, Sandbox, Script, Spec, read_text};

use crate::args::SandboxFlags;
use crate::progress::Progress;
use crate::settings::{Settings, Source};

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sources")]
pub struct Sources {
    /// A CSV, TSV, JSON, JSON Lines, xlsx or SQLite file, a folder of them, or a postgres:// URL (repeats)
    #[arg(long, value_name = "PATH")]
    pub data: Vec<PathBuf>,
    /// Share a column's distinct values with the model (repeats)
    #[arg(long, value_name = "METHOD.COLUMN")]
    reveal: Vec<String>,
    /// A shape: a spec file, an MCP tools/list result or an OpenAI tools array. Beside --data, it pins types (repeats)
    #[arg(long, value_name = "FILE")]
    spec: Vec<PathBuf>,
    /// Markdown for the model: rules and worked examples (repeats)
    #[arg(long, value_name = "FILE")]
    guide: Vec<PathBuf>,
    /// A folder of saved functions, which scripts can call as api.NAME(input) (repeats)
    #[arg(long, value_name = "FOLDER")]
    functions: Vec<PathBuf>,
    /// A JSON file that is public: the model is shown it, and scripts get it as a global named after it (repeats)
    #[arg(long, value_name = "FILE")]
    context: Vec<PathBuf>,
    /// A TypeScript file whose functions every script can call (repeats)
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    helpers: Vec<PathBuf>,
    /// Another name for the global `api`
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    api_name: Option<String>,
    /// The script that is being revised, which must not call itself as a saved function.
    #[arg(skip)]
    pub revised: Option<PathBuf>,
    /// A settings file [default: standin.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The encoding of text files, such as utf-8, windows-1252 or shift_jis [default: detected]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    encoding: Option<String>,
    /// The character between cells, or `tab` [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter, hide_short_help = true)]
    delimiter: Option<char>,
    /// The decimal mark, where a column could have either
    #[arg(long, hide_short_help = true, value_parser = either(["point", "comma"], [Decimal::Point, Decimal::Comma]))]
    decimal: Option<Decimal>,
    /// The order of day and month, where a column could have either
    #[arg(long, hide_short_help = true, value_parser = either(["dmy", "mdy"], [DateOrder::Dmy, DateOrder::Mdy]))]
    dates: Option<DateOrder>,
    /// The line of a table's header, or 0 if it has none [default: detected]
    #[arg(long, value_name = "N", hide_short_help = true)]
    header_row: Option<u64>,
}

fn either<T: Copy + Send + Sync + 'static>(
    names: [&'static str; 2],
    values: [T; 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).map(move |name| values[usize::from(name == names[1])])
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    if matches!(text, "tab" | "\\t") {
        Ok('\t')
    } else {
        text.parse().or(Err("give one character, or `tab`"))
    }
}

pub struct Api {
    spec: Spec,
    pub sandbox: Sandbox,
    live: Option<Live>,
    pub guides: Vec<String>,
}

impl Sources {
    /// Those of the settings, and then those of the flags.
    fn all(&self, mut all: Vec<Source>) -> Result<Vec<Source>> {
        for source in &mut all {
            if let Some(group) = source.name.as_ref().map(|name| format!("{name}.")) {
                let bare = source.reveal.iter_mut().filter(|column| !column.starts_with(&group));
                bare.for_each(|column| column.insert_str(0, &group));
            }
        }
        let Self { data, spec, guide, encoding, delimiter, decimal, dates, header_row, .. } =
            self.clone();
        let (name, reveal) = Default::default();
        all.push(Source {
            name,
            data,
            spec,
            guide,
            reveal,
            encoding,
            delimiter,
            decimal,
            dates,
            header_row,
        });
        for column in &self.reveal {
            let named = |it: &Source| {
                it.name.as_ref().is_some_and(|name| column.starts_with(&format!("{name}.")))
            };
            let unnamed = || all.iter().rposition(|it| it.name.is_none() && !it.data.is_empty());
            let owner = all.iter().position(named).or_else(unnamed).ok_or_else(|| {
                Error::new(
                    ErrorKind::Config,
                    format!("cannot reveal {column}: no --data has that method"),
                )
            })?;
            all[owner].reveal.push(column.clone());
        }
        Ok(all)
    }

    /// For a command that makes no real run. A real run gives the sources' warnings itself.
    pub async fn shape(&self, flags: &SandboxFlags) -> Result<Api> {
        let api = self.open(flags).await?;
        api.live
            .iter()
            .flat_map(|live| live.warnings().expose())
            .for_each(|it| crate::output::warn(it));
        Ok(api)
    }

    /// The sandbox, with what scripts have besides the API.
    fn sandbox(&self, flags: &SandboxFlags, settings: &Settings) -> Result<Sandbox> {
        let mut sandbox = flags.sandbox()?;
        let stem =
            |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        sandbox = self
            .api_name
            .as_ref()
            .or(settings.api_name.as_ref())
            .into_iter()
            .try_fold(sandbox, |it, name| it.api_name(name))?;
        for path in settings.context.iter().chain(&self.context) {
            let value = read_json(path)?;
            sandbox = sandbox.global_json(
                &stem(path).replace([' ', '-', '.'], "_"),
                value.clone(),
                shape_of([&value]),
            )?;
        }
        for path in settings.helpers.iter().chain(&self.helpers) {
            let failed =
                |error| Error::new(ErrorKind::Source, format!("{}: {error}", path.display()));
            sandbox = sandbox.helpers(&read_text(path)?).map_err(failed)?;
        }
        let revised = self.revised.as_ref().and_then(|path| path.canonicalize().ok());
        for folder in settings.functions.iter().chain(&self.functions) {
            for path in Script::find(folder)?
                .iter()
                .filter(|path| revised.is_none() || path.canonicalize().ok() != revised)
            {
                sandbox = sandbox.function(&stem(path), Script::load(path)?)?;
            }
        }
        Ok(sandbox)
    }

    pub async fn open(&self, flags: &SandboxFlags) -> Result<Api> {
        let (settings, limits) = (Settings::load(self.config.as_deref())?, &flags.limits());
        let sandbox = self.sandbox(flags, &settings)?;
        let (all, mut shapes, mut live) = (self.all(settings.sources)?, Vec::new(), None::<Live>);
        for source in &all {
            for path in &source.spec {
                let shape = read_spec(path)?;
                shapes.push(source.name.as_ref().map_or(shape.clone(), |name| shape.named(name)));
            }
        }
        for source in &all {
            let Some((first, more)) = source.data.split_first() else { continue };
            let mut data = more.iter().fold(Data::new(first), Data::and);
            data = source.name.iter().fold(data, |data, name| data.name(name));
            data = shapes
                .iter()
                .cloned()
                .fold(source.reveal.iter().fold(data, Data::reveal), Data::pin);
            let progress = Progress::quiet();
            let data =
                data.reading(source.reading()).limits(limits).on_progress(progress.of_data());
            let opened = data.open().await?;
            live = Some(live.map_or(Ok(opened.clone()), |live| live.merge(opened))?);
        }
        let real = live.as_ref().map(|live| live.spec().clone());
        let is_real = |name: &str| real.iter().flat_map(Spec::methods).any(|it| it.name() == name);
        let mut spec = real.clone();
        for shape in shapes {
            let shape = shape.only(|method| !is_real(method.name()));
            if spec.is_none() || shape.methods().len() > 0 {
                spec = Some(spec.map_or(Ok(shape.clone()), |spec| spec.merge(&shape))?);
            }
        }
        let spec = spec.unwrap_or_default();
        let guides =
            all.iter().flat_map(|it| &it.guide).map(|it| read_text(it)).collect::<Result<_>>()?;
        Ok(Api { spec, sandbox, live, guides })
    }
}

impl Api {
    /// As a model sees it.
    pub fn seen(&self) -> Spec {
        self.sandbox.spec(&self.spec)
    }

    /// A function of its input alone needs no API, but anything else has forgotten a flag.
    pub fn expect_something(&self) -> Result<()> {
        match self.seen().to_json() == Spec::default().to_json() {
            true => Err(Error::new(
                ErrorKind::Config,
                "there is no API; give --data, --openapi, --mcp or --spec",
            )),
            false => Ok(()),
        }
    }

    pub fn mock(&self) -> Mock {
        Mock::generated(self.spec.clone()).sandbox(self.sandbox.clone())
    }

    pub fn live(&self) -> Result<Live> {
        let real = self.live.as_ref().map_or(0, |live| live.spec().methods().len());
        let lacking = self.spec.methods().nth(real).map(|method| format!("api.{}", method.name()));
        let message = format!(
            "--spec gives {} no real data; give --data to run, or use `test` for the mock",
            lacking.as_deref().unwrap_or("the API")
        );
        Some(self.live.clone().unwrap_or_default())
            .filter(|_| lacking.is_none())
            .ok_or_else(|| Error::new(ErrorKind::Config, message))
    }
}

fn unreadable(path: &Path, why: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
}

fn read_json(path: &Path) -> Result<serde_json::Value> {
    serde_json::from_str(&read_text(path)?)
        .map_err(|error| unreadable(path, &format!("it is not JSON: {error}")))
}

fn read_spec(path: &Path) -> Result<Spec> {
    let json = read_json(path)?;
    // What `standin spec --json` prints has the file inside it.
    Spec::from_json(json.get("spec").unwrap_or(&json)).map_err(|error| unreadable(path, &error))
}
