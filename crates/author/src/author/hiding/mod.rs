//! Keeps personal text of a request from the model, which works with placeholders from start to end.
//!
//! The mock never sees the real text either, or a test's result could spell it out.

mod detect;
mod placeholders;
mod search;

use std::sync::{Arc, LazyLock};

use regex::Regex;

pub use placeholders::Placeholders;

use super::{Assignment, Author};
use crate::model::{Model, Protocol};
use crate::{Result, Sandbox, Script};

/// What a placeholder stands for. The model is told this much.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Text,
    Email,
    Phone,
    Card,
    Iban,
    Ssn,
}

/// A `RegExp` that is made from a variable. One made from a literal gets its text escaped.
static BUILT_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"RegExp\((?:\s*[A-Za-z_]|[^\n]*(?:\$\{|["'`]\s*\+\s*[A-Za-z_]))"#)
        .expect("it is tested")
});

type Detector = dyn Fn(&str) -> Vec<String> + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct Hiding {
    sends_identifiers: bool,
    detectors: Vec<Arc<Detector>>,
    /// A user's words that reach the model as a guide.
    instructions: String,
}

impl Author {
    /// The embedded model runs in this process, and is too small to carry a placeholder.
    #[doc(hidden)]
    pub fn hides_text(&self) -> bool {
        self.model.is_remote() || self.model.protocol() != Protocol::Prefill
    }

    /// Keeps this text of a request from the model, in any case and with any accents.
    ///
    /// The model is sent a placeholder, and the committed script has the real text in its place. E-mail addresses
    /// and phone, card, IBAN and US social security numbers are kept from it unasked.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// let model = standin::model::Scripted::commits(r#"return "Dear Hidden_1_Text";"#);
    /// let author = standin::Author::new(model, standin::Mock::generated(Default::default()));
    /// let script = author.hide("Ilse").write("Greet Ilse").await?;
    /// assert_eq!(script.code(), r#"return "Dear Ilse";"#);
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub fn hide(self, text: &str) -> Self {
        let text = text.to_owned();
        self.hide_found_by(move |_| vec![text.clone()])
    }

    /// Shows `detector` each request, earlier ones of a conversation too, and [hides](Self::hide) the texts that it gives.
    pub fn hide_found_by(
        mut self,
        detector: impl Fn(&str) -> Vec<String> + Send + Sync + 'static,
    ) -> Self {
        self.hiding.detectors.push(Arc::new(detector));
        self
    }

    /// Adds a chat client's instructions to the guide. They are a user's words, as a request is.
    #[doc(hidden)]
    pub fn instructed(mut self, instructions: &str) -> Self {
        self.hiding.instructions = instructions.into();
        Self { tools: self.tools.guide(instructions), ..self }
    }

    /// The texts of a request that it would hide.
    #[doc(hidden)]
    pub fn hidden_in(&self, request: &str) -> Vec<String> {
        let mut placeholders = Placeholders::default();
        _ = placeholders.add(self.hiding.found_in(request));
        placeholders.texts_in(request)
    }

    /// **Sends the addresses and numbers in a request as they are.** What you name for [hiding](Self::hide) stays hidden.
    pub fn send_identifiers(mut self) -> Self {
        self.hiding.sends_identifiers = true;
        self
    }
}

impl Hiding {
    fn found_in(&self, words: &str) -> Vec<(String, Kind)> {
        let identifiers = (!self.sends_identifiers).then(|| detect::identifiers(words));
        let identifiers =
            identifiers.into_iter().flatten().map(|(text, kind)| (text.to_owned(), kind));
        let chosen = self.detectors.iter().flat_map(|detector| detector(words));
        identifiers.chain(chosen.map(|text| (text, Kind::Text))).collect()
    }
}

