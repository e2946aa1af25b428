//! A client's options, which are the command's flags under other spellings.

use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use heck::ToKebabCase;
use serde_json::{Map, Value};
use standin::Result;

use super::wording::Naming;
use crate::args::{Authoring, SandboxFlags, problem_of, values};
use crate::sources::Sources;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct Options {
    #[command(flatten)]
    pub sources: Sources,
    #[command(flatten)]
    pub authoring: Authoring,
    #[command(flatten)]
    pub sandbox: SandboxFlags,
    #[arg(long)]
    pub share_results: bool,
    #[arg(long, requires = "share_results")]
    pub in_words: bool,
    #[arg(long)]
    pub repair: Option<usize>,
    #[arg(long)]
    pub cache_reads: bool,
    #[arg(long, value_parser = values::meaning)]
    pub means: Vec<(String, String)>,
    #[arg(long)]
    pub glossary: Option<PathBuf>,
    #[arg(long)]
    pub journal: Option<String>,
    #[arg(long, default_value = "the program's functions")]
    pub identity: String,
    #[arg(long)]
    pub allow_repeats: bool,
}

impl Options {
    /// Each without its dashes.
    pub fn flags() -> Vec<String> {
        Self::command().get_arguments().filter_map(|it| it.get_long()).map(String::from).collect()
    }

    pub fn read(given: &Map<String, Value>, naming: Naming) -> Result<Self> {
        let flags = Self::flags();
        let mut words = Vec::new();
        for (name, value) in given {
            let flag = name.to_kebab_case();
            if !flags.contains(&flag) {
                return Err(unknown(name, &flags, naming));
            }
            add(&mut words, &flag, value);
        }
        let options = Self::try_parse_from(words).map_err(|error| {
            crate::config(problem_of(&error).split_whitespace().collect::<Vec<_>>().join(" "))
        })?;
        options.sources.expect_free_input("the client's messages")?;
        Ok(options)
    }
}

fn unknown(name: &str, flags: &[String], naming: Naming) -> standin::Error {
    let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
    let flag = name.to_kebab_case();
    let advice = match similar::get_close_matches(&*flag, &flags, 1, 0.7).first() {
        Some(near) => format!("did you mean {}?", naming.option(near)),
        None => "the options are the flags that `standin ask --help` lists".into(),
    };
    crate::config(format!("there is no option {name:?}; {advice}"))
}

fn add(words: &mut Vec<String>, flag: &str, value: &Value) {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    match value {
        Value::Null | Value::Bool(false) => {}
        Value::Bool(true) => words.push(format!("--{flag}")),
        Value::Array(items) => items.iter().for_each(|item| add(words, flag, item)),
        Value::Object(fields) if flag != "model-options" => {
            let joint = if flag.ends_with("header") { ": " } else { "=" };
            for (name, value) in fields {
                let each = match value {
                    Value::Array(none) if none.is_empty() => vec![String::new()],
                    Value::Array(items) => items.iter().map(text).collect(),
                    Value::Null => Vec::new(),
                    one => vec![text(one)],
                };
                words.extend(each.iter().map(|value| format!("--{flag}={name}{joint}{value}")));
            }
        }
        other => words.push(format!("--{flag}={}", text(other))),
    }
}
