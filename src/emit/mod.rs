//! A spec as text: TypeScript declarations and Markdown.

mod markdown;
mod rules;
mod typescript;

pub(crate) use typescript::{marked_declaration, property_key, scope_text, signature, type_text};
