//! The texts that the user keeps from the model, and the offer to hide a name.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use heck::ToSnakeCase;
use serde_json::json;
use standin::model::Model;
use standin::schema::{Kind, Schema};
use standin::{Author, Limits, Result, Runner, Sandbox, Script};

use crate::output::{ask, is_interactive, printable};
use crate::progress::Progress;
use crate::sources::Api;

/// The time for looking through one table, so that a large one does not hold up each request.
const SEARCH_TIME: Duration = Duration::from_secs(5);

/// A column with one of these words in its own name may hold people's names.
const PEOPLE: &str = "name surname firstname lastname fullname username nickname customer client patient employee owner \
    manager contact person author user member student doctor physician rep agent assignee buyer seller tenant passenger \
    recipient sender nom nombre apellido vorname nachname kunde";
/// Unless it also has one of these.
const THINGS: &str = "id code type status segment country city state region product item file category plan email phone";

/// Clones share what the user has chosen.
#[derive(Clone)]
pub struct Hider {
    choices: Arc<Mutex<Choices>>,
    reader: Runner,
    /// Each table that has columns of names, with those. None where no offer is made.
    tables: Vec<(String, Vec<String>)>,
}

#[derive(Default)]
struct Choices {
    hidden: Vec<String>,
    /// In lower case.
    offered: HashSet<String>,
}

fn holds_names(name: &str, schema: &Schema) -> bool {
    let name = name.to_snake_case();
    let has = |list: &str| name.split('_').any(|word| list.split_whitespace().any(|it| it == word));
    let is_text =
        schema.members().iter().any(|it| it.kind == Kind::String && it.format().is_none());
    is_text && has(PEOPLE) && !has(THINGS)
}

impl Hider {
    /// `named` are hidden already, and so are not offered.
    pub fn new(api: &Api, author: &Author, named: &[String]) -> Self {
        let offers = is_interactive() && author.model().is_remote();
        // A program's own methods are its real API, which nothing calls before a script is committed.
        let is_own = |name: &str| {
            crate::sources::OWN.get().is_some_and(|(own, _)| own.spec().get(name).is_some())
        };
        let tables = api.tables().into_iter().filter(|it| offers && !is_own(it.method.name()));
        let tables = tables.map(|table| {
            let columns = table.columns.iter().filter(|(name, schema)| holds_names(name, schema));
            (
                table.method.name().to_owned(),
                columns.map(|(name, _)| (*name).to_owned()).collect::<Vec<_>>(),
            )
        });
        let mut limits = Limits::default();
        limits.time = SEARCH_TIME;
        let offered = named.iter().chain(&api.hidden).map(|it| it.to_lowercase()).collect();
        Self {
            choices: Arc::new(Mutex::new(Choices { hidden: Vec::new(), offered })),
            reader: api.reader(Sandbox::new().limits(limits)),
            tables: tables.filter(|(_, columns)| !columns.is_empty()).collect(),
        }
    }

    fn choices(&self) -> MutexGuard<'_, Choices> {
        self.choices.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An author that hides whatever is chosen from now on.
    pub fn apply(&self, author: Author) -> Author {
        let own = self.clone();
        author.hide_found_by(move |_| own.choices().hidden.clone())
    }

    pub fn hide(&self, text: &str) {
        let mut choices = self.choices();
        choices.offered.insert(text.to_lowercase());
        choices.hidden.push(text.into());
    }

    /// Asks about each name of the data that the request has. Only the user's answer changes what is sent.
    pub async fn offer(&self, request: &str, progress: &Progress) -> Result<()> {
        let script = Script::new(include_str!("../scripts/names.ts")).with_input(json!({}));
        for (method, columns) in &self.tables {
            progress.say("looking for names in the request");
            let input = json!({ "request": request, "method": method, "columns": columns });
            // A table that is too large, or that the rules keep closed, makes no offer.
            let Ok(run) = self.reader.run_with(&script, &input).await else { continue };
            let found = run.value().expose().as_array().into_iter().flatten();
            for name in found.filter_map(|it| it.as_str()) {
                let question =
                    format!("{name:?} is a name in api.{method}. Keep it from the model?");
                if self.choices().offered.contains(&name.to_lowercase()) {
                    continue;
                }
                match progress.aside(|| agrees(&printable(&question)))? {
                    true => self.hide(name),
                    false => _ = self.choices().offered.insert(name.to_lowercase()),
                }
            }
        }
        Ok(())
    }
}

/// Only a plain no lets a name go.
fn agrees(question: &str) -> Result<bool> {
    loop {
        match ask(&format!("{question} [Y/n]")).as_deref() {
            Some("" | "y" | "yes") => return Ok(true),
            Some("n" | "no") => return Ok(false),
            Some(_) => {}
            None => return Err(crate::config("stopped, and nothing was sent")),
        }
    }
}
