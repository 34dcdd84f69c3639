//! Errors, with the status that makes a client do the right thing.
//!
//! OpenAI's and Anthropic's clients retry 408, 429 and 5xx, and take 401 to mean that their own key is wrong. So a
//! provider's bad key is a 503, and a failure that will not pass says `x-should-retry: false`.

use std::fmt::{Display, Write};
use std::str::FromStr;
use std::time::Duration;

use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use nearside_engine::Error;
use nearside_engine::contracts::{
    DecodeError, ErrorClass, ErrorCode, ExecutionProvenance, IndeRunError, NonEmptyString,
};
use serde::Serialize;

use crate::reply::{encode, encoded_json};

pub(crate) const SHUTTING_DOWN: &str = "shutting_down";
/// How much of a name that the client chose is repeated.
const QUOTED_CHARS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct ApiError(Box<Inner>);

#[derive(Clone, Debug)]
struct Inner {
    status: StatusCode,
    code: &'static str,
    message: String,
    param: Option<String>,
    retry_after: Option<Duration>,
    /// Absent if the request never reached the engine.
    cause: Option<Error>,
}

/// The `error` member of OpenAI's replies.
#[derive(Serialize)]
pub(crate) struct Detail<'a> {
    pub(crate) message: &'a str,
    #[serde(rename = "type")]
    kind: &'static str,
    pub(crate) param: Option<&'a str>,
    pub(crate) code: &'static str,
}

impl ApiError {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Inner { status, code, message, param: None, retry_after: None, cause: None }))
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    /// Something is wrong with the field or header `param`, which is the subject of `problem`.
    pub(crate) fn invalid(param: &str, problem: impl Display) -> Self {
        let param = quoted(param);
        Self::malformed(format!("`{param}` {problem}")).with_param(param)
    }

    /// `param` is valid for OpenAI, and would change the answer if it were left out here.
    pub(crate) fn unsupported(param: &str, problem: impl Display) -> Self {
        let mut error = Self::invalid(param, problem);
        error.0.code = "unsupported_parameter";
        error
    }

    /// The server itself is at its capacity.
    pub(crate) fn busy(message: String) -> Self {
        let mut error = Self::new(StatusCode::SERVICE_UNAVAILABLE, "server_busy", message);
        error.0.retry_after = Some(Duration::from_secs(1));
        error
    }

    /// The grace period is over, or the engine has been closed.
    pub(crate) fn shutting_down() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, SHUTTING_DOWN, "the server is shutting down")
    }

    pub(crate) fn panicked() -> Self {
        let message = "the server hit a bug of its own; its standard error has the details";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", message)
    }

    pub(crate) fn with_param(mut self, param: impl Into<String>) -> Self {
        self.0.param = Some(param.into());
        self
    }

    pub(crate) fn code(&self) -> &'static str {
        self.0.code
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.0.status
    }

    pub(crate) fn provenance(&self) -> Option<&ExecutionProvenance> {
        self.0.cause.as_ref()?.provenance()
    }

    pub(crate) fn detail(&self) -> Detail<'_> {
        let Inner { status, code, message, param, .. } = &*self.0;
        let kind = match status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        Detail { message, kind, param: param.as_deref(), code }
    }

    pub(crate) fn openai_body(&self) -> String {
        #[derive(Serialize)]
        struct Body<'a> {
            error: Detail<'a>,
        }
        encode(&Body { error: self.detail() })
    }

    /// The contract's error. That is an open object, so it can have OpenAI's member too.
    pub(crate) fn native_body(&self) -> String {
        #[derive(Serialize)]
        struct Body<'a> {
            #[serde(flatten)]
            wire: IndeRunError,
            error: Detail<'a>,
        }
        let Inner { status, message, cause, .. } = &*self.0;
        let own = || {
            let class = match status.as_u16() {
                401 | 403 => ErrorClass::AuthError,
                408 => ErrorClass::Timeout,
                503 => ErrorClass::Unavailable,
                _ => ErrorClass::Internal,
            };
            let message = NonEmptyString::new(message.clone()).expect("every error has a message");
            let is_retryable = matches!(class, ErrorClass::Timeout | ErrorClass::Unavailable);
            IndeRunError::new(class, message).with_retryable(is_retryable)
        };
        encode(&Body {
            wire: cause.as_ref().map_or_else(own, Error::to_wire),
            error: self.detail(),
        })
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, code) = classify(&error);
        let is_limited = status == StatusCode::TOO_MANY_REQUESTS;
        let retry_after = error.retry_after().or(is_limited.then_some(Duration::from_secs(1)));
        let message = describe(&error);
        Self(Box::new(Inner {
            status,
            code,
            message,
            param: None,
            retry_after,
            cause: Some(error),
        }))
    }
}

