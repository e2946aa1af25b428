//! Reads and writes text files as standin does, for programs that keep files beside its own.

use std::io::{Read, Write};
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
    Ok(decode(&bytes))
}

/// Bytes as text, by the same rules as [`read`].
pub fn decode(bytes: &[u8]) -> String {
    let fallback = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let encoding = Encoding::for_bom(bytes).map_or(fallback, |(encoding, _)| encoding);
    encoding.decode_with_bom_removal(bytes).0.into_owned()
}

/// Text cut to about `most` bytes.
pub fn clip(text: &str, most: usize) -> String {
    if text.len() <= most {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(most)])
    }
}

/// Replaces a file whole, or not at all.
pub fn write(path: &Path, text: &str) -> Result<()> {
    write_whole(path, text, false).map_err(|error| unwritable(path, &error))
}

/// The same for real data: a new file can be read only by its owner.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    write_whole(path, text, true).map_err(|error| unwritable(path, &error))
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Config, format!("cannot write {}: {error}", path.display()))
}

/// Opens a file that only its owner can read, and makes it and its folder if need be.
pub fn private_file(path: &Path) -> std::io::Result<std::fs::File> {
    let mut folders = std::fs::DirBuilder::new();
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    folders.recursive(true).create(path.parent().unwrap_or(Path::new("")))?;
    // Windows locks only a file that is open for reading or writing, and appending is neither.
    options.create(true).read(true).append(true).open(path)
}

fn write_whole(path: &Path, text: &str, private: bool) -> std::io::Result<()> {
    // Through a link, the file that it points at is the one to replace.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return std::fs::write(path, text);
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let create =
        |draft: &Path| if private { private_file(draft) } else { std::fs::File::create_new(draft) };
    let mut draft = tempfile::Builder::new().make_in(folder, create)?;
    draft.write_all(text.as_bytes())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment.
pub fn expand(text: &str) -> Result<String> {
    let wrong = |message: String| Error::new(ErrorKind::Config, message);
    let mut parts = text.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.try_fold(start, |done, part| {
        let (name, rest) =
            part.split_once('}').ok_or_else(|| wrong("a `${` is not closed".into()))?;
        let (name, default) = name
            .split_once(":-")
            .map_or((name, None), |(name, default)| (name, Some(default.into())));
        let value = std::env::var(name.trim_start_matches("env:")).ok().or(default);
        Ok(done + &value.ok_or_else(|| wrong(format!("the variable {name} is not set")))? + rest)
    })
}

/// FNV-1a, which no release changes, so it may be stored.
pub fn stable_hash(text: &str) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}
