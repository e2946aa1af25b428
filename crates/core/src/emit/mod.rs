//! A spec as text: TypeScript declarations and Markdown.

mod excerpt;
mod markdown;
mod rules;
mod typescript;

pub use excerpt::{found, is_large, outline};
pub use typescript::{marked_declaration, property_key, scope_text, signature, type_text};
