//! The one error type.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{ApiCall, Diagnostic, Private, Remedy, Unmatched};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in the words that the command's JSON output uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The script does not parse.
    Syntax,
    /// The script does not check.
    Type,
    /// The script threw, or can never finish.
    Exception,
    /// A call's arguments, or `input`, broke their schema.
    Argument,
    /// A method failed and the script did not catch it.
    Api,
    /// A value cannot cross the sandbox's boundary unharmed.
    Value,
    /// Time, memory, stack, size or calls ran out.
    Limit,
    /// A saved script no longer fits the API.
    Drift,
    /// A write was refused.
    Denied,
    /// No failure: the run waits for approval. [`Error::run`] names it, and [`Error::waiting`] has the calls.
    Paused,
    /// A write was sent, and whether it happened is not known.
    UnknownOutcome,
    /// The model could not be reached, or committed nothing that passes.
    Model,
    /// A source cannot be read.
    Source,
    /// Settings are wrong.
    Config,
}

impl ErrorKind {
    /// Whether a script may catch a call's error of this kind.
    pub(crate) fn is_catchable(self) -> bool {
        matches!(self, Self::Api | Self::Argument | Self::Value)
    }

    #[doc(hidden)]
    pub fn summary(self) -> &'static str {
        match self {
            Self::Syntax => "the script does not parse",
            Self::Type => "the script does not check",
            Self::Exception => "the script threw an error",
            Self::Argument => "an argument broke its schema",
            Self::Api => "a method of the API failed",
            Self::Value => "a value could not leave or enter the sandbox",
            Self::Limit => "the run reached a limit",
            Self::Drift => "the script no longer fits the API",
            Self::Denied => "a write was denied",
            Self::Paused => "the run waits for approval",
            Self::UnknownOutcome => "a write may or may not have happened",
            Self::Model => "the model failed",
            Self::Source => "a source could not be read",
            Self::Config => "the settings are wrong",
        }
    }
}

/// What sets an error apart from others of its [kind](ErrorKind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// There is no such run, session, function, schedule or model.
    NotFound,
    /// It is there, and its state does not allow this: a run has moved on or ended, or a name is taken.
    Conflict,
    /// It is not this caller's to do: the run began for another user, or against other sources.
    Forbidden,
    /// The request does not fit the model's context.
    PromptTooLong,
    /// Whoever sent the request to a server has stopped it.
    Stopped,
}

/// A place in a script as it was written. Both numbers count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The line.
    pub line: u32,
    /// The column.
    pub column: u32,
}

/// A script that a model wrote, and that was not committed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Draft {
    /// Its TypeScript.
    pub code: String,
    /// The first thing wrong with it.
    pub problem: String,
}

impl Draft {
    #[doc(hidden)]
    pub fn new(code: String, problem: String) -> Self {
        Self { code, problem }
    }
}

/// Why a model's server gave no reply, where that changes what is done next.
#[derive(Clone, Copy, PartialEq)]
pub enum ModelFault {
    /// The model or a filter declined, and would again.
    Refusal,
    /// The earlier replies in the request were too long, or their reasoning was not accepted.
    Transcript,
}

/// A script's fault that says more of the script than of its data.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mistake {
    /// It used a name that nothing declares.
    UnknownName,
    /// It called what is no function.
    NotCallable,
    /// It sent out a function, a promise, an iterator or a cycle.
    NotData,
}

/// What is known of a real run, however it stopped.
#[derive(Clone, Default)]
pub struct RunFacts {
    /// Its id, if it is in a journal.
    pub id: Option<String>,
    pub made: Vec<ApiCall>,
    pub waiting: Vec<ApiCall>,
    pub revision: Option<usize>,
    pub wrote: bool,
    pub unmatched: Vec<Unmatched>,
}

/// Any failure.
///
/// It is always safe to print or log: where the text may hold real data, as after a real run,
/// `Display` and `Debug` give only the kind and the place, and [`message`](Self::message) has
/// the rest.
///
/// ```
/// use standin::{Error, ErrorKind};
///
/// let error = Error::new(ErrorKind::Model, "the server is down");
/// assert_eq!(error.kind(), ErrorKind::Model);
/// assert_eq!(error.to_string(), "the server is down");
/// ```
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    /// The problem, and then the remedy in the library's words.
    message: String,
    problem_length: usize,
    remedy: Option<Remedy>,
    reason: Option<Reason>,
    code: Option<String>,
    private: bool,
    run: RunFacts,
    place: Option<Place>,
    diagnostics: Vec<Diagnostic>,
    logs: Vec<String>,
    warnings: Vec<String>,
    text: Option<String>,
    draft: Option<Draft>,
    model_fault: Option<ModelFault>,
    mistake: Option<Mistake>,
}

