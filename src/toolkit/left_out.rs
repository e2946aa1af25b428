//! Files that a call could not look at, for its user to be told.

use std::collections::HashMap;

use indexmap::IndexMap;

/// Files that one warning names.
const NAMED: usize = 20;

/// By the reason, since a run shows only so many warnings.
#[derive(Clone, Default)]
pub(super) struct LeftOut(IndexMap<String, Vec<String>>);

impl LeftOut {
    /// `why` says what is the matter with one file, as "it is not text" does.
    pub fn add(&mut self, path: &str, why: impl Into<String>) {
        self.0.entry(why.into()).or_default().push(path.into());
    }

    pub fn warnings(self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (why, mut paths) in self.0 {
            let kind = |path: &str| super::folder::extension(path);
            let mut counts = HashMap::<String, usize>::new();
            for path in &paths {
                *counts.entry(kind(path)).or_default() += 1;
            }
            // One spreadsheet must not be lost among a hundred pictures.
            paths.sort_by_cached_key(|path| (counts[&kind(path)], path.clone()));
            let named = Vec::from_iter(paths.iter().take(NAMED).map(|path| format!("{path:?}")));
            let more = match paths.len() - named.len() {
                0 => String::new(),
                count => format!(" and {count} more"),
            };
            warnings.push(format!("left out {}{more}: {why}", named.join(", ")));
        }
        warnings
    }
}
