//! Keys that refer to other records.

use serde_json::Value;

use super::described::Described;
use super::{BLOCK, Maker, Spot, Values};
use crate::mock::generated::View;
use crate::mock::words::{Words, singular};

/// Keys can refer to keys, even in a circle.
const MAX_CHAIN: usize = 12;
/// The children of each record in a hierarchy.
pub(super) const CHILDREN: usize = 3;

/// A field of a resource's records.
#[derive(Clone, Debug)]
pub(in crate::mock) struct Target {
    pub resource: usize,
    pub field: String,
}

impl Values {
    /// Whether a field leads to a record of its own kind, as a `parent_id` does.
    pub(super) fn is_hierarchy(&self, spot: Spot) -> bool {
        let Some((method, _)) = spot.field.references() else {
            let begins = |start: &&str| {
                spot.name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
            };
            return ["parent", "manager", "supervisor", "reports"].iter().any(begins);
        };
        let target = self.table(method).and_then(|table| View::of_resource(self, table));
        target
            .and_then(|view| view.spot(spot.name))
            .is_some_and(|own| std::ptr::eq(own.field, spot.field))
    }

    fn table(&self, method: &str) -> Option<usize> {
        Some(self.catalogue().resource_of(self.spec.find(method)?))
    }

    /// The row that a record refers to. Only the first rows are referred to, so that they have
    /// several records each, and the others none. A hierarchy has no circles.
    pub(super) fn referred_row(&self, spot: Spot) -> usize {
        if self.is_hierarchy(spot) {
            return spot.row.saturating_sub(1) / CHILDREN;
        }
        let words = Words::of(spot.name);
        if spot.row < BLOCK {
            // Nothing is sent to where it came from.
            let is_destination = words.has("to dest destination target recipient receiver away");
            return (spot.row + usize::from(is_destination)) % BLOCK;
        }
        // `owner`, `owner_id` and `owner_name` are one person.
        self.rng(Spot { name: words.0.first().map_or("", String::as_str), ..spot }).usize(..BLOCK)
    }

    /// What a field refers to: by its declaration, by its name, or by its description.
    pub(super) fn target(
        &self,
        words: &Words,
        described: &Described,
        spot: Spot,
    ) -> Option<Target> {
        if let Some((method, field)) = spot.field.references() {
            return Some(Target { resource: self.table(method)?, field: field.into() });
        }
        if spot.is_own && !words.is("sku") || words.0.is_empty() {
            return None;
        }
        let catalogue = self.catalogue();
        let other = |noun: &str| {
            catalogue.by_noun(noun).filter(|it| catalogue.resources[*it].noun != spot.owner)
        };
        let field_of = |resource: usize, named: Option<&Words>| {
            let view = View::of_resource(self, resource)?;
            let field = named
                .and_then(|words| view.field_for(words))
                .or(view.key.filter(|_| named.is_none() || words.is_key()))?;
            let is_itself = view.spot(field).is_some_and(|it| std::ptr::eq(it.field, spot.field));
            (!is_itself).then(|| Target { resource, field: field.into() })
        };
        let people = || {
            ["user", "employee", "member", "person", "agent"]
                .into_iter()
                .find_map(|noun| catalogue.by_noun(noun))
        };
        let stem = words.stem();
        if words.0.len() == 1 && !words.is_key() {
            // A flight's `airline` is a key if it is a number, and may be a name if it is not.
            let is_number = self
                .spec
                .types()
                .alternatives(spot.field)
                .iter()
                .all(|it| it.kind != crate::spec::Kind::String);
            let resource = other(&words.noun()).or_else(|| people().filter(|_| words.is_person()));
            return field_of(resource.filter(|_| is_number || described.names_a_key())?, None);
        }
        if words.is("sku") {
            return field_of(
                other("product").or_else(|| other("variant")).or_else(|| other("item"))?,
                Some(words),
            );
        }
        if !(words.is_key() || words.ends("code number key slug name email"))
            || stem.0.is_empty()
            || stem.noun() == spot.owner && !self.is_hierarchy(spot)
        {
            return None;
        }
        if let Some(resource) = other(&stem.noun()) {
            return field_of(resource, Some(&Words(vec![stem.noun(), words.noun()])));
        }
        let said =
            || described.words().0.iter().find_map(|word| catalogue.by_noun(&singular(word)));
        let same_kind = || catalogue.by_noun(spot.owner).filter(|_| self.is_hierarchy(spot));

        let resource = same_kind().or_else(|| people().filter(|_| stem.is_person())).or_else(said);
        field_of(resource.filter(|_| words.is_key() && !words.has("external node request"))?, None)
    }

    /// The value that a field has of the record that it refers to.
    pub(super) fn referred_value(&self, target: &Target, spot: Spot) -> Option<Value> {
        let row = if spot.is_own { spot.row } else { self.referred_row(spot) };
        self.cell_of(target, row, spot.depth)
    }

    pub(super) fn key_of_type(&self, name: &str, row: usize) -> Option<Value> {
        let resource = self.catalogue().by_type(name)?;
        let field = View::of_resource(self, resource)?.key?.into();
        self.cell_of(&Target { resource, field }, row, 0)
    }

    /// What records of a named type are called, as their resource has it.
    pub(super) fn noun_of_type(&self, name: &str) -> String {
        match self.catalogue().by_type(name) {
            Some(resource) => self.catalogue().resources[resource].noun.clone(),
            None => Words::of(name).noun(),
        }
    }

    /// A field of a record as it was given, or as it is first made.
    fn cell_of(&self, target: &Target, row: usize, depth: usize) -> Option<Value> {
        if let Some(records) = self.given.get(&target.resource) {
            return records.get(row % records.len().max(1))?.get(&target.field).cloned();
        }
        let view = View::of_resource(self, target.resource)?;
        let spot = Spot { row, depth: depth + 1, ..view.spot(&target.field)? };
        let schema = view.scalar_schema(&target.field).filter(|_| depth < MAX_CHAIN)?;
        Some(Maker::new(self, 1).value(schema, spot))
    }
}
