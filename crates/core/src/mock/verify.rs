//! Runs a script's examples.

use super::{Trial, World};
use crate::sandbox::Loaded;
use crate::script::place;
use crate::text::clip;
use crate::{Diagnostic, ErrorKind, Example, Mock, Script, Severity};

impl Mock {
    /// Checks a saved script against this API, and runs its examples here. For your own tests.
    ///
    /// ```
    /// # tokio::runtime::Runtime::new().unwrap().block_on(async {
    /// let saved = "// standin script, format 1\n// input: {}\n// example: {\"input\":2,\"output\":4}\n\nreturn input * 3;";
    /// let mock = standin::Mock::generated(standin::Spec::default());
    /// let found = mock.verify(&standin::Script::parse(saved)?).await;
    /// assert_eq!(found[0].message, "for the input 2 it must give 4, and it gives 6");
    /// # Ok::<(), standin::Error>(()) }).unwrap();
    /// ```
    pub async fn verify(&self, script: &Script) -> Vec<Diagnostic> {
        let mut loaded = self.sandbox.load(&self.spec, script).await;
        self.sandbox.suggest_a_table(&mut loaded, script).await;
        let Loaded { spec, prepared, .. } = loaded;
        let source = script.source();
        let mut found = prepared.diagnostics.clone();
        let request = script.request().unwrap_or_default();
        let trial = Trial { spec: &spec, code: source, prepared: &prepared, request, input: None };
        let mut lines = script.places_of("example").into_iter();
        for example in script.examples.iter().filter(|_| prepared.program.is_some()) {
            let span = lines.next().unwrap_or_default();
            if let Some(message) = self.failure(trial, example).await {
                let place = place(source, span.start);
                found.push(Diagnostic {
                    severity: Severity::Error,
                    kind: ErrorKind::Value,
                    message,
                    place,
                    span,
                    remedy: None,
                    known_fields: Vec::new(),
                });
            }
        }
        found.extend(script.stray_examples().into_iter().map(|span| Diagnostic {
            severity: Severity::Warning,
            kind: ErrorKind::Value,
            message: "this example is not run: it must be whole JSON, right below `// standin script, format 1` and the header's other lines".into(),
            place: place(source, span.start),
            span: span.start..span.end - 1,
            remedy: None,
            known_fields: Vec::new(),
        }));
        found
    }

    /// How a script fails an example, with the example's values.
    #[doc(hidden)]
    pub async fn failure(&self, trial: Trial<'_>, example: &Example) -> Option<String> {
        let short = |value: &serde_json::Value| clip(&value.to_string(), 300);
        let trial = Trial { input: Some(&example.input), ..trial };
        let instead = match self.rehearse(trial, World::Typical).await.run.result {
            Ok(value) if crate::json::same(&value, &example.output) => return None,
            Ok(value) => format!("gives {}", short(&value)),
            Err(error) => format!("fails: {}", error.problem().expose()),
        };
        Some(format!(
            "for the input {} it must give {}, and it {instead}",
            short(&example.input),
            short(&example.output)
        ))
    }
}
