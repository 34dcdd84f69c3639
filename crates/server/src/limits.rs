//! The sizes and times past which a server refuses.

use std::time::Duration;

/// One request's body.
pub(crate) const BODY_BYTES: usize = nearside_engine::contracts::MAX_DOCUMENT_BYTES;
/// The body that has a recording: about 100 minutes of MP3, or 7 hours of Opus.
pub(crate) const RECORDING_BYTES: usize = 100 << 20;
/// The bodies of all running requests, with the values that are parsed from them.
pub(crate) const ALL_REQUESTS_BYTES: usize = 256 << 20;
/// What a parsed value counts for.
pub(crate) const VALUE_BYTES: usize = 64;
/// The work on a larger body would hold up the other requests on its thread.
pub(crate) const SMALL_BODY_BYTES: usize = 64 << 10;
/// A request's line and headers.
pub(crate) const HEAD_BYTES: usize = 64 << 10;
pub(crate) const CONNECTIONS: usize = 1024;

/// For a request's headers, which is also how long an idle connection is kept.
pub(crate) const HEAD_WAIT: Duration = Duration::from_secs(15);
pub(crate) const BODY_WAIT: Duration = Duration::from_secs(30);
/// For a client that has stopped reading its reply.
pub(crate) const WRITE_WAIT: Duration = Duration::from_secs(60);
/// How long what is still sent of a refused request is read and dropped. Many clients look for a
/// reply only once they have sent everything, and would otherwise see just a broken pipe.
pub(crate) const LINGER: Duration = Duration::from_secs(5);
/// After the grace period, for the errors that end the remaining requests to reach their clients.
pub(crate) const FINAL_WRITE_WAIT: Duration = Duration::from_secs(1);
/// The longest silence in an event stream, so that no proxy takes it for dead.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_secs(15);
