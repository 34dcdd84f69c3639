//! Proof that a file was checked, so that it is hashed again only after it has been touched.

use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::checksum::Checksum;
use crate::{Error, layout};

/// What changes when a file is written to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) modified_ns: u128,
}

impl Stamp {
    pub(crate) fn of(file: &Path) -> Result<Self, Error> {
        let metadata = fs_err::metadata(file)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { size: metadata.len(), modified_ns: modified.as_nanos() })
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
    layout::write_record(
        &layout::receipt(file),
        &Receipt { stamp: Stamp::of(&partial)?, checksum, inputs },
    )?;
    Ok(fs_err::rename(partial, file)?)
}

/// Whether `file` is there with this checksum.
pub(crate) fn is_intact(
    file: &Path,
    checksum: &Checksum,
    inputs: Option<String>,
) -> Result<bool, Error> {
    let Ok(stamp) = Stamp::of(file) else { return Ok(false) };
    let current = Receipt { stamp, checksum: checksum.clone(), inputs };
    if Receipt::read(file).as_ref() == Some(&current) {
        return Ok(true);
    }
    let mut hasher = checksum.hasher(stamp.size);
    hasher.consume(fs_err::File::open(file)?)?;
    let intact = hasher.finish() == *checksum;
    if intact {
        // A read-only cache works too, at the price of hashing each time.
        layout::write_record(&layout::receipt(file), &current).ok();
    }
    Ok(intact)
}
