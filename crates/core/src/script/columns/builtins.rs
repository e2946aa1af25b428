//! Where calls take values: those of the API, of the script's functions, and of the built-ins that only pass rows on.

use swc_core::ecma::ast::{Expr, ExprOrSpread, Lit, Prop};
use swc_core::ecma::atoms::Atom;

use super::graph::{Mark, Node, Slot};
use super::walk::{Walker, literal_key, member_name};
use crate::check::{as_member, bare};

/// All the texts in a literal. None if any part of it is computed.
fn texts_in(literal: &Expr, texts: &mut Vec<Atom>) -> Option<()> {
    match bare(literal) {
        Expr::Lit(Lit::Bool(_)) => Some(()),
        Expr::Array(array) => {
            array.elems.iter().flatten().try_for_each(|it| texts_in(&it.expr, texts))
        }
        Expr::Object(object) => object.props.iter().try_for_each(|it| match &**it.as_prop()? {
            Prop::KeyValue(property) => texts_in(&property.value, texts),
            _ => None,
        }),
        other => literal_key(other).map(|text| texts.push(text)),
    }
}

impl Walker<'_> {
    /// `Object.keys` or `api.shop.orders`: the global, and the names after it.
    fn path<'e>(&self, callee: &'e Expr) -> Option<(&'e str, String)> {
        let Some(member) = as_member(callee) else {
            return self.global(callee).map(|name| (name, String::new()));
        };
        let (global, start) = self.path(&member.obj)?;
        let name = member_name(&member.prop)?;
        Some((global, if start.is_empty() { name.to_string() } else { format!("{start}.{name}") }))
    }

    /// With `new` or without.
    pub fn call(&mut self, callee: &Expr, arguments: &[ExprOrSpread]) -> Node {
        let given: Vec<Node> = arguments.iter().map(|it| self.element(it)).collect();
        // After a spread, which argument is which is unknown.
        let is_in_order = arguments.iter().all(|it| it.spread.is_none());
        let is_function = |index: usize| {
            arguments
                .get(index)
                .is_none_or(|it| matches!(bare(&it.expr), Expr::Arrow(_) | Expr::Fn(_)))
        };
        // These pass a value on as it is if their callback turns out to be undefined.
        let is_followed = is_in_order
            && match as_member(callee).and_then(|it| member_name(&it.prop)).as_deref() {
                Some("then") => is_function(0),
                Some("from" | "fromAsync") => is_function(1),
                _ => true,
            };
        if let Some((global, path)) = self.path(callee) {
            let known = match self.is_api(global) {
                true => self.api_call(&path, &given),
                false => is_followed.then(|| self.global_call(global, &path, &given)).flatten(),
            };
            return known.unwrap_or_else(|| self.unknown_call(&given));
        }
        let Some(member) = as_member(callee) else {
            let function = self.value(callee);
            return if is_in_order { self.graph.call(function, &given) } else { self.give_up() };
        };
        let owner = self.value(&member.obj);
        let Some(name) = member_name(&member.prop).filter(|it| it != "constructor") else {
            return self.give_up();
        };
        let known = match &*name {
            "summarize" => Some(self.summarize(owner, arguments)),
            "push" | "unshift" | "concat" => self.method(owner, &name, &given),
            _ => is_followed.then(|| self.method(owner, &name, &given)).flatten(),
        };
        known.unwrap_or_else(|| self.unknown_call(&[&given[..], &[owner]].concat()))
    }

    fn unknown_call(&mut self, given: &[Node]) -> Node {
        given.iter().for_each(|value| _ = self.graph.mark(*value, Mark::Escaped));
        self.graph.marked(Mark::Escaped)
    }

    /// None for a method that gives no table.
    fn api_call(&mut self, name: &str, given: &[Node]) -> Option<Node> {
        // A saved function reads tables itself.
        let index = self.spec.find(name).filter(|it| self.spec.method(*it).javascript.is_none());
        let Some(index) = index else { return Some(self.give_up()) };
        self.spec.method(index).row()?;
        self.unknown_call(given);
        let row = *self.rows.entry(index).or_insert_with(|| self.graph.marked(Mark::Row));
        Some(self.graph.list_of(row))
    }

    fn summarize(&mut self, rows: Node, arguments: &[ExprOrSpread]) -> Node {
        let row = self.graph.items(rows);
        let mut columns = Vec::new();
        if arguments.iter().any(|it| texts_in(&it.expr, &mut columns).is_none()) {
            self.graph.mark(row, Mark::Escaped);
        }
        for column in columns {
            let cell = self.graph.slot(row, Slot::Field(column));
            self.graph.mark(cell, Mark::Escaped);
        }
        self.graph.marked(Mark::List)
    }

    fn argument(&mut self, given: &[Node], index: usize) -> Node {
        given.get(index).copied().unwrap_or_else(|| self.graph.node())
    }

    fn global_call(&mut self, global: &str, name: &str, given: &[Node]) -> Option<Node> {
        let first = self.argument(given, 0);
        let second = self.argument(given, 1);
        let primitive = self.graph.node();
        let graph = &mut self.graph;
        Some(match (global, name) {
            ("Boolean" | "Number" | "String", "") | ("Array", "isArray") => primitive,
            ("Promise", "resolve") => first,
            ("Promise", "all") => graph.mark(first, Mark::List),
            ("Map" | "Set", "") => {
                let made = graph.marked(if global == "Map" { Mark::Map } else { Mark::Set });
                let item = graph.items(first);
                graph.put(made, Slot::Items, item);
                made
            }
            ("Array", "from" | "fromAsync") => {
                let item = graph.items(first);
                let changed = if given.len() > 1 { graph.call(second, &[item]) } else { item };
                graph.list_of(changed)
            }
            ("Object", "keys" | "values" | "entries") => {
                let value = graph.any_field(first);
                let item = match name {
                    "keys" => primitive,
                    "values" => value,
                    _ => graph.pair(primitive, value),
                };
                graph.list_of(item)
            }
            ("Object", "fromEntries") => {
                let object = graph.marked(Mark::Keyed);
                let (_, value) = graph.pairs(first);
                graph.put(object, Slot::Items, value);
                object
            }
            ("Object" | "Map", "groupBy") => {
                let item = graph.items(first);
                let key = graph.call(second, &[item]);
                let group = graph.list_of(item);
                let (mark, member) = match global {
                    "Map" => (Mark::Map, graph.pair(key, group)),
                    _ => (Mark::Keyed, group),
                };
                let groups = graph.marked(mark);
                graph.put(groups, Slot::Items, member);
                groups
            }
            ("Function" | "globalThis" | "Proxy" | "Reflect", _) => self.give_up(),
            _ => return None,
        })
    }

    /// A method of a promise, a collection or a text. Which of them is not known, so each rule holds for all that have the name.
    fn method(&mut self, owner: Node, name: &str, given: &[Node]) -> Option<Node> {
        let first = self.argument(given, 0);
        let second = self.argument(given, 1);
        let primitive = self.graph.node();
        let graph = &mut self.graph;
        Some(match name {
            "includes" | "indexOf" | "lastIndexOf" | "join" | "has" | "delete" | "clear"
            | "replace" | "replaceAll" => primitive,
            "then" if given.len() == 1 => graph.call(first, &[owner]),
            "get" => graph.pairs(owner).1,
            "set" => {
                let pair = graph.pair(first, second);
                graph.put(owner, Slot::Items, pair);
                owner
            }
            "forEach" => {
                let entry = graph.entry(owner);
                graph.call(first, &[entry.value, entry.key, owner]);
                primitive
            }
            "keys" | "values" | "entries" => {
                let entry = graph.entry(owner);
                let item = match name {
                    "keys" => entry.key,
                    "values" => entry.value,
                    _ => graph.pair(entry.key, entry.value),
                };
                graph.list_of(item)
            }
            _ => return self.list_method(owner, name, given),
        })
    }

    /// A copy of a list is the same node as the list.
    fn list_method(&mut self, list: Node, name: &str, given: &[Node]) -> Option<Node> {
        let first = self.argument(given, 0);
        let primitive = self.graph.node();
        let graph = &mut self.graph;
        let item = graph.items(list);
        let each = [item, primitive, list];
        Some(match name {
            "slice" | "reverse" | "toReversed" | "take" | "drop" | "toArray" => list,
            "at" | "pop" | "shift" => item,
            "add" => {
                graph.merge(item, first);
                list
            }
            "push" | "unshift" | "splice" => {
                given.iter().for_each(|added| _ = graph.merge(item, *added));
                graph.mark(list, Mark::List);
                if name == "splice" { list } else { primitive }
            }
            "sort" | "toSorted" => {
                graph.call(first, &[item, item]);
                list
            }
            "filter" | "find" | "findLast" | "findIndex" | "findLastIndex" | "some" | "every" => {
                graph.call(first, &each);
                match name {
                    "filter" => list,
                    "find" | "findLast" => item,
                    _ => graph.node(),
                }
            }
            "map" => {
                let changed = graph.call(first, &each);
                graph.list_of(changed)
            }
            "reduce" | "reduceRight" => {
                let so_far = given.get(1).copied().unwrap_or(item);
                let next = graph.call(first, &[so_far, item, primitive, list]);
                graph.merge(so_far, next)
            }
            // Each of these takes a list for its items, and anything else for itself.
            "flat" | "flatMap" | "concat" => {
                let part = match name {
                    "flatMap" => graph.call(first, &each),
                    "concat" => given.iter().fold(item, |all, added| graph.merge(all, *added)),
                    _ => item,
                };
                graph.put(part, Slot::Items, part);
                graph.list_of(part)
            }
            _ => return None,
        })
    }
}
