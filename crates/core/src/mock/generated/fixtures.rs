//! Given lists as records, so that the methods for which nothing was given agree with them.

use indexmap::IndexSet;
use serde_json::Value;

use super::State;
use super::collection::Collection;
use super::role::Role;
use super::view::View;
use crate::mock::given::Given;
use crate::mock::values::BLOCK;

impl State {
    pub fn take_in(&mut self, given: &Given) {
        let spec = self.values.spec.clone();
        let catalogue = spec.inferred().catalogue(&spec);
        let lists = given.iter().filter_map(|(method, value)| {
            let plan = catalogue.plan(method);
            let layout = plan.layout.as_ref().filter(|it| it.is_list && plan.role == Role::Read)?;
            let items = layout.path.iter().fold(value, |value, name| &value[name]).as_array()?;
            Some((method, plan.resource, items.as_slice()))
        });
        let lists: Vec<(usize, usize, &[Value])> = lists.collect();
        for &(_, resource, items) in &lists {
            self.values
                .given
                .entry(resource)
                .or_default()
                .extend(items.iter().take(BLOCK).cloned());
        }
        for &(method, resource, items) in &lists {
            // A table has its resource to itself, and answers from the given rows.
            if spec.method(method).row().is_none() {
                self.add_records(method, resource, items);
            }
        }
        for (method, _, items) in lists {
            self.add_referred(method, items);
        }
    }

    fn add_records(&mut self, method: usize, resource: usize, items: &[Value]) {
        let Some(view) = View::of_method(&self.values, method) else { return };
        let collection = self.collections.entry(resource).or_insert_with(Collection::given);
        for item in items {
            let record = view.given(collection.records.len(), item);
            // Two given lists may show one record.
            if collection.reserve_key(&view, &record) {
                collection.add(record);
            }
        }
    }

    /// Has the made-up records that these refer to bear the keys that they refer to them by.
    fn add_referred(&mut self, method: usize, items: &[Value]) {
        let Some(view) = View::of_method(&self.values, method) else { return };
        for field in view.fields() {
            let Some(target) = view.profile(field).and_then(|it| it.refers_to.clone()) else {
                continue;
            };
            let other = View::of_resource(&self.values, target.resource);
            let Some(other) = other.filter(|_| !self.values.given.contains_key(&target.resource))
            else {
                continue;
            };
            let keys = items
                .iter()
                .filter_map(|item| item.get(field))
                .filter(|key| key.is_string() || key.is_number());
            let made_up = || Collection::made_up(&self.values, target.resource);
            let collection = self.collections.entry(target.resource).or_insert_with(made_up);
            collection.include(&other, &target.field, keys.collect::<IndexSet<_>>());
        }
    }
}
