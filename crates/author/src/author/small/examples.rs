//! Picks the worked examples that are most like a request.

use std::collections::BTreeSet;

use super::words;

pub(super) struct Example<'t> {
    pub question: &'t str,
    pub code: String,
    mark: &'t str,
}

/// What the `small_examples` template holds.
pub(super) struct Library<'t> {
    synonyms: Vec<Vec<&'t str>>,
    types: Vec<(&'t str, &'t str)>,
    examples: Vec<Example<'t>>,
}

impl<'t> Library<'t> {
    pub fn read(text: &'t str) -> Self {
        let mut library = Self { synonyms: Vec::new(), types: Vec::new(), examples: Vec::new() };
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            match (line.split_at_checked(2), library.examples.last_mut()) {
                (Some(("= ", rest)), _) => library.synonyms.push(rest.split(' ').collect()),
                (Some((": ", rest)), _) => library.types.extend(rest.split_once(' ')),
                (Some(("? ", rest)), _) => {
                    let marked = rest.strip_prefix('[').and_then(|rest| rest.split_once("] "));
                    let (mark, question) = marked.unwrap_or(("", rest));
                    library.examples.push(Example { question, code: String::new(), mark });
                }
                (_, Some(example)) => example.code += &format!("  {line}\n"),
                (_, None) => {}
            }
        }
        library
    }

    fn concepts(&self, question: &str) -> BTreeSet<usize> {
        let mut terms = words::words(question);
        terms.extend(words::quoted(question).first().map(|_| "#quote".into()));
        for number in words::numbers(question) {
            terms.push("#number".into());
            terms.extend((1900.0..2100.0).contains(&number).then(|| "#year".into()));
        }
        let find = |term: &str| self.synonyms.iter().position(|words| words.contains(&term));
        let concept =
            |term: &String| find(term).or_else(|| find("#est").filter(|_| term.ends_with("est")));
        terms.iter().filter_map(concept).collect()
    }

    /// The likest last, where a model heeds it most. `marks` are those that suit the API.
    pub fn pick(&self, request: &str, marks: &[&str], count: usize) -> Vec<&Example<'t>> {
        let all: Vec<_> = self.examples.iter().map(|it| (it, self.concepts(it.question))).collect();
        // A rare concept says more than a common one.
        let weight = |concept: &usize| {
            let holders = all.iter().filter(|(_, concepts)| concepts.contains(concept)).count();
            (all.len() as f64 / (holders + 1) as f64).ln()
        };
        let wanted = self.concepts(request);
        let suits = |it: &&(&Example, _)| marks.contains(&it.0.mark);
        let score = |(example, concepts): &(&'_ Example<'t>, BTreeSet<usize>)| {
            let shared: f64 = concepts.intersection(&wanted).map(weight).sum();
            let extra: f64 = concepts.difference(&wanted).map(weight).sum();
            let bonus = match example.mark {
                "" | "nested" => 0.0,
                _ => 3.0,
            };
            shared - 0.4 * extra + bonus
        };
        let mut ranked: Vec<_> = all.iter().filter(suits).map(|it| (score(it), it.0)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().take(count).rev().map(|(_, example)| example).collect()
    }

    /// The types that these examples need.
    pub fn types(&self, examples: &[&Example]) -> String {
        let needed =
            |name: &str| examples.iter().any(|it| it.code.contains(&format!("api.{name}(")));
        let lines = self.types.iter().filter(|(name, _)| needed(name)).map(|(_, text)| *text);
        lines.collect::<Vec<_>>().join("\n")
    }
}
