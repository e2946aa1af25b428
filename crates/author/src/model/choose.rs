//! A model from its name, or from the environment.

use super::AnyModel;
use crate::{Error, ErrorKind, Result};

const CHOICES: &str = "set OPENAI_API_KEY (with OPENAI_API_BASE_URL and OPENAI_API_MODEL for another server) or \
    ANTHROPIC_API_KEY, or name a model: `openai:NAME`, `gemini:NAME`, `deepseek:NAME`, `ollama:NAME` and so on, or `local` for the embedded one, which needs no key";

/// An environment variable that is set to something.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// The model that the environment sets up: `STANDIN_MODEL` as for [`named`], or else the one of the
/// `OPENAI_…` variables, or else that of the `ANTHROPIC_…` ones.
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
    let anthropic = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"];
    let set = |names: &[&str], provider: &str| {
        names.iter().find_map(|name| variable(name)).map(|_| provider.into())
    };
    variable("STANDIN_MODEL")
        .or_else(|| set(&openai, "openai"))
        .or_else(|| set(&anthropic, "anthropic"))
}

/// A model by name: `local`, `local:REPO`, `local:PATH`, or `PROVIDER:MODEL` as for `Remote::new`.
/// Keys and addresses come from the environment.
pub fn named(name: &str) -> Result<AnyModel> {
    let is_local = name == "local" || name.starts_with("local:");
    #[cfg(feature = "local")]
    if is_local {
        return Ok(AnyModel::new(
            name.strip_prefix("local:").map_or_else(super::Local::default, super::Local::new),
        ));
    }
    #[cfg(feature = "remote")]
    if !is_local {
        return super::Remote::from_env(name).map(AnyModel::new);
    }
    let feature = if is_local { "local" } else { "remote" };
    Err(Error::new(ErrorKind::Config, format!("this build lacks the cargo feature `{feature}`")))
}
