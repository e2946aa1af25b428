//! Each toolkit from a scripted model to a real effect, and its guards. Servers are on loopback.

mod changes;
mod desk;
mod documents;
mod edits;
mod local;
mod mocks;
mod models;
mod network;

use serde_json::{Value, json};
use standin::model::{Reply, Scripted};
use standin::toolkit::Toolkit;
use standin::{Assistant, Author, Run, Runner};

use crate::fixture::SECRET;
use crate::writes::{run, value};

/// The model tests and commits `code`, and must not see the secret.
async fn ask(kit: &Toolkit, runner: Runner, code: &str) -> standin::Result<Run> {
    let model =
        Scripted::new(["test", "commit"].map(|tool| Reply::call(tool, json!({ "code": code }))));
    let answer = Assistant::new(Author::new(model.clone(), kit.mock()), runner).ask("Do it").await;
    assert!(!json!(model.requests()).to_string().contains(SECRET));
    answer.map(|it| it.run)
}

async fn answer(kit: &Toolkit, code: &str) -> Value {
    value(ask(kit, Runner::new(kit.live()).allow_writes(), code).await)
}

/// The code of the error that a call throws.
async fn thrown(kit: &Toolkit, call: &str) -> Value {
    let code = format!(
        "try {{ await api.{call}; return 'nothing'; }} catch (error) {{ return error.status ?? error.code; }}"
    );
    value(run(&Runner::new(kit.live()).allow_writes(), &code).await)
}

fn warnings(run: &Run) -> String {
    run.warnings().expose().join("\n")
}

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}
