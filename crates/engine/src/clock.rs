//! Times as the contract writes them.

use std::time::{Duration, SystemTime};

use nearside_contracts::NonNegative;

/// Milliseconds, to the microsecond.
pub(crate) fn millis(duration: Duration) -> NonNegative {
    NonNegative::saturating(duration.as_micros() as f64 / 1000.0)
}

/// Whole milliseconds since 1970.
pub(crate) fn timestamp() -> NonNegative {
    NonNegative::saturating(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as f64)
}
