use std::time::Duration;

use nearside_contracts::ErrorClass;

/// Why a provider could not do what it was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    class: ErrorClass,
    message: String,
    retryable: bool,
    retry_after: Option<Duration>,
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
        Self { class, message: message.into(), retryable, retry_after: None }
    }

    /// The provider can't work at the moment.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::Unavailable, message)
    }

    /// The provider works, but not for this request. It does not count against its health.
    pub fn mismatch(message: impl Into<String>) -> Self {
        Self::new(ErrorClass::CapabilityMismatch, message)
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

    pub(crate) fn map_message(self, change: impl FnOnce(&str) -> String) -> Self {
        Self { message: change(&self.message), ..self }
    }

    /// The failure of a provider's task that never returned.
    pub(crate) fn stopped(task: tokio::task::JoinError) -> Self {
        Self::internal(match task.try_into_panic() {
            Ok(panic) => crate::words::panicked("the provider", &*panic),
            Err(stopped) => stopped.to_string(),
        })
    }
}
