//! A spec as text: TypeScript declarations and Markdown.

mod markdown;
mod rules;
mod typescript;

pub(crate) use typescript::declaration;
pub(crate) use typescript::property_key;
