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
    /// The API that it was last checked against, and what came of that.
    checked: Arc<Mutex<Option<Checked>>>,
    types: PhantomData<fn(In) -> Out>,
}

type Checked = (Spec, Arc<Loaded>);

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
    pub async fn loaded(&self, sandbox: &Sandbox, api: &Spec) -> Arc<Loaded> {
        let whole = sandbox.spec(api);
        let known = lock(&self.checked).clone().filter(|(spec, _)| spec.is_same(&whole));
        if let Some((_, loaded)) = known {
            return loaded;
        }
        let loaded = Arc::new(sandbox.load(api, &self.script).await);
        // A refusal may be that of a busy machine, so it is not kept.
        if loaded.prepared.program.is_some() {
            *lock(&self.checked) = Some((whole, loaded.clone()));
        }
        loaded
    }
}

impl<In, Out> From<Script> for Function<In, Out> {
    fn from(script: Script) -> Self {
        Self { script: script.taking_input(), checked: Arc::default(), types: PhantomData }
    }
}

impl<In, Out> Clone for Function<In, Out> {
    fn clone(&self) -> Self {
        Self { script: self.script.clone(), checked: self.checked.clone(), types: PhantomData }
    }
}

impl<In, Out> std::fmt::Debug for Function<In, Out> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Function").field(&self.script).finish()
    }
}
