//! Tells a token's chats apart. These protocols have no id for a chat: a client sends all its messages each time.
//!
//! Each answer is noted with the session that gave it. The next message after that answer takes the
//! note, so two chats that have said the same so far still get a session each.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::pasted::words;
use crate::serve::KeyValueStore;
use crate::serve::request::RequestContext;
use crate::{Error, History, Reason, Result, Turn};

/// For each token: the sequences of requests that are remembered.
const MAX_SEQUENCES: u32 = 5000;
/// The chats that are told apart while they have the same requests.
const MAX_ALIKE: usize = 32;
/// Bytes of a request that is worth remembering a script for.
const REMEMBERED: usize = 8 << 10;

pub(super) struct Exchange {
    pub request: String,
    pub answer: String,
}

/// One answer that was given after a sequence of requests.
#[derive(Default, Serialize, Deserialize)]
struct Answered {
    session: String,
    user: Option<String>,
    answer: u64,
    turn: Option<Turn>,
    /// The sequence with the request that followed, once one has.
    followed_by: Option<u64>,
}

pub(super) struct Thread {
    pub session: String,
    user: Option<String>,
    /// Stands for all its requests, the new one too.
    sequence: u64,
    /// What the model did for each earlier request, if that is known.
    turns: Vec<Option<Turn>>,
}

/// Clients trim and reflow an answer, so only its words count.
pub(super) fn mark_of(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    words(text).hash(&mut hasher);
    hasher.finish()
}

/// A token's notes. Its methods block.
struct Notes<'s> {
    store: &'s dyn KeyValueStore,
    namespace: String,
}

impl Notes<'_> {
    fn get(&self, sequence: u64) -> Result<Vec<Answered>> {
        let Some(text) = self.store.get(&self.namespace, &sequence.to_string())? else {
            return Ok(Vec::new());
        };
        // A shared store may also have a bare turn.
        let bare =
            || vec![Answered { turn: serde_json::from_str(&text).ok(), ..Answered::default() }];
        Ok(serde_json::from_str(&text).unwrap_or_else(|_| bare()))
    }

    fn change<T>(&self, sequence: u64, change: impl FnOnce(&mut Vec<Answered>) -> T) -> Result<T> {
        let _lock = self.lock()?;
        let mut all = self.get(sequence)?;
        let done = change(&mut all);
        all.drain(..all.len().saturating_sub(MAX_ALIKE));
        if !all.is_empty() {
            self.store.put(
                &self.namespace,
                &sequence.to_string(),
                &json!(all).to_string(),
                MAX_SEQUENCES,
            )?;
        }
        Ok(done)
    }

    fn lock(&self) -> Result<Box<dyn Send>> {
        for wait in 1..=60 {
            if let Some(lock) = self.store.lock(&self.namespace)? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(wait));
        }
        Err(Error::because(Reason::Conflict, "this token's chats are busy"))
    }
}

impl Thread {
    /// In doubt it is a new session, which has lost its notes and shares nobody's.
    pub async fn find(
        context: &RequestContext,
        user: Option<String>,
        earlier: &[Exchange],
        request: &str,
    ) -> Self {
        let mut hasher = DefaultHasher::new();
        let mut add = |request: &str| {
            request.hash(&mut hasher);
            hasher.finish()
        };
        let marks: Vec<(u64, u64)> =
            earlier.iter().map(|it| (add(&it.request), mark_of(&it.answer))).collect();
        let sequence = add(request);
        let namespace = context.namespace("turns");
        let own_user = user.clone();
        let recall = move |store: &dyn KeyValueStore| {
            let notes = Notes { store, namespace };
            let Some(&(before, answer)) = marks.last() else { return Ok((None, Vec::new())) };
            let session =
                notes.change(before, |all| take_session(all, &own_user, answer, sequence))?;
            let turn =
                |&(sequence, _): &(u64, u64)| Ok(turn_of(notes.get(sequence)?, session.as_deref()));
            let turns = marks.iter().map(turn).collect::<Result<_>>()?;
            Ok((session, turns))
        };
        let (session, turns) = context.state.with_store(recall).await.unwrap_or_default();
        let session = session.unwrap_or_else(|| format!("chat {:032x}", fastrand::u128(..)));
        Self { session, user, sequence, turns }
    }

    /// A request that this server has not answered is left out unless `may_send` accepts it.
    pub fn history(&self, earlier: &[Exchange], may_send: impl Fn(&str) -> bool) -> History {
        let turn = |(index, exchange): (usize, &Exchange)| {
            let known = self.turns.get(index).cloned().flatten();
            known
                .or_else(|| may_send(&exchange.request).then(|| Turn::words(&exchange.request, "")))
        };
        earlier.iter().enumerate().filter_map(turn).collect()
    }

    /// If this fails, the chat goes on in a new session.
    pub async fn note_answer(self, context: &RequestContext, answer: &str, turn: Option<Turn>) {
        let answered = Answered {
            session: self.session,
            user: self.user,
            answer: mark_of(answer),
            turn: turn.filter(|it| it.request.len() <= REMEMBERED),
            followed_by: None,
        };
        let namespace = context.namespace("turns");
        let note = move |store: &dyn KeyValueStore| {
            Notes { store, namespace }.change(self.sequence, |all| {
                // An answer that was asked for again replaces the first, so a session never forks.
                all.retain(|it| it.session != answered.session);
                all.push(answered);
            })
        };
        _ = context.state.with_store(note).await;
    }
}

/// The session of a chat that got this answer and has not gone on, or else of the only one that
/// went on with this same request, and now asks again.
fn take_session(
    all: &mut [Answered],
    user: &Option<String>,
    answer: u64,
    sequence: u64,
) -> Option<String> {
    let fits = |it: &Answered| it.answer == answer && it.user == *user;
    if let Some(free) = all.iter_mut().rfind(|it| fits(it) && it.followed_by.is_none()) {
        free.followed_by = Some(sequence);
        return Some(free.session.clone());
    }
    let mut repeated = all.iter().filter(|it| fits(it) && it.followed_by == Some(sequence));
    repeated.next().filter(|_| repeated.next().is_none()).map(|it| it.session.clone())
}

/// Another chat's script for the same requests will do, but nothing that it learnt of the data.
fn turn_of(mut all: Vec<Answered>, session: Option<&str>) -> Option<Turn> {
    if let Some(own) = all.iter().position(|it| Some(&*it.session) == session) {
        return all.swap_remove(own).turn;
    }
    all.pop()?.turn?.without_data()
}
