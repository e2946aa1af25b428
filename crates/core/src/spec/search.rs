//! Finds methods by what they do: BM25 over their names and docs.

use std::sync::Arc;

use heck::ToSnakeCase;
use rustc_hash::FxHashMap;

use super::{Method, Spec};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What a word counts for in a method's name, in the first line of its doc, and in the rest.
const WEIGHTS: [f32; 3] = [1.0, 1.0, 0.3];
/// Bytes of a doc that are read. Further down come notes on tokens and media types.
const DOC: usize = 500;

const FILLER: &str = "a an the of for to in on at by from with and or is are was be my me i we our you your it its this that these \
    which what who how all any some please given specific existing";
/// A query's word also finds the others of its line, at a discount.
const ALIKE: [&str; 10] = [
    "list get show fetch retrieve return see view read",
    "create add new make open post start",
    "update edit change modify set patch rename post",
    "delete remove cancel drop",
    "search find look",
    "repo repository",
    "org organization organisation",
    "pull pr",
    "user person people",
    "authenticated current own",
];

#[derive(Debug, Default)]
pub struct Index {
    total: usize,
    /// For each word, the methods that have it, and how much it counts there before its rarity.
    postings: FxHashMap<String, FxHashMap<usize, f32>>,
}

/// Enough of a word to tell it from others, whatever its ending.
pub fn stem(word: &str) -> &str {
    let cut =
        |ending| word.strip_suffix(ending).filter(|rest| rest.len() > 2 && !word.ends_with("ss"));
    ["ies", "ing", "ed", "es", "s", "e", "y"].into_iter().find_map(cut).unwrap_or(word)
}

fn terms(text: &str) -> Vec<String> {
    let snake = text.to_snake_case();
    let words = snake
        .split('_')
        .filter(|word| !word.is_empty() && !FILLER.split(' ').any(|it| it == *word));
    words.map(|word| stem(word).to_owned()).collect()
}

impl Index {
    /// Each entry has a name, a title and the rest of its text.
    pub fn of<'t>(entries: impl Iterator<Item = [&'t str; 3]>) -> Self {
        let all: Vec<_> = entries.map(|fields| fields.map(terms)).collect();
        let mut index = Self { total: all.len(), ..Self::default() };
        for (field, weight) in WEIGHTS.into_iter().enumerate() {
            let usual = all.iter().map(|it| it[field].len()).sum::<usize>().max(1) as f32
                / all.len() as f32;
            for (method, words) in all.iter().map(|it| &it[field]).enumerate() {
                let damping = K1 * (1.0 - B + B * words.len() as f32 / usual);
                for word in words {
                    // Each of a word's occurrences adds its share of the word's saturated count.
                    let count = words.iter().filter(|it| *it == word).count() as f32;
                    *index.postings.entry(word.clone()).or_default().entry(method).or_default() +=
                        weight * (K1 + 1.0) / (count + damping);
                }
            }
        }
        index
    }

    /// The numbers of the entries that fit some words, best first.
    pub fn rank(&self, query: &str) -> impl Iterator<Item = usize> + use<> {
        let total = self.total;
        let mut scores = vec![0.0_f32; total];
        for term in terms(query).into_iter().take(50).collect::<indexmap::IndexSet<_>>() {
            let alike = ALIKE
                .iter()
                .map(|line| line.split(' ').map(stem))
                .filter(|words| words.clone().any(|it| it == term));
            let words: Vec<&str> = alike.flatten().chain([&*term]).collect();
            // A method is credited with the best of the words, at the rarity of them all.
            let mut best = FxHashMap::<usize, f32>::default();
            for (word, holders) in
                words.iter().filter_map(|word| Some((word, self.postings.get(*word)?)))
            {
                for (&method, count) in holders {
                    let known = best.entry(method).or_default();
                    *known = known.max(count * if **word == term { 1.0 } else { 0.7 });
                }
            }
            // A word that every entry has must still find them.
            let without = ((total - best.len()) as f32).max(0.5);
            let rarity = (1.0 + without / (best.len() as f32 + 0.5)).ln();
            best.into_iter().for_each(|(method, count)| scores[method] += rarity * count);
        }
        let mut found: Vec<_> =
            scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        found.into_iter().map(|(entry, _)| entry)
    }
}

fn fields(method: &Method) -> [&str; 3] {
    let doc = method.doc().unwrap_or_default();
    let (title, rest) = doc[..doc.floor_char_boundary(DOC)].split_once('\n').unwrap_or((doc, ""));
    [method.name(), title, rest]
}

impl Spec {
    /// The methods that fit some words, best first. Only the first 50 words count.
    pub fn search(&self, query: &str) -> Vec<&Method> {
        let index = self.0.index.get_or_init(|| Arc::new(Index::of(self.methods().map(fields))));
        index.rank(query).map(|method| self.method(method)).collect()
    }
}
