//! Beam search: finds the likeliest replies that keep to a constraint, all in one pass.
//!
//! The replies under way are read as one batch, and a batch of a few costs little more than one token.

use std::rc::Rc;

use standin_kernels::{Sight, likeliest, log_chances};

use super::engine::{NOT_NUMBERS, broken};
use super::generation::{Generation, LocalProgress};
use super::stop;
use super::transformer::Transformer;
use super::vocabulary::Vocabulary;
use crate::Result;
use crate::model::{Alternative, Constraint, Fit, Reply, Usage};

/// Replies that are under way at once.
const WIDTH: usize = 4;
/// A reply is dropped once the best is this many times as likely.
const ODDS: f32 = 20.0;
/// The search goes back to a token that it passed over if that is this many times as likely as the best
/// way on, as when a name turns out not to exist.
const ODDS_TO_GO_BACK: f32 = 4.0;
/// It goes back only until it has read this many tokens, and after twice as many it follows one reply.
const PATIENCE: usize = 200;
/// The likeliest tokens that are tried after each reply. The larger number is for a dead end.
const TRIED: [usize; 2] = [24, 2000];

#[derive(Default)]
struct Branch {
    tokens: Vec<u32>,
    text: String,
    /// Where the transformer keeps those of its tokens that it has read.
    slots: Vec<usize>,
    log_chance: f32,
}

/// A token that may come after a branch.
struct Step {
    branch: Rc<Branch>,
    token: u32,
    log_chance: f32,
    was_passed_over: bool,
}

impl Step {
    fn after(branch: &Rc<Branch>, token: u32, chances: &[f32]) -> Self {
        let own = chances.get(token as usize).copied().unwrap_or(f32::MIN);
        Self {
            branch: branch.clone(),
            token,
            log_chance: branch.log_chance + own,
            was_passed_over: false,
        }
    }

    fn priority(&self) -> f32 {
        self.log_chance - if self.was_passed_over { ODDS_TO_GO_BACK.ln() } else { 0.0 }
    }
}

pub(super) struct Search<'s> {
    pub transformer: &'s mut Transformer,
    pub vocabulary: &'s Vocabulary,
    pub generation: &'s Generation,
    pub constraint: &'s Constraint,
    /// The token that was taken off the prompt's end. Each reply begins with its text.
    pub rewritten: Option<u32>,
    /// The prompt's length.
    pub start: usize,
    /// The most tokens of one reply.
    pub limit: usize,
}

impl Search<'_> {
    /// `state` is that after the prompt. With no whole reply, the furthest one is given as cut off.
    pub fn run(self, state: Vec<f32>) -> Result<Reply> {
        let mut open = vec![Rc::new(Branch::default())];
        let mut states = vec![state];
        let mut steps = Vec::new();
        let mut whole = Vec::new();
        let mut read = 0;
        loop {
            let logits = self.transformer.logits(&states).map_err(broken)?;
            let chances: Option<Vec<_>> = logits.iter().map(|it| log_chances(it, 1.0)).collect();
            let chances = chances.ok_or_else(|| broken(NOT_NUMBERS))?;
            let width = if read > 2 * PATIENCE { 1 } else { WIDTH };
            if read > PATIENCE {
                steps.clear();
            }
            steps.extend(steps_after(&open, &chances, TRIED[0]));
            if read == 0
                && let Some(token) =
                    self.rewritten.filter(|it| steps.iter().all(|step| step.token != *it))
            {
                steps.push(Step::after(&open[0], token, &chances[0]));
            }
            let mut longer = self.take_best(width, &mut steps, &mut whole)?;
            if longer.is_empty() && whole.is_empty() {
                steps = steps_after(&open, &chances, TRIED[1]);
                longer = self.take_best(width, &mut steps, &mut whole)?;
            }
            if longer.is_empty() {
                return Ok(reply(whole, &open[0], read + 1));
            }
            self.generation.report(LocalProgress::Writing { tokens: read as u64 + 1 });
            self.generation.proceed()?;

            let first_slot = self.start + read;
            let mut tokens = Vec::new();
            let mut sights = Vec::new();
            for (branch, slot) in longer.iter_mut().zip(first_slot..) {
                branch.slots.push(slot);
                tokens.extend(branch.tokens.last());
                sights.push(Sight { shared: self.start, own: branch.slots.clone() });
            }
            states = self.transformer.read_seeing(&tokens, first_slot, &sights).map_err(broken)?;
            read += tokens.len();
            open = longer.into_iter().map(Rc::new).collect();
        }
    }

    /// Takes the best allowed steps, and gives the branches that go on. The others are now `whole`.
    fn take_best(
        &self,
        width: usize,
        steps: &mut Vec<Step>,
        whole: &mut Vec<Branch>,
    ) -> Result<Vec<Branch>> {
        steps.sort_by(|a, b| b.priority().total_cmp(&a.priority()));
        let mut best = whole.iter().map(|it| it.log_chance).fold(f32::MIN, f32::max);
        let start = self.vocabulary.text(self.rewritten.as_slice())?;
        let mut longer: Vec<Branch> = Vec::new();
        for step in std::mem::take(steps) {
            let least = if step.was_passed_over { best } else { best - ODDS.ln() };
            if longer.len() == width || step.priority() < least {
                steps.push(Step { was_passed_over: true, ..step });
                continue;
            }
            let Step { branch, token, log_chance, .. } = step;
            let tokens = [&branch.tokens[..], &[token]].concat();
            // Decoded whole, because a character may span tokens.
            let text = self.vocabulary.text(&tokens)?;
            let Some(text) = text.strip_prefix(&start).map(str::to_owned) else { continue };
            self.generation.proceed()?;
            let is_endless = tokens.len() >= self.limit || stop::is_looping(&tokens);
            let list = match self.constraint.fit(text.trim_end_matches(char::REPLACEMENT_CHARACTER))
            {
                _ if self.vocabulary.is_marker(token) => continue,
                Fit::Whole => &mut *whole,
                Fit::Start if !is_endless => &mut longer,
                _ => continue,
            };
            best = best.max(log_chance);
            list.push(Branch { tokens, text, slots: branch.slots.clone(), log_chance });
        }
        Ok(longer)
    }
}

fn steps_after(branches: &[Rc<Branch>], chances: &[Vec<f32>], tried: usize) -> Vec<Step> {
    let steps = branches.iter().zip(chances).flat_map(|(branch, chances)| {
        likeliest(chances, tried).into_iter().map(|token| Step::after(branch, token, chances))
    });
    steps.collect()
}

fn reply(mut whole: Vec<Branch>, furthest: &Branch, written: usize) -> Reply {
    whole.sort_by(|a, b| b.log_chance.total_cmp(&a.log_chance));
    let alternative = |it: &Branch| Alternative::new(&it.text, f64::from(it.log_chance).exp());
    Reply {
        text: whole.first().unwrap_or(furthest).text.clone(),
        cut_off: whole.is_empty(),
        alternatives: whole.iter().map(alternative).collect(),
        usage: Usage { output_tokens: written as u64, ..Usage::default() },
        ..Reply::default()
    }
}
