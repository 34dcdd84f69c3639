//! Brings one file from the hub into the cache.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

use crate::blocking::unblock;
use crate::bundle::Repo;
use crate::checksum::Hasher;
use crate::hub::{self, Hub};
use crate::lock::Lock;
use crate::manifest::Entry;
use crate::receipt::{self, Rehash};
use crate::{Error, layout};

/// How often in a row a transfer may fail without getting any further.
const MAX_FAILURES: u32 = 3;
const RETRY_DELAY: Duration = Duration::from_millis(250);

/// What a fetch would download.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Download {
    /// The repository.
    pub name: String,
    /// The bytes still to fetch.
    pub bytes: u64,
    /// The size of the whole bundle.
    pub total_bytes: u64,
    /// The repository's address.
    pub url: String,
    /// The folder that the files go to.
    pub destination: PathBuf,
}

/// How far a fetch has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The file that is being fetched.
    pub file: &'a str,
    /// The bytes of the bundle that are on this device. It falls if a file has to start over.
    pub done: u64,
    /// The size of the whole bundle.
    pub total: u64,
    /// Whether someone else is fetching the file, and is being waited for.
    pub is_waiting: bool,
}

pub(crate) struct Transfer<'a> {
    pub(crate) hub: &'a Hub,
    pub(crate) repo: &'a Repo,
    pub(crate) url: Url,
    pub(crate) entry: &'a Entry,
    pub(crate) file: PathBuf,
    /// A file on this device that should have the same bytes.
    pub(crate) copy: Option<PathBuf>,
}

impl Transfer<'_> {
    /// Makes the file be there, telling `report` how many of its bytes are, and whether it waits for
    /// someone else.
    pub(crate) async fn run(&self, mut report: impl FnMut(u64, bool)) -> Result<(), Error> {
        let (file, entry) = (&self.file, self.entry);
        // Whoever holds the lock is fetching the same file, so their progress is ours.
        let lock = Lock::acquire(file, || report(bytes_present(file, entry), true)).await?;
        let mut report = |done| report(done, false);
        let (file, entry, copy) = (file.clone(), entry.clone(), self.copy.clone());
        let Some(mut partial) = unblock(move || Partial::open(file, entry, copy, lock)).await?
        else {
            return Ok(());
        };
        let mut inherited = partial.length > 0;
        let (mut furthest, mut failures) = (partial.length, 0);
        loop {
            let outcome;
            (partial, outcome) = self.receive(partial, &mut report).await?;
            if partial.length > furthest {
                (furthest, failures) = (partial.length, 0);
            }
            failures += 1;
            match outcome.and_then(|()| partial.verify()) {
                Ok(()) => return unblock(move || partial.publish()).await,
                // The fault may lie in bytes that an earlier run left, or in the copy.
                Err(Error::Corrupt { .. }) if inherited => {
                    (inherited, furthest, failures) = (false, 0, 0);
                    partial.restart()?;
                }
                Err(Error::Network { status: None, .. }) if failures < MAX_FAILURES => {
                    tokio::time::sleep(RETRY_DELAY * failures).await;
                }
                Err(error) => {
                    if partial.length == 0 || matches!(error, Error::Corrupt { .. }) {
                        partial.discard()?;
                    }
                    return Err(error);
                }
            }
        }
    }

    /// Makes one request. The outer error is the disk's, and the inner one the transfer's.
    async fn receive(
        &self,
        mut partial: Partial,
        report: &mut impl FnMut(u64),
    ) -> Result<(Partial, Result<(), Error>), Error> {
        let size = self.entry.size;
        report(partial.length);
        if partial.length == size {
            return Ok((partial, Ok(())));
        }
        let mut body = match self.hub.get(&self.url, partial.length).await {
            Ok(Some(body)) => body,
            Ok(None) => return Ok((partial, Err(self.repo.missing(&self.entry.name)))),
            Err(error) => return Ok((partial, Err(error))),
        };
        if body.offset == 0 {
            partial.restart()?;
        }
        let outcome = loop {
            match body.chunk().await {
                Ok(Some(chunk)) if chunk.as_ref().len() as u64 > size - partial.length => {
                    let cause = format!("the file is longer than the expected {size} bytes");
                    break Err(self.entry.corrupt(cause));
                }
                Ok(Some(chunk)) => {
                    partial = unblock(move || partial.append(chunk.as_ref())).await?
                }
                Ok(None) if partial.length == size => break Ok(()),
                Ok(None) => {
                    let cause = format!("the response ended at {} of {size} bytes", partial.length);
                    break Err(hub::network(&self.url, cause));
                }
                Err(error) => break Err(error),
            }
            report(partial.length);
        };
        Ok((partial, outcome))
    }
}

/// How many bytes of a file need no download.
pub(crate) fn bytes_present(file: &Path, entry: &Entry) -> u64 {
    let whole = layout::size(file).filter(|&size| size == entry.size);
    whole
        .or_else(|| layout::size(&layout::partial(file)).filter(|&size| size <= entry.size))
        .unwrap_or(0)
}

/// A file that is being written. It owns the lock, so a write that outlives a cancelled fetch
/// can't meet the next one's.
struct Partial {
    handle: fs_err::File,
    hasher: Hasher,
    length: u64,
    entry: Entry,
    file: PathBuf,
    _lock: Lock,
}

impl Partial {
    /// Picks up the `copy` or what an earlier run left, or gives `None` if the file is already there.
    fn open(
        file: PathBuf,
        entry: Entry,
        copy: Option<PathBuf>,
        lock: Lock,
    ) -> Result<Option<Self>, Error> {
        if receipt::is_intact(&file, &entry.checksum, None, Rehash::Touched)? {
            return Ok(None);
        }
        let mut options = fs_err::OpenOptions::new();
        options.create(true).truncate(false).read(true).write(true);
        let mut handle = options.open(layout::partial(&file))?;
        if let Some(mut copy) = copy.and_then(|copy| std::fs::File::open(copy).ok()) {
            handle.set_len(0)?;
            std::io::copy(&mut copy, &mut handle)?;
            handle.rewind()?;
        }
        let mut hasher = entry.checksum.hasher(entry.size);
        let length = hasher.consume(&mut handle)?;
        let mut partial = Self { handle, hasher, length, entry, file, _lock: lock };
        if length > partial.entry.size {
            partial.restart()?;
        }
        Ok(Some(partial))
    }

    fn append(mut self, bytes: &[u8]) -> Result<Self, Error> {
        self.handle.write_all(bytes)?;
        self.hasher.update(bytes);
        self.length += bytes.len() as u64;
        Ok(self)
    }

    fn restart(&mut self) -> Result<(), Error> {
        self.handle.set_len(0)?;
        self.handle.rewind()?;
        (self.hasher, self.length) = (self.entry.checksum.hasher(self.entry.size), 0);
        Ok(())
    }

    fn verify(&self) -> Result<(), Error> {
        self.entry.verify(&self.hasher.clone().finish())
    }

    fn publish(self) -> Result<(), Error> {
        drop(self.handle);
        receipt::publish(&self.file, self.entry.checksum, None)
    }

    fn discard(self) -> Result<(), Error> {
        drop(self.handle);
        Ok(fs_err::remove_file(layout::partial(&self.file))?)
    }
}
