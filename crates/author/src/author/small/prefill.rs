//! Leads a small model through a worked example, a statement at a time. It is good at filling in
//! names, and bad at choosing a script's shape.

use crate::model::Request;

/// The words of the examples that suit any API.
const GENERAL: &str = "const return matching groups group best rows key length map Object fromEntries \
    sumBy meanBy medianBy maxBy minBy topBy bottomBy groupBy countBy unique";

pub(super) struct Prefill {
    request: Request,
    /// How each of the example's statements begins.
    openings: Vec<String>,
    /// How many of them have been offered; none before the draft that is left free.
    offered: Option<usize>,
    /// The last draft, from where the request's own prefill ends.
    body: String,
    /// Whether the last draft left out something that the request names.
    lacks_a_test: bool,
}

/// A statement up to its first word that belongs to the example's own API.
fn opening(statement: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let pieces = statement.split_inclusive(|c| !is_word(c));
    let general = |piece: &&str| {
        Some(piece.trim_end_matches(|c| !is_word(c)))
            .is_some_and(|it| it.is_empty() || GENERAL.split(' ').any(|word| word == it))
    };
    // A space or a bracket is one token with what follows it.
    pieces.take_while(general).collect::<String>().trim_end_matches([' ', '(']).to_owned()
}

impl Prefill {
    pub fn new((request, examples): &(Request, Vec<String>), rank: usize) -> Self {
        let statements = examples.get(rank).into_iter().flat_map(|code| code.lines());
        let openings =
            statements.filter(|line| !line.contains("= await api.")).map(opening).collect();
        Self {
            request: request.clone(),
            openings,
            offered: None,
            body: String::new(),
            lacks_a_test: false,
        }
    }

    pub fn saw(&mut self, reply: &str, lacks_a_test: bool) {
        self.body = reply
            .get(self.request.prefill.as_ref().map_or(0, String::len)..)
            .unwrap_or_default()
            .into();
        self.lacks_a_test = lacks_a_test && !self.body.contains("&&");
    }

    /// Has the next draft begin as a count of the first table's rows does, whatever the example.
    pub fn count(&mut self) {
        let table = self
            .request
            .prefill
            .as_deref()
            .and_then(|it| it.split_once("const ")?.1.split(' ').next());
        if let (Some(table), Some(0)) = (table, self.offered) {
            self.openings = vec![format!("  return {table}.filter")];
        }
    }

    /// The next request, until the example is used up.
    pub fn next(&mut self) -> Option<Request> {
        let test_end = self.body.find(" === ").and_then(|at| Some(at + self.body[at..].find(')')?));
        let start =
            match (self.offered, test_end.filter(|_| std::mem::take(&mut self.lacks_a_test))) {
                (None, _) => {
                    self.offered = Some(0);
                    String::new()
                }
                (_, Some(end)) => format!("{} &&", &self.body[..end]),
                (Some(offered), None) => {
                    self.offered = Some(offered + 1);
                    let kept: String = self.body.split_inclusive(';').take(offered).collect();
                    if kept.matches(';').count() < offered || kept.contains("\n  return ") {
                        return None;
                    }
                    format!("{kept}\n{}", self.openings.get(offered)?).trim_end().to_owned()
                }
            };
        Some(Request {
            prefill: self.request.prefill.clone().map(|own| own + &start),
            ..self.request.clone()
        })
    }
}
