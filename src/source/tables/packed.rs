//! The limit on what a packed file expands to.

use std::io::{self, Read};

/// Any packed file may expand to this.
const FREE_BYTES: u64 = 256 << 20;
/// Past that, it may expand to so many times its own size. Real exports reach about 5 to 50.
const MAX_RATIO: u64 = 200;

pub(super) fn expect_in_proportion(packed: u64, unpacked: u64) -> io::Result<()> {
    if unpacked <= FREE_BYTES.max(packed.saturating_mul(MAX_RATIO)) {
        return Ok(());
    }
    Err(io::Error::other(
        "it expands to over 256 MB and over 200 times its size; if it is sound, unpack it or export it as CSV",
    ))
}

/// Unpacks gzip, and fails as soon as what it has given is out of proportion to what it has taken.
pub(super) struct Gunzip<R: Read> {
    decoder: flate2::read::MultiGzDecoder<io::Take<R>>,
    given: u64,
}

impl<R: Read> Gunzip<R> {
    pub fn new(packed: R) -> Self {
        Self { decoder: flate2::read::MultiGzDecoder::new(packed.take(u64::MAX)), given: 0 }
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::Other => error,
            _ => io::Error::other(format!("its gzip is damaged or cut short ({error})")),
        })?;
        self.given += count as u64;
        expect_in_proportion(u64::MAX - self.decoder.get_ref().limit(), self.given)?;
        Ok(count)
    }
}
