//! Conversations, in memory or in the journal's database. Each token has its own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use serde_json::json;

use super::visit::Visit;
use super::{config, lock};
use crate::run::Shelves;
use crate::{Error, ErrorKind, History, Result, Turn};

/// For each token. Past either, the one that has been idle longest is forgotten.
const MAX_SESSIONS: u32 = 1000;
const MAX_TURNS: u32 = 5000;

pub(super) struct Sessions<'v> {
    shelves: &'v dyn Shelves,
    own: String,
    /// For chat clients, which send their history each time: turns by the requests that led to them.
    turns: String,
}

impl Visit {
    pub fn sessions(&self) -> Sessions<'_> {
        let owner = json!(self.owner);
        Sessions {
            shelves: &*self.state.shelves,
            own: format!("sessions of {owner}"),
            turns: format!("turns of {owner}"),
        }
    }
}

fn absent(id: &str) -> Error {
    config(format!("there is no session {id:?}"))
}

impl Sessions<'_> {
    pub fn start(&self, history: &History) -> Result<String> {
        let id = format!("{:016x}", fastrand::u64(..));
        self.save(&id, history).map(|()| id)
    }

    pub fn save(&self, id: &str, history: &History) -> Result<()> {
        self.shelves.put(&self.own, id, &json!(history).to_string(), MAX_SESSIONS)
    }

    pub fn get(&self, id: &str) -> Result<History> {
        let text = self.shelves.get(&self.own, id)?.ok_or_else(|| absent(id))?;
        serde_json::from_str(&text).map_err(|error| {
            Error::new(ErrorKind::Source, format!("cannot read session {id}: {error}"))
        })
    }

    /// Its history, and a claim to keep for the length of a turn.
    pub fn take_turn(&self, id: &str) -> Result<(History, Box<dyn Send>)> {
        self.get(id)?;
        let claim = self
            .shelves
            .hold(&format!("session {id}"))?
            .ok_or_else(|| config("this session is in the middle of a turn"))?;
        Ok((self.get(id)?, claim))
    }

    pub fn ids(&self) -> Result<Vec<String>> {
        Ok(self.shelves.keys(&self.own)?.into_iter().map(|it| it.0).collect())
    }

    pub fn end(&self, id: &str) -> Result<()> {
        let _turn = self.take_turn(id)?;
        self.shelves.take(&self.own, id).map(drop)
    }

    pub fn turn(&self, key: u64) -> Option<Turn> {
        serde_json::from_str(&self.shelves.get(&self.turns, &key.to_string()).ok()??).ok()
    }

    pub fn remember(&self, key: u64, turn: &Turn) -> Result<()> {
        self.shelves.put(&self.turns, &key.to_string(), &json!(turn).to_string(), MAX_TURNS)
    }
}

/// Nothing follows its changes, so it has no stamps.
#[derive(Default)]
pub(super) struct Memory {
    shelves: Mutex<HashMap<String, IndexMap<String, String>>>,
    held: Arc<Mutex<HashSet<String>>>,
}

struct Held(Arc<Mutex<HashSet<String>>>, String);

impl Drop for Held {
    fn drop(&mut self) {
        lock(&self.0).remove(&self.1);
    }
}

impl Shelves for Memory {
    fn get(&self, shelf: &str, key: &str) -> Result<Option<String>> {
        Ok(lock(&self.shelves).get(shelf).and_then(|it| it.get(key).cloned()))
    }

    fn put(&self, shelf: &str, key: &str, text: &str, most: u32) -> Result<()> {
        let mut shelves = lock(&self.shelves);
        let shelf = shelves.entry(shelf.into()).or_default();
        shelf.shift_remove(key);
        shelf.insert(key.into(), text.into());
        shelf.drain(..shelf.len().saturating_sub(most as usize));
        Ok(())
    }

    fn take(&self, shelf: &str, key: &str) -> Result<bool> {
        Ok(lock(&self.shelves).get_mut(shelf).and_then(|it| it.shift_remove(key)).is_some())
    }

    fn keys(&self, shelf: &str) -> Result<Vec<(String, i64)>> {
        Ok(lock(&self.shelves)
            .get(shelf)
            .into_iter()
            .flat_map(|it| it.keys().rev())
            .map(|key| (key.clone(), 0))
            .collect())
    }

    fn hold(&self, name: &str) -> Result<Option<Box<dyn Send>>> {
        let is_free = lock(&self.held).insert(name.into());
        Ok(is_free.then(|| Box::new(Held(self.held.clone(), name.into())) as _))
    }
}
