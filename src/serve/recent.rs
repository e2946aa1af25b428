//! What the page may ask for again: answers, and what was sent for them. It is in memory alone, so no real data goes to disk.

use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::lock;

const MAX_ITEMS: usize = 5000;

/// The owner's name, and an id.
type Key = (Option<String>, String);

/// Past its size, it forgets what has gone unused for longest. The latest item always stays.
pub(super) struct Recent<T> {
    items: Mutex<IndexMap<Key, (Arc<T>, usize)>>,
    max_bytes: usize,
}

impl<T> Recent<T> {
    pub fn new(max_bytes: usize) -> Self {
        Self { items: Mutex::default(), max_bytes }
    }

    pub fn put(&self, owner: &Option<String>, id: &str, item: T, bytes: usize) {
        let key = (owner.clone(), id.to_owned());
        let mut items = lock(&self.items);
        items.shift_remove(&key);
        items.insert(key, (Arc::new(item), bytes));
        let mut total: usize = items.values().map(|(_, bytes)| bytes).sum();
        while items.len() > MAX_ITEMS || items.len() > 1 && total > self.max_bytes {
            total -= items.shift_remove_index(0).map_or(0, |(_, (_, bytes))| bytes);
        }
    }

    pub fn get(&self, owner: &Option<String>, id: &str) -> Option<Arc<T>> {
        let mut items = lock(&self.items);
        let index = items.get_index_of(&(owner.clone(), id.to_owned()))?;
        let last = items.len() - 1;
        items.move_index(index, last);
        Some(items[last].0.clone())
    }

    pub fn remove(&self, owner: &Option<String>, id: &str) -> Option<Arc<T>> {
        lock(&self.items).shift_remove(&(owner.clone(), id.to_owned())).map(|(item, _)| item)
    }
}

#[test]
fn what_has_gone_unused_for_longest_goes_first_and_owners_share_nothing() {
    let recent = Recent::new(10);
    recent.put(&None, "a", 1, 4);
    recent.put(&None, "b", 2, 4);
    recent.get(&None, "a");
    recent.put(&None, "c", 3, 4);
    assert_eq!(["a", "b", "c"].map(|id| recent.get(&None, id).is_some()), [true, false, true]);
    assert!(recent.get(&Some("Ada".into()), "a").is_none());
    recent.put(&None, "huge", 4, 99);
    assert_eq!(["c", "huge"].map(|id| recent.get(&None, id).is_some()), [false, true]);
}
