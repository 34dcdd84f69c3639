use std::fs::TryLockError;
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::{Error, layout};

const POLL: Duration = Duration::from_millis(100);

/// The sole right to write one file, among threads and processes. The system frees it when its
/// holder dies.
pub(crate) struct Lock(#[expect(dead_code, reason = "closing the file unlocks it")] std::fs::File);

impl Lock {
    /// Polls, so that the wait can be cancelled, and calls `waiting` each time.
    pub(crate) async fn acquire(file: &Path, mut waiting: impl FnMut()) -> Result<Self, Error> {
        let path = layout::lock(file);
        fs_err::create_dir_all(path.parent().expect("a lock is inside the cache"))?;
        let mut options = fs_err::OpenOptions::new();
        let handle = options.create(true).append(true).read(true).open(&path)?.into_file();
        loop {
            match handle.try_lock() {
                Ok(()) => return Ok(Self(handle)),
                Err(TryLockError::WouldBlock) => waiting(),
                Err(TryLockError::Error(error)) => {
                    let message = format!("failed to lock `{}`: {error}", path.display());
                    return Err(io::Error::new(error.kind(), message).into());
                }
            }
            tokio::time::sleep(POLL).await;
        }
    }
}
