//! What a reply may say, for a model that can be held to it token by token.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// How the text of a reply so far stands to a [`Constraint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fit {
    /// No allowed reply begins with it.
    Wrong,
    /// An allowed reply may begin with it.
    Start,
    /// It is an allowed reply, and the model stops here.
    Whole,
}

type Test = dyn Fn(&str) -> Fit + Send + Sync;

/// The replies that are allowed. See [`Model::follows_constraints`](super::Model::follows_constraints).
///
/// ```
/// use standin::model::{Constraint, Fit};
///
/// let constraint = Constraint::one_of(["yes.", "no."]);
/// assert_eq!(constraint.fit("ye"), Fit::Start);
/// assert_eq!(constraint.fit("no."), Fit::Whole);
/// assert_eq!(constraint.fit("maybe"), Fit::Wrong);
/// ```
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Constraint {
    name: String,
    #[serde(skip)]
    test: Arc<AssertUnwindSafe<Box<Test>>>,
}

impl Constraint {
    /// The replies that `test` allows. `name` stands for it where requests are recorded or compared.
    pub fn new(
        name: impl Into<String>,
        test: impl Fn(&str) -> Fit + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), test: Arc::new(AssertUnwindSafe(Box::new(test))) }
    }

    /// Exactly one of these texts. End them alike, as with a line break, if one begins another.
    pub fn one_of(texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let texts: Vec<String> = texts.into_iter().map(Into::into).collect();
        Self::new(format!("one of {texts:?}"), move |written| {
            if texts.iter().any(|it| it == written) {
                Fit::Whole
            } else if texts.iter().any(|it| it.starts_with(written)) {
                Fit::Start
            } else {
                Fit::Wrong
            }
        })
    }

    /// Judges what a model has written so far, which does not include the request's prefill.
    pub fn fit(&self, written: &str) -> Fit {
        (self.test.0)(written)
    }
}

impl PartialEq for Constraint {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Constraint").field(&self.name).finish()
    }
}

/// One of the replies that a model found within a [`Constraint`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alternative {
    /// The reply.
    pub text: String,
    /// How likely the model was to write just this, unconstrained: from 0 to 1.
    pub chance: f64,
}

impl Alternative {
    /// A reply and its chance.
    pub fn new(text: impl Into<String>, chance: f64) -> Self {
        Self { text: text.into(), chance }
    }
}
