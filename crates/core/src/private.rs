//! The wrapper that keeps real data from being printed or sent by accident.

use std::fmt;

/// Something that came from the real API.
///
/// It has no `Display` and no `Serialize`, and its `Debug` is redacted, so it cannot slip into
/// a log or a prompt. [`expose`](Self::expose) is the one way out, and easy to search for.
///
/// ```
/// let salary = standin::Private::new(91_000);
/// assert_eq!(format!("{salary:?}"), "Private(..)");
/// assert_eq!(salary.expose(), 91_000);
/// ```
///
/// ```compile_fail
/// println!("{}", standin::Private::new(91_000));
/// ```
#[derive(Clone, Copy, Default)]
pub struct Private<T>(T);

impl<T> Private<T> {
    /// Marks a value as real data.
    pub fn new(value: T) -> Self {
        Self(value)
    }

    /// Takes the value out.
    pub fn expose(self) -> T {
        self.0
    }

    /// Borrows the value, still wrapped.
    pub fn as_ref(&self) -> Private<&T> {
        Private(&self.0)
    }

    /// Changes the value, still wrapped.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Private<U> {
        Private(change(self.0))
    }
}

impl<T> fmt::Debug for Private<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Private(..)")
    }
}
