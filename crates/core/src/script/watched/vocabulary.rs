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

impl Collector {
    fn add(&mut self, word: &str) -> Option<usize> {
        let has_room = word.len() <= MAX_LENGTH && self.0.words.len() < MAX_WORDS;
        has_room.then(|| self.0.words.insert_full(word.into()).0)
    }

    fn add_text(&mut self, text: &str) {
        if let Some(index) = self.add(text).filter(|index| !self.0.texts.contains(index)) {
            self.0.texts.push(index);
        }
    }
}

impl Visit for Collector {
    fn visit_str(&mut self, node: &Str) {
        self.add_text(&node.value.to_string_lossy());
    }

    fn visit_tpl_element(&mut self, node: &TplElement) {
        self.add_text(&node.raw);
    }

    fn visit_regex(&mut self, node: &Regex) {
        self.add(&node.exp);
    }

    fn visit_ident_name(&mut self, node: &IdentName) {
        self.0.uses_means |= node.sym == "means";
        self.add(&node.sym);
    }

    fn visit_ident(&mut self, node: &Ident) {
        self.0.uses_means |= node.sym == "means";
    }

    fn visit_assign_pat_prop(&mut self, node: &AssignPatProp) {
        self.add(&node.key.sym);
        node.visit_children_with(self);
    }

    /// A number in a `where` is a term too.
    fn visit_key_value_prop(&mut self, node: &KeyValueProp) {
        node.visit_children_with(self);
        if let Some(number) = node.value.as_lit().and_then(Lit::as_num).filter(|it| it.value != 0.0)
        {
            self.add_text(&number.value.to_string());
        }
    }
}
