//! A model from its name, or from the environment.

use super::AnyModel;
use crate::{Error, ErrorKind, Result};

const CHOICES: &str = "set OPENAI_API_KEY (with OPENAI_API_BASE_URL and OPENAI_API_MODEL for another server), \
    or name a model: `openai:NAME`, or `local` for the embedded one, which needs no key";

/// An environment variable that is set to something.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The model that the environment sets up: `STANDIN_MODEL` as for [`named`], or else
/// `OPENAI_API_KEY`, `OPENAI_API_BASE_URL` (or `OPENAI_BASE_URL`) and `OPENAI_API_MODEL`.
///
/// With none of them set, it is a `config` error: the embedded model is never downloaded unasked.
pub fn from_env() -> Result<AnyModel> {
    named(
        &name_from_env().ok_or_else(|| {
            Error::new(ErrorKind::Config, format!("no model is set up; {CHOICES}"))
        })?,
    )
}

/// The name that [`from_env`] would use.
pub fn name_from_env() -> Option<String> {
    let openai = ["OPENAI_API_KEY", "OPENAI_API_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_MODEL"];
    variable("STANDIN_MODEL")
        .or_else(|| openai.into_iter().find_map(variable).map(|_| "openai".into()))
}

/// A model by name: `openai`, `openai:NAME`, `local`, `local:REPO` or `local:PATH`.
/// Keys and addresses come from the environment.
pub fn named(name: &str) -> Result<AnyModel> {
    let (provider, model) =
        name.split_once(':').map_or((name, None), |(provider, model)| (provider, Some(model)));
    let why = match (provider, model) {
        #[cfg(feature = "openai")]
        ("openai", model) => return super::OpenAi::from_env(model).map(AnyModel::new),
        #[cfg(feature = "local")]
        ("local", model) => {
            return Ok(AnyModel::new(model.map_or_else(super::Local::default, super::Local::new)));
        }
        _ if ["openai", "local"].contains(&provider) => {
            format!("this build lacks the cargo feature `{provider}`")
        }
        _ => format!("`{name}` names no model; {CHOICES}"),
    };
    Err(Error::new(ErrorKind::Config, why))
}
