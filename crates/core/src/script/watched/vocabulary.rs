//! A script's texts and names of fields, in their order.

use swc_core::ecma::ast::*;
use swc_core::ecma::visit::{Visit, VisitWith};

use crate::meaning::Vocabulary;
use crate::script::Parsed;

const MAX_WORDS: usize = 2000;
const MAX_LENGTH: usize = 200;

struct Collector(Vocabulary);

pub(super) fn of(program: &Program) -> Vocabulary {
    let mut collector = Collector(Vocabulary::default());
    program.visit_with(&mut collector);
    collector.0
}

/// Each name and text in a script. None if there are too many to list.
pub fn names_in(parsed: &Parsed) -> Option<Vec<String>> {
    let mut collector = Collector(Vocabulary::default());
    parsed.module.visit_with(&mut collector);
    let names = collector.0.words;
    (names.len() < MAX_WORDS).then(|| names.into_iter().collect())
}

fn add(vocabulary: &mut Vocabulary, word: &str) -> Option<usize> {
    let has_room = word.len() <= MAX_LENGTH && vocabulary.words.len() < MAX_WORDS;
    has_room.then(|| vocabulary.words.insert_full(word.into()).0)
}

/// A word that can be a term.
pub(super) fn add_text(vocabulary: &mut Vocabulary, text: &str) {
    if let Some(index) = add(vocabulary, text).filter(|index| !vocabulary.texts.contains(index)) {
        vocabulary.texts.push(index);
    }
}

impl Visit for Collector {
    fn visit_str(&mut self, node: &Str) {
        add_text(&mut self.0, &node.value.to_string_lossy());
    }

    fn visit_tpl_element(&mut self, node: &TplElement) {
        add_text(&mut self.0, &node.raw);
    }

    fn visit_regex(&mut self, node: &Regex) {
        add(&mut self.0, &node.exp);
    }

    fn visit_ident_name(&mut self, node: &IdentName) {
        self.0.uses_means |= node.sym == "means";
        add(&mut self.0, &node.sym);
    }

    fn visit_ident(&mut self, node: &Ident) {
        self.0.uses_means |= node.sym == "means";
    }

    fn visit_assign_pat_prop(&mut self, node: &AssignPatProp) {
        add(&mut self.0, &node.key.sym);
        node.visit_children_with(self);
    }

    /// A number in a `where` is a term too.
    fn visit_key_value_prop(&mut self, node: &KeyValueProp) {
        node.visit_children_with(self);
        if let Some(number) = node.value.as_lit().and_then(Lit::as_num).filter(|it| it.value != 0.0)
        {
            add_text(&mut self.0, &number.value.to_string());
        }
    }
}
