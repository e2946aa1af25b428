//! A store that encrypts what it is given, before another store keeps it.

use std::sync::Arc;

use serde_json::Value;

use super::cipher::{Keys, VARIABLE, is_encrypted};
use super::key_value::{Database, KeyValueStore};
use super::{Journal, JournalStore};
use crate::{Error, Result};

/// What a list of runs shows for a request that no key opens.
const UNREADABLE: &str = "(encrypted)";

/// With no keys it passes texts through, and says so when it meets an encrypted one.
pub(super) struct Encrypted<Store: ?Sized> {
    keys: Arc<Keys>,
    inner: Arc<Store>,
}

impl Journal {
    /// Encrypts all that is stored from now on but each run's id, status, times and owner. What was
    /// stored in clear text still opens, and stays as it is.
    ///
    /// `keys` is a random text of at least 32 characters. To change it, put the new one first and the
    /// older ones after commas: the first encrypts, and any may decrypt.
    pub fn encrypted(self, keys: &str) -> Result<Self> {
        Ok(self.with_keys(Keys::parse(keys)?))
    }

    /// The same with the keys in `STANDIN_JOURNAL_KEY`. It is an error if that is not set.
    pub fn encrypted_from_env(self) -> Result<Self> {
        let unset = |_| {
            Error::config(format!(
                "set {VARIABLE} to the journal's key; `openssl rand -hex 32` makes one"
            ))
        };
        self.encrypted(&std::env::var(VARIABLE).map_err(unset)?)
    }

    pub(super) fn with_keys(self, keys: Keys) -> Self {
        let keys = Arc::new(keys);
        let (store, database) = self.unencrypted.clone();
        Self {
            store: Arc::new(Encrypted { keys: keys.clone(), inner: store }),
            database: database.map(|inner| Arc::new(Encrypted { keys, inner }) as _),
            ..self
        }
    }
}

/// A summary's other fields stay readable, so that runs can be listed whichever key they have.
fn with_request(
    summary: &str,
    change: impl FnOnce(&str, &str) -> Result<String>,
) -> Result<String> {
    let Ok(mut fields) = serde_json::from_str::<Value>(summary) else { return Ok(summary.into()) };
    if let (Some(request), Some(run)) = (fields["request"].as_str(), fields["id"].as_str()) {
        fields["request"] = change(request, &format!("request of {run}"))?.into();
    }
    Ok(fields.to_string())
}

impl<Store: ?Sized> Encrypted<Store> {
    fn open_summary(&self, summary: String) -> Result<String> {
        if !summary.contains("standin_encrypted") {
            return Ok(summary);
        }
        with_request(&summary, |request, place| {
            Ok(self.keys.decrypt(request.into(), place, "").unwrap_or_else(|_| UNREADABLE.into()))
        })
    }
}

fn place_of(namespace: &str, key: &str) -> String {
    serde_json::json!([namespace, key]).to_string()
}

impl<Store: JournalStore + ?Sized> JournalStore for Encrypted<Store> {
    fn append(&self, run: &str, after: usize, entries: &[String], summary: &str) -> Result<bool> {
        let encrypt = |(entry, number): (&String, usize)| {
            self.keys.encrypt(entry, &format!("entry {number} of {run}"))
        };
        let entries: Vec<String> =
            entries.iter().zip(after..).map(encrypt).collect::<Result<_>>()?;
        let summary = with_request(summary, |request, place| self.keys.encrypt(request, place))?;
        self.inner.append(run, after, &entries, &summary)
    }

    fn entries(&self, run: &str) -> Result<Vec<String>> {
        let stored = self.inner.entries(run)?;
        let first = stored.iter().position(|it| is_encrypted(it)).unwrap_or(stored.len());
        let decrypt = |(entry, number): (String, usize)| match is_encrypted(&entry) {
            true => {
                self.keys.decrypt(entry, &format!("entry {number} of {run}"), &format!("run {run}"))
            }
            // Nobody without the key can have read the run, so this was slipped in. An empty entry reads as damaged.
            false if number > first => Ok(String::new()),
            false => Ok(entry),
        };
        stored.into_iter().zip(0..).map(decrypt).collect()
    }

    fn summaries(&self) -> Result<Vec<String>> {
        self.inner.summaries()?.into_iter().map(|it| self.open_summary(it)).collect()
    }

    fn remove(&self, run: &str) -> Result<()> {
        self.inner.remove(run)
    }

    fn remove_all(&self, runs: &[String]) -> Result<()> {
        self.inner.remove_all(runs)
    }

    fn claim(&self, run: &str) -> Result<Option<Box<dyn Send>>> {
        self.inner.claim(run)
    }
}

impl KeyValueStore for Encrypted<dyn Database> {
    fn get(&self, namespace: &str, key: &str) -> Result<Option<String>> {
        let what = "a saved session, function or schedule";
        let decrypt = |text| self.keys.decrypt(text, &place_of(namespace, key), what);
        self.inner.get(namespace, key)?.map(decrypt).transpose()
    }

    fn put(&self, namespace: &str, key: &str, text: &str, most: u32) -> Result<()> {
        self.inner.put(namespace, key, &self.keys.encrypt(text, &place_of(namespace, key))?, most)
    }

    fn delete(&self, namespace: &str, key: &str) -> Result<bool> {
        self.inner.delete(namespace, key)
    }

    fn keys(&self, namespace: &str) -> Result<Vec<(String, i64)>> {
        self.inner.keys(namespace)
    }

    fn values(&self, namespace: &str) -> Result<Vec<String>> {
        let stored = self.inner.values(namespace)?;
        if !stored.iter().any(|it| is_encrypted(it)) {
            return Ok(stored);
        }
        // Each is decrypted with its key.
        self.keys(namespace)?
            .iter()
            .filter_map(|(key, _)| self.get(namespace, key).transpose())
            .collect()
    }

    fn lock(&self, name: &str) -> Result<Option<Box<dyn Send>>> {
        self.inner.lock(name)
    }
}

impl Database for Encrypted<dyn Database> {
    fn summary(&self, run: &str) -> Result<Option<String>> {
        self.inner.summary(run)?.map(|it| self.open_summary(it)).transpose()
    }
}
