//! Keys that refer to other records.

use serde_json::Value;

use super::{BLOCK, Maker, Spot, Values};
use crate::mock::generated::View;
use crate::mock::words::{Words, plain};

/// Keys can refer to keys, even in a circle.
const MAX_CHAIN: usize = 12;

impl Values {
    /// Whether a field leads to a record of its own kind, as a `parent_id` does.
    pub(super) fn is_hierarchy(&self, spot: Spot) -> bool {
        let Some((method, _)) = spot.field.references() else {
            let starts = ["parent", "manager", "supervisor", "reports"];
            let starts_with = |start: &&str| {
                spot.name.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
            };
            return starts.iter().any(starts_with);
        };
        let table = self.spec.inferred().catalogue(&self.spec).table(method);
        let target = table.and_then(|table| View::of_resource(self, table));
        target.is_some_and(|view| {
            view.spot(spot.name).is_some_and(|own| std::ptr::eq(own.field, spot.field))
        })
    }

    /// The row that a record refers to. Only the first rows are referred to, so that they have
    /// several records each, and the others none. A hierarchy has no circles.
    pub(super) fn referred_row(&self, spot: Spot) -> usize {
        if self.is_hierarchy(spot) {
            spot.row.saturating_sub(1) / 3
        } else if spot.row < BLOCK {
            // Nothing is sent to where it came from.
            let is_target =
                Words::of(spot.name).has("to dest destination target recipient receiver away");
            (spot.row + usize::from(is_target)) % BLOCK
        } else {
            self.rng(spot).usize(..BLOCK)
        }
    }

    /// The key of the record in `row` of the resource that a field refers to, if that is known.
    pub(super) fn referred_key(&self, spot: Spot, row: usize) -> Option<Value> {
        let catalogue = self.spec.inferred().catalogue(&self.spec);
        match spot.field.references() {
            Some((method, field)) => {
                self.cell_of(catalogue.table(method)?, Some(field), row, spot.depth)
            }
            None => {
                let words = Words::of(spot.name);
                let stem = if words.is_key() { words.stem() } else { words };
                let is_parent = stem.is("parent");
                let noun = if is_parent { spot.owner.to_owned() } else { stem.noun() };
                self.cell_of(catalogue.by_noun(&noun)?, None, row, spot.depth)
            }
        }
    }

    /// Whether a field is named after other records that have keys, as a flight's `airline` is.
    pub(super) fn names_a_resource(&self, spot: Spot) -> bool {
        let resource = self.spec.inferred().catalogue(&self.spec).by_noun(&plain(spot.name));
        let view = resource.and_then(|resource| View::of_resource(self, resource));
        !spot.owner.is_empty()
            && plain(spot.name) != spot.owner
            && view.is_some_and(|it| it.key.is_some())
    }

    pub(super) fn key_of_type(&self, name: &str, row: usize) -> Option<Value> {
        self.cell_of(self.spec.inferred().catalogue(&self.spec).by_type(name)?, None, row, 0)
    }

    /// What records of a named type are called, as their resource has it.
    pub(super) fn noun_of_type(&self, name: &str) -> String {
        let catalogue = self.spec.inferred().catalogue(&self.spec);
        match catalogue.by_type(name) {
            Some(resource) => catalogue.resources[resource].noun.clone(),
            None => Words::of(name).noun(),
        }
    }

    /// A field of a resource's record as it is first made, or its key if no field is named.
    fn cell_of(
        &self,
        resource: usize,
        field: Option<&str>,
        row: usize,
        depth: usize,
    ) -> Option<Value> {
        let view = View::of_resource(self, resource)?;
        let name = field.or(view.key)?;
        if let Some(keys) = self.given_keys.get(&resource).filter(|_| Some(name) == view.key) {
            return keys.get(row % keys.len().max(1)).cloned();
        }
        let spot = Spot { row, depth: depth + 1, ..view.spot(name)? };
        let schema = view.scalar_schema(name).filter(|_| depth < MAX_CHAIN)?;
        Some(Maker::new(self, 1).value(schema, spot))
    }
}
