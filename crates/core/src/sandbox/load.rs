//! A script beside today's API: its own signature, and the saved functions that it calls.

use super::Prepared;
use crate::spec::names;
use crate::{Diagnostic, ErrorKind, Method, Place, Remedy, Sandbox, Script, Spec};

/// Tables that are tried in the place of one that is missing.
const MAX_TRIED: usize = 24;

#[derive(Debug)]
pub struct Loaded {
    /// The API with the sandbox's extras, and the script's input and output.
    pub spec: Spec,
    pub prepared: Prepared,
    /// The saved functions that it names, and those that they name, by their own names.
    pub functions: Vec<String>,
}

impl Sandbox {
    /// Checks a script, and the saved functions that it leads to.
    #[doc(hidden)]
    pub async fn load(&self, api: &Spec, script: &Script) -> Loaded {
        let whole = self.spec(api);
        let mut loaded = self.load_one(&whole, script).await;
        let mut reached = loaded.prepared.methods.clone();
        let mut next = 0;
        while let Some(name) = reached.get(next).cloned() {
            next += 1;
            let compiled =
                whole.find(&name).and_then(|index| whole.method(index).javascript.as_deref());
            let Some((own_name, function)) = compiled.and_then(|it| self.source_of(it)) else {
                continue;
            };
            loaded.functions.push(own_name.into());
            let inner = self.load_one(&whole, function).await.prepared;
            let error = inner.diagnostics.iter().find(|it| it.is_error());
            let drift = || inner.diagnostics.iter().find(|it| it.kind == ErrorKind::Drift);
            if let Some(found) = error.or_else(drift) {
                let state = if found.is_error() { "does not check" } else { "may be out of date" };
                loaded.prepared.diagnostics.push(Diagnostic {
                    message: format!("the saved function `{name}` {state}: {}", found.message),
                    place: Place { line: 1, column: 1 },
                    span: 0..0,
                    known_fields: Vec::new(),
                    ..found.clone()
                });
            }
            if error.is_some() {
                loaded.prepared.program = None;
            }
            let fresh: Vec<_> =
                inner.methods.into_iter().filter(|it| !reached.contains(it)).collect();
            reached.extend(fresh);
        }
        loaded
    }

    /// If the script calls a table that is not there, and checks with another in its place, its error says so.
    #[doc(hidden)]
    pub async fn suggest_a_table(&self, loaded: &mut Loaded, script: &Script) {
        let Loaded { spec, prepared, .. } = loaded;
        let Some(error) = prepared.diagnostics.iter_mut().find(|it| it.is_error()) else { return };
        let name = script.source().get(error.span.clone()).unwrap_or_default();
        if !names::is_identifier(name) || spec.find(name).is_some() {
            return;
        }
        let is_free = |it: &&Method| it.row().is_some() && !prepared.methods.contains(&it.name);
        let mut tables: Vec<&Method> = spec.methods().filter(is_free).collect();
        // Of several months, the latest is tried first.
        tables.reverse();
        for table in tables.into_iter().take(MAX_TRIED) {
            let renamed = Method { name: name.into(), ..table.clone() };
            let with_it = spec.with_methods(spec.methods().cloned().chain([renamed]).collect());
            let found = self.prepare(&with_it, script.source()).await.diagnostics;
            if !found.iter().any(Diagnostic::is_error) {
                error.remedy =
                    Some(Remedy::NameTable { name: name.into(), table: table.name.clone() });
                return;
            }
        }
    }

    async fn load_one(&self, whole: &Spec, script: &Script) -> Loaded {
        let spec = whole.with_signature(script.input(), script.output());
        let mut prepared = self.prepare(&spec, script.source()).await;
        self.report_drift(&spec, script, &mut prepared);
        Loaded { spec, prepared, functions: Vec::new() }
    }
}
