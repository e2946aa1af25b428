//! What a method does, going by its HTTP route or else by the verb in its name.

use crate::mock::words::{Words, is_among, singular};
use crate::{Effect, Method};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Read,
    Count,
    Create,
    Update,
    Delete,
    /// Any other write, such as `cancel`.
    Action,
}

/// The verbs of writes, in two ranks. Those of the second can be nouns, as in `book_delete`.
const WRITES: [[(&str, Role); 3]; 2] = [
    [
        ("create add insert", Role::Create),
        ("update edit modify patch set upsert replace", Role::Update),
        ("delete remove destroy erase", Role::Delete),
    ],
    [
        (
            "new place book schedule register submit send post upload make write log record",
            Role::Create,
        ),
        ("put save change rename move assign reassign reschedule", Role::Update),
        ("drop purge", Role::Delete),
    ],
];
const LISTS: &str = "list search find query browse filter";
const READS: &str = "get fetch retrieve lookup show describe view load read";
const PREPOSITIONS: &str = "to from for by of in on with as at";
/// Words that say nothing of which records are meant.
const FILLERS: &str = "all a an the my new one information info detail details data";

/// What a method's name says.
pub(super) struct Naming {
    pub role: Role,
    pub words: Words,
    pub verb: Option<String>,
    /// What the verb acts on, each word in the singular: the `ticket comment` of `addTicketComments`.
    pub object: Words,
}

impl Naming {
    pub fn of(method: &Method) -> Self {
        let words = Words::of(method.name.rsplit('.').next().unwrap_or_default());
        let before_preposition =
            words.0.iter().skip(1).take_while(|word| !is_among(word, PREPOSITIONS));
        let head = &words.0[..(1 + before_preposition.count()).min(words.0.len())];
        let position = |verbs: &str| head.iter().position(|word| is_among(word, verbs));
        let write = |rank: &[(&str, Role); 3]| {
            rank.iter()
                .filter_map(|(verbs, role)| Some((position(verbs)?, *role)))
                .min_by_key(|it| it.0)
        };
        let read =
            || position(LISTS).into_iter().chain(position(READS)).min().map(|at| (at, Role::Read));
        let found = match method.effect {
            Effect::Read => read(),
            // An imported method counts as a write unless its source says otherwise.
            _ => {
                // The `list` of `archive_list` is a noun, and that of `list_tickets` or `tickets_list` a verb.
                let is_verb = |at: usize| {
                    head[at] != "read"
                        && (at + 1 < head.len()
                            || at == 0
                            || singular(&head[at - 1]) != head[at - 1]
                            || !is_among(&head[at], "list search filter view query"))
                };
                write(&WRITES[0])
                    .or_else(|| read().filter(|(at, _)| is_verb(*at)))
                    .or_else(|| write(&WRITES[1]))
            }
        };
        let role = match found {
            None | Some((_, Role::Read))
                if words.has("count") && (found.is_some() || method.effect == Effect::Read) =>
            {
                Role::Count
            }
            Some((_, role)) => role,
            None if method.effect == Effect::Read => Role::Read,
            None => Role::Action,
        };
        let object = match found {
            // `tickets_create`, as against `create_ticket`.
            Some((at, _)) if at + 1 == head.len() => &head[..at],
            Some((at, _)) => &head[at + 1..],
            None => head,
        };
        let object = Words(object.iter().map(|word| singular(word)).collect()).without(FILLERS);
        Self { role, verb: found.map(|(at, _)| head[at].clone()), object, words }
    }

    pub fn lists(&self) -> bool {
        self.verb.as_ref().is_some_and(|verb| is_among(verb, LISTS))
    }
}

/// An HTTP route, such as `GET /repos/{owner}/{repo}/issues/{number}`.
pub(super) struct Route<'m> {
    pub verb: &'m str,
    segments: Vec<&'m str>,
}

fn parameter(segment: &str) -> Option<&str> {
    Some(segment.strip_prefix('{')?.split_once('}')?.0)
}

impl<'m> Route<'m> {
    pub fn of(method: &'m Method) -> Option<Self> {
        let (verb, path) = method.route.as_deref()?.split_once(' ')?;
        let segments = path.trim_end_matches(".json").split('/').filter(|it| !it.is_empty());
        Some(Self { verb, segments: segments.collect() })
    }

    /// The parameter at its end, which names one record.
    pub fn item(&self) -> Option<&'m str> {
        parameter(self.segments.last()?)
    }

    /// The route without its last segment.
    pub fn parent(&self) -> Self {
        Self {
            verb: self.verb,
            segments: self.segments[..self.segments.len().saturating_sub(1)].to_vec(),
        }
    }

    /// The path of the collection that it is, or that it names one record of.
    pub fn collection(&self) -> String {
        let count = self.segments.len() - usize::from(self.item().is_some());
        let unnamed = |segment: &&'m str| if parameter(segment).is_some() { "{}" } else { segment };
        self.segments[..count].iter().map(unnamed).collect::<Vec<_>>().join("/").to_lowercase()
    }

    pub fn noun(&self) -> String {
        self.segments
            .iter()
            .rfind(|it| parameter(it).is_none())
            .map(|it| Words::of(it).noun())
            .unwrap_or_default()
    }
}
