//! Conversations, in memory or in the journal's database. Each token has its own.

use serde_json::json;

use super::KeyValueStore;
use super::request::RequestContext;
use crate::{Error, ErrorKind, History, Reason, Result};

/// For each token. Past this, the one that has been idle longest is forgotten.
const MAX_SESSIONS: u32 = 1000;

/// Its methods block.
pub(super) struct Sessions<'s> {
    store: &'s dyn KeyValueStore,
    namespace: String,
}

impl RequestContext {
    pub async fn with_sessions<T: Send + 'static>(
        &self,
        work: impl FnOnce(Sessions<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let namespace = self.namespace("sessions");
        self.state.with_store(move |store| work(Sessions { store, namespace })).await
    }
}

impl Sessions<'_> {
    pub fn start(&self, history: &History) -> Result<String> {
        let id = format!("{:016x}", fastrand::u64(..));
        self.save(&id, history).map(|()| id)
    }

    pub fn save(&self, id: &str, history: &History) -> Result<()> {
        self.store.put(&self.namespace, id, &json!(history).to_string(), MAX_SESSIONS)
    }

    pub fn get(&self, id: &str) -> Result<History> {
        let absent = || Error::because(Reason::NotFound, format!("there is no session {id:?}"));
        let text = self.store.get(&self.namespace, id)?.ok_or_else(absent)?;
        serde_json::from_str(&text).map_err(|error| {
            Error::new(ErrorKind::Source, format!("cannot read session {id}: {error}"))
        })
    }

    /// Its history, and a claim to keep for the length of a turn. Dropping that blocks too.
    pub fn take_turn(&self, id: &str) -> Result<(History, Box<dyn Send>)> {
        self.get(id)?;
        let busy = || Error::because(Reason::Conflict, "this session is in the middle of a turn");
        let claim = self.store.lock(&format!("session {id}"))?.ok_or_else(busy)?;
        Ok((self.get(id)?, claim))
    }

    pub fn ids(&self) -> Result<Vec<String>> {
        Ok(self.store.keys(&self.namespace)?.into_iter().map(|(id, _)| id).collect())
    }

    pub fn end(&self, id: &str) -> Result<()> {
        let _turn = self.take_turn(id)?;
        self.store.delete(&self.namespace, id).map(drop)
    }
}
