//! Values from schemas.
//!
//! Each is a function of the seed, what the script looks for, its field and the row of its record.
//! So a record need not be made until it is read, and keys of one name join.

pub(super) mod date;
pub(super) mod described;
mod fit;
pub(super) mod hints;
mod maker;
pub(super) mod number;
pub(super) mod pattern;
mod placing;
pub(super) mod profile;
mod reference;
mod scalar;
mod sought;
pub(super) mod text;

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;
use serde_json::Value;

pub(super) use maker::Maker;

use super::World;
use super::generated::Catalogue;
use crate::Spec;
use crate::spec::Schema;
use crate::text::stable_hash;
use hints::Hints;
use profile::Profile;

/// Rows come in blocks. Each holds every value that the script looks for, and some that it does not.
pub(super) const BLOCK: usize = 6;
/// Below this, only what is required is made. That is how a recursive schema ends.
const SOFT_DEPTH: usize = 6;

/// The source of one test's values.
pub(super) struct Values {
    pub spec: Spec,
    pub world: World,
    pub seed: u64,
    pub hints: Arc<Hints>,
    /// The first of the records that were given for a resource, which other records refer to.
    pub given: FxHashMap<usize, Vec<Value>>,
    /// By a hash of the field and its schema's address, which `spec` keeps in place.
    profiles: RefCell<FxHashMap<u64, Arc<Profile>>>,
}

/// Where a value goes.
#[derive(Clone, Copy)]
pub(super) struct Spot<'s, 'v> {
    pub name: &'s str,
    /// The field's own schema, which has its description and examples.
    pub field: &'v Schema,
    /// The noun of the record that has the field.
    pub owner: &'s str,
    pub row: usize,
    pub depth: usize,
    /// Whether it is the key of its record.
    pub is_key: bool,
    /// Whether no two rows may have the same.
    pub is_own: bool,
    /// Whether it is one of a list's items.
    pub is_item: bool,
    /// Whether it is in an item of a record's list other than the first, which alone has what is sought.
    pub is_further_item: bool,
    /// Whether the script has just created its record.
    pub is_fresh: bool,
}

impl<'s, 'v> Spot<'s, 'v> {
    /// For a value that is in no record.
    pub fn top(name: &'s str, field: &'v Schema) -> Self {
        Self {
            name,
            field,
            owner: "",
            row: 0,
            depth: 0,
            is_key: false,
            is_own: false,
            is_item: false,
            is_further_item: false,
            is_fresh: false,
        }
    }

    /// For a field of the object at `outer`.
    pub fn of_field(name: &'s str, field: &'v Schema, owner: &'s str, outer: Spot) -> Self {
        Self {
            owner,
            row: outer.row,
            depth: outer.depth,
            is_fresh: outer.is_fresh,
            is_further_item: outer.is_further_item,
            ..Self::top(name, field)
        }
    }
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

impl Values {
    pub fn new(spec: Spec, world: World, seed: u64, hints: Arc<Hints>) -> Self {
        Self { spec, world, seed, hints, given: FxHashMap::default(), profiles: RefCell::default() }
    }

    pub fn catalogue(&self) -> &Catalogue {
        self.spec.inferred().catalogue(&self.spec)
    }

    fn rng(&self, spot: Spot) -> Rng {
        let field = stable_hash(spot.owner).rotate_left(17) ^ stable_hash(spot.name);
        let first = Rng::with_seed(field ^ self.seed).u64(..);
        Rng::with_seed(first.wrapping_add(spot.row as u64)).fork()
    }

    /// `schema` is the boolean, number or text that the spot's field leads to.
    pub fn profile(&self, schema: &Schema, spot: Spot) -> Arc<Profile> {
        let addresses = [schema, spot.field].map(std::ptr::from_ref);
        let key = hash((addresses, spot.name, spot.owner, spot.is_key, spot.is_own));
        if let Some(known) = self.profiles.borrow().get(&key) {
            return known.clone();
        }
        let profile = Arc::new(self.work_out(schema, spot));
        self.profiles.borrow_mut().insert(key, profile.clone());
        profile
    }

    /// A value that is in no record, such as a script's `input`.
    pub fn whole(&self, name: &str, schema: &Schema) -> Value {
        self.in_row(name, schema, 0)
    }

    /// The same for one of several such values.
    pub fn in_row(&self, name: &str, schema: &Schema, row: usize) -> Value {
        const BUDGET: usize = 5000;
        Maker::new(self, BUDGET).value(schema, Spot { row, ..Spot::top(name, schema) })
    }
}
