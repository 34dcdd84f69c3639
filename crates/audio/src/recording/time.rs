//! The clock of a recording.

use std::time::Duration;

/// The samples in a second of a [`Clip`](crate::recording::Clip).
pub const SAMPLE_RATE: usize = 16_000;
/// The longest recording.
pub const MAX_DURATION: Duration = Duration::from_secs(24 * 3600);

/// How long this many samples of a [`Clip`](crate::recording::Clip) play.
pub fn duration(samples: usize) -> Duration {
    Duration::from_secs_f64(samples as f64 / SAMPLE_RATE as f64)
}
