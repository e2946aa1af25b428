//! The three tools. `commit` is the gate: what passes it has been checked and rehearsed.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::{Brief, Prompts};
use crate::check::Returns;
use crate::error::Mistake;
use crate::mock::World;
use crate::model::Tool;
use crate::sandbox::{Executed, Prepared};
use crate::text::clip;
use crate::{ApiCall, Diagnostic, Effect, Error, ErrorKind, Example, Mock, Result, Spec};

/// Characters of a mock run's value and of its logs that a model is shown.
const SHOWN: usize = 2000;
const NO_ANSWER: &str = "the script returns nothing and writes nothing; `return` the answer, since what it logs is not its result";
const FIXED_ANSWER: &str =
    "the script returns a fixed value, whatever the data holds; what it logs is not its result";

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
        let parameters = json!({ "type": "object", "properties": { name: { "type": "string" } }, "required": [name] });
        Ok(Tool { name: self.name().into(), description, parameters })
    }
}

/// What a tool found. The `report` template puts it into words.
#[derive(Debug, Serialize)]
pub(super) struct Report {
    pub tool: Step,
    /// What no data would cure.
    pub errors: Vec<Finding>,
    /// What may be the mock's fault.
    pub doubts: Vec<Finding>,
    pub logs: String,
    pub value: Option<String>,
    /// Whether it gave a value on the mock.
    pub ran: bool,
    /// How many held-out examples fail.
    pub held_out: usize,
    #[serde(skip)]
    pub prepared: Arc<Prepared>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Finding {
    pub line: Option<u32>,
    /// That line of the script.
    pub source: String,
    pub message: String,
    /// `check`, `example`, `answer`, or the mock's world: `typical`, `empty` or `nulls`.
    pub stage: &'static str,
}

impl Finding {
    fn new(code: &str, line: Option<u32>, message: &str, stage: &'static str) -> Self {
        let source = line
            .and_then(|line| code.lines().nth((line as usize).saturating_sub(1)))
            .unwrap_or_default();
        Self { line, source: clip(source.trim(), 160), message: clip(message, 1000), stage }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.stage {
            "typical" => f.write_str("on the mock: ")?,
            "empty" => f.write_str("on a mock with empty lists: ")?,
            "nulls" => f.write_str("on a mock full of nulls: ")?,
            _ => {}
        }
        f.write_str(&self.message)?;
        if self.source.is_empty() { Ok(()) } else { write!(f, ", at `{}`", self.source) }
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
    examples: Vec<Example>,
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
            examples: Default::default(),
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
        self.reported = HashSet::new();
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

    pub(super) async fn examine(&self, tool: Step, code: &str) -> Result<Report> {
        let prepared = Arc::new(self.mock.sandbox.prepare(&self.spec, code).await);
        // No script would cure a worker or a compiler that does not start.
        if let Some(broken) = prepared.diagnostics.iter().find(|it| it.kind == ErrorKind::Config) {
            return Err(Error::new(broken.kind, &broken.message));
        }
        let found = |it: &Diagnostic| Finding::new(code, Some(it.place.line), &it.message, "check");
        let (errors, doubts): (Vec<&Diagnostic>, Vec<_>) =
            prepared.diagnostics.iter().partition(|it| it.is_error());
        let mut report = Report {
            tool,
            errors: errors.into_iter().take(8).map(found).collect(),
            doubts: doubts.into_iter().take(8).map(found).collect(),
            logs: String::new(),
            value: None,
            ran: false,
            held_out: 0,
            prepared: prepared.clone(),
        };
        if self.rehearses && tool != Step::Check && report.errors.is_empty() {
            for &world in self.mock.worlds() {
                if !self.rehearse(code, &prepared, world, &mut report).await {
                    break;
                }
            }
            self.try_examples(code, &prepared, &mut report).await;
        }
        Ok(report)
    }

    async fn try_examples(&self, code: &str, prepared: &Prepared, report: &mut Report) {
        let mut failed = Vec::new();
        for example in self.examples.iter().filter(|_| report.errors.is_empty()) {
            match self.mock.failure(&self.spec, code, prepared, example).await {
                Some(_) if example.held_out => report.held_out += 1,
                Some(_) if !self.shows_output => failed.push(format!(
                    "it fails the example for {}",
                    clip(&example.input.to_string(), 300)
                )),
                failure => failed.extend(failure),
            }
        }
        failed.truncate(8);
        failed.extend(
            (report.held_out > 0)
                .then(|| format!("it fails {} held-out example(s)", report.held_out)),
        );
        report
            .errors
            .extend(failed.iter().map(|message| Finding::new(code, None, message, "example")));
    }

    /// Runs the script in one world, and says whether the next is worth trying.
    async fn rehearse(
        &self,
        code: &str,
        prepared: &Prepared,
        world: World,
        report: &mut Report,
    ) -> bool {
        // A made-up input may break a rule that the schema does not state; an example's does not.
        let input = self
            .examples
            .iter()
            .find(|it| !it.held_out)
            .filter(|_| world == World::Typical)
            .map(|it| &it.input);
        let (mut run, calls) = self.mock.rehearse(&self.spec, code, prepared, world, input).await;
        if report.tool == Step::Commit
            && world == World::Typical
            && let Some(problem) = self.missing_answer(prepared, &run, &calls)
        {
            report.doubts.push(Finding::new(code, None, problem, "answer"));
            // Shown the mock's answer now, a small model returns that.
            run.logs.clear();
        }
        if !self.shows_output {
            (run.logs, run.warnings) = Default::default();
        }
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
        if world == World::Typical {
            report.logs = clip(&run.logs.join("\n"), SHOWN);
            report.ran = run.result.is_ok();
            report.value = run
                .result
                .as_ref()
                .ok()
                .filter(|_| self.shows_output)
                .map(|value| clip(&value.to_string(), SHOWN));
            // The mean of no rows is NaN in any script, so only here does a warning say something.
            report.doubts.extend(
                run.warnings.iter().take(3).map(|text| Finding::new(code, None, text, stage)),
            );
        }
        // With no rows, an argument can be undefined that never is in earnest.
        let certain = |error: &&Error| world == World::Typical || error.kind() == ErrorKind::Type;
        report.errors.extend(run.mistakes.iter().filter(certain).map(found));
        match &run.result {
            _ if !report.errors.is_empty() => return false,
            Err(error) if world == World::Typical && self.is_incurable(error) => {
                report.errors.push(found(error))
            }
            Err(error) => report.doubts.push(found(error)),
            Ok(_) => {}
        }
        run.result.is_ok() || world != World::Typical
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

    fn is_incurable(&self, error: &Error) -> bool {
        match error.mistake() {
            // A result of unknown shape is mocked by a guess, whose methods prove nothing.
            Some(Mistake::NotCallable) => {
                self.spec.methods().all(|method| method.result.kind != crate::spec::Kind::Any)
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
