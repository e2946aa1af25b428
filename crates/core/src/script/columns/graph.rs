//! A script's values. Two that may be the same are one node, and so are their parts.

use rustc_hash::FxHashMap;
use swc_core::ecma::atoms::Atom;

/// Rounds of [`Graph::settle`]. Each follows values one container deeper.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Node(usize);

/// A place in a value that holds another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Field(Atom),
    /// What iterating or a computed key gives. A `Map` has pairs here.
    Items,
    Parameter(usize),
    Result,
}

impl Slot {
    pub fn at(position: usize) -> Self {
        Self::Field(position.to_string().into())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// Code that is not followed can see it, and all that it holds.
    Escaped,
    /// Its keys are computed or listed.
    Keyed,
    /// An array or an iterator.
    List,
    Map,
    Set,
    /// A function of the script's.
    Defined,
    Called,
    /// A row of a table.
    Row,
}

#[derive(Default)]
struct Facts {
    /// The node that it has become a part of.
    merged_into: Option<Node>,
    marks: u8,
    slots: FxHashMap<Slot, Node>,
}

/// What `forEach`, `keys`, `values` and `entries` give, which depends on their owner's kind.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    owner: Node,
    pub key: Node,
    pub value: Node,
}

#[derive(Default)]
pub(super) struct Graph {
    facts: Vec<Facts>,
    entries: Vec<Entry>,
    merges: usize,
}

impl Graph {
    /// A value of which nothing is known yet, or one that holds nothing.
    pub fn node(&mut self) -> Node {
        self.facts.push(Facts::default());
        Node(self.facts.len() - 1)
    }

    pub fn marked(&mut self, mark: Mark) -> Node {
        let node = self.node();
        self.mark(node, mark)
    }

    fn root(&mut self, start: Node) -> Node {
        let mut root = start;
        while let Some(next) = self.facts[root.0].merged_into {
            root = next;
        }
        let mut node = start;
        while let Some(next) = self.facts[node.0].merged_into.as_mut() {
            node = std::mem::replace(next, root);
        }
        root
    }

    fn facts(&mut self, node: Node) -> &mut Facts {
        let root = self.root(node);
        &mut self.facts[root.0]
    }

    pub fn mark(&mut self, node: Node, mark: Mark) -> Node {
        self.facts(node).marks |= 1 << mark as u8;
        node
    }

    fn is(&mut self, node: Node, mark: Mark) -> bool {
        self.facts(node).marks & 1 << mark as u8 != 0
    }

    pub fn slot(&mut self, owner: Node, slot: Slot) -> Node {
        if let Some(known) = self.facts(owner).slots.get(&slot) {
            return *known;
        }
        let new = self.node();
        self.facts(owner).slots.insert(slot, new);
        new
    }

    pub fn items(&mut self, owner: Node) -> Node {
        self.slot(owner, Slot::Items)
    }

    /// What a computed key gives.
    pub fn any_field(&mut self, owner: Node) -> Node {
        self.mark(owner, Mark::Keyed);
        self.items(owner)
    }

    pub fn put(&mut self, owner: Node, slot: Slot, value: Node) {
        let place = self.slot(owner, slot);
        self.merge(place, value);
    }

    pub fn list_of(&mut self, item: Node) -> Node {
        let list = self.marked(Mark::List);
        self.put(list, Slot::Items, item);
        list
    }

    pub fn pair(&mut self, key: Node, value: Node) -> Node {
        let pair = self.marked(Mark::List);
        self.put(pair, Slot::at(0), key);
        self.put(pair, Slot::at(1), value);
        pair
    }

    /// The keys and the values of a `Map`, or of a list of pairs.
    pub fn pairs(&mut self, owner: Node) -> (Node, Node) {
        let pair = self.items(owner);
        (self.slot(pair, Slot::at(0)), self.slot(pair, Slot::at(1)))
    }

    pub fn entry(&mut self, owner: Node) -> Entry {
        let entry = Entry { owner, key: self.node(), value: self.node() };
        self.entries.push(entry);
        entry
    }

    pub fn call(&mut self, function: Node, arguments: &[Node]) -> Node {
        self.mark(function, Mark::Called);
        for (index, argument) in arguments.iter().enumerate() {
            self.put(function, Slot::Parameter(index), *argument);
        }
        self.slot(function, Slot::Result)
    }

