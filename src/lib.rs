//! A model writes TypeScript against your API's types and a mock. The script then runs on real
//! data, and the model sees none of that run.

mod diagnostic;
mod error;
#[cfg(feature = "author")]
pub mod model;
mod private;

pub use diagnostic::{Diagnostic, Severity};
pub use error::{Error, ErrorKind, Place, Result};
pub use private::Private;
