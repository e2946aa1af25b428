//! Which calls may go through.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::host::{Arguments, Backend, Call, Fault};
use crate::{Effect, ErrorKind, Spec};

/// Stands before the real API, and refuses the writes that are not allowed.
pub(super) struct Guarded {
    pub spec: Spec,
    pub inner: Arc<dyn Backend>,
    pub allow_writes: bool,
    pub wrote: Arc<AtomicBool>,
}

impl Backend for Guarded {
    fn call(&self, index: usize, arguments: Arguments) -> Result<Call, Fault> {
        let method = self.spec.method(index);
        let why = match method.effect() {
            Effect::Read => None,
            Effect::Write if self.allow_writes => {
                self.wrote.store(true, Ordering::Relaxed);
                None
            }
            Effect::Write => {
                Some("writes are not allowed; allow them with --yes (Runner::allow_writes)")
            }
            Effect::WriteWithApproval => {
                Some("it needs a person's approval, and there is no one to ask")
            }
        };
        match why {
            None => self.inner.call(index, arguments),
            Some(why) => Err(Fault::new(
                ErrorKind::Denied,
                format!("api.{} was not called: {why}", method.name()),
            )),
        }
    }
}
