//! Finds the files in the cache that have been damaged, and remembers them until they are replaced.

use std::path::{Path, PathBuf};

use crate::blocking::unblock;
use crate::checksum::Checksum;
use crate::lock::Lock;
use crate::receipt::{self, Receipt, Rehash};
use crate::{Error, layout};

/// What a file in the cache has to be, if it is there.
#[derive(Clone)]
pub(crate) struct Expected {
    pub(crate) file: PathBuf,
    pub(crate) size: u64,
    pub(crate) checksum: Checksum,
    /// As in its receipt.
    pub(crate) inputs: Option<String>,
}

impl Expected {
    /// A derived file, as its receipt describes it.
    pub(crate) fn derived(file: &Path) -> Option<Self> {
        let Receipt { stamp, checksum, inputs } = Receipt::read(file)?;
        Some(Self { file: file.to_owned(), size: stamp.size, checksum, inputs })
    }

    /// Whether damage is known without reading the file.
    pub(crate) fn is_damaged(&self) -> bool {
        match layout::size(&self.file) {
            Some(size) => size != self.size,
            None => layout::damage_marker(&self.file).exists(),
        }
    }

    /// Replaces the file with a marker if it fails its checksum, and returns whether it did.
    pub(crate) async fn remove_if_damaged(&self, rehash: Rehash) -> Result<bool, Error> {
        let Self { file, checksum, inputs, .. } = self.clone();
        let fails = move || {
            Ok::<_, Error>(!receipt::is_intact(&file, &checksum, inputs, rehash)? && file.exists())
        };
        if !unblock(fails.clone()).await? {
            return Ok(false);
        }
        let lock = Lock::acquire(&self.file, || ()).await;
        let _lock = lock.map_err(|_read_only| Error::Damaged { path: self.file.clone() })?;
        // Look again under the lock: another process may have just replaced it.
        let is_replaced = self.inputs.is_some()
            && Self::derived(&self.file).is_none_or(|now| now.checksum != self.checksum);
        if is_replaced || !unblock(fails).await? {
            return Ok(false);
        }
        fs_err::write(layout::damage_marker(&self.file), "")?;
        fs_err::remove_file(&self.file)?;
        Ok(true)
    }
}
