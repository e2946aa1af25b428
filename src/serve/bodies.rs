//! What the requests of the JSON API hold.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Asking {
    pub request: String,
    /// The script's `input`. The model sees only its type.
    pub input: Option<Value>,
    /// The JSON Schema that the script's value must keep to.
    pub output: Option<Value>,
    /// The conversation that this is a turn of.
    pub session: Option<String>,
    pub model: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    /// How many agents stand between this request and a person.
    #[serde(default)]
    pub depth: u8,
    /// Texts of the request to keep from the model.
    #[serde(default)]
    pub hide: Vec<String>,
    /// The id of a question of the session, which this one takes the place of.
    pub retry: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Writing {
    pub request: String,
    /// A sample of the script's `input`. The model sees only its type.
    pub input: Option<Value>,
    /// Each has `input` and `output`, and perhaps `held_out`.
    #[serde(default)]
    #[schemars(with = "Vec<Value>")]
    pub examples: Vec<crate::Example>,
    pub model: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Code {
    /// TypeScript, or a saved script with its header.
    pub code: String,
    pub input: Option<Value>,
    /// What it is for, unless its header says.
    pub request: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
    /// Lets a function be saved over another.
    #[serde(default)]
    pub replace: bool,
    /// What a saved function does, whatever its header says. A model sees it.
    pub description: Option<String>,
    /// Texts of a saved function to keep from models.
    #[serde(default)]
    pub hide: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Amending {
    pub name: Option<String>,
    /// A model sees it.
    pub description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rerunning {
    /// In a session: the id of the question.
    pub question: Option<String>,
    /// An edit of the script.
    pub code: Option<String>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Refreshing {
    /// The id of the question.
    pub question: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Meaning {
    /// One of an outcome's `unmatched`, as it was given.
    #[schemars(with = "Value")]
    pub unmatched: crate::Unmatched,
    /// The values that the term stands for; none if the data has no such value.
    pub values: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Looking {
    pub column: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Annotating {
    /// Without it, the description is of the table.
    pub column: Option<String>,
    /// A model sees it. An empty one removes it.
    pub description: Option<String>,
    /// Whether a model is sent the column's values.
    pub reveal: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Paging {
    /// Which part of the answer, from 0.
    pub part: usize,
    /// Words that a row must have.
    pub search: String,
    /// A column's index.
    pub sort: Option<usize>,
    pub descending: bool,
    pub offset: usize,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Charting {
    /// Which part of the answer, from 0.
    pub part: usize,
    #[schemars(with = "Option<Value>")]
    pub options: crate::report::ChartOptions,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub(super) enum FileKind {
    Csv,
    Xlsx,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Downloading {
    pub kind: FileKind,
    /// One part of the answer, from 0. Without it, the file has all.
    pub part: Option<usize>,
    /// For CSV with semicolons and decimal commas.
    #[serde(default)]
    pub decimal_comma: bool,
}

/// What a request says after the `?` of its address.
#[derive(Clone, Default)]
pub(super) struct Options {
    /// `id`: the client's own name for the request, by which it can stop it.
    pub id: Option<String>,
    /// `plan_first`: as [`Runner::plan_first`](crate::Runner::plan_first).
    pub plans_first: bool,
    /// `repeat`: lets a script run again that has made writes.
    pub repeats: bool,
    /// `page`: the reply is in the form that the page shows.
    pub for_page: bool,
}

impl Options {
    pub fn read(query: &str) -> Self {
        let mut options = Self::default();
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            match &*name {
                "id" => options.id = Some(crate::text::clip(&value, 100)),
                "plan_first" => options.plans_first = value == "true",
                "repeat" => options.repeats = value == "true",
                "page" => options.for_page = value == "true",
                _ => {}
            }
        }
        options
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Calling {
    /// An earlier run that this one takes the place of. It is ended if it waits.
    pub replaces: Option<String>,
    pub input: Option<Value>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Starting {
    /// A conversation to carry on, as an earlier session gave it.
    #[schemars(with = "Option<Value>")]
    pub history: Option<crate::History>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Approving {
    /// That of the outcome or the record whose calls were looked at.
    pub revision: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolving {
    pub applied: bool,
    /// What an applied write gave.
    pub result: Option<Value>,
    /// Needed if several calls are unknown.
    pub call: Option<u64>,
}
