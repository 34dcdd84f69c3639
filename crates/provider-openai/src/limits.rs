//! How much a server may send, and how long it is waited for.

use std::time::Duration;

use nearside_engine::provider::ProviderError;

/// A cap on bytes, which names itself when it is passed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limit {
    what: &'static str,
    mebibytes: usize,
}

/// One event of a stream, with the comments before it.
pub(crate) const EVENT: Limit = Limit { what: "one line or event", mebibytes: 4 };
/// A JSON document that is read as a whole.
pub(crate) const DOCUMENT: Limit = Limit { what: "one JSON reply", mebibytes: 16 };
/// All of a reply. A stream spends some 300 bytes on each token.
pub(crate) const REPLY: Limit = Limit { what: "one reply", mebibytes: 128 };
/// What comes before the samples in a WAV file.
pub(crate) const WAV_HEADER: Limit = Limit { what: "a WAV header", mebibytes: 1 };

/// Of an error's body no more is read than this, and for no longer.
pub(crate) const ERROR_BODY_BYTES: usize = 64 * 1024;
pub(crate) const ERROR_BODY_WAIT: Duration = Duration::from_secs(1);
/// The most characters that a message quotes of a reply or a URL.
pub(crate) const QUOTED_CHARS: usize = 300;

/// The most JSON values in one event or reply. Each can take far more memory than its text.
pub(crate) const VALUES: usize = 100_000;

/// The most tool calls in one answer.
pub(crate) const TOOL_CALLS: usize = 1024;

/// How many connections stay open after a burst of requests.
pub(crate) const IDLE_CONNECTIONS: usize = 64;

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that breaks later than this was not stale: the server had the request.
pub(crate) const STALE_WITHIN: Duration = Duration::from_secs(2);
pub(crate) const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the result of a check serves requests.
pub(crate) const CHECK_LIFETIME: Duration = Duration::from_secs(2);
/// For the next piece of an answer, unless it is set. A slow machine reads a long prompt for minutes.
pub(crate) const IDLE_TIMEOUT: Duration = Duration::from_secs(600);
/// For the usage and `[DONE]`, once the finish reason has come.
pub(crate) const TRAILER_WAIT: Duration = Duration::from_secs(2);
/// The same where more text may well follow, since the reason came with text, or before any.
pub(crate) const EARLY_FINISH_WAIT: Duration = Duration::from_secs(5);
/// For the end of the body after `[DONE]`, without which the connection can't be used again.
pub(crate) const DRAIN_WAIT: Duration = Duration::from_millis(100);

impl Limit {
    pub(crate) const fn bytes(self) -> usize {
        self.mebibytes << 20
    }

    pub(crate) fn check(self, bytes: usize) -> Result<(), ProviderError> {
        if bytes > self.bytes() { Err(self.exceeded()) } else { Ok(()) }
    }

    pub(crate) fn exceeded(self) -> ProviderError {
        ProviderError::internal(format!(
            "the server passed the limit of {} MiB for {}",
            self.mebibytes, self.what
        ))
    }
}
