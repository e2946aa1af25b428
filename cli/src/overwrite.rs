//! Keeps a file that the command writes from replacing one of another kind.

use std::io::Read;
use std::path::Path;

use standin::{Result, Script};

use crate::config;
use crate::sources::Api;

fn has_content(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

fn would_replace(file: &Path, kind: &str) -> standin::Error {
    config(format!(
        "{} is there already, and is no {kind}; name another file, or remove it first",
        file.display()
    ))
}

/// Found out before the model has been paid for something that cannot be kept.
pub fn expect_writable(file: &Path) -> Result<()> {
    let lacks_folder =
        file.parent().is_some_and(|folder| folder != Path::new("") && !folder.is_dir());
    if lacks_folder || file.is_dir() {
        return Err(config(format!(
            "cannot write {}: name a file in a folder that exists",
            file.display()
        )));
    }
    Ok(())
}

pub fn expect_no_source(file: &Path, api: &Api) -> Result<()> {
    if api.is_made_from(file) {
        let what = if file.exists() {
            "is one of the sources"
        } else {
            "would be read as a source by the next run"
        };
        return Err(config(format!("{} {what}; name a file somewhere else", file.display())));
    }
    Ok(())
}

/// A script is named like one, or has the header of a saved one.
pub fn expect_place_for_script(file: &Path, api: &Api) -> Result<()> {
    expect_writable(file)?;
    // A link is judged by what it leads to.
    let target = file.canonicalize().unwrap_or_else(|_| file.into());
    let extension = target.extension().unwrap_or_default().to_ascii_lowercase();
    let is_named_so = ["ts", "mts", "js", "mjs"].iter().any(|it| extension == *it);
    let is_saved = || Script::load(file).is_ok_and(|script| script.request().is_some());
    let has_helpers = api.helpers.iter().any(|it| it.canonicalize().is_ok_and(|it| it == target));
    if has_helpers || has_content(file) && !is_named_so && !is_saved() {
        return Err(would_replace(file, "script"));
    }
    Ok(())
}

/// An earlier record of prompts is JSON Lines of requests to a model.
pub fn expect_place_for_prompts(file: &Path) -> Result<()> {
    let is_record = || {
        let reader = std::io::BufReader::new(std::fs::File::open(file).ok()?.take(64 << 20));
        let first = serde_json::Deserializer::from_reader(reader)
            .into_iter::<serde_json::Value>()
            .next()?
            .ok()?;
        let has = |keys: [&str; 2]| keys.iter().any(|key| first.get(key).is_some());
        Some(has(["messages", "input"]) && has(["model", "tools"]))
    };
    if has_content(file) && is_record() != Some(true) {
        return Err(would_replace(file, "record of prompts"));
    }
    Ok(())
}
