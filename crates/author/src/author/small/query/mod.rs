//! Questions about tables. A small model is far better at SQL than at joins and groups in
//! TypeScript, and a query is short. So it writes one, and the script is made from that.

mod emit;
mod form;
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
use form::Form;
use parse::Stop;
use tables::Tables;

const HELPERS: &str = include_str!("helpers.ts");
const OPENING: &str = "```sql\n";
/// Stands between a query and the form of its answer.
const BEFORE_FORM: &str = "\n```\nForm:";
/// Begins the comment in which a script keeps its query.
const COMMENT: &str = "// Made from a query, as ";

/// A request for a query, and the tables that it is about.
pub(super) struct QueryPrompt {
    pub request: Request,
    tables: Arc<Tables>,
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
        let mut add_turn =
            |declarations: &mut String, request: &str, (query, form): (&str, &str)| -> Result<()> {
                let question =
                    json!({ "tables": std::mem::take(declarations), "request": request });
                messages.push(Message::User(prompts.render("small_query_request", &question)?));
                messages.push(Message::Assistant(Reply::text(format!(
                    "{OPENING}{query}{BEFORE_FORM} {form}."
                ))));
                Ok(())
            };
        let mut declarations = library.types(|_| true);
        for example in &library.examples {
            if let [query, form] = example.lines[..] {
                add_turn(&mut declarations, example.question, (query, form))?;
            }
        }
        let mut declarations = tables.declarations();
        for (request, reply) in earlier {
            add_turn(&mut declarations, request, reply)?;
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
    match parse::query(text, tables) {
        Ok(_) => Fit::Whole,
        Err(Stop::Unfinished) => Fit::Start,
        Err(Stop::Wrong) => Fit::Wrong,
    }
}

impl QueryPrompt {
    /// None unless the query keeps to the request's constraint.
    /// `form` is the reply to [`form_request`](Self::form_request), if there is one.
    pub fn script(&self, query: &str, form: Option<&str>) -> Option<String> {
        let parsed = parse::query(query, &self.tables).ok()?;
        let forms = Form::all_for(&parsed);
        let form = forms.iter().find(|it| form == Some(&form_reply(**it))).unwrap_or(&forms[0]);
        let body = emit::script(*form, &parsed, &self.tables)?;
        let script = format!("{COMMENT}{}: {}\n{body}", form.name(), query.trim());
        Some(helpers::appended(&script, HELPERS))
    }

    /// A query's rows in a form in which they can be compared with those of another.
    pub fn rows_script(&self, query: &str) -> Option<String> {
        let parsed = parse::query(query, &self.tables).ok()?;
        let form = if form::is_about_one_column(&parsed) { Form::List } else { Form::Arrays };
        Some(helpers::appended(&emit::script(form, &parsed, &self.tables)?, HELPERS))
    }

    /// Asks what the answer to a query should look like, if there is a choice.
    pub fn form_request(&self, query: &str) -> Option<Request> {
        let forms = Form::all_for(&parse::query(query, &self.tables).ok()?);
        (forms.len() > 1).then(|| Request {
            prefill: Some(format!("{OPENING}{}{BEFORE_FORM}", query.trim())),
            constraint: Some(Constraint::one_of(forms.into_iter().map(form_reply))),
            ..self.request.clone()
        })
    }
}

fn form_reply(form: Form) -> String {
    format!(" {}.", form.name())
}

/// The query and the form that a script was made from, if it was made from one.
fn reply_in(script: &str) -> Option<(&str, &str)> {
    let (form, query) = script.lines().next()?.strip_prefix(COMMENT)?.split_once(": ")?;
    Some((query, form))
}
