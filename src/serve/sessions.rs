//! Conversations, in memory. Each token has its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::lock;
use crate::{History, Turn};

/// For each token. Past either, the one that has been idle longest is forgotten.
const MAX_SESSIONS: usize = 1000;
const MAX_TURNS: usize = 5000;

/// It is locked for the length of a turn.
pub(super) type Conversation = Arc<tokio::sync::Mutex<History>>;

#[derive(Default)]
pub(super) struct Sessions(Mutex<HashMap<Option<String>, Own>>);

#[derive(Default)]
pub(super) struct Own {
    sessions: IndexMap<String, Conversation>,
    /// For chat clients, which send their history each time: turns by the requests that led to them.
    turns: IndexMap<u64, Turn>,
}

fn add<K: std::hash::Hash + Eq, V>(map: &mut IndexMap<K, V>, key: K, value: V, most: usize) {
    map.shift_remove(&key);
    map.insert(key, value);
    map.drain(..map.len().saturating_sub(most));
}

impl Sessions {
    pub fn of<T>(&self, owner: &Option<String>, work: impl FnOnce(&mut Own) -> T) -> T {
        work(lock(&self.0).entry(owner.clone()).or_default())
    }
}

impl Own {
    pub fn start(&mut self, history: History) -> String {
        let id = format!("{:016x}", fastrand::u64(..));
        add(&mut self.sessions, id.clone(), Arc::new(history.into()), MAX_SESSIONS);
        id
    }

    pub fn get(&mut self, id: &str) -> Option<Conversation> {
        let found = self.sessions.get(id)?.clone();
        add(&mut self.sessions, id.into(), found.clone(), MAX_SESSIONS);
        Some(found)
    }

    pub fn ids(&self) -> Vec<String> {
        self.sessions.keys().rev().cloned().collect()
    }

    pub fn end(&mut self, id: &str) -> bool {
        self.sessions.shift_remove(id).is_some()
    }

    pub fn turn(&self, key: u64) -> Option<Turn> {
        self.turns.get(&key).cloned()
    }

    pub fn remember(&mut self, key: u64, turn: Turn) {
        add(&mut self.turns, key, turn, MAX_TURNS);
    }
}
