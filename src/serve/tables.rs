//! What is loaded: the sources, their tables and columns, and a look at their rows.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::ok;
use super::request::RequestContext;
use super::workspace::Choices;
use super::{answers, config};
use crate::model::Model;
use crate::report::{Part, type_name};
use crate::schema::{Kind, Schema};
use crate::{Effect, Error, Method, Reason, Result, Runner, Sandbox, Script, Spec};

const PREVIEW_ROWS: usize = 10;
/// As many as can be revealed.
const MAX_VALUES: usize = 500;
/// A table that takes longer to count is shown without a count.
const COUNT_TIME: Duration = Duration::from_secs(10);

/// Whether a column's type lists its values, so that a model is sent them.
pub(super) fn lists_values(schema: &Schema) -> bool {
    schema.members().iter().any(|member| match &member.kind {
        Kind::Array(item) => lists_values(item),
        kind => matches!(kind, Kind::Const(_)),
    })
}

impl RequestContext {
    pub fn sources(&self) -> Value {
        let server = &self.state.server;
        let live = self.current.live();
        let seen = self.toolbox().gate.mock.spec().clone();
        let choices = self.workspace().map(|it| it.choices()).ok();
        let source = |identity: &String| {
            let methods =
                live.spec().methods().filter(|it| live.identity_of(it.name()) == identity);
            let methods: Value =
                methods.map(|it| method_json(it, &seen, choices.as_ref())).collect();
            // It counts the calls of all users.
            let health = (!server.is_mounted).then(|| self.state.metrics.health(identity));
            let is_its_file = |name: &&String| {
                choices.as_ref().is_some_and(|it| it.folder.join(name).as_os_str() == &**identity)
            };
            let file = choices.iter().flat_map(|it| &it.files).find(is_its_file);
            json!({ "identity": identity, "methods": methods, "health": health, "file": file })
        };
        let model = |author: &crate::Author| {
            let model = &author.model;
            json!({ "name": model.name(), "remote": model.is_remote(), "host": model.host() })
        };
        let spec = self.sandbox.spec(&seen);
        let types = if standin_core::emit::is_large(&spec, 1 << 18) {
            standin_core::emit::outline(&spec)
        } else {
            spec.typescript()
        };
        let workspace = choices.as_ref().map(|it| json!({ "folder": it.folder.to_string_lossy(), "files": it.files, "problems": it.problems }));
        json!({
            "types": types,
            "sources": live.identities().iter().map(source).collect::<Value>(),
            "warnings": live.warnings().expose(),
            "models": server.authors.iter().map(model).collect::<Value>(),
            "shares_results": server.shares,
            "other_model": live.has_remote_model(),
            "allows_writes": self.current.allows_writes(),
            "keeps_conversations": server.keeps_conversations || server.is_shared,
            "workspace": workspace,
        })
    }

    /// It reads under the same rules as any script, and with nobody to ask and no journal.
    async fn read_for_preview(
        &self,
        method: &str,
        mut wanted: Value,
        time: Duration,
    ) -> Result<Value> {
        let live = self.current.live();
        let table = live.spec().get(method);
        let table = table.ok_or_else(|| {
            Error::because(Reason::NotFound, format!("there is no table {method:?}"))
        })?;
        if table.effect() != Effect::Read || table.required_arguments() > 0 {
            return Err(config(format!(
                "api.{method} has no preview, since it writes or needs arguments"
            )));
        }
        let mut sandbox = Sandbox::new();
        sandbox.limits = self.sandbox.limits;
        sandbox.limits.time = time.min(sandbox.limits.time);
        sandbox.isolation = self.sandbox.isolation.clone();
        let mut reader = Runner::new(live.clone()).sandbox(sandbox);
        reader.caller_mut().user.clone_from(&self.owner);
        if self.state.server.is_mounted {
            reader = reader.hide_causes();
        }
        wanted["method"] = method.into();
        let run = reader.run_with(&Script::new(include_str!("preview.ts")), &wanted).await?;
        Ok(run.into_value().expose())
    }

    pub async fn preview(&self, method: &str) -> Result<Value> {
        let is_a_table =
            self.current.live().spec().get(method).is_some_and(|it| it.row().is_some());
        let wanted =
            json!({ "what": if is_a_table { "rows" } else { "start" }, "most": PREVIEW_ROWS });
        let start = self.read_for_preview(method, wanted, Duration::MAX).await?;
        ok(
            json!({ "parts": Part::all_of(&start).iter().map(answers::describe).collect::<Value>() }),
        )
    }

    pub async fn count(&self, method: &str) -> Result<Value> {
        ok(
            json!({ "count": self.read_for_preview(method, json!({ "what": "count" }), COUNT_TIME).await? }),
        )
    }

    /// What revealing a column would send.
    pub async fn values(&self, method: &str, column: &str) -> Result<Value> {
        let wanted = json!({ "what": "values", "column": column, "most": MAX_VALUES + 1 });
        let values = self.read_for_preview(method, wanted, Duration::MAX).await?;
        if values.as_array().is_some_and(|it| it.len() > MAX_VALUES) {
            return Err(config(format!(
                "{column} has over {MAX_VALUES} different values, which is too many to reveal; name the ones that matter in your question"
            )));
        }
        ok(json!({ "values": values }))
    }
}

/// `seen` is the API as a model sees it.
fn method_json(real: &Method, seen: &Spec, choices: Option<&Choices>) -> Value {
    let name = real.name();
    let mut fields = json!({ "name": name, "effect": real.effect() });
    let Some(method) = seen.get(name) else { return fields };
    let own_words = |subject: &str| choices.and_then(|it| it.descriptions.get(subject)).cloned();
    fields["doc"] = json!(method.doc().map(|it| crate::text::clip(it, 300)));
    fields["can_preview"] =
        (method.effect() == Effect::Read && method.required_arguments() == 0).into();
    fields["description"] = json!(own_words(name));
    let column = |(column, schema): (&str, &Schema)| {
        let subject = format!("{name}.{column}");
        json!({
            "name": column, "type": type_name(schema), "doc": schema.doc, "description": own_words(&subject),
            "is_identifier": schema.is_primary_key() || schema.references().is_some() || crate::report::names_an_identifier(column),
            "is_revealed": lists_values(schema),
            "can_hide": choices.is_some_and(|it| it.revealed.contains(&subject)),
        })
    };
    if let Some(columns) = seen.columns_of(method).filter(|_| method.required_arguments() == 0) {
        fields["columns"] = columns.into_iter().map(column).collect();
    }
    fields
}
