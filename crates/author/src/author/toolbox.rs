//! The tools, apart from any model.

use std::sync::Arc;

use serde_json::{Value, json};
use tracing::Instrument;

use super::gate::{Gate, Step};
use super::reading::{self, Intent, Use};
use super::report::Report;
use super::{AuthorEvent, Brief, Prompts};
use crate::emit::{found, is_large, outline, type_text};
use crate::model::{Tool, ToolCall};
use crate::sandbox::Prepared;
use crate::{Mock, Result, Script, Spec};

type Listener = dyn Fn(&AuthorEvent) + Send + Sync;

/// `check`, `test` and `commit`, for an agent loop of your own. Like an author, it knows no real API.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::model::ToolCall;
///
/// let mut tools = standin::Toolbox::new(standin::Mock::generated(Default::default()));
/// let (for_the_prompt, definitions) = (tools.instructions()?, tools.definitions()?);
/// // When your model calls one of them:
/// let answer = tools.call(&ToolCall::new("1", "commit", serde_json::json!({ "code": "return 1;" }))).await?;
/// assert!(answer.script.is_some());
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
#[derive(Clone)]
pub struct Toolbox {
    #[doc(hidden)]
    pub gate: Gate,
    #[doc(hidden)]
    pub prompts: Prompts,
    pub(crate) brief: Brief,
    pub(super) guide: String,
    #[cfg(feature = "skills")]
    pub(super) skills: Arc<super::skills::Skills>,
    types_budget: usize,
    listeners: Vec<Arc<Listener>>,
}

/// The sections of skills that one search gives.
pub(super) const SECTIONS_FOUND: usize = 3;

/// What came of a tool call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolAnswer {
    /// What to tell the model.
    pub text: String,
    /// The script, if this was a commit that passed.
    pub script: Option<Script>,
    /// The first thing wrong with the code or the call.
    pub problem: Option<String>,
}

impl Toolbox {
    /// The tools, with the built-in prompts.
    pub fn new(mock: Mock) -> Self {
        Self {
            gate: Gate::new(mock),
            prompts: Default::default(),
            brief: Default::default(),
            guide: Default::default(),
            #[cfg(feature = "skills")]
            skills: Arc::default(),
            types_budget: 40 << 10,
            listeners: Default::default(),
        }
    }

    /// Adds Markdown for the model: instructions, rules and worked examples. It is sent as it is, but for [hidden](crate::Author::hide) text.
    pub fn guide(mut self, guide: &str) -> Self {
        self.guide = format!("{}\n\n{guide}", self.guide);
        self
    }

    /// Replaces the prompts' templates.
    pub fn prompts(self, prompts: Prompts) -> Self {
        Self { prompts, ..self }
    }

    /// Past this many bytes of declarations, the model gets an outline and the tool `search`. The default is 40 KB.
    pub fn types_budget(self, types_budget: usize) -> Self {
        Self { types_budget, ..self }
    }

    fn searches(&self) -> bool {
        is_large(&self.gate.spec, self.types_budget)
    }

    /// The skills' summaries, and the `most` sections that fit some words.
    #[cfg_attr(not(feature = "skills"), expect(unused_variables))]
    fn look_up(&self, query: &str, most: usize) -> (Value, Value) {
        #[cfg(feature = "skills")]
        return (self.skills.summaries(), self.skills.search(query, most));
        #[cfg(not(feature = "skills"))]
        (json!([]), json!([]))
    }

    /// Keeps the logs, values and error texts of runs on the mock from the model.
    pub fn hide_mock_output(mut self) -> Self {
        self.gate.shows_output = false;
        self
    }

    /// Calls `listener` at each step.
    pub fn on_event(mut self, listener: impl Fn(&AuthorEvent) + Send + Sync + 'static) -> Self {
        self.listeners.push(Arc::new(listener));
        self
    }

    /// Starts on a request: scripts must fit its signature and examples, and are saved with its words.
    pub fn brief(mut self, brief: impl Into<Brief>) -> Self {
        self.brief = brief.into();
        self.gate.start(&self.brief);
        self
    }

    /// What the model must know: the API's types, the rules and the guide.
    pub fn instructions(&self) -> Result<String> {
        self.prompts.render("system", &self.values(true))
    }

    /// The tools' names, descriptions and JSON Schemas.
    pub fn definitions(&self) -> Result<Vec<Tool>> {
        Step::ALL
            .into_iter()
            .filter(|step| {
                *step != Step::Search || self.searches() || self.look_up("", 0).0 != json!([])
            })
            .map(|step| step.tool(&self.prompts))
            .collect()
    }

    /// Answers a call. A fault of the model's is an answer; an error is a fault of the settings.
    pub async fn call(&mut self, call: &ToolCall) -> Result<ToolAnswer> {
        self.judge(reading::of_call(call, false), true, usize::MAX >> 40).await
    }

    pub(super) fn tell(&self, event: impl FnOnce() -> AuthorEvent) {
        if !self.listeners.is_empty() {
            let event = event();
            self.listeners.iter().for_each(|listener| listener(&event));
        }
    }

