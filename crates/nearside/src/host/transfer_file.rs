//! The record of transfers, as a file with a line for each.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fs_err::{File, OpenOptions};
use nearside_contracts::TransferRecord;
use nearside_engine::host::{HostError, TransferLog};
use nearside_engine::provider::async_trait;

/// Adds each transfer to a file of JSON Lines, which [`Audit`](crate::audit::Audit) sums up.
///
/// The file is opened anew for each line, so it can be rotated, and several processes can share it.
/// On Unix only its owner may read a new one.
#[derive(Clone, Debug)]
pub struct TransferFile(PathBuf);

impl TransferFile {
    /// The file and its folder are made when they are first needed.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the file if need be, so that a program learns at its start if it can't be written.
    pub fn create(&self) -> io::Result<()> {
        self.open().map(drop)
    }

    fn open(&self) -> io::Result<File> {
        self.0.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.read(true).append(true).create(true).open(&self.0)
    }

    fn append(&self, line: &str) -> io::Result<()> {
        let (mut file, mut last) = (self.open()?, [b'\n']);
        // A line that a full disk cut short must not take this one with it.
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let start = if last == [b'\n'] { "" } else { "\n" };
        // One write, so that the lines of two writers don't mix.
        file.write_all(format!("{start}{line}\n").as_bytes())
    }
}

#[async_trait]
impl TransferLog for TransferFile {
    async fn record(&self, transfer: &TransferRecord) -> Result<(), HostError> {
        let (file, line) = (self.clone(), serde_json::to_string(transfer)?);
        Ok(tokio::task::spawn_blocking(move || file.append(&line)).await??)
    }
}
