//! The API that the flags and the settings describe.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use standin::source::{Data, DateOrder, Decimal};
use standin::{Error, ErrorKind, Limits, Live, Result, Spec, read_text};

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
    pub spec: Spec,
    live: Option<Live>,
    pub guides: Vec<String>,
}

impl Sources {
    /// Those of the settings, and then those of the flags.
    fn all(&self) -> Result<Vec<Source>> {
        let mut all = Settings::load(self.config.as_deref())?.sources;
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
    pub async fn shape(&self, limits: &Limits) -> Result<Api> {
        let api = self.open(limits).await?;
        api.live
            .iter()
            .flat_map(|live| live.warnings().expose())
            .for_each(|it| crate::output::warn(it));
        Ok(api)
    }

    pub async fn open(&self, limits: &Limits) -> Result<Api> {
        let (all, mut shapes, mut live) = (self.all()?, Vec::new(), None::<Live>);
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
        let spec = spec.ok_or_else(|| {
            Error::new(ErrorKind::Config, "there is no API; give --data FILE or --spec FILE")
        })?;
        let guides =
            all.iter().flat_map(|it| &it.guide).map(|it| read_text(it)).collect::<Result<_>>()?;
        Ok(Api { spec, live, guides })
    }
}

impl Api {
    pub fn live(&self) -> Result<Live> {
        let real = self.live.as_ref().map_or(0, |live| live.spec().methods().len());
        let lacking = self.spec.methods().nth(real).map(|method| format!("api.{}", method.name()));
        let message = format!(
            "--spec gives {} no real data; give --data to run, or use `test` for the mock",
            lacking.as_deref().unwrap_or("the API")
        );
        self.live
            .clone()
            .filter(|_| lacking.is_none())
            .ok_or_else(|| Error::new(ErrorKind::Config, message))
    }
}

fn read_spec(path: &Path) -> Result<Spec> {
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
    };
    let json: serde_json::Value = serde_json::from_str(&read_text(path)?)
        .map_err(|error| failed(&format!("it is not JSON: {error}")))?;
    // What `standin spec --json` prints has the file inside it.
    Spec::from_json(json.get("spec").unwrap_or(&json)).map_err(|error| failed(&error))
}
