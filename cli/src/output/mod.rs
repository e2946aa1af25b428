//! All that the command prints: the result on standard output, and the rest on standard error.

mod meaning;
mod outcome;
pub mod remedy;
mod terminal;

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use console::style;
use serde_json::{Value, json};
use standin::model::Usage;
use standin::{ApiCall, AuthorEvent, Diagnostic, Rehearsal, Script, Spec};

pub use terminal::{
    ask, confirm, is_interactive, note, print, printable, read_line, show_call, warn,
};

use crate::value::{self, Destination, Format};

/// Clones share what they know.
#[derive(Clone)]
pub struct Output {
    json: bool,
    format: Format,
    explains: bool,
    /// Whether each outcome is worth a look through the journal. A batch has too many.
    tells_of_repeats: bool,
    destination: Option<Destination>,
    /// It has the names of the arguments of calls.
    spec: Arc<OnceLock<Spec>>,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    /// The name and the text of the script that errors point into.
    subject: (String, String),
    /// The code that a model wrote for this request.
    written: Option<String>,
    usage: Option<Usage>,
    /// Further fields of the next object.
    more: serde_json::Map<String, Value>,
}

fn excerpt(diagnostic: &Diagnostic, file: &str, source: &str) {
    note(&format!(
        "{}\n",
        remedy::worded(diagnostic).excerpt(source, file, console::colors_enabled_stderr())
    ));
}

fn diagnostic_json(file: &str, found: &Diagnostic) -> Value {
    let Diagnostic { place, severity, message, .. } = remedy::worded(found);
    json!({ "file": file, "line": place.line, "column": place.column, "severity": severity, "message": message })
}

impl Output {
    pub fn new(json: bool, format: Format) -> Self {
        Self {
            json,
            format,
            explains: false,
            tells_of_repeats: true,
            destination: None,
            spec: Arc::default(),
            known: Arc::default(),
        }
    }

