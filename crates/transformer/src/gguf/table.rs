//! A matrix that stays in its file.

use std::io::{Read, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use nearside_kernels::{Format, dequantize};

use crate::Error;

/// Gemma 4's per-layer embeddings are half of its weights, and a token needs one row of them. So they
/// take neither memory nor time to load.
pub(crate) struct Table {
    pub(super) file: Mutex<fs_err::File>,
    pub(super) offset: u64,
    pub(super) format: Format,
}

impl Table {
    /// Fills `numbers`, which is as long as a row.
    pub(crate) fn row(&self, row: usize, numbers: &mut [f32]) -> Result<(), Error> {
        let mut bytes = vec![0; self.format.bytes(numbers.len())];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset + row as u64 * bytes.len() as u64))?;
        file.read_exact(&mut bytes)?;
        dequantize(self.format, &bytes, numbers);
        Ok(())
    }
}
