//! Tells a token's chats apart. These protocols have no id for a chat: a client sends all its messages each time.
//!
//! Each answer is noted with the session that gave it. The next message after that answer takes the
//! note, so two chats that have said the same so far still get a session each.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::pasted::mark_of;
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

/// What a client says of a chat besides its messages.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Client {
    pub user: Option<String>,
    /// The mark of its system message.
    pub system: u64,
}

/// One answer that was given after a sequence of requests.
#[derive(Default, Serialize, Deserialize)]
struct Answered {
    session: String,
    client: Client,
    answer: u64,
    turn: Option<Turn>,
    /// The sequence with the request that followed, once one has.
    followed_by: Option<u64>,
}

pub(super) struct Thread {
    pub session: String,
    client: Client,
    /// Stands for its earlier requests, if it has any.
    before: Option<u64>,
    /// Stands for all its requests, the new one too.
    sequence: u64,
    /// What the model did for each earlier request, if that is known.
    turns: Vec<Option<Turn>>,
}

/// The answers that a token has been given. Its methods block.
struct AnswerStore<'s> {
    store: &'s dyn KeyValueStore,
    namespace: String,
}

impl AnswerStore<'_> {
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
        client: Client,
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
        let own_client = client.clone();
        let before = marks.last().map(|(sequence, _)| *sequence);
        let recall = move |store: &dyn KeyValueStore| {
            let answers = AnswerStore { store, namespace };
            let Some(&(before, answer)) = marks.last() else { return Ok((None, Vec::new())) };
            let session =
                answers.change(before, |all| take_session(all, &own_client, answer, sequence))?;
            let turn = |&(sequence, _): &(u64, u64)| {
                Ok(turn_of(answers.get(sequence)?, session.as_deref()))
            };
            let turns = marks.iter().map(turn).collect::<Result<_>>()?;
            Ok((session, turns))
        };
        let (session, turns) = context.state.with_store(recall).await.unwrap_or_default();
        let session = session.unwrap_or_else(|| format!("chat {:032x}", fastrand::u128(..)));
        Self { session, client, before, sequence, turns }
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

    /// For a request that got no answer, so that a reworded one finds the same session.
    pub async fn give_back(self, context: &RequestContext) {
        let Some(before) = self.before else { return };
        let namespace = context.namespace("turns");
        let free = move |store: &dyn KeyValueStore| {
            AnswerStore { store, namespace }.change(before, |all| {
                for own in all.iter_mut().filter(|it| it.session == self.session) {
                    own.followed_by = None;
                }
            })
        };
        _ = context.state.with_store(free).await;
    }

    /// If this fails, the chat goes on in a new session.
    pub async fn note_answer(self, context: &RequestContext, answer: &str, turn: Option<Turn>) {
        let answered = Answered {
            session: self.session,
            client: self.client,
            answer: mark_of(answer),
            turn: turn.filter(|it| it.request.len() <= REMEMBERED),
            followed_by: None,
        };
        let namespace = context.namespace("turns");
        let note = move |store: &dyn KeyValueStore| {
            AnswerStore { store, namespace }.change(self.sequence, |all| {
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
    client: &Client,
    answer: u64,
    sequence: u64,
) -> Option<String> {
    let mut alike: Vec<&mut Answered> =
        all.iter_mut().filter(|it| it.answer == answer && it.client.user == client.user).collect();
    // A system message may change from turn to turn, as with the time of day. It counts only among several chats.
    if alike.len() > 1 {
        alike.retain(|it| it.client.system == client.system);
    }
    // Chats whose scripts differed may have different notes, and nothing says which one this is.
    let script = |it: &Answered| it.turn.as_ref().map(|turn| turn.script.clone());
    let scripts: HashSet<_> =
        alike.iter().filter(|it| it.followed_by.is_none()).map(|it| script(it)).collect();
    if scripts.len() > 1 {
        return None;
    }
    if let Some(free) = alike.iter_mut().rfind(|it| it.followed_by.is_none()) {
        free.followed_by = Some(sequence);
        return Some(free.session.clone());
    }
    alike.retain(|it| it.followed_by == Some(sequence));
    if let [only] = &alike[..] { Some(only.session.clone()) } else { None }
}

/// Another chat's script for the same requests will do, but nothing that it learnt of the data.
fn turn_of(mut all: Vec<Answered>, session: Option<&str>) -> Option<Turn> {
    if let Some(own) = all.iter().position(|it| Some(&*it.session) == session) {
        return all.swap_remove(own).turn;
    }
    all.pop()?.turn?.without_data()
}
