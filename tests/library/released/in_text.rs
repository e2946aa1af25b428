//! What `standin::text` has released.

use super::*;

fn text_read(path: &Path) -> Result<String> { standin::text::read(path) }

fn text_write(path: &Path, text: &str) -> Result<()> { standin::text::write(path, text) }

fn text_expand(text: &str) -> Result<String> { standin::text::expand(text) }
