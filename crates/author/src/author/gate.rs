//! The three tools. `commit` is the gate: what passes it has been checked and rehearsed.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::hiding::Placeholders;
use super::report::{Finding, Report};
use super::{Brief, Prompts};
use crate::check::Returns;
use crate::error::Mistake;
use crate::mock::{Rehearsed, Trial, World};
use crate::model::Tool;
use crate::sandbox::{Executed, Prepared};
use crate::text::clip;
use crate::{ApiCall, Effect, Error, ErrorKind, Example, Mock, Result, Spec};

/// Characters of a mock run's value and of its logs that a model is shown.
const SHOWN: usize = 2000;
const NO_ANSWER: &str = "the script returns nothing and writes nothing; `return` the answer, since what it logs is not its result";
const FIXED_ANSWER: &str =
    "the script returns a fixed value, whatever the data holds; what it logs is not its result";
const MISUSED_PLACEHOLDER: &str = "a placeholder works only whole, inside a string, and as the request spells it; cut or tidy that string when the script runs";

/// One of the model's tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Step {
    /// Checks types.
    Check,
    /// Checks, and runs on the mock.
    Test,
    /// Checks, runs on the mock, and hands the script over.
    Commit,
    /// Looks up methods and types of an API that is too large for the prompt.
    Search,
}

impl Step {
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Check, Self::Test, Self::Commit, Self::Search];

    /// The tool's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Check => "check",
            Self::Test => "test",
            Self::Commit => "commit",
            Self::Search => "search",
        }
    }

    #[doc(hidden)]
    pub fn tool(self, prompts: &Prompts) -> Result<Tool> {
        let description = prompts.render("tool", &json!({ "tool": self }))?;
        let name = if self == Self::Search { "query" } else { "code" };
        let mut parameters = json!({ "type": "object", "properties": { name: { "type": "string" } }, "required": [name] });
        if self == Self::Test {
            // As text, since some servers refuse an object whose fields are not listed.
            parameters["properties"]["mock"] = json!({ "type": "string" });
        }
        Ok(Tool { name: self.name().into(), description, parameters })
    }
}

/// Judges the scripts of one request.
#[derive(Clone)]
pub struct Gate {
    pub mock: Mock,
    /// The mock's, with the sandbox's extras and the request's signature.
    pub spec: Spec,
    /// Off only to measure what the mock adds.
    pub rehearses: bool,
    pub(super) shows_output: bool,
    request: String,
    /// As the user gave them.
    pub(super) examples: Vec<Example>,
    /// The same with placeholders.
    shown_examples: Vec<Example>,
    pub(super) placeholders: Placeholders,
    /// The doubts that the model has been told of.
    pub reported: HashSet<String>,
}

impl Gate {
    pub(super) fn new(mock: Mock) -> Self {
        Self {
            spec: mock.sandbox.spec(mock.spec()),
            mock,
            rehearses: true,
            shows_output: true,
            request: String::new(),
            examples: Default::default(),
            shown_examples: Default::default(),
            placeholders: Default::default(),
            reported: Default::default(),
        }
    }

    pub(super) fn start(&mut self, brief: &Brief) {
        self.spec = self
            .mock
            .sandbox
            .spec(self.mock.spec())
            .with_signature(brief.input.as_ref(), brief.output.as_ref());
        self.examples = brief.examples.clone();
        self.placeholders = Placeholders::default();
        self.reported = HashSet::new();
        self.show(brief);
    }

    /// Takes the brief as the model is shown it.
    pub(super) fn show(&mut self, brief: &Brief) {
        self.request = brief.request.clone();
        self.shown_examples = brief.examples.clone();
    }

    /// The code with real text in place of its placeholders. Code that does not parse keeps them.
    pub(super) async fn restored(&self, code: &str) -> String {
        if !self.placeholders.are_used() {
            return code.into();
        }
        let prepared = self.mock.sandbox.prepare(&self.spec, code).await;
        self.placeholders.restore_in_code(code, prepared.literals.as_deref().unwrap_or_default())
    }

    /// The code with one level of escapes taken off, if it was escaped twice.
    pub async fn unescaped(&self, code: String) -> String {
        let quoted = format!("\"{}\"", code.replace("\\\"", "\"").replace('"', "\\\""));
        let escaped = !code.trim().contains('\n') && code.contains('\\');
        let Some(plain) = serde_json::from_str::<String>(quoted.trim()).ok().filter(|_| escaped)
        else {
            return code;
        };
        let parses = async |code: &str| {
            let found = self.mock.sandbox.prepare(&self.spec, code).await.diagnostics;
            found.iter().all(|it| it.kind != ErrorKind::Syntax)
        };
        // A comment would swallow the rest of the one line, and that parses.
        let comment = code.match_indices("//").find(|(at, _)| !code[..*at].ends_with(':'));
        let swallowed = comment.is_some_and(|(at, _)| code[at..].contains("\\n"));
        if (swallowed || !parses(&code).await) && parses(&plain).await { plain } else { code }
    }