    pub fn merge(&mut self, one: Node, other: Node) -> Node {
        let mut pending = vec![(one, other)];
        while let Some((one, other)) = pending.pop() {
            let (mut stays, mut goes) = (self.root(one), self.root(other));
            if stays == goes {
                continue;
            }
            if self.facts[stays.0].slots.len() < self.facts[goes.0].slots.len() {
                std::mem::swap(&mut stays, &mut goes);
            }
            self.merges += 1;
            let gone = Facts { merged_into: Some(stays), ..Facts::default() };
            let gone = std::mem::replace(&mut self.facts[goes.0], gone);
            let facts = &mut self.facts[stays.0];
            facts.marks |= gone.marks;
            for (slot, node) in gone.slots {
                pending.push((*facts.slots.entry(slot).or_insert(node), node));
            }
        }
        one
    }

    fn slots(&mut self, node: Node) -> Vec<(Slot, Node)> {
        self.facts(node).slots.iter().map(|(slot, node)| (slot.clone(), *node)).collect()
    }

    fn roots(&self) -> Vec<Node> {
        (0..self.facts.len()).filter(|it| self.facts[*it].merged_into.is_none()).map(Node).collect()
    }

    /// Draws the conclusions that need the whole script. False if the graph cannot be trusted.
    pub fn settle(&mut self) -> bool {
        let is_settled = (0..MAX_ROUNDS).any(|_| {
            let before = self.merges;
            self.entries.clone().into_iter().for_each(|entry| self.link_entry(entry));
            self.roots().into_iter().for_each(|node| self.link_items(node));
            self.merges == before
        });
        self.spread_escapes();
        is_settled && self.roots().into_iter().all(|node| !self.hides_a_call(node))
    }

    fn link_entry(&mut self, Entry { owner, key, value }: Entry) {
        let is_map = self.is(owner, Mark::Map);
        if is_map {
            let (keys, values) = self.pairs(owner);
            self.merge(key, keys);
            self.merge(value, values);
        }
        if !is_map || self.is(owner, Mark::List) {
            self.put(owner, Slot::Items, value);
        }
        if self.is(owner, Mark::Set) {
            self.put(owner, Slot::Items, value);
            self.put(owner, Slot::Items, key);
        }
    }

    /// An item is also at some position, and a computed key can be any name.
    fn link_items(&mut self, node: Node) {
        let Some(&items) = self.facts(node).slots.get(&Slot::Items) else { return };
        let is_keyed = self.is(node, Mark::Keyed);
        let is_list = self.is(node, Mark::List);
        for (slot, held) in self.slots(node) {
            let Slot::Field(name) = slot else { continue };
            let is_plain = self.facts(held).slots.is_empty() && !self.is(held, Mark::Row);
            let is_a_lists_length = is_list && name == "length" && is_plain;
            if name.parse::<usize>().is_ok() || is_keyed && !is_a_lists_length {
                self.merge(items, held);
            }
        }
    }

    fn spread_escapes(&mut self) {
        let mut pending = self.roots();
        pending.retain(|node| self.is(*node, Mark::Escaped));
        while let Some(node) = pending.pop() {
            for (_, held) in self.slots(node) {
                if !self.is(held, Mark::Escaped) {
                    pending.push(self.mark(held, Mark::Escaped));
                }
            }
        }
    }

    /// Methods are known by their names alone. That is wrong once an object can have a function
    /// of the script's, or a method is called apart from its object.
    fn hides_a_call(&mut self, node: Node) -> bool {
        self.is(node, Mark::Defined) && self.is(node, Mark::Escaped)
            || self.slots(node).into_iter().any(|(slot, held)| {
                matches!(slot, Slot::Field(_) | Slot::Items)
                    && (self.is(held, Mark::Defined) || self.is(held, Mark::Called))
            })
    }

    /// Sorted. None if any may be.
    pub fn fields_read(&mut self, row: Node) -> Option<Vec<String>> {
        if self.is(row, Mark::Escaped) || self.is(row, Mark::Keyed) {
            return None;
        }
        let name =
            |(slot, _)| if let Slot::Field(name) = slot { Some(name.to_string()) } else { None };
        let mut names: Vec<String> = self.slots(row).into_iter().filter_map(name).collect();
        names.sort();
        Some(names)
    }
}
