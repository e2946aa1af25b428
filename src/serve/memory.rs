//! The key-value store of a server that shares none.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::{KeyValueStore, lock};
use crate::Result;

/// Nothing follows its changes, so it has no stamps.
#[derive(Default)]
pub(super) struct Memory {
    namespaces: Mutex<HashMap<String, IndexMap<String, String>>>,
    held: Arc<Mutex<HashSet<String>>>,
}

struct Held(Arc<Mutex<HashSet<String>>>, String);

impl Drop for Held {
    fn drop(&mut self) {
        lock(&self.0).remove(&self.1);
    }
}

impl KeyValueStore for Memory {
    fn get(&self, namespace: &str, key: &str) -> Result<Option<String>> {
        Ok(lock(&self.namespaces).get(namespace).and_then(|it| it.get(key).cloned()))
    }

    fn put(&self, namespace: &str, key: &str, text: &str, most: u32) -> Result<()> {
        let mut namespaces = lock(&self.namespaces);
        let texts = namespaces.entry(namespace.into()).or_default();
        texts.shift_remove(key);
        texts.insert(key.into(), text.into());
        texts.drain(..texts.len().saturating_sub(most as usize));
        Ok(())
    }

    fn delete(&self, namespace: &str, key: &str) -> Result<bool> {
        Ok(lock(&self.namespaces).get_mut(namespace).and_then(|it| it.shift_remove(key)).is_some())
    }

    fn keys(&self, namespace: &str) -> Result<Vec<(String, i64)>> {
        Ok(lock(&self.namespaces)
            .get(namespace)
            .into_iter()
            .flat_map(|it| it.keys().rev())
            .map(|key| (key.clone(), 0))
            .collect())
    }

    fn values(&self, namespace: &str) -> Result<Vec<String>> {
        Ok(lock(&self.namespaces)
            .get(namespace)
            .into_iter()
            .flat_map(IndexMap::values)
            .cloned()
            .collect())
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Send>>> {
        let is_free = lock(&self.held).insert(name.into());
        Ok(is_free.then(|| Box::new(Held(self.held.clone(), name.into())) as _))
    }
}