impl From<DecodeError> for ApiError {
    fn from(error: DecodeError) -> Self {
        Error::from(error).into()
    }
}

fn classify(error: &Error) -> (StatusCode, &'static str) {
    const UNAVAILABLE: StatusCode = StatusCode::SERVICE_UNAVAILABLE;
    match (error.code(), error.class()) {
        (Some(ErrorCode::InputTooLong), _) => (StatusCode::BAD_REQUEST, "context_length_exceeded"),
        (
            Some(
                code @ (ErrorCode::InvalidRequest
                | ErrorCode::RequestRefused
                | ErrorCode::ArtifactDestinationRefused
                | ErrorCode::ArtifactDestinationUnsupported
                | ErrorCode::ArtifactTooLarge),
            ),
            _,
        ) => (StatusCode::BAD_REQUEST, code.as_str()),
        (Some(code @ ErrorCode::ArtifactNotFound), _) => (StatusCode::NOT_FOUND, code.as_str()),
        (Some(code @ (ErrorCode::OutputMismatch | ErrorCode::MissingField)), _) => {
            (StatusCode::UNPROCESSABLE_ENTITY, code.as_str())
        }
        (Some(code), _) => (UNAVAILABLE, code.as_str()),
        _ if error.details().failure_code.is_some() => (UNAVAILABLE, "no_route"),
        (None, ErrorClass::CapabilityMismatch) => (StatusCode::BAD_REQUEST, "request_refused"),
        (None, ErrorClass::RateLimited) => (StatusCode::TOO_MANY_REQUESTS, "rate_limit_exceeded"),
        (None, ErrorClass::AuthError) => (UNAVAILABLE, "provider_key_refused"),
        (None, ErrorClass::Timeout) => (UNAVAILABLE, "timeout"),
        (None, _) => (UNAVAILABLE, "provider_failed"),
    }
}

/// Most clients show only the message, so it has what happened to every provider.
fn describe(error: &Error) -> String {
    let (details, mut message) = (error.details(), error.to_string());
    let attempts = details.attempts.as_deref().unwrap_or_default();
    let earlier = &attempts[..attempts.len().saturating_sub(1)];
    let mut lines: Vec<_> =
        earlier.iter().map(|it| (&it.provider_id, it.message.to_string())).collect();
    for provider in details.rejected_providers.iter().flatten() {
        // The summary has some of the reasons already.
        let reasons = provider.reasons.iter().map(|it| {
            if message.contains(it.message.as_str()) {
                it.code.to_string()
            } else {
                format!("{} ({})", it.code, it.message)
            }
        });
        lines.push((&provider.provider_id, reasons.collect::<Vec<_>>().join(", ")));
    }
    for (provider_id, reason) in lines {
        let _ = write!(message, "\n- {provider_id}: {reason}");
    }
    message
}

/// Parses the text of the header or query parameter `name`.
pub(crate) fn parse<T: FromStr>(name: &str, text: &str, expected: &str) -> Result<T, ApiError> {
    text.parse().map_err(|_| ApiError::invalid(name, format!("has to be {expected}")))
}

/// The start of a name that the client chose.
pub(crate) fn quoted(name: &str) -> String {
    name.chars().take(QUOTED_CHARS).collect()
}

/// `middleware::guard` writes the body, since its shape depends on the route.
impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Inner { status, retry_after, cause, .. } = &*self.0;
        let mut reply = (*status, encoded_json("")).into_response();
        let headers = reply.headers_mut();
        if let Some(pause) = retry_after {
            let seconds = pause.as_secs().saturating_add((pause.subsec_nanos() > 0).into());
            headers.insert(RETRY_AFTER, seconds.max(1).into());
        }
        if cause.as_ref().is_some_and(|cause| !cause.is_retryable()) {
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        if *status == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        reply.extensions_mut().insert(self);
        reply
    }
}
