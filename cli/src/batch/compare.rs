//! `compare`: where two versions of a function differ.

use std::collections::BTreeSet;
use std::process::ExitCode;

use serde_json::{Value, json};
use standin::text::clip;
use standin::{Comparison, Function, Result, Runner, StreamExt};

use super::{MAX_LINES, function, inputs, values};
use crate::args::batch::Compare;
use crate::output::{Output, printable, warn};

/// Distinct warnings that are passed on.
const MAX_WARNINGS: usize = 20;

pub async fn compare(flags: Compare, output: &Output) -> Result<ExitCode> {
    let lines = inputs::read(&flags.inputs, MAX_LINES)?;
    if let Some(Err(error)) = lines.iter().map(inputs::Line::input).find(Result::is_err) {
        return Err(inputs::refuse(&flags.inputs, error.problem().expose()));
    }
    let api = flags.sources.open(&flags.sandbox).await?;
    let runner = Runner::new(api.live()?).sandbox(api.sandbox.clone());
    let runner =
        flags.pace.set(crate::running::configured(runner, &Default::default(), &api.folder)?);
    let load = async |name: &str| {
        let script = function(name)?;
        output.about(name, &script);
        let function = Function::<Value, Value>::from(script);
        // An empty batch only checks it, so that an error names the right file.
        runner.batch(&function, [(); 0].map(|()| Value::Null)).await.map(|_| function)
    };
    let old = load(&flags.old).await?;
    let new = load(&flags.new).await?;
    let mut comparisons = runner.compare(&old, &new, values(&lines)).await?.enumerate();
    let mut differences = Vec::new();
    let mut warnings = BTreeSet::new();
    let mut failed_in_both = 0;
    let mut first_failure = None;
    while let Some((index, comparison)) = comparisons.next().await {
        let line = &lines[index];
        note_warnings(&comparison, &mut warnings);
        if comparison.differs() {
            let [old, new] = comparison.outcomes().expose();
            differences.push(
                json!({ "line": line.number, "input": line.input()?, "old": old, "new": new }),
            );
        } else if let Err(error) = &comparison.old {
            failed_in_both += 1;
            first_failure.get_or_insert_with(|| {
                format!("line {}: {}", line.number, error.problem().expose())
            });
        }
    }
    warnings.extend(first_failure.map(|first| {
        format!("{failed_in_both} input(s) fail alike in both versions, first at {first}")
    }));
    // If nothing ran, nothing has been shown to be the same.
    let is_same = differences.is_empty() && failed_in_both < lines.len();
    let mut text: String = differences.iter().map(describe).collect();
    text += &format!("{} of {} input(s) differ", differences.len(), lines.len());
    let fields = json!({
        "status": if is_same { "ok" } else { "failed" }, "inputs": lines.len(),
        "failed_in_both": failed_in_both, "differences": differences, "warnings": Vec::from_iter(&warnings),
    });
    warnings.iter().filter(|_| !output.is_json()).for_each(|it| warn(it));
    Ok(output.verdict(fields, &printable(&text), is_same))
}

fn note_warnings(comparison: &Comparison, warnings: &mut BTreeSet<String>) {
    for (version, done) in [("old", &comparison.old), ("new", &comparison.new)] {
        let own =
            done.as_ref().map_or_else(|error| error.warnings(), |run| run.warnings()).expose();
        let room = MAX_WARNINGS.saturating_sub(warnings.len());
        warnings.extend(own.iter().take(room).map(|text| format!("{version}: {text}")));
    }
}

fn describe(difference: &Value) -> String {
    let mut places = Vec::new();
    let [old, new] = ["old", "new"].map(|side| &difference[side]);
    if old.get("error").is_some() || new.get("error").is_some() {
        let side = |it: &Value| match it["error"]["message"].as_str() {
            Some(message) => format!("fails ({})", clip(message, 200)),
            None => short(&it["value"]),
        };
        places.push(format!("{} -> {}", side(old), side(new)));
    } else {
        differing_parts("value".into(), old.get("value"), new.get("value"), &mut places);
    }
    differing_parts("writes".into(), old.get("writes"), new.get("writes"), &mut places);
    let lines: String = places.iter().take(10).map(|it| format!("  {it}\n")).collect();
    let more = if places.len() > 10 {
        format!("  and {} more\n", places.len() - 10)
    } else {
        String::new()
    };
    format!("line {}: {}\n{lines}{more}", difference["line"], short(&difference["input"]))
}

fn short(value: &Value) -> String {
    clip(&value.to_string(), 200)
}

fn differing_parts(
    path: String,
    old: Option<&Value>,
    new: Option<&Value>,
    found: &mut Vec<String>,
) {
    match (old, new) {
        _ if old == new => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys().filter(|it| !old.contains_key(*it))) {
                differing_parts(format!("{path}.{key}"), old.get(key), new.get(key), found);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            for index in 0..old.len().max(new.len()) {
                differing_parts(format!("{path}[{index}]"), old.get(index), new.get(index), found);
            }
        }
        _ => {
            let side = |it: Option<&Value>| it.map_or("nothing".into(), short);
            found.push(format!("{path}: {} -> {}", side(old), side(new)));
        }
    }
}
