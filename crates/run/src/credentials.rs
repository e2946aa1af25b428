//! Finds out that a source cannot sign in, before a model is asked for a script.

use indexmap::IndexMap;

use crate::guard::{Rule, SourceId};
use crate::{Error, ErrorKind, Live, Result};

/// The methods of one source.
#[derive(Default)]
struct Tally<'l> {
    all: usize,
    /// Those that lack credentials, each with what it needs.
    lacking: Vec<(&'l str, Error)>,
}

impl Live {
    /// Has each source sign in, and calls none of its methods. An `Assistant` does this before it asks its model.
    ///
    /// It is an error if a source is refused, or lacks credentials for all its methods. One that lacks
    /// them for only some gets a warning, which is returned.
    pub async fn check_credentials(&self) -> Result<Vec<String>> {
        let mut sources = IndexMap::<SourceId, Tally>::new();
        for (method, route) in self.spec.methods().zip(&*self.routes) {
            if route.rule == Some(Rule::Deny) {
                continue;
            }
            let tally = sources.entry(route.source).or_default();
            tally.all += 1;
            match route.check_credentials().await {
                Err(error) if error.kind() == ErrorKind::Config => {
                    tally.lacking.push((method.name(), error))
                }
                other => other?,
            }
        }
        let mut warnings = Vec::new();
        for Tally { all, lacking } in sources.into_values() {
            let Some((method, error)) = lacking.first() else { continue };
            let needs = format!("api.{method} needs {}", error.problem().expose());
            if lacking.len() == all {
                let problem = format!("credentials are missing: {needs}");
                return Err(Error::config(problem).with_remedy(error.remedy().cloned()));
            }
            warnings.push(format!(
                "{} of the {all} methods of an API lack credentials, and will fail: {needs}",
                lacking.len()
            ));
        }
        Ok(warnings)
    }
}
