//! What this process holds, as Linux reports it.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Holdings {
    pub(super) resident_bytes: u64,
    /// The most that has been resident at once.
    pub(super) peak_bytes: u64,
    pub(super) open_files: usize,
}

impl Holdings {
    pub(super) fn now() -> Result<Self> {
        let status = fs_err::read_to_string("/proc/self/status")?;
        let bytes = |field: &str| -> Result<u64> {
            let value =
                status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
            Ok(value.with_context(|| format!("no {field}"))?.trim().parse::<u64>()? * 1024)
        };
        Ok(Self {
            resident_bytes: bytes("VmRSS:")?,
            peak_bytes: bytes("VmHWM:")?,
            open_files: fs_err::read_dir("/proc/self/fd")?.count(),
        })
    }
}
