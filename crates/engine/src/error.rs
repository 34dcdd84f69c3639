//! The one error type of an engine's operations.

use std::fmt;
use std::time::Duration;

use nearside_contracts::{
    DecodeError, ErrorClass, ErrorCode, ErrorDetails, ExecutionProvenance, FailedAttempt,
    FailureCode, IndeRunError, JsonObject, NonEmptyString, OutcomeError, RoutePlan,
    UnfinishedAnswer, ValidationIssue,
};

use crate::cause::Cause;
use crate::provider_error::ProviderError;
use crate::strings;

/// Why a request was refused or a run failed.
///
/// Its message is complete. For a program that wants the error behind it, `source()` is the
/// [`ProviderError`], the error of a host service, or that of decoding. An error that was read from
/// a stream's terminal event has none.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug, PartialEq)]
struct Parts {
    /// Everything but the details, which are kept typed.
    wire: IndeRunError,
    details: ErrorDetails,
    cause: Cause,
}

impl Error {
    /// The broad kind of the failure.
    pub fn class(&self) -> ErrorClass {
        self.0.wire.error_class
    }

    /// The finer cause, where there is one.
    pub fn code(&self) -> Option<ErrorCode> {
        self.0.details.code
    }

    /// Whether the fault is in the request. [`details`](Self::details) then lists the issues.
    pub fn is_invalid_request(&self) -> bool {
        self.code() == Some(ErrorCode::InvalidRequest)
    }

    /// Whether the run was cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.code() == Some(ErrorCode::Cancelled)
    }

    /// Whether the same request could succeed later.
    pub fn is_retryable(&self) -> bool {
        self.0.wire.retryable == Some(true)
    }

    /// The pause that the provider asked for.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.wire.retry_after_ms.map(Duration::from_millis)
    }

    /// The cause, without the provider's id that `Display` puts before it.
    pub fn message(&self) -> &str {
        &self.0.wire.message
    }

    /// The provider that failed last.
    pub fn provider_id(&self) -> Option<&str> {
        self.0.wire.provider_id.as_deref()
    }

    /// Validation issues, rejected providers and each failed attempt.
    pub fn details(&self) -> &ErrorDetails {
        &self.0.details
    }

    /// What was tried and what was ruled out. Absent if the request never reached routing.
    pub fn provenance(&self) -> Option<&ExecutionProvenance> {
        self.0.wire.provenance.as_ref()
    }

    /// The error as a document of the contract.
    pub fn to_wire(&self) -> IndeRunError {
        let Parts { mut wire, details, .. } = (*self.0).clone();
        wire.details = (details != ErrorDetails::default()).then(|| JsonObject::from(details));
        wire
    }

    pub(crate) fn new(class: ErrorClass, message: impl Into<String>) -> Self {
        Self::like(&ProviderError::new(class, message))
    }

    /// An error whose class follows from its code. Only a full store is worth another try.
    pub(crate) fn coded(code: ErrorCode, message: impl Into<String>) -> Self {
        let class = match code {
            ErrorCode::PrivacyRecheckFailed
            | ErrorCode::InputTooLong
            | ErrorCode::MissingField
            | ErrorCode::AudioOutputUnavailable
            | ErrorCode::ArtifactDestinationUnsupported
            | ErrorCode::ArtifactDestinationRefused => ErrorClass::CapabilityMismatch,
            ErrorCode::Cancelled
            | ErrorCode::EngineClosed
            | ErrorCode::ArtifactTooLarge
            | ErrorCode::ArtifactStoreFull
            | ErrorCode::TransferNotRecorded
            | ErrorCode::ArtifactNotFound => ErrorClass::Unavailable,
            ErrorCode::InvalidRequest
            | ErrorCode::OutputMismatch
            | ErrorCode::ToolRoundLimit
            | ErrorCode::RequestRefused
            | ErrorCode::ArtifactDestinationWriteFailed => ErrorClass::Internal,
            _ => unreachable!("the code `{code}` has no class"),
        };
        let mut error = Self::new(class, message);
        error.0.wire.retryable = Some(code == ErrorCode::ArtifactStoreFull);
        error.0.details.code = Some(code);
        error
    }

    /// The error for a request with these faults.
    pub fn invalid(issues: Vec<ValidationIssue>) -> Self {
        let describe = |issue: &ValidationIssue| match issue.path.as_str() {
            "" => issue.message.to_string(),
            path => format!("{path}: {}", issue.message),
        };
        let listed = issues.iter().map(describe).collect::<Vec<_>>().join("; ");
        let mut error =
            Self::coded(ErrorCode::InvalidRequest, format!("invalid request: {listed}"));
        error.0.details.validation_issues = Some(issues);
        error
    }

    pub(crate) fn closed() -> Self {
        Self::coded(ErrorCode::EngineClosed, "the engine has been closed")
    }

    pub(crate) fn cancelled(reason: &str) -> Self {
        Self::coded(ErrorCode::Cancelled, format!("the run was cancelled: {reason}"))
    }

    /// The error for a plan with no candidate. `notes` are added to its summary.
    pub(crate) fn no_route(plan: &RoutePlan, notes: impl IntoIterator<Item = String>) -> Self {
        let class = match plan.failure_code {
            Some(FailureCode::Offline) => ErrorClass::Offline,
            Some(FailureCode::Unavailable) => ErrorClass::Unavailable,
            Some(_) | None => ErrorClass::CapabilityMismatch,
        };
        let sentences = std::iter::once(plan.explanation.summary.to_string()).chain(notes);
        Self::new(class, sentences.collect::<Vec<_>>().join(" ")).with_rejections(plan)
    }

    pub(crate) fn with_rejections(mut self, plan: &RoutePlan) -> Self {
        self.0.details.failure_code = plan.failure_code;
        self.0.details.rejected_providers = Some(plan.rejected_providers.clone());
        self
    }

    pub(crate) fn with_unfinished(mut self, answer: UnfinishedAnswer) -> Self {
        self.0.details.unfinished = Some(answer);
        self
    }

    pub(crate) fn with_provider(mut self, id: &NonEmptyString) -> Self {
        self.0.wire.provider_id = Some(id.clone());
        self
    }

    pub(crate) fn with_source(
        mut self,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.0.cause = Cause::new(source);
        self
    }

    pub(crate) fn with_run(mut self, id: Option<&NonEmptyString>) -> Self {
        self.0.wire.run_id = id.cloned();
        self
    }

    pub(crate) fn with_history(
        mut self,
        provenance: ExecutionProvenance,
        failures: Vec<FailedAttempt>,
    ) -> Self {
        self.0.wire.provenance = Some(provenance);
        self.0.details.attempts = (!failures.is_empty()).then_some(failures);
        self
    }

    /// The error as a terminal event holds it.
    pub(crate) fn to_outcome(&self) -> OutcomeError {
        let wire = self.to_wire();
        let mut error = OutcomeError::new(wire.error_class, wire.message);
        error.provider_id = wire.provider_id;
        error.retryable = wire.retryable;
        error.retry_after_ms = wire.retry_after_ms;
        error.details = wire.details;
        error.provenance = wire.provenance;
        error
    }
}

