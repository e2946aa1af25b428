//! A gradual checker: it follows types from `api` and `input`, and whatever it cannot work out is `any`.
//!
//! It follows little control flow. A place that is written to has every type that is ever written
//! to it, a union has every field that one of its members has until a test narrows it, and a name
//! that is tested anywhere is taken to be guarded everywhere. All three err toward silence. What is learnt
//! late in a script may matter early, so a script with findings is read a second time.

mod annotation;
mod call;
mod class;
mod comparison;
mod costs;
mod decimals;
mod expression;
mod fits;
mod function;
mod generics;
mod library;
mod literal;
mod member;
mod messages;
mod narrowing;
mod operators;
mod pattern;
mod schema;
mod statement;
mod summary;
pub mod tsc;
mod types;
mod variable;
mod writes;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use swc_core::common::{Span, SyntaxContext};
use swc_core::ecma::ast::{Id, ModuleItem};
use swc_core::ecma::atoms::Atom;

pub use library::DECIMAL;
pub use messages::unknown_field;
pub(crate) use writes::{as_member, bare};

use crate::script::{Parsed, Problem};
use crate::{ErrorKind, Severity, Spec};
use annotation::Definition;
use function::Frame;
use library::Library;
use types::Type;
use variable::Variable;
use writes::Learnt;

/// Steps of work on types for one reading. Past it every type is `any`, so the checker always ends.
const FUEL: u32 = 200_000;
/// What each later statement still gets, so that one monster does not hide plain mistakes.
const RATION: u32 = 1000;
const MAX_PROBLEMS: usize = 50;

pub struct Findings {
    pub problems: Vec<Problem>,
    pub compared_texts: Vec<String>,
    /// The methods that the script names.
    pub methods: Vec<String>,
    pub writes: Vec<WriteCall>,
    pub returns: Returns,
    /// Whether it may use fields of the data that it does not name.
    pub takes_whole_records: bool,
}

/// A place in a script that calls a method which writes.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct WriteCall {
    /// Its index in the spec.
    pub method: usize,
    /// The bytes of the call.
    pub span: std::ops::Range<usize>,
}

/// What a script's text says of its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Returns {
    /// Only null or `undefined`.
    Nothing,
    /// Its types do not tell, or it has a value only for a case such as no rows.
    PerhapsNothing,
    /// Always the same number or text.
    Literal,
    #[default]
    Value,
}

pub fn check(parsed: &Parsed, spec: &Spec) -> Findings {
    let body: Vec<_> = parsed.module.body.iter().filter_map(ModuleItem::as_stmt).collect();
    let mut checker = Checker::new(spec, Library::get(), parsed.undeclared());
    checker.script(&body);
    if !checker.problems.is_empty() || checker.guessed {
        let learnt = checker.learnt;
        let schemas = checker.schemas;
        checker =
            Checker { learnt, schemas, ..Checker::new(spec, Library::get(), parsed.undeclared()) };
        checker.script(&body);
    }
    let returns = checker.returns(&parsed.module);
    let mut problems = checker.problems;
    problems.extend_from_slice(&parsed.problems);
    problems.extend(costs::problems(parsed, spec));
    problems.sort_by_key(|problem| (problem.severity != Severity::Error, problem.span.start));
    problems.truncate(MAX_PROBLEMS);
    problems.sort_by_key(|problem| problem.span.start);
    let methods =
        checker.methods.into_iter().map(|index| spec.method(index).name.clone()).collect();
    Findings {
        problems,
        compared_texts: checker.compared_texts,
        methods,
        writes: checker.writes,
        returns,
        takes_whole_records: checker.takes_whole_records,
    }
}

struct Checker<'a> {
    spec: &'a Spec,
    library: &'a Library,
    undeclared: SyntaxContext,
    variables: FxHashMap<Id, Variable<'a>>,
    /// The script's own types, and the type parameters in reach.
    definitions: FxHashMap<Id, Definition<'a>>,
    /// The spec's types so far, by the address of their schemas.
    schemas: FxHashMap<usize, Type>,
    frames: Vec<Frame>,
    narrowed: narrowing::Narrowed,
    learnt: Learnt,
    /// Whether something was read before its type was known.
    guessed: bool,
    fuel: u32,
    /// How many names and operators deep the type in hand is being followed.
    nesting: usize,
    problems: Vec<Problem>,
    compared_texts: Vec<String>,
    /// The type before the dot, for each `a.b` so far.
    receivers: FxHashMap<Span, Type>,
    /// Whether the function that was read last has a `throw` in it.
    last_function_throws: bool,
    methods: IndexSet<usize>,
    writes: Vec<WriteCall>,
    takes_whole_records: bool,
    /// Whether the callback of a `sort` is being read, where only a result's sign counts.
    is_in_comparator: bool,
    /// Parameters that are given decimals, whatever their annotations say.
    decimal_parameters: FxHashMap<Id, decimals::Form>,
}

impl<'a> Checker<'a> {
    fn new(spec: &'a Spec, library: &'a Library, undeclared: SyntaxContext) -> Self {
        Self {
            spec,
            library,
            undeclared,
            variables: FxHashMap::default(),
            definitions: FxHashMap::default(),
            schemas: FxHashMap::default(),
            frames: Vec::new(),
            narrowed: Vec::new(),
            learnt: Learnt::default(),
            guessed: false,
            fuel: FUEL,
            nesting: 0,
            problems: Vec::new(),
            compared_texts: Vec::new(),
            receivers: FxHashMap::default(),
            last_function_throws: false,
            methods: IndexSet::new(),
            writes: Vec::new(),
            takes_whole_records: false,
            is_in_comparator: false,
            decimal_parameters: FxHashMap::default(),
        }
    }

    /// Takes one step's fuel, and says whether there was any.
    fn step(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        self.fuel > 0
    }

    /// Whether one more error would be shown. Its message can cost a search of a thousand names.
    fn listening(&self) -> bool {
        self.problems.len() < 4 * MAX_PROBLEMS
    }

    /// Reports an error. The faulty value is `any` from here on, so that one mistake gives one message.
    fn error(&mut self, span: Span, message: impl FnOnce(&mut Self) -> String) -> Type {
        if self.listening() {
            let problem = Problem::error(ErrorKind::Type, span, message(self));
            self.add_once(problem);
        }
        Type::Any
    }

    /// The error for a member that `owner` lacks.
    fn no_member(&mut self, span: Span, owner: &Type, name: &Atom) -> Type {
        if self.listening() {
            let mut problem =
                Problem::error(ErrorKind::Type, span, self.missing_member(owner, name));
            problem.known_fields = self.field_names(owner).iter().map(Atom::to_string).collect();
            self.add_once(problem);
        }
        Type::Any
    }

    fn add_once(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    fn warn(&mut self, span: Span, message: String) {
        let problem = Problem {
            severity: Severity::Warning,
            ..Problem::error(ErrorKind::Type, span, message)
        };
        // Warnings must leave room for errors.
        if self.problems.len() < MAX_PROBLEMS
            && self.problems.iter().all(|known| known.message != problem.message)
        {
            self.problems.push(problem);
        }
    }
}
