//! Proof that a file was checked, so that it is hashed again only after it has been touched.

#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::checksum::Checksum;
use crate::{Error, layout};

/// What changes when a file is written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) modified_ns: u128,
    /// Unix's `ctime`, in seconds and nanoseconds. Unlike the date above, no program can set it back.
    #[serde(default)]
    changed: Option<(i64, i64)>,
}

impl Stamp {
    pub(crate) fn of(file: &Path) -> Result<Self, Error> {
        let metadata = fs_err::metadata(file)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        #[cfg(unix)]
        let changed = Some((metadata.ctime(), metadata.ctime_nsec()));
        #[cfg(not(unix))]
        let changed = None;
        Ok(Self { size: metadata.len(), modified_ns: modified.as_nanos(), changed })
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) stamp: Stamp,
    pub(crate) checksum: Checksum,
    /// For a derived file, the fingerprint of what it was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) inputs: Option<String>,
}

impl Receipt {
    pub(crate) fn read(file: &Path) -> Option<Self> {
        layout::read_record(&layout::receipt(file))
    }
}

/// Gives the finished `FILE.partial` its final name. The caller holds the file's lock.
pub(crate) fn publish(
    file: &Path,
    checksum: Checksum,
    inputs: Option<String>,
) -> Result<(), Error> {
    let partial = layout::partial(file);
    fs_err::OpenOptions::new().write(true).open(&partial)?.sync_all()?;
    let mut receipt = Receipt { stamp: Stamp::of(&partial)?, checksum, inputs };
    // A derived file is never without its checksum. Renaming changes the stamp, so it is written twice.
    layout::write_record(&layout::receipt(file), &receipt)?;
    fs_err::rename(partial, file)?;
    receipt.stamp = Stamp::of(file)?;
    layout::write_record(&layout::receipt(file), &receipt)?;
    layout::remove_if_present(&layout::damage_marker(file))
}

/// Which files are hashed to see that they are intact.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rehash {
    /// Those that were written to since their receipt, and those so small that it costs nothing.
    Touched,
    /// All, which also finds what the disk has changed.
    All,
}

/// Whether `file` is there with this checksum.
pub(crate) fn is_intact(
    file: &Path,
    checksum: &Checksum,
    inputs: Option<String>,
    rehash: Rehash,
) -> Result<bool, Error> {
    const SMALL_BYTES: u64 = 32 << 10;
    /// The receipts that a read-only cache did not take. They spare this process a second hashing.
    static UNSAVED: Mutex<Vec<(PathBuf, Receipt)>> = Mutex::new(Vec::new());
    let unsaved = || UNSAVED.lock().unwrap_or_else(PoisonError::into_inner);

    let Ok(stamp) = Stamp::of(file) else { return Ok(false) };
    let current = (file.to_owned(), Receipt { stamp, checksum: checksum.clone(), inputs });
    let has_receipt =
        Receipt::read(file).as_ref() == Some(&current.1) || unsaved().contains(&current);
    if has_receipt && rehash == Rehash::Touched && stamp.size > SMALL_BYTES {
        return Ok(true);
    }
    let mut hasher = checksum.hasher(stamp.size);
    hasher.consume(fs_err::File::open(file)?)?;
    let intact = hasher.finish() == *checksum;
    if intact && !has_receipt && layout::write_record(&layout::receipt(file), &current.1).is_err() {
        unsaved().push(current);
    }
    Ok(intact)
}
