//! The failure of one provider, before the engine has added what it knows.

use std::fmt;
use std::time::Duration;

use nearside_contracts::{ErrorClass, ErrorCode};

use crate::cause::Cause;
use crate::health::FailureScope;

/// Why a provider could not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderError {
    class: ErrorClass,
    message: String,
    retryable: bool,
    retry_after: Option<Duration>,
    pub(crate) code: Option<ErrorCode>,
    /// The input at fault, where a request has several.
    pub(crate) pointer: Option<String>,
    /// Whether it says nothing of the provider's health, whatever its class.
    is_blameless: bool,
    cause: Cause,
}

impl ProviderError {
    /// A failure of this class. `Offline`, `RateLimited`, `Timeout` and `Unavailable` start out as
    /// retryable. The message should name the cause and any remedy; the engine adds the provider's
    /// id when it shows it, and removes the attempt's key.
    pub fn new(class: ErrorClass, message: impl Into<String>) -> Self {
        let retryable = matches!(
            class,
            ErrorClass::Offline
                | ErrorClass::RateLimited
                | ErrorClass::Timeout
                | ErrorClass::Unavailable
        );
        Self {
            class,
            message: message.into(),
            retryable,
            retry_after: None,
            code: None,
            pointer: None,
            is_blameless: false,
            cause: Cause::default(),
        }
    }

    /// The provider can't work at the moment.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::Unavailable, message)
    }

    /// The provider works, but not for this request. It does not count against its health.
    pub fn mismatch(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::CapabilityMismatch, message)
    }

    /// A [mismatch](Self::mismatch) in which the input is more than the model takes.
    pub fn too_long(message: impl Into<String>) -> Self {
        Self { code: Some(ErrorCode::InputTooLong), ..Self::mismatch(message) }
    }

    /// The model's answer does not fit the request. It does not count against the provider's health.
    pub fn output_mismatch(message: impl Into<String>) -> Self {
        Self {
            code: Some(ErrorCode::OutputMismatch),
            is_blameless: true,
            ..Self::internal(message)
        }
    }

    /// The provider finds fault with this request, as a server does with a 400. It does not count
    /// against its health.
    pub fn refused(message: impl Into<String>) -> Self {
        Self {
            code: Some(ErrorCode::RequestRefused),
            is_blameless: true,
            ..Self::internal(message)
        }
    }

    /// The provider has all the work that it takes, and might have room after `pause`. Asking it
    /// costs nothing, so it keeps its rank.
    pub fn busy(message: impl Into<String>, pause: Duration) -> Self {
        let limited = Self::new(ErrorClass::RateLimited, message).with_retry_after(pause);
        Self { is_blameless: true, ..limited }
    }

    /// The host's log has failed, which is not the provider's fault.
    pub(crate) fn not_recorded(cause: Box<dyn std::error::Error + Send + Sync>) -> Self {
        let message =
            format!("nothing was sent, since the transfer could not be recorded: {cause}");
        let error = Self::unavailable(message).with_retryable(false).with_source(cause);
        Self { code: Some(ErrorCode::TransferNotRecorded), is_blameless: true, ..error }
    }

    /// Any other failure.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::Internal, message)
    }

    /// Overrides whether the same request could succeed later.
    #[must_use]
    pub fn with_retryable(self, retryable: bool) -> Self {
        Self { retryable, ..self }
    }

    /// Asks for a pause. Until it is over the provider ranks last.
    #[must_use]
    pub fn with_retry_after(self, delay: Duration) -> Self {
        Self { retry_after: Some(delay), ..self }
    }

    /// Keeps the error behind this one, as its `source()`. The message should still name the cause.
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { cause: Cause::new(source), ..self }
    }

    /// The broad kind of the failure.
    pub fn class(&self) -> ErrorClass {
        self.class
    }

    /// Whether the same request could succeed later.
    pub fn is_retryable(&self) -> bool {
        self.retryable
    }

    /// The pause that the provider asked for.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Which later requests it speaks for. A limit on the rate is the key's, if there was one.
    pub(crate) fn scope(&self, had_key: bool) -> Option<FailureScope> {
        if self.is_blameless || self.class == ErrorClass::CapabilityMismatch {
            return None;
        }
        let is_of_key = self.class == ErrorClass::AuthError
            || (had_key && self.class == ErrorClass::RateLimited);
        Some(if is_of_key { FailureScope::Key } else { FailureScope::Provider })
    }

    /// Takes a key out of the message. A source can't be edited, so one that shows the key is dropped.
    pub(crate) fn redacted(self, redact: impl Fn(&str) -> String) -> Self {
        let is_clean = self.cause.texts().all(|text| redact(&text) == text);
        let cause = if is_clean { self.cause } else { Cause::default() };
        Self { message: redact(&self.message), cause, ..self }
    }

    /// The failure of a provider's task that never returned.
    pub(crate) fn stopped(task: tokio::task::JoinError) -> Self {
        Self::internal(match task.try_into_panic() {
            Ok(panic) => crate::strings::panicked("the provider", &*panic),
            Err(stopped) => stopped.to_string(),
        })
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ProviderError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.get()
    }
}
