//! `describe`: what is in the data, for its user; and what a column holds, for the model.

use std::process::ExitCode;

use serde_json::{Value, json};
use standin::report::type_name;
use standin::{Result, Script};

use crate::args::Describe;
use crate::output::{Output, remedy, warn};
use crate::progress::Progress;
use crate::settings::keep_description;
use crate::sources::Api;
use crate::value::{self, Format};

/// The commonest values that are shown of each column, and of the one that was asked for.
const SHOWN: usize = 5;
const SHOWN_OF_ONE: usize = 100;

pub async fn describe(flags: Describe, output: &Output) -> Result<ExitCode> {
    let api = flags.sources.shape(&flags.sandbox).await?;
    api.expect_something()?;
    if let (Some(subject), Some(words)) = (&flags.subject, &flags.words) {
        return keep_words(&flags, &api, subject, words.trim(), output);
    }
    if let Some(subject) = &flags.subject {
        api.spec.with_description(subject, "")?;
    }
    let reader = api.reader(flags.sandbox.sandbox()?);
    let script = Script::new(include_str!("../scripts/profile.ts")).with_input(json!({}));
    let progress = Progress::start("reading");
    let mut profiles = Vec::new();
    let mut failure = None;
    for table in api.tables() {
        let method = table.method.name();
        let column = match flags.subject.as_deref().map(|it| it.strip_prefix(method)) {
            None | Some(Some("")) => None,
            Some(Some(rest)) if rest.starts_with('.') => Some(&rest[1..]),
            Some(_) => continue,
        };
        let input = json!({ "method": method, "shown": if column.is_some() { SHOWN_OF_ONE } else { SHOWN } });
        match reader.run_with(&script, &input).await {
            Ok(run) => profiles.push(with_types(run.value().expose().clone(), &api, column)),
            Err(error) => {
                progress.aside(|| {
                    warn(&format!("api.{method} was not read: {}", remedy::message(&error)))
                });
                failure = Some(error);
            }
        }
    }
    drop(progress);
    if profiles.is_empty() {
        let message = "there is no table to describe; give one with --data, or see other methods with `standin types`";
        return Err(failure.unwrap_or_else(|| crate::config(message)));
    }
    if output.is_for_people() {
        let texts: Vec<String> = profiles.iter().map(in_words).collect();
        return Ok(output.either(json!({}), &texts.join("\n\n")));
    }
    let rows = profiles.iter().flat_map(|profile| {
        columns(profile).map(|column| {
            let mut row = json!({ "method": profile["method"], "rows": profile["rows"] });
            column
                .as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| row[key] = value.clone());
            row
        })
    });
    Ok(output.report("columns", &rows.collect(), json!({})))
}

fn keep_words(
    flags: &Describe,
    api: &Api,
    subject: &str,
    words: &str,
    output: &Output,
) -> Result<ExitCode> {
    if !words.is_empty() {
        api.spec.with_description(subject, words)?;
    }
    let file = flags.sources.settings_file();
    keep_description(&file, subject, words)?;
    let name = file.to_string_lossy();
    let text = match words {
        "" => format!("removed from {name}"),
        _ => format!("kept in {name}; the model sees it from now on"),
    };
    Ok(output.either(json!({ "file": name }), &text))
}

fn columns(profile: &Value) -> impl Iterator<Item = &Value> {
    profile["columns"].as_array().into_iter().flatten()
}

/// Adds what the spec says of each column, and leaves out all but `only`.
fn with_types(mut profile: Value, api: &Api, only: Option<&str>) -> Value {
    let method = profile["method"].as_str().and_then(|name| api.spec.get(name));
    let declared = method.and_then(|it| api.spec.columns_of(it)).unwrap_or_default();
    let mut found: Vec<Value> = columns(&profile).cloned().collect();
    if found.is_empty() {
        found = declared
            .iter()
            .map(|(name, _)| json!({ "name": name, "nulls": 0, "distinct": 0, "commonest": [] }))
            .collect();
    }
    found.retain(|column| only.is_none_or(|only| column["name"] == only));
    for column in &mut found {
        let schema = declared.iter().find(|(name, _)| column["name"] == *name).map(|(_, it)| *it);
        column["type"] = schema.map_or("any", type_name).into();
        column["description"] = schema.and_then(|it| it.doc.clone()).into();
    }
    profile["columns"] = found.into();
    profile
}

fn in_words(profile: &Value) -> String {
    let short = |value: &Value| {
        standin::text::clip(&value::show(value, Format::Text).replace('\n', " "), 40)
    };
    let is_one = columns(profile).count() == 1;
    let row = |column: &Value| {
        let has_range =
            matches!(column["type"].as_str(), Some("number" | "date")) && !column["min"].is_null();
        let commonest = column["commonest"].as_array().into_iter().flatten().take(SHOWN);
        // Where a range says more, values that occur once are left out.
        let commonest = commonest.filter(|it| !has_range || it["count"] != 1);
        let commonest: Vec<String> =
            commonest.map(|it| format!("{} ({})", short(&it["value"]), it["count"])).collect();
        json!({
            "column": column["name"],
            "type": column["type"],
            "nulls": column["nulls"],
            "distinct": format!("{}{}", if column["has_more"] == true { "over " } else { "" }, column["distinct"]),
            "range": if has_range { format!("{} to {}", short(&column["min"]), short(&column["max"])) } else { String::new() },
            "commonest": commonest.join(", "),
        })
    };
    let table = value::show(&columns(profile).map(row).collect(), Format::Text);
    let mut text = format!(
        "api.{}: {} row(s)\n{}",
        short(&profile["method"]),
        profile["rows"],
        table.trim_end()
    );
    for column in columns(profile) {
        if let Some(words) = column["description"].as_str() {
            text += &format!("\n{}: {}", short(&column["name"]), words.replace('\n', " "));
        }
        if is_one && column["distinct"].as_u64() > Some(SHOWN as u64) {
            text += &format!("\n\n{}", value::show(&column["commonest"], Format::Text).trim_end());
        }
    }
    text
}