    /// A script as this gate's mock runs it.
    pub(super) fn trial<'t>(&'t self, code: &'t str, prepared: &'t Prepared) -> Trial<'t> {
        Trial { spec: &self.spec, code, prepared, request: &self.request, input: None }
    }

    async fn check(&self, tool: Step, code: &str) -> Result<Report> {
        let prepared = self.mock.sandbox.prepare(&self.spec, code).await;
        // No script would cure a worker or a compiler that does not start.
        if let Some(broken) = prepared.diagnostics.iter().find(|it| it.kind == ErrorKind::Config) {
            return Err(Error::new(broken.kind, &broken.message));
        }
        let misused = prepared.literals.as_ref().and_then(|it| self.placeholders.misused(code, it));
        let mut report = Report::of_check(tool, code, Arc::new(prepared));
        if let Some(at) = misused {
            let line = crate::script::place(code, at).line;
            report.errors.insert(0, Finding::new(code, Some(line), MISUSED_PLACEHOLDER, "check"));
        }
        Ok(report)
    }

    pub(super) async fn examine(&self, tool: Step, code: &str) -> Result<Report> {
        let mut report = self.check(tool, code).await?;
        if self.rehearses && tool != Step::Check && report.errors.is_empty() {
            let prepared = report.prepared.clone();
            let trial = self.trial(code, &prepared);
            self.rehearse(&self.mock, self.mock.worlds(), trial, &mut report).await;
            self.try_examples(trial, &mut report).await;
        }
        Ok(report)
    }

    /// A test of one case, for which the model says what some methods return.
    pub(super) async fn test_with(&self, code: &str, results: &Value) -> Result<Report> {
        let mut report = self.check(Step::Test, code).await?;
        match self.mock.clone().returning(results) {
            Err(error) => {
                report.errors.push(Finding::new(code, None, error.problem().expose(), "mock"))
            }
            Ok(mock) if self.rehearses && report.errors.is_empty() => {
                let prepared = report.prepared.clone();
                self.rehearse(&mock, &[World::Typical], self.trial(code, &prepared), &mut report)
                    .await;
            }
            Ok(_) => {}
        }
        Ok(report)
    }

    async fn try_examples(&self, trial: Trial<'_>, report: &mut Report) {
        if self.examples.is_empty() || !report.errors.is_empty() {
            return;
        }
        // Examples have the real text, so the script needs it too, and what it gives may spell it out.
        let hides = self.placeholders.are_used();
        let code = self.restored(trial.code).await;
        let prepared = match hides {
            true => Some(self.mock.sandbox.prepare(&self.spec, &code).await),
            false => None,
        };
        let real = prepared.as_ref().map_or(trial, |prepared| self.trial(&code, prepared));
        let mut failed = Vec::new();
        for (example, shown) in self.examples.iter().zip(&self.shown_examples) {
            match self.mock.failure(real, example).await {
                Some(_) if example.held_out => report.held_out += 1,
                Some(_) if !self.shows_output || hides => failed.push(format!(
                    "it fails the example for {}",
                    clip(&shown.input.to_string(), 300)
                )),
                failure => failed.extend(failure),
            }
        }
        failed.truncate(8);
        failed.extend(
            (report.held_out > 0)
                .then(|| format!("it fails {} held-out example(s)", report.held_out)),
        );
        report.errors.extend(
            failed.iter().map(|message| Finding::new(trial.code, None, message, "example")),
        );
    }

    /// Runs the script in each world, until one shows that the others are not worth trying.
    async fn rehearse(&self, mock: &Mock, worlds: &[World], trial: Trial<'_>, report: &mut Report) {
        let mut write_sites = Vec::new();
        for &world in worlds {
            // A made-up input may break a rule that the schema does not state; an example's does not.
            let example =
                self.shown_examples.iter().find(|it| !it.held_out && world == World::Typical);
            let trial = Trial { input: example.map(|it| &it.input), ..trial };
            let rehearsed = mock.rehearse(trial, world).await;
            if world == World::Typical {
                self.describe(trial, &rehearsed, report);
                let unread = mock.unread_pages(trial, &rehearsed).await;
                report
                    .doubts
                    .extend(unread.map(|it| Finding::new(trial.code, None, &it, "typical")));
            }
            let run = rehearsed.run;
            self.judge(trial.code, &run, world, report);
            write_sites.extend(run.write_sites);
            if !report.errors.is_empty() || world == World::Typical && run.result.is_err() {
                break;
            }
        }
        if report.errors.is_empty() && self.shows_output {
            report.unreached = trial.unreached(&write_sites);
        }
    }

    /// Notes what a run in the typical world did and gave.
    fn describe(
        &self,
        trial: Trial,
        Rehearsed { run, calls, .. }: &Rehearsed,
        report: &mut Report,
    ) {
        let missing =
            self.missing_answer(trial.prepared, run, calls).filter(|_| report.tool == Step::Commit);
        report
            .doubts
            .extend(missing.map(|problem| Finding::new(trial.code, None, problem, "answer")));
        report.ran = run.result.is_ok();
        if !self.shows_output {
            return;
        }
        report.note_calls(calls);
        // Shown the mock's answer now, a small model returns that.
        if missing.is_none() {
            report.logs = clip(&run.logs.join("\n"), SHOWN);
        }
        report.value = run.result.as_ref().ok().map(|value| clip(&value.to_string(), SHOWN));
        // The mean of no rows is NaN in any script, so only here does a warning say something.
        let warnings = run.warnings.iter().take(3);
        report.doubts.extend(warnings.map(|text| Finding::new(trial.code, None, text, "typical")));
    }

    /// Sorts a run's failures into errors and doubts.
    fn judge(&self, code: &str, run: &Executed, world: World, report: &mut Report) {
        let stage = match world {
            World::Typical => "typical",
            World::Empty => "empty",
            World::Nulls => "nulls",
        };
        let found = |error: &Error| {
            let message =
                if self.shows_output { error.problem().expose() } else { error.kind().summary() };
            Finding::new(code, error.place().map(|it| it.line), message, stage)
        };
        // With no rows, an argument can be undefined that never is in earnest.
        let certain = |error: &&Error| world == World::Typical || error.kind() == ErrorKind::Type;
        report.errors.extend(run.mistakes.iter().filter(certain).map(found));
        match &run.result {
            _ if !report.errors.is_empty() => {}
            Err(error) if world == World::Typical && self.is_incurable(error, &report.prepared) => {
                report.errors.push(found(error))
            }
            // A guard against missing data has done its work.
            Err(_) if world != World::Typical && run.threw_deliberately => {}
            Err(error) => report.doubts.push(found(error)),
            Ok(_) => {}
        }
    }

    /// What is wrong, if a script neither writes nor returns what it found. A null on the mock
    /// alone does not show that, since a lookup may find nothing there.
    fn missing_answer(
        &self,
        prepared: &Prepared,
        run: &Executed,
        calls: &[ApiCall],
    ) -> Option<&'static str> {
        let named = prepared.methods.iter().filter_map(|name| self.spec.find(name));
        let mut effects = named
            .map(|index| self.spec.method(index).effect)
            .chain(calls.iter().map(|call| call.effect));
        if self.spec.output().is_some() || effects.any(|effect| effect != Effect::Read) {
            return None;
        }
        let is_null = run.result.as_ref().ok()?.is_null();
        let logs = !run.logs.is_empty();
        match prepared.returns {
            Returns::Nothing if is_null => Some(NO_ANSWER),
            Returns::PerhapsNothing if is_null && logs => Some(NO_ANSWER),
            Returns::Literal if logs && !calls.is_empty() => Some(FIXED_ANSWER),
            _ => None,
        }
    }

    fn is_incurable(&self, error: &Error, prepared: &Prepared) -> bool {
        match error.mistake() {
            // A result of unknown shape, or JSON in a text, is mocked by a guess, whose methods prove nothing.
            Some(Mistake::NotCallable) => {
                prepared.sought.json.texts.is_empty()
                    && self
                        .spec
                        .methods()
                        .all(|method| method.result.kind != crate::spec::Kind::Any)
            }
            Some(Mistake::UnknownName | Mistake::NotData) => true,
            None => matches!(error.kind(), ErrorKind::Syntax | ErrorKind::Type),
        }
    }

    /// Whether the model has been told of every one of these doubts before. It now has.
    pub(super) fn knew_of(&mut self, doubts: &[Finding]) -> bool {
        let fresh = doubts
            .iter()
            .filter(|doubt| self.reported.insert(format!("{} {}", doubt.stage, doubt.message)));
        fresh.count() == 0
    }
}
