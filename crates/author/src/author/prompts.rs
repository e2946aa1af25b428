//! The templates that hold every sentence a model is told.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use tera::{Context, Tera};

use crate::{Error, ErrorKind, Result};

macro_rules! templates {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../prompts/", $name, ".tera")))),*]
    };
}

const BUILT_IN: [(&str, &str); 18] = templates![
    "ai",
    "system",
    "request",
    "recap",
    "clarified",
    "report",
    "notice",
    "mcp",
    "found",
    "wording",
    "tool",
    "small_system",
    "small_request",
    "small_examples",
    "small_query_system",
    "small_query_request",
    "small_query_examples",
    "baseline"
];

/// The [tera](https://keats.github.io/tera/) templates that a model's prompts are made from.
///
/// ```
/// let prompts = standin::Prompts::default().with("request", "Please: {{ request }}")?;
/// # Ok::<(), standin::Error>(())
/// ```
#[derive(Clone)]
pub struct Prompts(Arc<Tera>);

impl Default for Prompts {
    fn default() -> Self {
        static PARSED: LazyLock<Prompts> = LazyLock::new(|| {
            let mut tera = Tera::new();
            tera.add_raw_templates(BUILT_IN).expect("a test renders every built-in template");
            Prompts(Arc::new(tera))
        });
        PARSED.clone()
    }
}

impl Prompts {
    /// The built-in templates as names and texts: a start for your own.
    pub fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
        BUILT_IN.into_iter()
    }

    /// Replaces one template.
    pub fn with(mut self, name: &str, template: &str) -> Result<Self> {
        if Self::built_in().all(|(known, _)| known != name) {
            let known: Vec<_> = Self::built_in().map(|(known, _)| known).collect();
            let message = format!("no prompt is named `{name}`; they are {}", known.join(", "));
            return Err(Error::new(ErrorKind::Config, message));
        }
        Arc::make_mut(&mut self.0)
            .add_raw_template(name, template)
            .map_err(|error| broken(name, &error))?;
        Ok(self)
    }

    /// The built-in templates, less those that a folder replaces with files such as `system.tera`.
    pub fn from_folder(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let failed = |why: &dyn std::fmt::Display| {
            Error::new(
                ErrorKind::Config,
                format!("cannot read prompts from {}: {why}", folder.display()),
            )
        };
        let mut prompts = Self::default();
        let mut found = false;
        for entry in std::fs::read_dir(folder).map_err(|error| failed(&error))? {
            let path = entry.map_err(|error| failed(&error))?.path();
            if let Some(name) =
                path.file_name().and_then(|name| name.to_str()?.strip_suffix(".tera"))
            {
                prompts = prompts.with(name, &crate::text::read(&path)?)?;
                found = true;
            }
        }
        if found { Ok(prompts) } else { Err(failed(&"it has no .tera file")) }
    }

    /// The text of the template `name` for these values, as for a toolkit that talks to a model.
    pub fn render(&self, name: &str, values: &impl Serialize) -> Result<String> {
        let text =
            Context::from_serialize(values).and_then(|context| self.0.render(name, &context));
        Ok(text.map_err(|error| broken(name, &error))?.trim().to_owned())
    }
}

fn broken(name: &str, error: &tera::Error) -> Error {
    Error::new(ErrorKind::Config, format!("the prompt template `{name}` is broken: {error}"))
}

impl std::fmt::Debug for Prompts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Prompts").finish_non_exhaustive()
    }
}