impl Error {
    fn like(error: &ProviderError) -> Self {
        let mut wire = IndeRunError::new(error.class(), strings::reason(error.to_string()));
        wire.retryable = Some(error.is_retryable());
        wire.retry_after_ms =
            error.retry_after().map(|delay| u64::try_from(delay.as_millis()).unwrap_or(u64::MAX));
        let mut details = ErrorDetails::default();
        (details.code, details.pointer) = (error.code, error.pointer.clone());
        Self(Box::new(Parts { wire, details, cause: Cause::default() }))
    }
}

impl ProviderError {
    pub(crate) fn into_error(self) -> Error {
        Error::like(&self).with_source(self)
    }
}

/// Reads back the error of a terminal event.
impl From<OutcomeError> for Error {
    fn from(error: OutcomeError) -> Self {
        let details = error.details.as_ref().and_then(|details| details.try_into().ok());
        let mut wire = IndeRunError::new(error.error_class, error.message);
        wire.provider_id = error.provider_id;
        wire.retryable = error.retryable;
        wire.retry_after_ms = error.retry_after_ms;
        wire.provenance = error.provenance;
        Self(Box::new(Parts {
            wire,
            details: details.unwrap_or_default(),
            cause: Cause::default(),
        }))
    }
}

/// A request that could not be decoded is an invalid request.
impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        let message =
            if error.is_syntax() { error.to_string() } else { error.message().to_owned() };
        Self::invalid(vec![ValidationIssue::new(error.pointer(), strings::non_empty(message))])
            .with_source(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.provider_id() {
            Some(provider) => write!(f, "{provider}: {}", self.message()),
            None => f.write_str(self.message()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.get()
    }
}
