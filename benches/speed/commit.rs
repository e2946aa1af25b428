//! One commit: a check, and a run in each of the generated mock's three worlds.

use serde_json::{Value, json};
use standin::model::ToolCall;
use standin::{Mock, Spec, Toolbox};

fn read(variable: &str) -> String {
    let path = std::env::var(variable).unwrap_or_else(|_| panic!("set {variable} to a file"));
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// `SPEC` is a spec file. `SCRIPTS` is JSON Lines, each with a `request` and its `script`.
pub async fn run() {
    let spec = Spec::from_json(&read("SPEC").parse().expect("JSON")).expect("a spec");
    let mock = Mock::generated(spec);
    let mut times = Vec::new();
    for line in read("SCRIPTS").lines() {
        let task: Value = line.parse().expect("JSON");
        let tools = Toolbox::new(mock.clone()).brief(task["request"].as_str().unwrap_or_default());
        let call = ToolCall::new("1", "commit", json!({ "code": task["script"] }));
        times.push(
            crate::median(async || _ = tools.clone().call(&call).await.expect("an answer")).await,
        );
    }
    times.sort_by(f64::total_cmp);
    crate::report("one commit, the median script", times[times.len() / 2]);
    crate::report("one commit, the slowest script", times[times.len() - 1]);
}
