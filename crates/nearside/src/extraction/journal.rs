//! The hidden file beside an output file, which says what each of its rows was made from.
//!
//! It holds digests only, so deleting the output deletes the data. Lines are only ever added, each before
//! the rows that it tells of, and they know a row by its content and not by its place. So the two files
//! agree wherever a run is killed, even while the output is being put in order.
//!
//! ```text
//! nearside-journal-1 JOB
//! INPUT SOURCE done|failed ROW...
//! ```

use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};

const FIRST_WORD: &str = "nearside-journal-1";

/// The first half of a SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Digest(u128);

impl Digest {
    pub(super) fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self(u128::from_le_bytes(*hasher.finalize().first_chunk().expect("it has 32 bytes")))
    }

    fn parse(word: &str) -> Option<Self> {
        u128::from_str_radix(word, 16).ok().map(Self)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// What came of one input.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) input: Digest,
    pub(super) source: Digest,
    pub(super) has_failed: bool,
    pub(super) rows: Box<[Digest]>,
}

/// An open journal, which no other process can open meanwhile.
#[derive(Debug)]
pub(super) struct Journal {
    file: fs_err::File,
    /// Where its last whole line ends, if a torn one follows.
    torn_at: Option<u64>,
}

#[derive(Debug, Default)]
pub(super) struct Contents {
    pub(super) job: Option<Digest>,
    /// Oldest first.
    pub(super) entries: Vec<Entry>,
}

/// Whether a run has written to this file.
pub(super) fn exists_for(output: &Path) -> bool {
    path_for(output).metadata().is_ok_and(|it| it.len() > 0)
}

fn path_for(output: &Path) -> PathBuf {
    let mut name = std::ffi::OsString::from(".");
    name.extend([output.file_name().unwrap_or_default(), ".nearside".as_ref()]);
    output.with_file_name(name)
}

impl Journal {
    /// `None` if another process has it open.
    pub(super) fn open(output: &Path) -> io::Result<Option<(Self, Contents)>> {
        let mut options = fs_err::OpenOptions::new();
        let file =
            options.read(true).write(true).create(true).truncate(false).open(path_for(output))?;
        // Some network file systems have no locks, and then there is nothing to go by.
        if matches!(file.file().try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
            return Ok(None);
        }
        let (mut reader, mut contents, mut line, mut end) =
            (BufReader::new(&file), Contents::default(), Vec::new(), 0);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let text = String::from_utf8_lossy(&line);
            match text.strip_prefix(FIRST_WORD) {
                Some(job) => contents.job = Digest::parse(job.trim()),
                None => contents.entries.extend(entry(&text)),
            }
            end += std::mem::take(&mut line).len() as u64;
        }
        Ok(Some((Self { file, torn_at: (!line.is_empty()).then_some(end) }, contents)))
    }

    pub(super) fn start_over(&mut self, job: Digest) -> io::Result<()> {
        self.torn_at = Some(0);
        self.write(&format!("{FIRST_WORD} {job}\n"))
    }

    pub(super) fn add(
        &mut self,
        Entry { input, source, has_failed, rows }: &Entry,
    ) -> io::Result<()> {
        let rows: String = rows.iter().map(|row| format!(" {row}")).collect();
        self.write(&format!(
            "{input} {source} {}{rows}\n",
            if *has_failed { "failed" } else { "done" }
        ))
    }

    fn write(&mut self, line: &str) -> io::Result<()> {
        if let Some(end) = self.torn_at.take() {
            self.file.set_len(end)?;
            io::Seek::seek(&mut self.file, io::SeekFrom::Start(end))?;
        }
        self.file.write_all(line.as_bytes())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // A run that wrote nothing leaves nothing.
        if self.file.metadata().is_ok_and(|it| it.len() == 0) {
            let _ = fs_err::remove_file(self.file.path());
        }
        // Closing is not enough while a child process that is just starting has a copy of the file.
        let _ = self.file.file().unlock();
    }
}

fn entry(line: &str) -> Option<Entry> {
    let mut words = line.split_whitespace();
    let (input, source) = (Digest::parse(words.next()?)?, Digest::parse(words.next()?)?);
    let has_failed = words.next()? != "done";
    Some(Entry {
        input,
        source,
        has_failed,
        rows: words.map(Digest::parse).collect::<Option<_>>()?,
    })
}

/// The entries by their inputs. A later one takes the place of an earlier one.
pub(super) fn by_input(entries: impl IntoIterator<Item = Entry>) -> HashMap<Digest, Entry> {
    entries.into_iter().map(|entry| (entry.input, entry)).collect()
}