    /// What the opening templates are given.
    pub(super) fn values(&self, tools: bool) -> Value {
        let spec = &self.gate.spec;
        let brief = &self.brief;
        let shown = brief.examples.iter().filter(|it| !it.held_out);
        let examples: Vec<_> = shown
            .map(|it| json!({ "input": it.input.to_string(), "output": it.output.to_string() }))
            .collect();
        let searches = self.searches();
        let (skills, sections) = self.look_up(&brief.request, 1);
        json!({
            "skills": skills,
            "sections": sections,
            "types": if searches { outline(spec) } else { spec.typescript() }.trim_end(),
            "search": searches,
            "likely": searches.then(|| found(spec, &brief.request, 3500).trim_end().to_owned()),
            "api": spec.scope().api_name(),
            "request": brief.request,
            "examples": examples,
            "previous": brief.previous.as_ref().map(|it| it.code().trim_end()),
            "problems": [],
            "failure": brief.failure,
            "tables": spec.methods().any(|method| method.row().is_some()),
            "decimals": spec.has_decimals() || spec.input().is_some(),
            "hidden": self.gate.placeholders.are_used(),
            "chat": brief.history.is_some(),
            "shared": null,
            "guide": self.guide.trim(),
            "today": self.gate.mock.date().to_string(),
            "tools": tools,
            "input": spec.input().is_some(),
            "output": spec.output().is_some(),
        })
    }

    pub(super) async fn judge(
        &mut self,
        intent: Intent,
        tools: bool,
        turns_left: usize,
    ) -> Result<ToolAnswer> {
        let Use { step, code, mock } = match intent {
            Ok(intent) => intent,
            Err(lapse) => {
                let text = self.prompts.render(
                    "notice",
                    &json!({ "lapse": lapse, "tools": tools, "turns_left": turns_left }),
                )?;
                return Ok(ToolAnswer {
                    text,
                    script: None,
                    problem: Some("its reply held no whole script".into()),
                });
            }
        };
        let span = tracing::info_span!(
            "execute_tool",
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = step.name()
        );
        if step == Step::Search {
            let values = json!({ "found": span.in_scope(|| self.gate.spec.excerpt(&code)).trim_end(), "sections": self.look_up(&code, SECTIONS_FOUND).1, "turns_left": turns_left });
            self.tell(|| AuthorEvent::Examined { step, code, problem: None });
            return Ok(ToolAnswer {
                text: self.prompts.render("found", &values)?,
                script: None,
                problem: None,
            });
        }
        let code = self.gate.unescaped(code).await;
        let report = match &mock {
            Some(results) => self.gate.test_with(&code, results).instrument(span).await?,
            None => self.gate.examine(step, &code).instrument(span).await?,
        };
        // On the last turn no word would reach the model, so a doubt is the user's to weigh.
        let passes = report.errors.is_empty()
            && (self.gate.knew_of(&report.doubts) || turns_left == 0 && report.ran);
        let problem = report
            .errors
            .first()
            .or(report.doubts.first())
            .filter(|_| !passes)
            .map(ToString::to_string);
        self.tell(|| AuthorEvent::Examined { step, code: code.clone(), problem: problem.clone() });
        let script = (passes && step == Step::Commit).then(|| self.script(&code, &report));
        let mut values = json!(report);
        values["gives_nothing"] = report.doubts.iter().any(|doubt| doubt.stage == "answer").into();
        values["tools"] = tools.into();
        values["turns_left"] = turns_left.into();
        values["committed"] = script.is_some().into();
        let mut text = self.prompts.render("report", &values)?;
        if text.is_empty() {
            text = self.prompts.render(
                "notice",
                &json!({ "lapse": "none", "tools": tools, "turns_left": turns_left }),
            )?;
        }
        let text = super::hiding::without_texts_of_functions(&self.gate.mock.sandbox, &text)?;
        Ok(ToolAnswer { text, script, problem })
    }

    pub(super) fn script(&self, code: &str, report: &Report) -> Script {
        let spec = &self.gate.spec;
        let brief = self.brief.clone();
        let mut script = Script::new(crate::script::unfenced(code));
        script.request = Some(brief.request).filter(|it| !it.is_empty());
        script.comments = brief.previous.map(|it| it.comments).unwrap_or_default();
        script.input = brief.input;
        script.output = brief.output;
        script.examples = brief.examples;
        // A run checks the script again, and gives those warnings itself.
        script.doubts = report
            .doubts
            .iter()
            .filter(|doubt| doubt.stage != "check")
            .map(ToString::to_string)
            .collect();
        stamp(&mut script, spec, &report.prepared);
        script
    }
}

/// Gives a script what its file says of the API that it was checked against.
pub fn stamp(script: &mut Script, spec: &Spec, prepared: &Prepared) {
    prepared.record_types(spec, script);
    let parameter =
        spec.input().map(|input| format!("input: {}", type_text(&spec.types().inlined(input, 4))));
    script.wrapper = prepared.is_body.then(|| parameter.unwrap_or_default());
}

impl From<Mock> for Toolbox {
    fn from(mock: Mock) -> Self {
        Self::new(mock)
    }
}

impl std::fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Toolbox").finish_non_exhaustive()
    }
}
