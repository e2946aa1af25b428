//! Node as the oracle of the script cases.

use std::process::Command;

use crate::cases::{self, assert_none};

#[test]
#[ignore = "needs node and tsc"]
fn node_gives_what_the_cases_say() {
    let throwing = cases::read("sandbox/failures.ts").into_iter();
    let throwing = throwing
        .filter(|case| case.code.contains("fails: Exception") && !case.name.contains("no line"));
    let all: Vec<_> = cases::read("sandbox/language.ts").into_iter().chain(throwing).collect();
    let folder = tempfile::tempdir().unwrap();
    let names: Vec<_> = (0..all.len()).map(|index| format!("case{index}.mts")).collect();
    for (case, name) in all.iter().zip(&names) {
        let text = format!(
            "const value = await (async () => {{\n{}\n}})();\nprocess.stdout.write(JSON.stringify(value));",
            case.code
        );
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut tsc = Command::new("tsc");
    tsc.args(["--noCheck", "--target", "es2022", "--module", "esnext"]).args(&names);
    assert!(tsc.current_dir(&folder).status().unwrap().success());

    let mut failures = Vec::new();
    for (index, case) in all.iter().enumerate() {
        let mut node = Command::new("sh");
        node.args(["-c", &format!("node case{index}.mjs 2>&1")])
            .env("TZ", "UTC")
            .env("LC_ALL", "en_US.UTF-8");
        let output = node.current_dir(&folder).output().unwrap();
        let logs = case.marks("logs").into_iter().map(|(_, text)| format!("{text}\n"));
        let expected: String =
            logs.chain(case.marks("gives").into_iter().map(|(_, text)| text.into())).collect();
        let printed = String::from_utf8_lossy(&output.stdout);
        if if case.marks("fails").is_empty() {
            printed != expected
        } else {
            output.status.success()
        } {
            failures.push(format!("{}: {printed}", case.name));
        }
    }
    assert_none(&failures);
}
