//! What came of a run: its value, the calls that it waits for, or its error and the writes that it made.

use std::io::IsTerminal;
use std::process::ExitCode;

use console::style;
use serde_json::{Value, json};
use standin::{Answer, ApiCall, Draft, Effect, Error, ErrorKind, Evidence, Run, Unmatched};

use super::{Output, diagnostic_json, excerpt, meaning, note, print, printable, remedy, show_call};
use crate::repeats::Earlier;

/// Of a run's writes, a person is shown the last so many.
const MADE_SHOWN: usize = 20;

/// A run that waits for approval.
struct Waiting<'a> {
    is_plan: bool,
    id: Option<&'a str>,
    revision: Option<usize>,
    calls: &'a [ApiCall],
    made: &'a [ApiCall],
    value: &'a Value,
    logs: &'a [String],
    warnings: &'a [String],
    unmatched: &'a [Unmatched],
    evidence: Option<&'a Evidence>,
}

impl Output {
    pub fn run(&self, run: &Run) -> ExitCode {
        self.run_in_words(run, None)
    }

    pub fn answer(&self, answer: &Answer) -> ExitCode {
        self.run_in_words(&answer.run, answer.words.clone().map(|it| it.expose().into()))
    }

    fn run_in_words(&self, run: &Run, words: Option<Value>) -> ExitCode {
        let value = run.value().expose();
        let logs = run.logs().expose();
        let warnings = run.warnings().expose();
        let made = run.made().expose();
        let unmatched = run.unmatched().expose();
        let evidence = run.evidence().expose();
        if let Some(calls) = run.planned() {
            let calls = calls.expose();
            return self.waiting(&Waiting {
                is_plan: true,
                id: run.id(),
                revision: run.revision(),
                calls,
                made,
                value,
                logs,
                warnings,
                unmatched,
                evidence: Some(evidence),
            });
        }
        let mut more = json!({ "made": made, "unmatched": unmatched, "evidence": evidence });
        if let Some(id) = run.id() {
            more["run"] = id.into();
        }
        if let Some(words) = &words {
            more["text"] = words.clone();
        }
        let shown = words.as_ref().filter(|_| !self.json).unwrap_or(value);
        let mut warnings = warnings.to_vec();
        if !made.is_empty() && self.tells_of_repeats {
            warnings.extend(Earlier::besides(run.id()).warnings(made));
        }
        if let Some(destination) = &self.destination {
            match destination.write(value) {
                Ok(of_file) => warnings.extend(of_file),
                Err(error) => return self.unsaved(&error, run, more),
            }
            more["saved"] = destination.file.to_string_lossy().into();
        }
        let code = self.value(shown, logs, &warnings, more);
        if !self.json {
            self.destination.iter().for_each(|it| note(&printable(&it.saved())));
            self.meanings(unmatched, Some(evidence), false);
            name_run(run.id());
        }
        code
    }

    /// The run has happened, so its value is still given.
    fn unsaved(&self, error: &Error, run: &Run, mut more: Value) -> ExitCode {
        more["status"] = "failed".into();
        more["error"] = json!({ "kind": error.kind(), "message": remedy::message(error) });
        self.value(run.value().expose(), run.logs().expose(), run.warnings().expose(), more);
        if self.json {
            ExitCode::from(2)
        } else {
            self.failure_of_run(error, run.id(), run.made().expose())
        }
    }

    fn meanings(&self, unmatched: &[Unmatched], evidence: Option<&Evidence>, waits: bool) {
        evidence.filter(|_| self.explains).into_iter().for_each(meaning::explain);
        meaning::advise(unmatched, waits);
    }

    fn waiting(&self, run: &Waiting) -> ExitCode {
        let status = if run.is_plan { "planned" } else { "paused" };
        let code = ExitCode::from(if run.is_plan { 0 } else { 3 });
        let earlier =
            if self.tells_of_repeats { Earlier::besides(run.id) } else { Earlier::default() };
        let warnings = [run.warnings, &earlier.warnings(run.calls)].concat();
        if self.json {
            let fields = json!({
                "status": status, "value": run.value, "logs": run.logs, "warnings": warnings,
                "run": run.id, "revision": run.revision, "writes": run.calls, "made": run.made,
                "unmatched": run.unmatched, "evidence": run.evidence,
            });
            return self.object(fields, code);
        }
        self.asides(run.logs, &warnings);
        self.meanings(run.unmatched, run.evidence, true);
        let table = self.table_of(run.calls, &earlier.made_each(run.calls));
        let code = if run.calls.is_empty() {
            print("no writes", code)
        } else if std::io::stdout().is_terminal() {
            print(&table, code)
        } else {
            // A program that reads the calls gets them as a script would write them.
            note(&table);
            print(&run.calls.iter().map(show_call).collect::<Vec<_>>().join("\n"), code)
        };
        let Some((id, revision)) = run.id.zip(run.revision) else { return code };
        let command = printable(&crate::command_line::approve(id, revision));
        note(&format!("{status}: to make {} call(s), type\n  {command}", run.calls.len()));
        if command.contains(crate::command_line::HIDDEN) {
            note("Fill in each ***, which may be a secret.");
        }
        note(&format!(
            "`standin runs {id}` shows them in full, and `standin deny {id}` ends the run."
        ));
        if !run.made.is_empty() {
            let count = run.made.len();
            note(&format!(
                "It has made {count} write(s) so far. To let all the rest through, add --yes."
            ));
        } else if !run.is_plan && run.calls.iter().any(|call| call.effect != Effect::Read) {
            note(
                "If it writes in a loop, run the script with --dry-run, and approve all its writes at once.",
            );
        }
        code
    }

