//! Reads the text files that people hand over: scripts, specs, guides and templates.

use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::{Error, ErrorKind, Result};

const MAX_BYTES: u64 = 256 << 20;

/// Reads a text file as editors save it: UTF-8 or UTF-16 with a byte order mark, else UTF-8,
/// else Windows-1252. The limit is 256 MB.
pub fn read(path: &Path) -> Result<String> {
    let failed = |why: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Source, format!("cannot read {}: {why}", path.display()))
    };
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(|error| failed(&error))?;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| failed(&error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(failed(&"it is larger than 256 MB"));
    }
    let fallback = if str::from_utf8(&bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let encoding = Encoding::for_bom(&bytes).map_or(fallback, |(encoding, _)| encoding);
    Ok(encoding.decode_with_bom_removal(&bytes).0.into_owned())
}

/// Text cut to about `most` bytes.
pub(crate) fn clip(text: &str, most: usize) -> String {
    if text.len() <= most {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(most)])
    }
}