impl Assignment<'_> {
    fn placeholders(&mut self) -> &mut Placeholders {
        &mut self.tools.gate.placeholders
    }

    /// Replaces hidden text in all of the brief that a model is sent, oldest first, so that numbers stay from turn to turn.
    pub(super) async fn hide_in_brief(&mut self) -> Result<()> {
        let mut brief = self.tools.brief.clone();
        let turns = || brief.history.iter().flatten();
        let requests = turns().map(|turn| &*turn.request).chain([&*brief.request]);
        let code = brief.previous.as_ref().map(|it| it.code().replace("\\n", " "));
        let words = requests.chain(code.as_deref()).chain([&*self.author.hiding.instructions]);
        let words = words.filter(|words| !words.is_empty());
        let mut found: Vec<_> =
            words.flat_map(|words| self.author.hiding.found_in(words)).collect();
        let remembered = turns()
            .flat_map(|turn| &turn.hidden)
            .chain(brief.previous.iter().flat_map(|it| &it.hidden));
        found.extend(remembered.map(|text| (text.clone(), Kind::Text)));
        if found.is_empty() {
            return Ok(());
        }
        self.placeholders().add(found)?;
        if !self.author.hides_text() {
            return Ok(());
        }
        self.tools.guide = self.tools.gate.placeholders.hide_in_words(&self.tools.guide);
        for turn in brief.history.iter_mut().flatten() {
            turn.request = self.placeholders().hide_in_words(&turn.request);
            if let Some(code) = &mut turn.script {
                *code = self.hide_in_code(code).await;
            }
            for text in turn.words.iter_mut().chain(&mut turn.result) {
                *text = self.placeholders().hide_in_words(text);
            }
        }
        brief.request = self.placeholders().hide_in_words(&brief.request);
        if let Some(previous) = brief.previous.take() {
            let code = self.hide_in_code(previous.code()).await;
            brief.previous = Some(previous.with_code(code));
        }
        if let Some(message) = brief.failure.as_mut().and_then(|it| it.message.as_mut()) {
            *message = self.placeholders().hide_in_words(message);
        }
        for example in brief.examples.iter_mut().filter(|it| !it.held_out) {
            example.input = self.placeholders().hide_in_value(&example.input);
            example.output = self.placeholders().hide_in_value(&example.output);
        }
        self.tools.gate.show(&brief);
        self.tools.brief = brief;
        Ok(())
    }

    /// The same for what the user adds later.
    pub(super) fn hide_in_answer(&mut self, answer: &str) -> Result<String> {
        let found = self.author.hiding.found_in(answer);
        self.placeholders().add(found)?;
        Ok(if self.author.hides_text() {
            self.placeholders().hide_in_words(answer)
        } else {
            answer.into()
        })
    }

    async fn hide_in_code(&mut self, code: &str) -> String {
        let gate = &mut self.tools.gate;
        let prepared = gate.mock.sandbox.prepare(&gate.spec, code).await;
        gate.placeholders.hide_in_code(code, prepared.literals.as_deref())
    }

    /// The script as its user would have written it.
    pub(super) async fn restored(&self, script: Script) -> Script {
        let gate = &self.tools.gate;
        let code = gate.restored(script.code()).await;
        let mut script = script.with_code(code);
        for text in script.request.iter_mut().chain(&mut script.doubts) {
            *text = gate.placeholders.restore_in_words(text);
        }
        script.examples = gate.examples.clone();
        script.hidden = gate.placeholders.texts_in(script.request().unwrap_or_default());
        if gate.placeholders.has_pattern_signs() && BUILT_PATTERN.is_match(script.code()) {
            script.doubts.push("the script builds a regular expression, and the model did not know that the hidden text has signs such as + or ( in it; read that line".into());
        }
        script
    }
}

/// Saved functions run on the mock with their real text, which what they give may quote.
pub(super) fn without_texts_of_functions(sandbox: &Sandbox, answer: &str) -> Result<String> {
    let mut placeholders = Placeholders::default();
    placeholders.add(sandbox.hidden_texts().map(|text| (text.to_owned(), Kind::Text)).collect())?;
    let found = placeholders.texts_in(answer);
    Ok(found.iter().fold(answer.into(), |answer, text| answer.replace(text, "…")))
}
