//! A file's bytes as UTF-8, in constant memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Data, Loading, Progress, unreadable};
use crate::{Error, ErrorKind, Remedy, Result, Setting};

const CHUNK: usize = 64 << 10;

/// A text file, as it was when its shape was read.
#[derive(Clone)]
pub(super) struct TextFile {
    pub path: PathBuf,
    encoding: &'static Encoding,
    stamp: (u64, Option<SystemTime>),
    pub progress: Option<Arc<Progress>>,
}

fn stamp(file: &File) -> io::Result<(u64, Option<SystemTime>)> {
    file.metadata().map(|about| (about.len(), about.modified().ok()))
}

impl TextFile {
    pub fn open(data: &Data, path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let failed = |error| unreadable(path, error);
        let file = File::open(path).map_err(failed)?;
        let stamp = stamp(&file).map_err(failed)?;
        let encoding = match &data.reading.encoding {
            Some(label) => {
                Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                    let message = format!("{label:?} is no encoding; try utf-8 or windows-1252");
                    Error::new(ErrorKind::Config, message)
                })?
            }
            None => {
                let encoding = detect(file).map_err(|error| {
                    let is_mixed = error.kind() == io::ErrorKind::InvalidData;
                    failed(error).with_remedy(is_mixed.then_some(Remedy::Set(Setting::Encoding)))
                })?;
                if ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
                    warnings.push(format!(
                        "{} is not UTF-8, and was read as {}; if letters look wrong, set --encoding",
                        path.display(),
                        encoding.name()
                    ));
                }
                encoding
            }
        };
        Ok(Self { path: path.to_owned(), encoding, stamp, progress: data.progress.clone() })
    }

    pub fn size(&self) -> u64 {
        self.stamp.0
    }

    /// Its text from the start, passed through `filter`.
    pub fn read<F: Filter>(&self, filter: F) -> Result<impl BufRead + use<F>> {
        let file = File::open(&self.path).map_err(|error| unreadable(&self.path, error))?;
        if stamp(&file).ok() != Some(self.stamp) {
            return Err(unreadable(&self.path, "it changed after its shape was read; try again"));
        }
        let counted = Counted { file, done: 0, about: self.clone() };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(self.encoding)).bom_override(true).strip_bom(true);
        let inner = BufReader::with_capacity(
            CHUNK,
            decoder
                .build_with_buffer(counted, vec![0; CHUNK])
                .map_err(|error| unreadable(&self.path, error))?,
        );
        Ok(Filtered { inner, filter, out: Vec::new(), taken: 0, ended: false })
    }
}

struct Counted {
    file: File,
    done: u64,
    about: TextFile,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        let before = self.done;
        self.done += count as u64;
        if let Some(progress) =
            self.about.progress.as_ref().filter(|_| before >> 20 != self.done >> 20)
        {
            progress(Loading { path: &self.about.path, done: self.done, total: self.about.size() });
        }
        Ok(count)
    }
}

fn detect(file: File) -> io::Result<&'static Encoding> {
    let mut reader = BufReader::with_capacity(CHUNK, file);
    let start = reader.fill_buf()?;
    let zeros = |from| start.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    match Encoding::for_bom(start) {
        _ if start.starts_with(b"\xff\xfe\0\0") || start.starts_with(b"\0\0") => {
            return Err(io::Error::other("it is UTF-32 or no text; save it as UTF-8"));
        }
        Some((encoding, _)) if encoding != UTF_8 => return Ok(encoding),
        _ if zeros(1) * 8 > start.len() && zeros(0) * 8 < zeros(1) => return Ok(UTF_16LE),
        _ if zeros(0) * 8 > start.len() && zeros(1) * 8 < zeros(0) => return Ok(UTF_16BE),
        _ => {}
    }
    let mut chunk = Vec::new();
    let mut foreign = Vec::new();
    let mut line = 1;
    let mut first_bad = None;
    let mut wide = 0;
    let mut bad = 0;
    while reader.by_ref().take(CHUNK as u64).read_to_end(&mut chunk)? > 0 {
        // A chunk ends between characters.
        while chunk.last().is_some_and(|&last| last > 0x7f)
            && chunk.len() < 256 * CHUNK
            && reader.by_ref().take(1).read_to_end(&mut chunk)? > 0
        {}
        let valid = Encoding::utf8_valid_up_to(&chunk);
        if first_bad.is_none() {
            line += chunk[..valid].iter().filter(|&&byte| byte == b'\n').count();
            first_bad = (valid < chunk.len()).then_some(line);
        }
        if !chunk.is_ascii() {
            for part in chunk.utf8_chunks() {
                wide += part.valid().bytes().filter(|&byte| byte >= 0xc0).count();
                bad += usize::from(!part.invalid().is_empty());
            }
            if valid < chunk.len() && foreign.len() < 4 * CHUNK {
                foreign.extend_from_slice(&chunk);
            }
        }
        chunk.clear();
    }
    match first_bad {
        None => Ok(UTF_8),
        Some(line) if wide >= bad * 2 || wide >= bad && bad < 4 => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!(
                "line {line} is not UTF-8, though other lines are; mend it, or choose its encoding"
            ),
        )),
        // A few lone accents are too little to go on, and most such files are Western.
        Some(_)
            if bad < 4
                && !foreign.windows(2).any(|pair| !pair[0].is_ascii() && !pair[1].is_ascii()) =>
        {
            Ok(WINDOWS_1252)
        }
        Some(_) => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(&foreign, true);
            Ok(detector.guess(None, Utf8Detection::Deny))
        }
    }
}

/// Mends text on its way to a parser.
pub(super) trait Filter {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()>;
    fn finish(&mut self, out: &mut Vec<u8>) -> io::Result<()>;
}

impl Filter for () {
    fn feed(&mut self, text: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        out.extend_from_slice(text);
        Ok(())
    }

    fn finish(&mut self, _: &mut Vec<u8>) -> io::Result<()> {
        Ok(())
    }
}

struct Filtered<R, F> {
    inner: R,
    filter: F,
    out: Vec<u8>,
    taken: usize,
    ended: bool,
}

impl<R: BufRead, F: Filter> BufRead for Filtered<R, F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.taken == self.out.len() && !self.ended {
            self.out.clear();
            self.taken = 0;
            let text = self.inner.fill_buf()?;
            let length = text.len();
            self.ended = length == 0;
            match length {
                0 => self.filter.finish(&mut self.out)?,
                _ => self.filter.feed(text, &mut self.out)?,
            }
            self.inner.consume(length);
        }
        Ok(&self.out[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
    }
}

impl<R: BufRead, F: Filter> Read for Filtered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
