//! One text of the journal, encrypted with XChaCha20-Poly1305 under a random nonce.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use sha2::{Digest, Sha256};

use crate::{Error, ErrorKind, Result};

pub(super) const VARIABLE: &str = "STANDIN_JOURNAL_KEY";
/// A key is hashed once and not stretched, so it must be too long to guess.
const MIN_KEY_LENGTH: usize = 32;
const NONCE_BYTES: usize = 24;

/// An encrypted text is this JSON around the nonce and the ciphertext, in base64.
const START: &str = r#"{"standin_encrypted":"#;
const VERSION: &str = r#"1,"data":""#;
const END: &str = r#""}"#;

/// The first encrypts, and any may decrypt. With none, texts are stored as they are.
#[derive(Default)]
pub(super) struct Keys(Vec<XChaCha20Poly1305>);

pub(super) fn is_encrypted(stored: &str) -> bool {
    stored.starts_with(START)
}

impl Keys {
    pub fn parse(list: &str) -> Result<Self> {
        let read = |key: &str| match key.len() {
            MIN_KEY_LENGTH.. => Ok(XChaCha20Poly1305::new(&Sha256::digest(key))),
            _ => Err(Error::config(format!(
                "a journal's key ({VARIABLE}) needs at least {MIN_KEY_LENGTH} characters; `openssl rand -hex 32` makes one"
            ))),
        };
        list.split(',').map(str::trim).map(read).collect::<Result<_>>().map(Self)
    }

    /// `place` says where the text is stored. It cannot be decrypted at any other.
    pub fn encrypt(&self, text: &str, place: &str) -> Result<String> {
        let Some(key) = self.0.first() else { return Ok(text.into()) };
        let failed = || Error::new(ErrorKind::Source, "the journal's entry could not be encrypted");
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).map_err(|_| failed())?;
        let payload = Payload { msg: text.as_bytes(), aad: place.as_bytes() };
        let encrypted = key.encrypt(&XNonce::from(nonce), payload).map_err(|_| failed())?;
        Ok(format!("{START}{VERSION}{}{END}", STANDARD.encode([&nonce[..], &encrypted].concat())))
    }

    /// A text from before there was a key is given as it is. `what` names it in an error.
    pub fn decrypt(&self, stored: String, place: &str, what: &str) -> Result<String> {
        let Some(rest) = stored.strip_prefix(START) else { return Ok(stored) };
        let refuse = |why: &str| Error::new(ErrorKind::Source, format!("{what} is encrypted{why}"));
        let rest = rest
            .strip_prefix(VERSION)
            .ok_or_else(|| refuse(" in a later format; upgrade standin"))?;
        if self.0.is_empty() {
            return Err(refuse(&format!(", and the journal has no key; set {VARIABLE}")));
        }
        let open = || {
            let bytes = STANDARD.decode(rest.strip_suffix(END)?).ok()?;
            let (nonce, msg) = bytes.split_first_chunk::<NONCE_BYTES>()?;
            let payload = || Payload { msg, aad: place.as_bytes() };
            String::from_utf8(
                self.0.iter().find_map(|key| key.decrypt(&XNonce::from(*nonce), payload()).ok())?,
            )
            .ok()
        };
        open().ok_or_else(|| {
            refuse(&format!(
                " with another key, or is damaged; add that key to {VARIABLE}, after a comma"
            ))
        })
    }
}
