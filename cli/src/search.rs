//! `search`.

use std::process::ExitCode;

use serde_json::json;
use standin::{Result, Toolbox};

use crate::args::{SandboxFlags, Search};
use crate::authoring::with_skills;
use crate::output::{Output, note};

pub async fn search(flags: Search, output: &Output) -> Result<ExitCode> {
    let api = flags.sources.shape(&SandboxFlags::default()).await?;
    if api.skills.is_empty() {
        api.expect_something()?;
    }
    let types = api.seen().excerpt(&flags.query);
    let skills = with_skills(Toolbox::new(api.mock()), &api)?.search_skills(&flags.query)?;
    let parts = [skills.trim_end(), types.trim_end()].into_iter().filter(|it| !it.is_empty());
    let text = Vec::from_iter(parts).join("\n\n");
    if text.is_empty() {
        note("Nothing fits. Try other words.");
    }
    Ok(output.either(json!({ "types": types, "skills": skills }), &text))
}
