//! A file's bytes as text, and back.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

const BOM: char = '\u{feff}';

pub(in crate::toolkit) struct StoredText {
    /// With its byte order mark, if it has one.
    pub whole: String,
    pub encoding: &'static Encoding,
    is_guessed: bool,
    has_invalid_bytes: bool,
}

/// None if the encoding lacks one of the text's characters.
pub(in crate::toolkit) fn encoded(text: &str, encoding: &'static Encoding) -> Option<Vec<u8>> {
    // The web, and so encoding_rs, never writes UTF-16.
    if encoding == UTF_16LE {
        return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    } else if encoding == UTF_16BE {
        return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    let (bytes, _, lacks_some) = encoding.encode(text);
    (!lacks_some).then(|| bytes.into_owned())
}

impl StoredText {
    /// Decodes as tables are decoded. None if the bytes are not text.
    pub fn of(bytes: &[u8], stated: Option<&'static Encoding>) -> Option<Self> {
        // What is stated is for a whole folder, in which new files are UTF-8.
        let is_utf8 = !bytes.contains(&0) && std::str::from_utf8(bytes).is_ok();
        let stated = if is_utf8 { None } else { stated };
        let known = Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or(stated);
        let is_utf16 = known.is_some_and(|it| it == UTF_16LE || it == UTF_16BE);
        // Some PDFs have nothing else that text would not have.
        if bytes.starts_with(b"%PDF-") || !is_utf16 && bytes.contains(&0) {
            return None;
        }
        let encoding = standin_core::text::encoding_of(bytes, stated).ok()?;
        let (whole, has_invalid_bytes) = encoding.decode_without_bom_handling(bytes);
        let whole = whole.into_owned();
        let is_guessed = stated.is_none() && !is_utf16 && encoding != UTF_8;
        (!whole.contains('\0')).then_some(Self { whole, encoding, is_guessed, has_invalid_bytes })
    }

    pub fn text(&self) -> &str {
        self.whole.strip_prefix(BOM).unwrap_or(&self.whole)
    }

    /// Whether encoding it gives these very bytes.
    pub fn is_exactly(&self, bytes: &[u8]) -> bool {
        encoded(&self.whole, self.encoding).is_some_and(|own| own == bytes)
    }

    /// Another text, in this one's encoding and with its byte order mark.
    pub fn encode_alike(&self, text: &str) -> Option<Vec<u8>> {
        match self.whole.starts_with(BOM) && !text.starts_with(BOM) {
            true => encoded(&format!("{BOM}{text}"), self.encoding),
            false => encoded(text, self.encoding),
        }
    }

    /// What its reader should know.
    pub fn doubt(&self, path: &str) -> Option<String> {
        if self.has_invalid_bytes {
            return Some(format!(
                "{path:?} has bytes that are not {}, and each was read as \u{fffd}",
                self.encoding.name()
            ));
        }
        self.is_guessed.then(|| {
            format!(
                "{path:?} is not UTF-8, and was read as {}; if letters look wrong, set `encoding`",
                self.encoding.name()
            )
        })
    }
}