impl Error {
    /// An error whose message holds no real data.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Inner {
            kind,
            problem_length: message.len(),
            message,
            remedy: None,
            reason: None,
            code: None,
            private: false,
            run: RunFacts::default(),
            place: None,
            diagnostics: Vec::new(),
            logs: Vec::new(),
            warnings: Vec::new(),
            text: None,
            draft: None,
            model_fault: None,
            mistake: None,
        }))
    }

    /// A `Config` error for one of these reasons.
    pub fn because(reason: Reason, message: impl Into<String>) -> Self {
        Self::config(message).with_reason(reason)
    }

    /// An error of the kind `Config`.
    pub fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// Says what sets it apart.
    pub fn with_reason(mut self, reason: impl Into<Option<Reason>>) -> Self {
        self.0.reason = reason.into();
        self
    }

    /// Says what its user can do, in place of any earlier remedy.
    pub fn with_remedy(mut self, remedy: impl Into<Option<Remedy>>) -> Self {
        let inner = &mut *self.0;
        inner.message.truncate(inner.problem_length);
        inner.remedy = remedy.into();
        if let Some(remedy) = &inner.remedy {
            inner.message += &format!("; {remedy}");
        }
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The whole text, which after a real run may quote real data.
    pub fn message(&self) -> Private<&str> {
        Private::new(&self.0.message)
    }

    /// The [`message`](Self::message) without its remedy, for a front end that words that itself.
    pub fn problem(&self) -> Private<&str> {
        Private::new(&self.0.message[..self.0.problem_length])
    }

    /// What its user can do, where that depends on the front end.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.0.remedy.as_ref()
    }

    /// What sets it apart from others of its kind, such as a run that is not found.
    pub fn reason(&self) -> Option<Reason> {
        self.0.reason
    }

    /// The code of a method's error that the script did not catch, such as one of your [`ErrorCodes`](crate::ErrorCodes).
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    pub(crate) fn with_code(mut self, code: Option<String>) -> Self {
        self.0.code = code;
        self
    }

    /// Where in the script it went wrong.
    pub fn place(&self) -> Option<Place> {
        self.0.place
    }

    /// What `check` found, when that is why the script was refused.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// What the script logged before it failed.
    pub fn logs(&self) -> Private<&[String]> {
        Private::new(&self.0.logs)
    }

    /// What the run had noticed before it failed.
    pub fn warnings(&self) -> Private<&[String]> {
        Private::new(&self.0.warnings)
    }

    /// The terms that had matched nothing. A paused run's write may wait for that reason.
    pub fn unmatched(&self) -> Private<&[Unmatched]> {
        Private::new(&self.0.run.unmatched)
    }

    /// Whether the run had sent a write before it failed. If so, running it again may repeat that.
    pub fn wrote(&self) -> bool {
        self.0.run.wrote
    }

    /// The writes that the run had applied before it failed or paused, in their order.
    pub fn made(&self) -> Private<&[ApiCall]> {
        Private::new(&self.0.run.made)
    }

    /// Of a paused run: the revision at which it waits for [these calls](Self::waiting).
    pub fn revision(&self) -> Option<usize> {
        self.0.run.revision
    }

    /// The run's id, if it is in a journal.
    pub fn run(&self) -> Option<&str> {
        self.0.run.id.as_deref()
    }

    /// The calls that a paused run waits to make, or that a dry run had planned when it failed.
    pub fn waiting(&self) -> Private<&[ApiCall]> {
        Private::new(&self.0.run.waiting)
    }

    /// What a model said in place of a script, such as a question.
    pub fn text(&self) -> Private<Option<&str>> {
        Private::new(self.0.text.as_deref())
    }

    /// The last script that a model wrote, if it committed none.
    pub fn draft(&self) -> Private<Option<&Draft>> {
        Private::new(self.0.draft.as_ref())
    }

    /// Whether a model or its provider's content filter declined the request.
    pub fn is_refusal(&self) -> bool {
        self.0.model_fault == Some(ModelFault::Refusal)
    }

    #[doc(hidden)]
    pub fn is_about_transcript(&self) -> bool {
        self.0.model_fault == Some(ModelFault::Transcript)
    }

    #[doc(hidden)]
    pub fn with_model_fault(mut self, fault: Option<ModelFault>) -> Self {
        self.0.model_fault = fault;
        self
    }

    #[doc(hidden)]
    pub fn with_text(mut self, text: &str) -> Self {
        self.0.text = Some(text.into());
        self
    }

    #[doc(hidden)]
    pub fn with_draft(mut self, draft: Option<Draft>) -> Self {
        self.0.draft = draft;
        self
    }

    #[doc(hidden)]
    pub fn of_run(mut self, run: RunFacts) -> Self {
        self.0.run = run;
        self
    }

    #[doc(hidden)]
    pub fn mistake(&self) -> Option<Mistake> {
        self.0.mistake
    }

    pub(crate) fn with_mistake(mut self, mistake: Option<Mistake>) -> Self {
        self.0.mistake = mistake;
        self
    }

    #[doc(hidden)]
    pub fn at(mut self, place: Option<Place>) -> Self {
        self.0.place = place;
        self
    }

    pub(crate) fn with_diagnostics(mut self, diagnostics: Vec<Diagnostic>) -> Self {
        self.0.diagnostics = diagnostics;
        self
    }

    #[doc(hidden)]
    pub fn with_output(mut self, logs: Vec<String>, warnings: Vec<String>) -> Self {
        self.0.logs = logs;
        self.0.warnings = warnings;
        self
    }

    /// Whether its [`message`](Self::message) may quote real data, and so is left out of `Display` and `Debug`.
    pub fn is_private(&self) -> bool {
        self.0.private
    }

    /// Keeps the message out of `Display` and `Debug`, since it may quote real data.
    pub fn private(mut self) -> Self {
        self.0.private = true;
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inner { kind, message, private, place, .. } = &*self.0;
        f.write_str(if *private { kind.summary() } else { message })?;
        if let Some(place) = place {
            write!(f, " (line {})", place.line)?;
        }
        if *private {
            f.write_str("; the cause may quote real data, so read it with `message().expose()`")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}
