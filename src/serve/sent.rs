//! What went to a model for one question: the facts for a sentence, and the exact bytes.

use serde_json::{Value, json};

use super::api::ok;
use super::request::RequestContext;
use super::tables::lists_values;
use crate::model::Model;
use crate::{Author, Error, Reason, Result};

impl RequestContext {
    /// Keeps `requests` in memory under `id`, and says what was in them. That holds no real data.
    pub fn note_sent(
        &self,
        id: &str,
        author: &Author,
        requests: Vec<Value>,
        earlier_turns: usize,
    ) -> Value {
        let server = &self.state.server;
        let spec = self.sandbox.spec(author.tools.gate.mock.spec());
        let mut tables = 0;
        let mut columns = 0;
        let mut revealed = Vec::new();
        for method in spec.methods() {
            let Some(own) = spec.columns_of(method) else { continue };
            tables += 1;
            columns += own.len();
            let listed = own.iter().filter(|(_, schema)| lists_values(schema));
            revealed.extend(listed.map(|(name, _)| format!("{}.{name}", method.name())));
        }
        let bytes: usize = requests.iter().filter_map(|it| it["body"].as_str()).map(str::len).sum();
        let model = &author.model;
        let facts = json!({
            "to": model.host().unwrap_or_else(|| model.name()),
            "is_remote": model.is_remote(),
            "hides": author.hides_text(),
            "requests": requests.len(),
            "bytes": bytes,
            "tables": tables,
            "columns": columns,
            "methods": spec.methods().len() - tables,
            "revealed": revealed,
            "also": server.workspace.as_ref().map(|it| it.choices().also_sent).unwrap_or_default(),
            "earlier_turns": earlier_turns,
            "shares_results": server.shares,
            "other_model": self.current.live().has_remote_model(),
            "repairs": server.repairs > 0,
        });
        self.state.sent.put(&self.owner, id, requests, 2 * bytes);
        facts
    }

    pub fn sent(&self, id: &str) -> Result<Value> {
        let gone = || {
            Error::because(
                Reason::NotFound,
                "the exact text was kept only in memory, and is no longer there",
            )
        };
        ok(json!({ "requests": *self.state.sent.get(&self.owner, id).ok_or_else(gone)? }))
    }
}
