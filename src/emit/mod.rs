//! A spec as text: TypeScript declarations and Markdown.

mod markdown;
mod rules;
mod typescript;

pub(crate) use typescript::{declaration, property_key, signature, type_text};
