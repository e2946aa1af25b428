//! A loaded model: reads what is new in a prompt, then writes the reply.

use std::path::Path;

use super::config::Config;
use super::generation::{Generation, LocalProgress};
use super::gguf::Gguf;
use super::sample::Sampler;
use super::search::Search;
use super::transformer::Transformer;
use super::vocabulary::Vocabulary;
use super::{failure, first_line, stop};
use crate::model::{Reply, Request, Usage};
use crate::{Error, Result};

/// On a CPU, a longer prompt takes minutes to read and gigabytes to remember.
const MAX_CONTEXT: usize = 4096;
const MAX_REPLY: usize = 400;
/// A prompt must leave at least this much of the context for its reply.
const MIN_REPLY: usize = 64;
/// Tokens read between two reports, and two chances to cancel.
const BATCH: usize = 64;
pub(super) const NOT_NUMBERS: &str = "its weights give results that are not numbers";

pub(super) struct Engine {
    vocabulary: Vocabulary,
    transformer: Transformer,
    context: usize,
    /// The tokens that the transformer remembers: the last prompt and its reply.
    known: Vec<u32>,
    /// The length of that prompt and the state after it, from which it can be answered again.
    last_prompt: Option<(usize, Vec<f32>)>,
}

impl Engine {
    pub fn load(file: &Path, generation: &Generation) -> Result<Self> {
        let mut gguf = Gguf::open(file)?;
        let config = Config::in_gguf(&gguf)?;
        Ok(Self {
            context: config.context.min(MAX_CONTEXT),
            vocabulary: Vocabulary::in_gguf(&mut gguf)?,
            transformer: Transformer::load(&gguf, config, generation)?,
            known: Vec::new(),
            last_prompt: None,
        })
    }

    pub fn reply(&mut self, request: &Request, generation: &Generation) -> Result<Reply> {
        let mut prompt = self.vocabulary.prompt(request)?;
        // A prefill may end inside what would be one token, such as `{` and a line break. So the
        // search writes its last token again, or another that begins alike.
        let is_searched = request.constraint.is_some() && request.prefill.is_some();
        let is_text = |token: &u32| {
            self.vocabulary.text(&[*token]).is_ok_and(|it| !it.is_empty() && it.is_ascii())
        };
        let rewritten = prompt.pop_if(|token| is_searched && is_text(token));
        let room = self.context.saturating_sub(prompt.len());
        if room < MIN_REPLY {
            return Err(failure(format!(
                "the prompt has {} tokens, which leaves no room for a reply in the embedded \
                 model's context of {}. Shorten the request or the guide, offer a smaller API, \
                 or use a larger model",
                prompt.len(),
                self.context
            ))
            .with_reason(crate::Reason::PromptTooLong));
        }
        let (state, cached) = self.read_prompt(&prompt, generation)?;
        let limit = room.min(MAX_REPLY);
        let mut reply = match &request.constraint {
            Some(constraint) => {
                let Self { transformer, vocabulary, .. } = self;
                let start = prompt.len();
                Search { transformer, vocabulary, generation, constraint, rewritten, start, limit }
                    .run(state)?
            }
            None => self.write(state, request, limit, generation)?,
        };
        reply.usage.input_tokens = prompt.len() as u64;
        reply.usage.cached_tokens = cached as u64;
        Ok(reply)
    }

    /// The state after `prompt`, and how many of its tokens needed no reading.
    fn read_prompt(
        &mut self,
        prompt: &[u32],
        generation: &Generation,
    ) -> Result<(Vec<f32>, usize)> {
        let shared = self.known.iter().zip(prompt).take_while(|(old, new)| old == new).count();
        self.known.truncate(shared);
        if let Some((length, state)) = &self.last_prompt
            && (*length, shared) == (prompt.len(), prompt.len())
        {
            return Ok((state.clone(), shared));
        }
        self.last_prompt = None;
        // The state comes from reading, so at least the last token is read.
        let cached = shared.min(prompt.len() - 1);
        self.known.truncate(cached);

        let total = (prompt.len() - cached) as u64;
        generation.report(LocalProgress::Reading { done: 0, total });
        loop {
            let start = self.known.len();
            let mut states =
                self.read(&prompt[start..prompt.len().min(start + BATCH)], generation)?;
            generation
                .report(LocalProgress::Reading { done: (self.known.len() - cached) as u64, total });
            if let Some(state) = states.pop().filter(|_| self.known.len() == prompt.len()) {
                self.last_prompt = Some((prompt.len(), state.clone()));
                return Ok((state, cached));
            }
        }
    }

    fn write(
        &mut self,
        mut state: Vec<f32>,
        request: &Request,
        limit: usize,
        generation: &Generation,
    ) -> Result<Reply> {
        let mut sampler = Sampler::new(request.resample);
        let mut tokens = Vec::new();
        let mut text = String::new();
        // Tokens that were read on a guess, last first, each with the state after it.
        let mut ahead: Vec<(u32, Vec<f32>)> = Vec::new();
        let cut_off = loop {
            let logits = self.transformer.logits(&[state]).map_err(broken)?;
            let token = sampler.pick(&logits[0]).ok_or_else(|| broken(NOT_NUMBERS))?;
            if self.vocabulary.ends_reply(token) {
                break false;
            }
            tokens.push(token);
            generation.report(LocalProgress::Writing { tokens: tokens.len() as u64 });
            // Decoded whole, because a character may span tokens.
            text = self.vocabulary.text(&tokens)?;
            if let Some(end) = request.prefill.as_ref().and_then(|it| stop::fence_end(it, &text)) {
                text.truncate(end);
                break false;
            }
            if tokens.len() >= limit || stop::is_looping(&tokens) {
                break true;
            }
            state = match ahead.pop().filter(|(guessed, _)| *guessed == token) {
                Some((_, next)) => {
                    self.known.push(token);
                    next
                }
                None => {
                    let start = self.known.len();
                    let mut batch = vec![token];
                    batch.extend(guess(&self.known, token).iter().take(limit - tokens.len() - 1));
                    let mut states = self.read(&batch, generation)?;
                    self.known.truncate(start + 1);
                    ahead = batch.into_iter().skip(1).zip(states.split_off(1)).rev().collect();
                    states.swap_remove(0)
                }
            };
        };
        let usage = Usage { output_tokens: tokens.len() as u64, ..Usage::default() };
        Ok(Reply { text, cut_off, usage, ..Reply::default() })
    }

    fn read(&mut self, tokens: &[u32], generation: &Generation) -> Result<Vec<Vec<f32>>> {
        generation.proceed()?;
        let state = self.transformer.read(tokens, self.known.len()).map_err(broken)?;
        self.known.extend(tokens);
        Ok(state)
    }
}

/// What followed the last time that the text ended like this. A script repeats much of its examples,
/// and a batch of tokens costs little more than one; a wrong guess changes nothing but the time.
fn guess(known: &[u32], last: u32) -> &[u32] {
    let matching = |&end: &usize| {
        known[..end]
            .iter()
            .rev()
            .zip(known.iter().rev())
            .take(5)
            .take_while(|(a, b)| a == b)
            .count()
    };
    let best = (0..known.len()).filter(|&end| known[end] == last).max_by_key(matching);
    let length = |end| if matching(&end) >= 3 { 7 } else { 3 };
    best.and_then(|end| known.get(end + 1..end + 1 + length(end))).unwrap_or_default()
}

pub(super) fn broken(cause: impl std::fmt::Display) -> Error {
    let cause = first_line(cause);
    failure(format!(
        "the embedded model failed: {cause}. Check that its files are whole and belong together"
    ))
}
