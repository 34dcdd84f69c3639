//! The id and the time of a reply.

use std::time::SystemTime;

/// For what has no date, where an API demands one in RFC 3339.
pub(crate) const NO_DATE: &str = "1970-01-01T00:00:00Z";

/// An id that can't be guessed.
pub(crate) fn new_id(prefix: &str) -> String {
    format!("{prefix}{}", uuid::Uuid::new_v4().simple())
}

/// Seconds since 1970.
pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
