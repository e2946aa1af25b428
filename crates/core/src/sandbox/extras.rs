//! What the host adds to every script's world: globals, helpers and saved functions.

use std::path::Path;
use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::lock;
use crate::script::{compile_function, compile_helpers};
use crate::source::declare::{json_of, schema_of};
use crate::spec::{Helpers, names};
use crate::{Effect, Error, ErrorKind, Result, Sandbox, Script, Spec};

#[derive(Clone, Debug)]
enum Extra {
    ApiName(String),
    Global { name: String, schema: Value, value: Value },
    Helpers(Helpers),
    Function { name: String, script: Box<Script>, javascript: String },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    list: Arc<Vec<Extra>>,
    /// The last API that they were added to, and what came of it.
    last: Arc<Mutex<Option<(Spec, Spec)>>>,
}

fn free_name(name: &str) -> Result<String> {
    if names::parameter_name(name) != name
        || matches!(name, "api" | "input" | "undefined" | "globalThis")
    {
        return Err(Error::new(
            ErrorKind::Config,
            format!("{name:?} cannot name a global; choose another identifier"),
        ));
    }
    Ok(name.into())
}

impl Sandbox {
    fn with(mut self, extra: Extra) -> Self {
        Arc::make_mut(&mut self.extras.list).push(extra);
        self.extras.last = Arc::default();
        self
    }

    /// Has scripts call the API by this name. `api` still works.
    pub fn api_name(self, name: &str) -> Result<Self> {
        Ok(self.with(Extra::ApiName(free_name(name)?)))
    }

    /// Adds a typed global: a constant, or context such as a menu. **The model is shown its value.**
    pub fn global<T: Serialize + JsonSchema>(self, name: &str, value: &T) -> Result<Self> {
        self.global_json(name, json_of(value, name)?, schema_of::<T>(true))
    }

    /// The same for a JSON value with its JSON Schema.
    pub fn global_json(self, name: &str, value: Value, schema: Value) -> Result<Self> {
        Ok(self.with(Extra::Global { name: free_name(name)?, schema, value }))
    }

    /// Makes globals of what some TypeScript exports; if it exports nothing, of all that it declares.
    ///
    /// The model is shown their doc comments and written types. Their bodies are not checked.
    pub fn helpers(self, typescript: &str) -> Result<Self> {
        let helpers = compile_helpers(typescript)?;
        helpers.names.iter().try_for_each(|name| free_name(name).map(drop))?;
        Ok(self.with(Extra::Helpers(helpers)))
    }

    /// Offers a saved script as `api.NAME(input)`. It runs inside the calling script's sandbox.
    ///
    /// It replaces a function of that name. If the API itself has the name, the function gets a number after its own.
    pub fn function(self, name: &str, script: Script) -> Result<Self> {
        let javascript = compile_function(name, script.source(), script.input.is_some())?;
        let name = names::method_name(name);
        Ok(self.without_function(&name).with(Extra::Function {
            name,
            script: script.into(),
            javascript,
        }))
    }

    /// The same for every script in a folder, each named after its file.
    pub fn functions(self, folder: impl AsRef<Path>) -> Result<Self> {
        Script::find(folder)?.iter().try_fold(self, |sandbox, path| {
            sandbox.function(
                &path.file_stem().unwrap_or_default().to_string_lossy(),
                Script::load(path)?,
            )
        })
    }

    #[doc(hidden)]
    pub fn without_function(mut self, unwanted: &str) -> Self {
        Arc::make_mut(&mut self.extras.list)
            .retain(|extra| !matches!(extra, Extra::Function { name, .. } if name == unwanted));
        self.extras.last = Arc::default();
        self
    }

    #[doc(hidden)]
    pub fn own_helpers(&self) -> Vec<Helpers> {
        let helpers = |extra: &Extra| match extra {
            Extra::Helpers(helpers) => Some(helpers.clone()),
            _ => None,
        };
        self.extras.list.iter().filter_map(helpers).collect()
    }

    /// The same with these in place of its own.
    #[doc(hidden)]
    pub fn with_helpers(mut self, helpers: &[Helpers]) -> Self {
        let list = Arc::make_mut(&mut self.extras.list);
        list.retain(|extra| !matches!(extra, Extra::Helpers(_)));
        list.extend(helpers.iter().cloned().map(Extra::Helpers));
        self.extras.last = Arc::default();
        self
    }

    /// The saved functions, with their names.
    #[doc(hidden)]
    pub fn saved(&self) -> impl Iterator<Item = (&str, &Script)> {
        self.extras.list.iter().filter_map(|extra| match extra {
            Extra::Function { name, script, .. } => Some((name.as_str(), &**script)),
            _ => None,
        })
    }

    /// The saved function behind a method's JavaScript.
    pub(super) fn source_of(&self, compiled: &str) -> Option<(&str, &Script)> {
        self.extras.list.iter().find_map(|extra| match extra {
            Extra::Function { name, script, javascript } if javascript == compiled => {
                Some((&**name, &**script))
            }
            _ => None,
        })
    }

    /// An API as scripts and models see it here.
    pub fn spec(&self, api: &Spec) -> Spec {
        if self.extras.list.is_empty() {
            return api.clone();
        }
        let mut last = lock(&self.extras.last);
        if let Some((_, whole)) =
            last.as_ref().filter(|(own, whole)| own.is_same(api) || whole.is_same(api))
        {
            return whole.clone();
        }
        let add = |spec: Spec, extra: &Extra| match extra {
            Extra::ApiName(name) => spec.with_api_name(name),
            Extra::Global { name, schema, value } => spec.with_global(name, schema, value),
            Extra::Helpers(helpers) => spec.with_helpers(helpers),
            Extra::Function { name, script, javascript } => {
                let is_named = |name: &str| script.code().contains(&format!(".{name}("));
                let writes =
                    spec.methods().any(|it| it.effect != Effect::Read && is_named(&it.name));
                let effect = if writes { Effect::Write } else { Effect::Read };
                spec.with_function(
                    name,
                    script.request_without_hidden_text().as_deref(),
                    effect,
                    [script.input(), script.output()],
                    javascript,
                )
            }
        };
        let whole = self.extras.list.iter().fold(api.clone(), add);
        *last = Some((api.clone(), whole.clone()));
        whole
    }

    /// What was kept from the model when its saved functions were written.
    #[doc(hidden)]
    pub fn hidden_texts(&self) -> impl Iterator<Item = &str> {
        let texts = self.extras.list.iter().flat_map(|extra| match extra {
            Extra::Function { script, .. } => script.hidden.as_slice(),
            _ => &[],
        });
        texts.map(String::as_str)
    }
}