    /// For one line of JSON, which has these fields too.
    pub fn line_with(more: Value) -> Self {
        let output = Self { tells_of_repeats: false, ..Self::new(true, Format::default()) };
        if let Value::Object(more) = more {
            output.known().more = more;
        }
        output
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    pub fn explaining(self, explains: bool) -> Self {
        Self { explains, ..self }
    }

    /// Says which API later runs are on.
    pub fn about_api(&self, spec: &Spec) {
        _ = self.spec.set(spec.clone());
    }

    fn table_of(&self, calls: &[ApiCall], repeats: &[bool]) -> String {
        value::show_calls(calls, &self.spec.get().cloned().unwrap_or_default(), repeats)
    }

    /// The same, which also writes the value of each finished run to a file.
    pub fn saving_to(&self, destination: Option<Destination>) -> Self {
        Self { destination, ..self.clone() }
    }

    pub fn is_for_people(&self) -> bool {
        !self.json && matches!(self.format, Format::Text | Format::Table)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says which script later errors are about.
    pub fn about(&self, file: &str, script: &Script) {
        self.known().subject = (file.into(), script.source().into());
    }

    pub fn wrote(&self, script: &Script) {
        self.about("script", script);
        self.known().written = Some(script.code().into());
    }

    /// Adds up what the model's work costs, for the next result.
    pub fn of_author(&self) -> impl Fn(&AuthorEvent) + Send + Sync + use<> {
        let output = self.clone();
        move |event| {
            if let AuthorEvent::Finished { usage, .. } = event {
                *output.known().usage.get_or_insert_default() += *usage;
            }
        }
    }

    fn object(&self, mut fields: Value, code: ExitCode) -> ExitCode {
        let Known { written, usage, more, .. } = std::mem::take(&mut *self.known());
        more.into_iter().for_each(|(key, value)| fields[key] = value);
        if let Some(code) = written {
            fields["script"] = code.into();
        }
        if let Some(usage) = usage {
            fields["usage"] = json!(usage);
        }
        print(&fields.to_string(), code)
    }

    fn asides(&self, logs: &[String], warnings: &[String]) {
        logs.iter().for_each(|line| note(&printable(line)));
        warnings.iter().for_each(|warning| warn(warning));
        if let Some(usage) = self.known().usage.take().filter(|usage| usage.turns > 0) {
            note(&style(usage).for_stderr().dim().to_string());
        }
    }

    pub fn document(&self, name: &str, content: &Value) -> ExitCode {
        match self.json {
            true => self.object(json!({ "status": "ok", name: content }), ExitCode::SUCCESS),
            false => print(&value::show_document(content), ExitCode::SUCCESS),
        }
    }

    /// These fields as JSON, or else this text.
    pub fn either(&self, mut fields: Value, text: &str) -> ExitCode {
        fields["status"] = "ok".into();
        if self.json {
            self.object(fields, ExitCode::SUCCESS)
        } else {
            print(text, ExitCode::SUCCESS)
        }
    }

    /// The same for a test, which exits with 1 unless it has passed.
    pub fn verdict(&self, fields: Value, text: &str, has_passed: bool) -> ExitCode {
        let code = if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        if self.json { self.object(fields, code) } else { print(text, code) }
    }

    /// What the model said in place of a script.
    pub fn words(&self, words: &str, warnings: &[String]) -> ExitCode {
        self.value(
            &if self.json { Value::Null } else { words.into() },
            &[],
            warnings,
            json!({ "text": words }),
        )
    }

    pub fn rehearsal(&self, rehearsal: &Rehearsal) -> ExitCode {
        for call in rehearsal.calls().iter().filter(|_| !self.json) {
            note(&style(printable(&call.text())).for_stderr().dim().to_string());
        }
        for write in rehearsal.unreached().iter().filter(|_| !self.json) {
            let text = format!("not reached: api.{} at line {}", write.method, write.line);
            note(&style(text).for_stderr().dim().to_string());
        }
        self.value(
            rehearsal.value(),
            rehearsal.logs(),
            rehearsal.warnings(),
            json!({ "calls": rehearsal.calls(), "unreached": rehearsal.unreached() }),
        )
    }

    pub fn revision(&self, old: &Script, new: &Script, file: &Path) -> ExitCode {
        let name = file.to_string_lossy();
        let new_text = new.to_string();
        let old_text = old.source().replace("\r\n", "\n");
        let diff = similar::TextDiff::from_lines(&old_text, &new_text)
            .unified_diff()
            .header(&name, &name)
            .to_string();
        if self.json {
            return self.object(
                json!({ "status": "ok", "file": name, "diff": diff, "warnings": new.doubts() }),
                ExitCode::SUCCESS,
            );
        }
        self.asides(&[], new.doubts());
        print(if diff.is_empty() { "nothing changed" } else { &diff }, ExitCode::SUCCESS)
    }

    /// `more` has further fields for JSON.
    fn value(&self, value: &Value, logs: &[String], warnings: &[String], more: Value) -> ExitCode {
        if self.json {
            let mut fields =
                json!({ "status": "ok", "value": value, "logs": logs, "warnings": warnings });
            more.as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| fields[key] = value.clone());
            return self.object(fields, ExitCode::SUCCESS);
        }
        self.asides(logs, warnings);
        // A script that only logs has said all that it has to say.
        if value.is_null() && !logs.is_empty() && self.format == Format::Text {
            ExitCode::SUCCESS
        } else {
            print(&value::show(value, self.format), ExitCode::SUCCESS)
        }
    }

    /// These fields as JSON, this text for people, or else this value in the format that was asked for.
    pub fn record(&self, fields: Value, text: &str, value: &Value) -> ExitCode {
        match self.json || self.format == Format::Text {
            true => self.either(fields, text),
            false => print(&value::show(value, self.format), ExitCode::SUCCESS),
        }
    }

    /// A table for people, which in JSON has this name beside more details.
    pub fn report(&self, name: &str, rows: &Value, mut details: Value) -> ExitCode {
        if !self.json {
            return print(&value::show(rows, self.format), ExitCode::SUCCESS);
        }
        details["status"] = "ok".into();
        details[name] = rows.clone();
        self.object(details, ExitCode::SUCCESS)
    }

    /// Shows a person the script before it runs.
    pub fn show_code(&self, script: &Script, always: bool) {
        if always || !self.json && std::io::stderr().is_terminal() {
            note(&format!("{}\n", style(printable(script.code())).for_stderr().cyan()));
        }
    }

    pub fn script(&self, script: &Script, file: Option<&Path>) -> ExitCode {
        if self.json {
            let file = file.map(Path::to_string_lossy);
            return self.object(
                json!({ "status": "ok", "file": file, "warnings": script.doubts() }),
                ExitCode::SUCCESS,
            );
        }
        self.asides(&[], script.doubts());
        let Some(file) = file else { return print(&script.to_string(), ExitCode::SUCCESS) };
        self.show_code(script, false);
        note(&format!("saved {}", file.display()));
        ExitCode::SUCCESS
    }

    pub fn diagnostics(&self, checked: &[(String, Script, Vec<Diagnostic>)]) -> ExitCode {
        let all = || {
            checked
                .iter()
                .flat_map(|(file, script, found)| found.iter().map(move |one| (file, script, one)))
        };
        let errors = all().filter(|(.., found)| found.is_error()).count();
        let code = if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE };
        if self.json {
            let list: Vec<_> = all().map(|(file, _, found)| diagnostic_json(file, found)).collect();
            return self.object(
                json!({ "status": if errors == 0 { "ok" } else { "failed" }, "diagnostics": list }),
                code,
            );
        }
        all().for_each(|(file, script, found)| excerpt(found, file, script.source()));
        print(
            &format!(
                "{} file(s): {errors} error(s), {} warning(s)",
                checked.len(),
                all().count() - errors
            ),
            code,
        )
    }
}
