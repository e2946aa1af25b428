//! A function's input, output and examples, from flags.

use std::path::Path;

use serde_json::Value;
use standin::source::shape_of_input;
use standin::{Brief, Error, ErrorKind, Example, Result, Script, text};

use crate::args::Signature;

impl Signature {
    pub fn is_empty(&self) -> bool {
        self.input.is_none() && self.examples.is_none() && self.input_schema.is_none()
    }

    pub fn brief(&self, brief: Brief, old: Option<&Script>) -> Result<Brief> {
        let examples = self.examples.as_deref().map(read_examples).transpose()?.unwrap_or_default();
        let declared = Declared {
            input: self.input.as_ref(),
            input_schema: self.input_schema.clone(),
            output_schema: self.output_schema.clone(),
            examples,
        };
        Ok(declared.added_to(brief, old))
    }
}

/// What a user has said of a function.
pub struct Declared<'a> {
    pub input: Option<&'a Value>,
    pub input_schema: Option<Value>,
    pub output_schema: Option<Value>,
    pub examples: Vec<Example>,
}

impl Declared<'_> {
    /// A type that the `old` script has stands.
    pub fn added_to(self, mut brief: Brief, old: Option<&Script>) -> Brief {
        let examples = self.examples;
        let given = examples
            .iter()
            .map(|it| &it.input)
            .filter(|_| examples.iter().any(|it| !it.input.is_null()));
        let inputs: Vec<&Value> = self.input.into_iter().chain(given).collect();
        let inferred = (!inputs.is_empty() && old.and_then(Script::input).is_none())
            .then(|| shape_of_input(inputs));
        if let Some(schema) = self.input_schema.or(inferred) {
            brief = brief.input(schema);
        }
        if let Some(schema) = self.output_schema {
            brief = brief.output(schema);
        }
        examples.into_iter().fold(brief, Brief::example)
    }
}

/// A script written by hand takes the type of the input that it is given.
pub fn typed(script: Script, input: Option<&Value>) -> Script {
    match input.filter(|_| script.input().is_none()) {
        Some(input) => script.with_input(shape_of_input([input])),
        None => script,
    }
}

fn read_examples(path: &Path) -> Result<Vec<Example>> {
    let text = text::read(path)?;
    let read = match text.trim_start().starts_with('[') {
        true => serde_json::from_str(&text),
        false => {
            serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<Vec<_>, _>>()
        }
    };
    let why = match read {
        Ok(examples) if !examples.is_empty() => return Ok(examples),
        Ok(_) => "it has no examples".into(),
        Err(error) => error.to_string(),
    };
    let message = format!(
        r#"cannot read {}: {why}; write one {{"input": …, "output": …}} a line"#,
        path.display()
    );
    Err(Error::new(ErrorKind::Source, message))
}
