//! Whether the API has changed since a script was written, by what the script's header says of it.

use super::{Loaded, Prepared};
use crate::emit::marked_declaration;
use crate::script::place;
use crate::{
    Diagnostic, ErrorKind, Method, Remedy, Result, Sandbox, Script, Severity, Spec, diagnostic,
};

/// Changes of one method that a message lists.
const MAX_LISTED: usize = 3;

impl Prepared {
    /// Has the script's header say which methods it uses, and which of their types it reads.
    pub fn record_types(&self, spec: &Spec, script: &mut Script) {
        let used = || self.methods.iter().filter_map(|name| spec.get(name));
        script.uses = used().map(|method| marked_declaration(spec, method)).collect();
        script.reads = used()
            .map(|it| (it.name.clone(), spec.read_types(it, self.fields.as_deref())))
            .collect();
    }
}

/// A method that is not as a script's header has it.
struct Change<'s> {
    name: &'s str,
    /// Which of the `uses` lines is about it.
    line: usize,
    /// What differs for the script. None if it reads nothing that does.
    details: Option<String>,
}

fn changes<'s>(spec: &Spec, script: &'s Script, prepared: &Prepared) -> Vec<Change<'s>> {
    let change = |(line, used): (usize, &'s String)| {
        let name = used.split('(').next()?;
        let Some(method) = spec.get(name) else {
            return Some(Change { name, line, details: None });
        };
        let fits = |method: &Method| marked_declaration(spec, method).starts_with(used);
        let is_same = fits(method) || method.is_imported && method.earlier_forms().iter().any(fits);
        let details = match script.reads.iter().find(|(own, _)| own == name) {
            Some((_, then)) => {
                let mut found = spec.changes_since(method, then);
                found.truncate(MAX_LISTED);
                if !found.is_empty() {
                    Some(found.join("; "))
                } else if is_same {
                    None
                } else {
                    spec.gap_in(method, then, prepared.fields.as_deref())
                }
            }
            None => (!is_same)
                .then(|| "the header does not say which of its types the script reads".into()),
        };
        (!is_same || details.is_some()).then_some(Change { name, line, details })
    };
    script.uses.iter().enumerate().filter_map(change).collect()
}

impl Sandbox {
    /// Refuses a saved script, as `Drift`, once any type of a method that it uses has changed.
    /// So it also refuses one whose header lacks a method that it uses. Code with no header is let through.
    ///
    /// Without this, a script that still checks runs, with a warning if it reads a type that has changed.
    pub fn strict(self) -> Self {
        Self { is_strict: true, ..self }
    }

    /// The script with today's types in its header, for after you have reviewed a change of the API.
    /// It also protects a script that was written by hand. One that does not check is an error.
    pub async fn accept_types(&self, api: &Spec, script: &Script) -> Result<Script> {
        let mut accepted = script.clone();
        accepted.uses.clear();
        let Loaded { spec, prepared, .. } =
            Self { is_strict: false, ..self.clone() }.load(api, &accepted).await;
        if let Some(error) = diagnostic::refusal(&prepared.diagnostics) {
            return Err(error);
        }
        prepared.record_types(&spec, &mut accepted);
        Script::parse(&accepted.to_string())
    }

    pub(super) fn report_drift(&self, spec: &Spec, script: &Script, prepared: &mut Prepared) {
        let changes = changes(spec, script, prepared);
        if changes.is_empty() {
            return self.expect_recorded_types(script, prepared);
        }
        if let Some(error) = prepared.diagnostics.iter_mut().find(|it| it.is_error()) {
            if error.kind == ErrorKind::Type {
                let names: Vec<String> =
                    changes.iter().map(|it| format!("api.{}", it.name)).collect();
                error.kind = ErrorKind::Drift;
                error.remedy = Some(Remedy::ReviseScript);
                error.message = format!(
                    "{} changed after this script was written: {}",
                    names.join(" and "),
                    error.message
                );
            }
            return;
        }
        let places = script.places_of("uses");
        let mut found = Vec::new();
        // A line may have outlived the call that it was about.
        for change in
            changes.into_iter().filter(|it| prepared.methods.iter().any(|own| own == it.name))
        {
            let details = match change.details {
                Some(details) => details,
                None if self.is_strict => {
                    "the change is in a part that the script does not name".into()
                }
                None => continue,
            };
            let span = places.get(change.line).cloned().unwrap_or_default();
            found.push(Diagnostic {
                severity: if self.is_strict { Severity::Error } else { Severity::Warning },
                kind: ErrorKind::Drift,
                message: format!(
                    "api.{} changed after this script was written: {details}",
                    change.name
                ),
                place: place(script.source(), span.start),
                span,
                remedy: Some(Remedy::AcceptTypes),
                known_fields: Vec::new(),
            });
        }
        if found.iter().any(Diagnostic::is_error) {
            prepared.program = None;
        }
        prepared.diagnostics.splice(0..0, found);
        self.expect_recorded_types(script, prepared);
    }

    /// Of a method with no `uses` line, no change would ever show.
    fn expect_recorded_types(&self, script: &Script, prepared: &mut Prepared) {
        let is_recorded =
            |name: &&String| script.uses.iter().any(|it| it.split('(').next() == Some(name));
        let applies = self.is_strict && script.has_header() && prepared.program.is_some();
        let Some(name) = prepared.methods.iter().find(|it| applies && !is_recorded(it)) else {
            return;
        };
        let found = Diagnostic {
            severity: Severity::Error,
            kind: ErrorKind::Drift,
            message: format!(
                "the header has no `uses` line for api.{name}, so a change of its types would not show"
            ),
            place: place(script.source(), 0),
            span: 0..0,
            remedy: Some(Remedy::AcceptTypes),
            known_fields: Vec::new(),
        };
        prepared.diagnostics.insert(0, found);
        prepared.program = None;
    }
}
