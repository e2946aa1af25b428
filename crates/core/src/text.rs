//! Reads and writes text files as standin does, for programs that keep files beside its own.

use std::io::{Read, Write};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::{Error, ErrorKind, Result};

const MAX_BYTES: u64 = 256 << 20;
/// Bytes that are looked at together to find their encoding.
const CHUNK: u64 = 1 << 20;

/// Reads a text file in the encoding that its byte order mark states, else as UTF-8, else in the
/// legacy encoding that a browser would take it for. The limit is 256 MB.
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
    decode_stated(bytes, None)
}

/// The same for a reply whose media type may have a `charset`.
#[doc(hidden)]
pub fn decode_reply(bytes: &[u8], media_type: &str) -> String {
    let label = charset_of(media_type);
    decode_stated(bytes, label.and_then(|it| Encoding::for_label_no_replacement(it.as_bytes())))
}

#[doc(hidden)]
pub fn charset_of(media_type: &str) -> Option<String> {
    let media_type = media_type.to_lowercase();
    let rest = media_type.split("charset=").nth(1)?;
    rest.split(['"', '\'', ';', ' ', '>', '/']).find(|it| !it.is_empty()).map(str::to_owned)
}

fn decode_stated(bytes: &[u8], stated: Option<&'static Encoding>) -> String {
    let encoding = encoding_of(bytes, stated).unwrap_or(UTF_8);
    encoding.decode_with_bom_removal(bytes).0.into_owned()
}

/// The encoding that a user has named.
#[doc(hidden)]
pub fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::new(
            ErrorKind::Config,
            format!("{label:?} is no encoding; try utf-8 or windows-1252"),
        )
    })
}

/// The one place that decides how bytes become text. It needs constant memory.
#[doc(hidden)]
pub fn encoding_of(
    mut bytes: impl Read,
    stated: Option<&'static Encoding>,
) -> std::io::Result<&'static Encoding> {
    let mut chunk = Vec::new();
    bytes.by_ref().take(CHUNK).read_to_end(&mut chunk)?;
    if let Some(encoding) = Encoding::for_bom(&chunk).map(|(encoding, _)| encoding).or(stated) {
        return Ok(encoding);
    }
    loop {
        let valid = Encoding::utf8_valid_up_to(&chunk);
        let unchecked = chunk.len() - valid;
        let has_ended = bytes.by_ref().take(CHUNK).read_to_end(&mut chunk)? == 0;
        if has_ended && unchecked == 0 {
            return Ok(UTF_8);
        }
        // Up to three bytes may be a character that the next chunk completes.
        if has_ended || unchecked > 3 {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&chunk, has_ended);
            return Ok(detector.guess(None, Utf8Detection::Deny));
        }
        chunk.drain(..valid);
    }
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
    write_whole(path, text.as_bytes(), false).map_err(|error| unwritable(path, &error))
}

/// The same for real data: a new file can be read only by its owner.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    write_private_bytes(path, text.as_bytes())
}

/// The same for a file that is no text.
pub fn write_private_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    write_whole(path, bytes, true).map_err(|error| unwritable(path, &error))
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

fn write_whole(path: &Path, bytes: &[u8], private: bool) -> std::io::Result<()> {
    // Through a link, the file that it points at is the one to replace.
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = std::fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return std::fs::write(path, bytes);
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let create =
        |draft: &Path| if private { private_file(draft) } else { std::fs::File::create_new(draft) };
    let mut draft = tempfile::Builder::new().make_in(folder, create)?;
    draft.write_all(bytes)?;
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
    let mut hash = StableHash::default();
    hash.add(text.as_bytes());
    hash.0
}

/// The same of the bytes that are written to it.
#[doc(hidden)]
pub struct StableHash(pub u64);

impl Default for StableHash {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl StableHash {
    pub fn add(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = (self.0 ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
        }
    }
}

impl Write for StableHash {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Whether a word is one of some that have spaces between them.
#[doc(hidden)]
pub fn is_among(word: &str, any_of: &str) -> bool {
    any_of.as_bytes().split(|byte| *byte == b' ').any(|wanted| wanted == word.as_bytes())
}

/// A name in lower case and with no punctuation.
#[doc(hidden)]
pub fn plain(name: &str) -> String {
    let mut plain = name.to_lowercase();
    plain.retain(char::is_alphanumeric);
    plain
}
