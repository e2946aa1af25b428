//! A spec's named types.

use indexmap::{IndexMap, IndexSet};

use super::names::{type_name, unique};
use super::{Kind, Schema};

/// Named types. Every `Ref` in them resolves, and none is its own alias.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Types(pub(super) IndexMap<String, Schema>);

impl Types {
    /// The type of this name.
    pub fn get(&self, name: &str) -> Option<&Schema> {
        self.0.get(name)
    }

    /// Adds a type under a free name like `wanted`, and returns the name.
    pub fn add(&mut self, wanted: &str, schema: Schema) -> String {
        let name = unique(&type_name(wanted), |name| self.0.contains_key(name));
        self.0.insert(name.clone(), schema);
        name
    }

    /// Reads a document that is one JSON Schema, and [takes in](Self::absorb) the types that it names.
    #[doc(hidden)]
    pub fn import(&mut self, json: &serde_json::Value, suffix: &str) -> Schema {
        let (mut schema, own) = super::Importer::whole(json);
        schema.rename(&self.absorb(own, suffix));
        schema
    }

    pub(crate) fn set(&mut self, name: &str, schema: Schema) {
        self.0.insert(name.to_owned(), schema);
    }

    /// Gives each foreign key the method that `moved` names in place of its own, or drops it.
    pub(super) fn move_references(&mut self, moved: impl Fn(&str) -> Option<String>) {
        for column in self.0.values_mut().flat_map(Schema::parts_mut) {
            if let Some((method, field)) = column.take_references()
                && let Some(method) = moved(&method)
            {
                column.set_references(&method, &field);
            }
        }
    }

    /// What a schema stands for, past any names.
    pub fn resolve<'a>(&'a self, mut schema: &'a Schema) -> &'a Schema {
        while let Kind::Ref(name) = &schema.kind
            && let Some(named) = self.0.get(name)
        {
            schema = named;
        }
        schema
    }

    /// The alternatives that a schema allows, past any names and nested unions.
    pub fn alternatives<'a>(&'a self, schema: &'a Schema) -> Vec<&'a Schema> {
        let mut found = Vec::new();
        let mut seen = IndexSet::new();
        let mut pending = vec![schema];
        while let Some(next) = pending.pop() {
            match &next.kind {
                Kind::Union(members) => pending.extend(members.iter().rev()),
                Kind::Ref(name) if seen.insert(name) => pending.extend(self.0.get(name)),
                Kind::Ref(_) => {}
                _ => found.push(next),
            }
        }
        found
    }

    /// The names that `roots` lead to, nearest first.
    #[doc(hidden)]
    pub fn reached<'a>(&'a self, roots: impl IntoIterator<Item = &'a Schema>) -> IndexSet<&'a str> {
        let mut names = IndexSet::new();
        for root in roots {
            root.each_ref(&mut |name| _ = names.insert(name));
        }
        let mut next = 0;
        while let Some(&name) = names.get_index(next) {
            if let Some(schema) = self.0.get(name) {
                schema.each_ref(&mut |name| _ = names.insert(name));
            }
            next += 1;
        }
        names
    }

    /// A schema that names no type: each is written out, down to `depth` names and as `any` below.
    #[doc(hidden)]
    pub fn inlined(&self, schema: &Schema, depth: usize) -> Schema {
        if let Kind::Ref(name) = &schema.kind {
            return self
                .get(name)
                .filter(|_| depth > 0)
                .map(|it| self.inlined(it, depth - 1))
                .unwrap_or_default();
        }
        let mut whole = schema.clone();
        whole.parts_mut().for_each(|part| *part = self.inlined(part, depth));
        whole
    }

    /// Takes in `other`. Equal types are shared; one that only shares its name gets `suffix`.
    /// Returns the new names, for the schemas that refer to `other`.
    pub fn absorb(&mut self, other: Types, suffix: &str) -> IndexMap<String, String> {
        let mut renamed = IndexMap::new();
        loop {
            let before = renamed.len();
            for (name, schema) in &other.0 {
                let Some(own) = self.0.get(name).filter(|_| !renamed.contains_key(name)) else {
                    continue;
                };
                let mut differs = own != schema;
                schema.each_ref(&mut |inner| differs |= renamed.contains_key(inner));
                if differs {
                    let new = unique(&format!("{name}{suffix}"), |new| {
                        self.0.contains_key(new)
                            || other.0.contains_key(new)
                            || renamed.values().any(|taken| taken == new)
                    });
                    renamed.insert(name.clone(), new);
                }
            }
            if renamed.len() == before {
                break;
            }
        }
        for (name, mut schema) in other.0 {
            schema.rename(&renamed);
            self.0.insert(renamed.get(&name).cloned().unwrap_or(name), schema);
        }
        renamed
    }

    /// Turns `A = A | …` into `any`: TypeScript refuses it, and following it never ends.
    pub(crate) fn break_alias_cycles(&mut self) {
        for index in 0..self.0.len() {
            let mut seen = IndexSet::new();
            let mut pending = vec![index];
            while let Some(next) = pending.pop() {
                for member in self.0[next].members() {
                    if let Kind::Ref(name) = &member.kind
                        && let Some(target) = self.0.get_index_of(name)
                        && seen.insert(target)
                    {
                        pending.push(target);
                    }
                }
            }
            if seen.contains(&index) {
                self.0[index].kind = Kind::Any;
            }
        }
    }
}
