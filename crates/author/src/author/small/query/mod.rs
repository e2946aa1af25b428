//! Questions about tables. A small model is far better at SQL than at joins and groups in
//! TypeScript, and a query is short. So it writes one, and the script is made from that.

mod emit;
mod parse;
mod tables;
mod tree;

use std::sync::Arc;

use serde_json::{Value, json};

use super::super::Assignment;
use super::examples::Library;
use super::{HISTORY, helpers};
use crate::Result;
use crate::emit::scope_text;
use crate::model::{Constraint, Fit, Message, Reply, Request};
use parse::Stop;
use tables::Tables;
use tree::Form;

const HELPERS: &str = include_str!("helpers.ts");
const OPENING: &str = "```sql\n--";
/// Begins the comment in which a script keeps its query.
const COMMENT: &str = "// Made from this query, as ";

/// A request for a query, and the tables that it is about.
pub(super) struct QueryPrompt {
    pub request: Request,
    tables: Arc<Tables>,
}

/// What is made of one reply.
pub(super) struct Translation {
    pub query: String,
    pub script: String,
    /// The same query with its rows as arrays, so that replies can be compared whatever their form.
    pub bare_rows: String,
}

impl Assignment<'_> {
    /// None unless the API is all tables, and the request is a question that needs nothing else.
    pub(super) fn query_prompt(&self, mut values: Value) -> Result<Option<QueryPrompt>> {
        let spec = &self.tools.gate.spec;
        let is_function = spec.input().is_some() || spec.output().is_some();
        let earlier = self.history(HISTORY).iter().filter_map(|turn| {
            turn.script.as_ref().map(|script| Some((&turn.request, reply_in(script)?)))
        });
        let Some(earlier) = earlier.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let tables = Tables::of(spec, &self.subject());
        let Some(tables) = tables.filter(|_| !is_function && scope_text(spec).trim().is_empty())
        else {
            return Ok(None);
        };

        let prompts = &self.tools.prompts;
        let mut messages = vec![Message::System(prompts.render("small_query_system", &values)?)];
        let text = prompts.render("small_query_examples", &values)?;
        let library = Library::read(&text);
        let mut add_turn = |declarations: &mut String, request: &str, reply: &str| -> Result<()> {
            let question = json!({ "tables": std::mem::take(declarations), "request": request });
            messages.push(Message::User(prompts.render("small_query_request", &question)?));
            messages.push(Message::Assistant(Reply::text(format!("{OPENING} {reply}\n```"))));
            Ok(())
        };
        let mut declarations = library.types(|_| true);
        for example in &library.examples {
            add_turn(&mut declarations, example.question, &example.lines.join("\n"))?;
        }
        let mut declarations = tables.declarations();
        for (request, reply) in earlier {
            add_turn(&mut declarations, request, &reply)?;
        }
        values["tables"] = declarations.into();
        messages.push(Message::User(prompts.render("small_query_request", &values)?));

        let tables = Arc::new(tables);
        let known = tables.clone();
        let constraint = Constraint::new("a query of these tables", move |text| fit(text, &known));
        let prefill = Some(OPENING.into());
        let request = Request { prefill, constraint: Some(constraint), ..Request::new(messages) };
        Ok(Some(QueryPrompt { request, tables }))
    }
}

fn fit(text: &str, tables: &Tables) -> Fit {
    match parse::reply(text, tables) {
        Ok(_) => Fit::Whole,
        Err(Stop::Unfinished) => Fit::Start,
        Err(Stop::Wrong) => Fit::Wrong,
    }
}

impl QueryPrompt {
    /// None unless the reply keeps to the request's constraint.
    pub fn translate(&self, reply: &str) -> Option<Translation> {
        let (form, query) = parse::reply(reply, &self.tables).ok()?;
        let (form_name, text) = reply.trim().split_once('\n')?;
        let script =
            |form| Some(helpers::appended(&emit::script(form, &query, &self.tables)?, HELPERS));
        Some(Translation {
            query: text.trim().trim_end_matches(';').into(),
            script: format!("{COMMENT}{form_name}: {}\n{}", text.trim(), script(form)?),
            bare_rows: script(Form::Arrays)?,
        })
    }
}

/// The reply that a script was made from, if it was made from one.
fn reply_in(script: &str) -> Option<String> {
    let (form, query) = script.lines().next()?.strip_prefix(COMMENT)?.split_once(": ")?;
    Some(format!("{form}\n{query}"))
}