    pub fn failure(&self, error: &Error) -> ExitCode {
        if error.kind() != ErrorKind::Paused {
            return self.failure_of_run(error, error.run(), error.made().expose());
        }
        if !self.json {
            note(&printable(&remedy::message(error)));
        }
        self.waiting(&Waiting {
            is_plan: false,
            id: error.run(),
            revision: error.revision(),
            calls: error.waiting().expose(),
            made: error.made().expose(),
            value: &Value::Null,
            logs: error.logs().expose(),
            warnings: error.warnings().expose(),
            unmatched: error.unmatched().expose(),
            evidence: None,
        })
    }

    pub fn failure_of_run(&self, error: &Error, id: Option<&str>, made: &[ApiCall]) -> ExitCode {
        let is_setup = matches!(error.kind(), ErrorKind::Source | ErrorKind::Config);
        let code = ExitCode::from(if is_setup { 2 } else { 1 });
        let (file, source) = &self.known().subject.clone();
        let record = id.filter(|_| !made.is_empty() && self.tells_of_repeats);
        let record = record.and_then(|id| crate::running::journal().ok()?.run(id).ok());
        let progress = record.map(|it| it.summary.progress());
        if self.json {
            let mut fields = failure_json(error, file, id, made);
            if let Some(progress) = progress {
                fields["progress"] = progress.into();
            }
            return self.object(fields, code);
        }
        self.asides(error.logs().expose(), error.warnings().expose());
        let message = remedy::message(error);
        for found in error.diagnostics() {
            excerpt(found, file, source);
        }
        if error.diagnostics().is_empty() {
            note(&format!("{}: {}", style("error").for_stderr().red().bold(), printable(&message)));
            if let Some(place) = error.place().filter(|_| !source.is_empty()) {
                let line = source.lines().nth((place.line as usize).saturating_sub(1));
                let line: String = line.unwrap_or_default().trim().chars().take(200).collect();
                note(&printable(&format!("  at {file}:{}:{}: {line}", place.line, place.column)));
            }
        }
        if let Some(draft) = error.draft().expose() {
            show_draft(draft, &message);
        }
        self.meanings(error.unmatched().expose(), None, false);
        self.show_made(made, progress);
        name_run(id);
        code
    }

    fn show_made(&self, made: &[ApiCall], progress: Option<String>) {
        if made.is_empty() {
            return;
        }
        let progress = progress.unwrap_or_else(|| format!("It had made {} write(s)", made.len()));
        let skipped = made.len().saturating_sub(MADE_SHOWN);
        let which = if skipped > 0 { " The last that it made:" } else { " It made:" };
        note(&format!("{progress}, which running the script again would repeat.{which}"));
        note(&self.table_of(&made[skipped..], &[]));
    }
}

fn failure_json(error: &Error, file: &str, id: Option<&str>, made: &[ApiCall]) -> Value {
    let mut details = json!({ "kind": error.kind(), "message": remedy::message(error) });
    if let Some(reason) = error.reason() {
        details["reason"] = json!(reason);
    }
    if let Some(place) = error.place() {
        details["line"] = place.line.into();
        details["column"] = place.column.into();
    }
    let mut fields = json!({
        "status": "failed", "value": null, "logs": error.logs().expose(), "warnings": error.warnings().expose(),
        "error": details, "made": made, "unmatched": error.unmatched().expose(),
    });
    if let Some(id) = id {
        fields["run"] = id.into();
    }
    if let Some(text) = error.text().expose() {
        fields["text"] = text.into();
    }
    if let Some(draft) = error.draft().expose() {
        fields["draft"] = json!(draft);
    }
    if !error.diagnostics().is_empty() {
        fields["diagnostics"] =
            error.diagnostics().iter().map(|found| diagnostic_json(file, found)).collect();
    }
    fields
}

fn name_run(id: Option<&str>) {
    if let Some(id) = id {
        note(&style(format!("recorded as run {id}")).for_stderr().dim().to_string());
    }
}

/// `message` is that of the error, which often has the draft's problem already.
fn show_draft(draft: &Draft, message: &str) {
    note(&format!(
        "\nThe model's last draft:\n\n{}\n",
        style(printable(&draft.code)).for_stderr().cyan()
    ));
    if !message.contains(&draft.problem) {
        note(&format!("Its problem: {}", printable(&draft.problem)));
    }
    note(
        "To mend it, save it as a file, edit it, and use `standin test` and `standin run` on that.",
    );
}
