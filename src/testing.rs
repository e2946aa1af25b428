//! Checks for your own tests, one line each. They need no model and no async runtime, and they panic.
//!
//! ```no_run
//! # #[standin::api] trait Claims { #[read] fn count(&self) -> u32; }
//! standin::testing::assert_api_files(&ClaimsApi::spec(), "functions/claims");
//! standin::testing::assert_functions(&standin::Mock::generated(ClaimsApi::spec()), "functions");
//! ```

use std::path::Path;

use crate::{Mock, Result, Script, Spec, text};

/// Set to anything, it has stale files written anew.
const UPDATE: &str = "UPDATE_SNAPSHOTS";

/// Fails unless `STEM.d.ts` has the API's declarations and `STEM.md` its docs. If the API has
/// decimals, `decimal.d.ts` beside them must declare `Decimal`, for editors.
///
/// `UPDATE_SNAPSHOTS=1 cargo test` writes the files.
#[track_caller]
pub fn assert_api_files(spec: &Spec, stem: impl AsRef<Path>) {
    let stem = stem.as_ref();
    let mut files = vec![
        (stem.with_added_extension("d.ts"), spec.typescript()),
        (stem.with_added_extension("md"), spec.markdown()),
    ];
    if spec.has_decimals() {
        files.push((stem.with_file_name("decimal.d.ts"), standin_core::check::DECIMAL.into()));
    }
    let problems: Vec<String> =
        files.iter().filter_map(|(path, text)| staleness(path, text)).collect();
    assert!(
        problems.is_empty(),
        "{}\nRun `{UPDATE}=1 cargo test` to write the files.",
        problems.join("\n")
    );
}

fn staleness(path: &Path, wanted: &str) -> Option<String> {
    let stored = text::read(path).map(|it| it.replace("\r\n", "\n"));
    if stored.as_ref().is_ok_and(|it| it == wanted) {
        return None;
    }
    if std::env::var_os(UPDATE).is_some() {
        _ = path.parent().map(std::fs::create_dir_all);
        return text::write(path, wanted).err().map(|error| error.to_string());
    }
    let stored = match stored {
        Ok(stored) => stored,
        Err(error) => return Some(error.to_string()),
    };
    let same = stored.lines().zip(wanted.lines()).take_while(|(old, new)| old == new).count();
    let line = |text: &str| text.lines().nth(same).unwrap_or_default().trim().to_owned();
    Some(format!(
        "{} is stale: line {} is `{}`, and should be `{}`",
        path.display(),
        same + 1,
        line(&stored),
        line(wanted)
    ))
}

/// Fails unless each script in the folder checks against the mock's API and passes its examples there.
///
/// It is [strict](crate::Sandbox::strict), so any change in the types of a method that a script uses fails it too.
/// `UPDATE_SNAPSHOTS=1 cargo test` records those types in a script that has none yet, and accepts no change.
#[track_caller]
pub fn assert_functions(mock: &Mock, folder: impl AsRef<Path>) {
    let folder = folder.as_ref();
    let mock = mock.clone().sandbox(mock.sandbox.clone().strict());
    // The test may have a runtime already, and one cannot be started inside another.
    let problems = std::thread::scope(|scope| scope.spawn(|| problems_in(&mock, folder)).join());
    let problems = problems.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let problems = problems.unwrap_or_else(|error| vec![error.to_string()]);
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

fn problems_in(mock: &Mock, folder: &Path) -> Result<Vec<String>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| crate::Error::config(error.to_string()))?;
    let files = Script::find(folder)?;
    if files.is_empty() {
        return Ok(vec![format!("{} has no .ts files", folder.display())]);
    }
    let mut problems = Vec::new();
    for path in files {
        let found: Vec<String> = match Script::load(&path) {
            Ok(mut script) => {
                if script.uses.is_empty() && std::env::var_os(UPDATE).is_some() {
                    script = runtime.block_on(with_first_types(mock, script, &path))?;
                }
                let found = runtime.block_on(mock.verify(&script));
                found.iter().filter(|it| it.is_error()).map(ToString::to_string).collect()
            }
            Err(error) => {
                problems.push(error.to_string());
                continue;
            }
        };
        problems.extend(found.iter().map(|problem| format!("{}: {problem}", path.display())));
    }
    Ok(problems)
}

/// Only a script that has no types yet gets them so. To accept a change is for a person to do.
async fn with_first_types(mock: &Mock, script: Script, path: &Path) -> Result<Script> {
    match mock.sandbox.accept_types(mock.spec(), &script).await {
        Ok(accepted) if !accepted.uses.is_empty() => accepted.save(path).map(|()| accepted),
        _ => Ok(script),
    }
}
