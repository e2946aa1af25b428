//! Turns a query into the TypeScript that gives its answer.

mod condition;
mod large;
mod select;
mod value;

use std::collections::BTreeSet;

use serde_json::Value;

use super::form::Form;
use super::tables::{Table, Tables, read};
use super::tree::{Combination, Expr, Query};
use crate::spec::names;

/// A null test repeats what it tests, so a deep expression could grow without bound.
const MAX_EXPRESSION: usize = 20_000;

/// What a script's constants are called, with a number after them if need be.
pub(super) const STEPS: [&str; 15] = [
    "best", "first", "found", "groups", "inner", "joined", "kept", "listed", "matches", "matching",
    "ranked", "fetched", "second", "total", "value",
];

/// What each row of a query's result is.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Cell,
    Array,
    Object,
}

/// An expression that needs no brackets around it.
#[derive(Clone, Default)]
struct Code {
    text: String,
    /// The tests that must hold, or else its value is null and `text` must not be run.
    guards: Vec<String>,
}

/// The rows that the aggregates of a `SELECT` go over.
#[derive(Clone)]
struct Group {
    rows: String,
    /// The parameter of a function of one of them, and the names in that.
    parameter: String,
    names: Vec<String>,
    /// Its keys, unless any plain column is that of the row with the `MIN` or `MAX`.
    keys: Option<Vec<Expr>>,
}

struct Emitter<'t> {
    tables: &'t Tables,
    /// The tables that are read whole.
    loaded: BTreeSet<usize>,
    /// Constants, by name.
    steps: Vec<(String, String)>,
    /// For the rows in reach, innermost last: the code that gives each.
    rows: Vec<(String, String)>,
    group: Option<Group>,
    /// Expressions that the source has worked out.
    known: Vec<(Expr, String)>,
    /// Set in a query that reads a row around it, whose steps cannot be constants.
    is_inline: bool,
    is_too_long: bool,
}

/// A script's body, without its helpers. None if it would be too long.
pub(super) fn script(form: Form, query: &Query, tables: &Tables) -> Option<String> {
    let mut emitter = Emitter {
        tables,
        loaded: BTreeSet::new(),
        steps: Vec::new(),
        rows: Vec::new(),
        group: None,
        known: Vec::new(),
        is_inline: false,
        is_too_long: false,
    };
    let answer = emitter.answer(form, query);
    let loads = emitter.loads();
    let constants = loads.iter().chain(&emitter.steps);
    let body: String = constants.map(|(name, code)| format!("const {name} = {code};\n")).collect();
    (!emitter.is_too_long).then(|| format!("{body}return {};", bare(&answer)))
}

impl Emitter<'_> {
    /// The constants that hold whole tables.
    fn loads(&self) -> Vec<(String, String)> {
        let all = &self.tables.all;
        let parents: BTreeSet<usize> =
            self.loaded.iter().filter_map(|it| all[*it].parent).collect();
        let load = |index: &usize| {
            let Table { variable, fetch, columns, .. } = &all[*index];
            // A nested record is tied to its holder by a key that nothing has declared.
            let is_joined = parents.contains(index) && self.loaded.contains(index);
            match columns.iter().find(|it| it.is_primary && is_joined) {
                Some(key) => (
                    variable.clone(),
                    format!("identified({fetch}, (row) => row{})", read(&key.path)),
                ),
                None => (variable.clone(), fetch.clone()),
            }
        };
        self.loaded.union(&parents).map(load).collect()
    }

    fn answer(&mut self, form: Form, query: &Query) -> String {
        match form {
            Form::Value => self.one(query, Shape::Cell),
            Form::List => self.all(query, Shape::Cell),
            Form::Object if query.has_one_row() => self.one(query, Shape::Object),
            Form::Object => format!("keyed({})", self.all(query, Shape::Array)),
            Form::Objects => self.all(query, Shape::Object),
            Form::Array => self.one(query, Shape::Array),
            Form::Arrays => self.all(query, Shape::Array),
        }
    }

    /// The one row of a query. If it turns out to have several that differ, all are given.
    fn one(&mut self, query: &Query, shape: Shape) -> String {
        match query {
            Query::Select(select) if select.is_total() => self.select(select, shape),
            _ if query.has_one_row() => format!("({}[0] ?? null)", self.all(query, shape)),
            _ => format!("oneOrAll({})", self.all(query, shape)),
        }
    }

    /// The array of a query's rows.
    fn all(&mut self, query: &Query, shape: Shape) -> String {
        let (combination, first, second) = match query {
            Query::Select(select) if select.is_total() => {
                return format!("[{}]", self.select(select, shape));
            }
            Query::Select(select) => return self.select(select, shape),
            Query::Combined(combination, first, second) => (combination, first, second),
        };
        // The two halves may name their columns differently.
        let compared = if shape == Shape::Cell { shape } else { Shape::Array };
        let first = self.constant_of(first, "first", |it| it.all(first, compared));
        let second = self.constant_of(second, "second", |it| it.all(second, compared));
        let rows = match combination {
            Combination::UnionAll => format!("[...{first}, ...{second}]"),
            Combination::Union => format!("distinct([...{first}, ...{second}])"),
            Combination::Intersect => format!("intersect({first}, {second})"),
            Combination::Except => format!("except({first}, {second})"),
        };
        if shape != Shape::Object {
            return rows;
        }
        let fields = query.outputs().iter().enumerate();
        let fields = fields.map(|(index, it)| (&*it.name, format!("cells[{index}]")));
        format!("{rows}.map((cells) => ({}))", object(fields))
    }

    /// What `write` gives for an inner query: as a constant, unless it depends on a row around it.
    fn constant_of(
        &mut self,
        query: &Query,
        name: &str,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let was_inline = std::mem::replace(&mut self.is_inline, query.is_correlated());
        let code = write(self);
        let code = self.step(name, code);
        self.is_inline = was_inline;
        code
    }

    /// Makes `code` a constant where that can be done, and gives what stands for it.
    fn step(&mut self, name: &str, code: String) -> String {
        if self.is_inline { code } else { self.constant(name, code) }
    }

    fn constant(&mut self, name: &str, code: String) -> String {
        debug_assert!(STEPS.contains(&name));
        let name = names::unique(name, |name| self.steps.iter().any(|(step, _)| step == name));
        self.steps.push((name.clone(), bare(&code).into()));
        name
    }
}

fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

fn object<'n>(fields: impl Iterator<Item = (&'n str, String)>) -> String {
    let field = |(name, code): (&str, String)| match name {
        "__proto__" => format!("[{}]: {}", quoted(name), bare(&code)),
        _ => format!("{}: {}", crate::emit::property_key(name), bare(&code)),
    };
    format!("{{ {} }}", fields.map(field).collect::<Vec<_>>().join(", "))
}

/// The code without the brackets around all of it.
fn bare(code: &str) -> &str {
    let Some(inner) = code.strip_prefix('(').and_then(|it| it.strip_suffix(')')) else {
        return code;
    };
    let mut depth = 0;
    let mut letters = inner.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 0 => return code,
            ')' => depth -= 1,
            '"' => {
                while let Some(letter) = letters.next().filter(|it| *it != '"') {
                    if letter == '\\' {
                        letters.next();
                    }
                }
            }
            _ => {}
        }
    }
    inner
}
