//! One version of a file's bytes. Whatever reads them fails if the file has changed since.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;

use super::packed::Gunzip;
use super::{Data, Loading, Progress, unreadable};
use crate::Result;

/// Tells one version of a file from another.
#[derive(Clone, Copy, PartialEq, Hash)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
    /// A copy can keep a file's size and time, and not these.
    identity: (u64, i64, i64),
}

impl Stamp {
    fn new(about: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (about.ino(), about.ctime(), about.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self { size: about.len(), modified: about.modified().ok(), identity }
    }

    fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::new)
    }

    /// Whether an open file still has the content that it had. One that was replaced under its name does.
    fn fits_open(self, file: &File) -> bool {
        file.metadata().is_ok_and(|it| (it.len(), it.modified().ok()) == (self.size, self.modified))
    }
}

/// The stamps of a file, and of the log beside it in which SQLite keeps its latest changes.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) struct Version([Option<Stamp>; 2]);

impl Version {
    pub fn of(path: &Path) -> Self {
        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        // Reading alone makes an empty log, and sets the owner of one that is there.
        let log = Stamp::of(log.as_ref()).filter(|it| it.size > 0);
        Self([Stamp::of(path), log.map(|it| Stamp { identity: (0, 0, 0), ..it })])
    }

    pub fn size(self) -> u64 {
        self.0.iter().flatten().map(|it| it.size).sum()
    }

    /// Whether it is older than a tick of its file system's clock. Within one, a change may leave its time as it is.
    pub fn is_settled(self) -> bool {
        let is_old = |modified: SystemTime| {
            let has_fraction =
                modified.duration_since(UNIX_EPOCH).is_ok_and(|it| it.subsec_nanos() > 0);
            let tick = Duration::from_millis(if has_fraction { 20 } else { 2000 });
            modified.elapsed().is_ok_and(|age| age > tick)
        };
        self.0.iter().flatten().all(|it| it.modified.is_some_and(is_old))
    }
}

#[derive(Clone)]
enum Store {
    File(Stamp),
    Memory(Bytes),
}

#[derive(Clone)]
pub(super) struct Input {
    /// For content in memory, only what messages call it.
    pub path: PathBuf,
    store: Store,
    is_gzip: bool,
    /// The folder for what is found out about it.
    pub memos: Option<Arc<Path>>,
    progress: Option<Arc<Progress>>,
}

fn changed() -> io::Error {
    io::Error::other("it changed while it was being read; the next run reads it afresh")
}

impl Input {
    pub fn of_file(data: &Data, path: &Path) -> Result<Self> {
        let about = path.metadata().map_err(|error| unreadable(path, error))?;
        if !about.is_file() {
            let why = "it is no plain file; a pipe can come as standard input, with --data NAME=-";
            return Err(unreadable(path, why));
        }
        Self::new(data, path, Store::File(Stamp::new(&about)))
    }

    pub fn of_bytes(data: &Data, label: &Path, bytes: Bytes) -> Result<Self> {
        Self::new(data, label, Store::Memory(bytes))
    }

    fn new(data: &Data, path: &Path, store: Store) -> Result<Self> {
        let memos = data.memos.clone().filter(|_| matches!(store, Store::File(_)));
        let progress = data.progress.clone();
        let plain = Self { path: path.into(), store, is_gzip: false, memos, progress };
        Ok(Self { is_gzip: plain.start()?.starts_with(b"\x1f\x8b"), ..plain })
    }

    /// As it is stored.
    #[cfg(feature = "parquet")]
    pub fn size(&self) -> u64 {
        match &self.store {
            Store::File(stamp) => stamp.size,
            Store::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// Its first bytes, which tell its format.
    pub fn start(&self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        let read = self.stream()?.take(16).read_to_end(&mut start);
        read.map_err(|error| unreadable(&self.path, error))?;
        Ok(start)
    }

    /// Its file's name without `.gz`.
    fn plain_name(&self) -> &Path {
        let name = match self.path.extension() {
            Some(ending) if ending.eq_ignore_ascii_case("gz") => self.path.file_stem(),
            _ => self.path.file_name(),
        };
        Path::new(name.unwrap_or_default())
    }

    pub fn stem(&self) -> String {
        self.plain_name().file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn extension(&self) -> String {
        self.plain_name().extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Whether a library can open it by its path.
    #[cfg(any(feature = "parquet", feature = "sqlite"))]
    pub fn is_plain_file(&self) -> bool {
        matches!(self.store, Store::File(_)) && !self.is_gzip
    }

    /// Fails unless its path still leads to the same version.
    pub fn expect_unchanged(&self) -> Result<()> {
        match self.store {
            Store::File(stamp) if Stamp::of(&self.path) != Some(stamp) => {
                Err(unreadable(&self.path, changed()))
            }
            _ => Ok(()),
        }
    }

    /// Its bytes from the start, unpacked.
    pub fn stream(&self) -> Result<Box<dyn Read>> {
        let stored: Box<dyn Read> = match &self.store {
            Store::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Store::File(stamp) => {
                let file = File::open(&self.path).map_err(|error| unreadable(&self.path, error))?;
                self.expect_unchanged()?;
                Box::new(Watched { file, stamp: *stamp, done: 0, input: self.clone() })
            }
        };
        Ok(if self.is_gzip { Box::new(Gunzip::new(stored)) } else { stored })
    }

    /// All of them, for a format that is not read from start to end.
    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn whole(&self) -> Result<Bytes> {
        const MAX_BYTES: u64 = 1 << 30;
        if let (Store::Memory(bytes), false) = (&self.store, self.is_gzip) {
            return Ok(bytes.clone());
        }
        let mut bytes = Vec::new();
        let read = self.stream()?.take(MAX_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| unreadable(&self.path, error))? as u64 > MAX_BYTES {
            return Err(unreadable(&self.path, "it is larger than 1 GB; export it as CSV"));
        }
        Ok(bytes.into())
    }
}

/// Tells of its progress, and gives no byte of a file that is being written over.
struct Watched {
    file: File,
    stamp: Stamp,
    done: u64,
    input: Input,
}

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if !self.stamp.fits_open(&self.file) {
            return Err(changed());
        }
        let before = self.done;
        self.done += count as u64;
        let Input { path, progress, .. } = &self.input;
        if let Some(progress) = progress.as_ref().filter(|_| before >> 20 != self.done >> 20) {
            progress(Loading { path, done: self.done, total: self.stamp.size });
        }
        Ok(count)
    }
}
