//! A saved script with Rust types for its input and its value.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::sandbox::Loaded;
use crate::{Result, Sandbox, Script, Spec, lock};

/// A script that takes an `In` and gives an `Out`. Calling it needs no model.
///
/// It is checked at its first call, and again whenever it meets another API.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use standin::{Function, Live, Runner};
///
/// let fee = Function::<u32, u32>::parse("return Math.max(30, Math.round(input * 0.02));")?;
/// let runner = Runner::new(Live::default());
/// assert_eq!(runner.call(&fee, &5000).await?.expose(), 100);
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
pub struct Function<In, Out> {
    script: Script,
    hash: Arc<str>,
    /// The APIs that it was last checked against, latest last.
    checked: Arc<Mutex<Vec<Arc<Checked>>>>,
    types: PhantomData<fn(In) -> Out>,
}

struct Checked {
    spec: Spec,
    is_strict: bool,
    loaded: Arc<Loaded>,
}

/// Users with different rights have different APIs, and their calls come in any order.
const MAX_CHECKED: usize = 16;

impl<In, Out> Function<In, Out> {
    /// Reads a saved script, as from `include_str!`.
    pub fn parse(text: &str) -> Result<Self> {
        Script::parse(text).map(Self::from)
    }

    /// Reads a saved script's file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Script::load(path).map(Self::from)
    }

    /// The script, to show, save or verify.
    pub fn script(&self) -> &Script {
        &self.script
    }

    #[doc(hidden)]
    pub fn script_hash(&self) -> &Arc<str> {
        &self.hash
    }

    #[doc(hidden)]
    pub async fn loaded(&self, sandbox: &Sandbox, api: &Spec) -> Arc<Loaded> {
        let whole = sandbox.spec(api);
        let known = lock(&self.checked).clone();
        let is_strict = sandbox.is_strict;
        if let Some(known) =
            known.iter().rfind(|it| it.is_strict == is_strict && it.spec.is_same(&whole))
        {
            return known.loaded.clone();
        }
        let loaded = Arc::new(sandbox.load(api, &self.script).await);
        // A refusal may be that of a busy machine, so it is not kept.
        if loaded.prepared.program.is_some() {
            let mut checked = lock(&self.checked);
            if checked.len() == MAX_CHECKED {
                checked.remove(0);
            }
            checked.push(Arc::new(Checked { spec: whole, is_strict, loaded: loaded.clone() }));
        }
        loaded
    }
}

impl<In, Out> From<Script> for Function<In, Out> {
    fn from(script: Script) -> Self {
        let hash = script.hash().into();
        Self { script: script.taking_input(), hash, checked: Arc::default(), types: PhantomData }
    }
}

impl<In, Out> Clone for Function<In, Out> {
    fn clone(&self) -> Self {
        Self {
            script: self.script.clone(),
            hash: self.hash.clone(),
            checked: self.checked.clone(),
            types: PhantomData,
        }
    }
}

impl<In, Out> std::fmt::Debug for Function<In, Out> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Function").field(&self.script).finish()
    }
}
