//! How the command ends when it does not succeed.

use std::fmt::Display;

use nearside::Error;
use nearside::contracts::{ErrorCode, RejectionCode};

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) const CANCELLED: u8 = 130;

pub(crate) struct Failure {
    pub(crate) status: u8,
    pub(crate) message: Option<String>,
    pub(crate) hints: Vec<String>,
}

impl Failure {
    /// A run failed, there is no route, or a document is invalid.
    pub(crate) fn failed(message: impl Display) -> Self {
        Self { message: Some(message.to_string()), ..Self::silent(1) }
    }

    /// The command line or the configuration is wrong.
    pub(crate) fn usage(message: impl Display) -> Self {
        Self { status: 2, ..Self::failed(message) }
    }

    pub(crate) fn cancelled() -> Self {
        Self::silent(CANCELLED)
    }

    /// Ends with a status, when there is nothing more to say.
    pub(crate) fn silent(status: u8) -> Self {
        Self { status, message: None, hints: Vec::new() }
    }

    pub(crate) fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// For a request that was made from flags, an invalid request is wrong usage.
    pub(crate) fn from_flags(error: Error) -> Self {
        if error.is_invalid_request() { Self::usage(error) } else { error.into() }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.status == CANCELLED
    }

    /// Whether another request might succeed, which is not so after wrong usage.
    pub(crate) fn is_run_failure(&self) -> bool {
        self.status == 1
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        if error.is_cancelled() {
            return Self::cancelled();
        }
        let mut failure = Self::failed(&error);
        let mut reasons =
            error.details().rejected_providers.iter().flatten().flat_map(|p| &p.reasons);
        if error.provider_id().is_none() && reasons.any(|r| r.code == RejectionCode::NotReady) {
            failure = failure.hint("`nearside prepare --allow-download` fetches what is missing");
        }
        if error.code() == Some(ErrorCode::AudioOutputUnavailable) {
            failure = failure.hint("`nearside speak --out FILE` writes the speech to a file");
        }
        match error.retry_after() {
            Some(delay) => {
                failure.hint(format!("try again in {} s", delay.as_millis().div_ceil(1000)))
            }
            None => failure,
        }
    }
}
