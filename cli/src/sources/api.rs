//! An API that is open.

use standin::schema::Schema;
use standin::{Error, ErrorKind, Live, Method, Mock, Result, Runner, Sandbox, Spec};

pub struct Table<'a> {
    pub method: &'a Method,
    pub columns: Vec<(&'a str, &'a Schema)>,
}

impl<'a> Table<'a> {
    pub fn of(method: &'a Method, spec: &'a Spec) -> Option<Self> {
        Some(Self { method, columns: spec.columns_of(method)? })
    }
}

pub struct Api {
    pub spec: Spec,
    pub(super) mock: Mock,
    pub(super) live: Option<Live>,
    /// Whether flags leave methods out.
    #[cfg_attr(not(feature = "temporal"), expect(dead_code))]
    pub is_cut: bool,
    pub sandbox: Sandbox,
    /// The files of its helpers, which look like scripts and must not be replaced by one.
    pub helpers: Vec<std::path::PathBuf>,
    pub(super) data: Option<standin::source::Data>,
    /// The other files that it was made from.
    pub(super) files: Vec<std::path::PathBuf>,
    pub guides: Vec<String>,
    pub skills: Vec<std::path::PathBuf>,
    /// That of the settings.
    pub folder: std::path::PathBuf,
    /// Texts that the settings keep from the model.
    pub hidden: Vec<String>,
    /// The user's words, each with its `METHOD` or `METHOD.COLUMN`.
    pub descriptions: Vec<(String, String)>,
    /// What the user wrote for the model besides requests, in words for the consent screen.
    pub extras: Vec<&'static str>,
    /// The same for real values that the model is sent.
    pub shared: Vec<String>,
    /// The MCP servers that cannot be used.
    pub(super) left_out: Vec<String>,
}

impl Api {
    /// Prints what had to be guessed when it was read.
    pub fn warn(&self) {
        self.live
            .iter()
            .flat_map(|live| live.warnings().expose())
            .for_each(|it| crate::output::warn(it));
    }

    /// As a model sees it.
    pub fn seen(&self) -> Spec {
        self.sandbox.spec(&self.spec)
    }

    /// Whether a file is one of its sources, or would be once it is there.
    pub fn is_made_from(&self, file: &std::path::Path) -> bool {
        let target = file.canonicalize().ok();
        self.data.as_ref().is_some_and(|data| data.includes(file))
            || target.is_some() && self.files.iter().any(|it| it.canonicalize().ok() == target)
    }

    /// A function of its input alone needs no API, but anything else has forgotten a flag.
    pub fn expect_something(&self) -> Result<()> {
        if self.spec.methods().len() > 0 || self.seen().to_json() != Spec::default().to_json() {
            return Ok(());
        }
        let warnings = self.live.as_ref().map_or(&[][..], |live| live.warnings().expose());
        Err(crate::config(match warnings {
            [] => "there is no API; give --data, --openapi, --mcp or --spec".into(),
            _ => format!("the API has no methods: {}", warnings.join("; ")),
        }))
    }

    /// The tables of files and databases that can be read here, each with its columns.
    pub fn tables(&self) -> Vec<Table<'_>> {
        let Some(spec) = self.live.as_ref().map(Live::spec) else { return Vec::new() };
        spec.methods().filter_map(|method| Table::of(method, spec)).collect()
    }

    /// For the command's own scripts, which read under the same rules as any other.
    pub fn reader(&self, sandbox: Sandbox) -> Runner {
        Runner::new(self.live.clone().unwrap_or_default()).sandbox(sandbox)
    }

    pub fn mock(&self) -> Mock {
        self.mock.clone().sandbox(self.sandbox.clone())
    }

    pub fn live(&self) -> Result<Live> {
        let real = self.live.as_ref().map_or(0, |live| live.spec().methods().len());
        let lacking = self.spec.methods().nth(real).map(|method| format!("api.{}", method.name()));
        let message = format!(
            "--spec gives {} no real data; give --data to run, or use `test` for the mock",
            lacking.as_deref().unwrap_or("the API")
        );
        let warning = |name| format!("the MCP server {name} is left out; `standin types` says why");
        Some(
            self.left_out
                .iter()
                .map(warning)
                .fold(self.live.clone().unwrap_or_default(), Live::warning),
        )
        .filter(|_| lacking.is_none())
        .ok_or_else(|| Error::new(ErrorKind::Config, message))
    }
}
