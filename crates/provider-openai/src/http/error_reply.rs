//! From a server's error reply to a class, a message and a remedy.

use std::time::Duration;

use nearside_contracts::ErrorClass;
use nearside_engine::provider::ProviderError;
use reqwest::StatusCode;

use super::body::OPTIONAL;
use super::error_body::ErrorBody;
use super::session::Session;

/// How servers say that the prompt does not fit the model.
const TOO_LONG: &[&str] = &[
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "input is too long",
    "prompt too long",
    "maximum prompt length",
    "maximum model length",
    "input token count",
    "reduce the length",
    "too large for model",
    "too many tokens",
    "`inputs` tokens",
    "range of input length",
    "maximum input length",
    "too large to process",
];
const TOO_LONG_CODES: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "request_too_large",
    "string_too_long",
    "string_above_max_length",
];
/// Gemini and xAI refuse a key with a 400.
const BAD_KEY: &[&str] = &[
    "api key not valid",
    "valid api key",
    "api key expired",
    "incorrect api key",
    "api_key_invalid",
];
const BUSY: &[&str] =
    &["overloaded", "over_capacity", "over capacity", "at capacity", "server is busy"];

/// A reply that is not what was asked for: an error status, or an error inside a 200.
#[derive(Debug)]
pub(crate) struct ErrorReply {
    status: StatusCode,
    body: ErrorBody,
    retry_after: Option<Duration>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Cause {
    Key,
    Forbidden,
    NoCredit,
    /// The credit covers a shorter answer, or a shorter prompt.
    TooExpensive,
    Moderated,
    /// The server does not take this optional field.
    Field(&'static str),
    Rate,
    Slow,
    Down,
    TooLong,
    UnknownModel,
    Redirect,
    WrongPath,
    /// The server finds some other fault with the request.
    Invalid,
    Other,
}

impl ErrorReply {
    pub(crate) fn new(status: StatusCode, body: &[u8], retry_after: Option<Duration>) -> Self {
        Self { status, body: ErrorBody::parse(body), retry_after }
    }

    /// Whether the server does not know a field of the request, as opposed to rejecting its value.
    pub(crate) fn lacks_field(&self, field: &str) -> bool {
        let unknown = [
            "unsupported",
            "not supported",
            "unrecognized",
            "unknown",
            "not permitted",
            "extra_forbidden",
            "does not support",
        ];
        self.rejects_field(field)
            && (self.has_code(&["unsupported_parameter", "unknown_parameter"])
                || self.says(&unknown))
    }

    /// Whether the server finds the request at fault, and names this field.
    pub(crate) fn rejects_field(&self, field: &str) -> bool {
        matches!(self.status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY)
            && self.body.param.text().map_or_else(|| self.says(&[field]), |param| param == field)
    }

    /// Whether the same question may get a real answer later, or with another key.
    pub(crate) fn is_temporary(&self) -> bool {
        matches!(self.cause(), Cause::Key | Cause::Rate | Cause::Slow | Cause::Down)
    }

    pub(crate) fn is_too_long(&self) -> bool {
        self.cause() == Cause::TooLong
    }

    /// Whether the server finds fault with the request, and no setting is the remedy.
    pub(crate) fn is_invalid_request(&self) -> bool {
        self.cause() == Cause::Invalid
    }

    /// Whether the request may be at fault. A template's objection often comes as a 500, or inside a 200.
    pub(crate) fn may_blame_request(&self) -> bool {
        let cause = self.cause();
        matches!(cause, Cause::Invalid | Cause::Field(_) | Cause::Other)
            || (cause == Cause::Down && matches!(self.status.as_u16(), 200 | 500))
    }

    /// Whether the message, or the name of the field at fault, has one of these in lower case.
    pub(crate) fn mentions(&self, phrases: &[&str]) -> bool {
        let in_param = |param: &str| phrases.iter().any(|phrase| param.contains(phrase));
        self.says(phrases) || self.body.param.text().is_some_and(in_param)
    }

    pub(crate) fn into_error(self, session: &Session<'_>) -> ProviderError {
        let omit;
        let cause = self.cause();
        let (class, remedy) = match cause {
            Cause::Key | Cause::Forbidden if !session.has_key() => {
                (ErrorClass::AuthError, "give the provider a key")
            }
            Cause::Key => (ErrorClass::AuthError, "check the provider's key"),
            Cause::Forbidden => (ErrorClass::AuthError, "check what the provider's key may do"),
            Cause::NoCredit => (ErrorClass::RateLimited, "add credit to the account"),
            Cause::TooExpensive => {
                (ErrorClass::RateLimited, "lower `maxOutputTokens`, or add credit to the account")
            }
            Cause::Moderated => (ErrorClass::CapabilityMismatch, ""),
            Cause::Field(field) => {
                omit = format!("to leave `{field}` out, add it to the provider's `omit`");
                (ErrorClass::Internal, omit.as_str())
            }
            Cause::Rate => (ErrorClass::RateLimited, ""),
            Cause::Slow => (ErrorClass::Timeout, ""),
            Cause::Down => (ErrorClass::Unavailable, ""),
            Cause::TooLong => (
                ErrorClass::CapabilityMismatch,
                "shorten the input, or give the model more context",
            ),
            Cause::UnknownModel => (ErrorClass::CapabilityMismatch, "check `model`"),
            Cause::Redirect => (
                ErrorClass::Internal,
                "redirects are not followed, so put the final address in `base_url`",
            ),
            Cause::WrongPath => (ErrorClass::Internal, "check `base_url`"),
            Cause::Invalid | Cause::Other => (ErrorClass::Internal, ""),
        };

        let mut message = format!("HTTP {} from {}", self.status.as_u16(), session.address());
        if self.status.is_success() {
            message.push_str(", but not the answer");
        }
        let excerpt = session.quote(self.body.message());
        for (lead, part) in [(": ", excerpt.trim_end_matches('.')), ("; ", remedy)] {
            if !part.is_empty() {
                message.extend([lead, part]);
            }
        }

        // Another request may well succeed where the server rejects the length or a field of this one.
        let mut error = if cause == Cause::TooLong {
            ProviderError::too_long(message)
        } else if matches!(cause, Cause::Invalid | Cause::Field(_)) {
            ProviderError::refused(message)
        } else {
            ProviderError::new(class, message)
        };
        if matches!(cause, Cause::NoCredit | Cause::TooExpensive) {
            error = error.with_retryable(false);
        }
        self.retry_after.into_iter().fold(error, ProviderError::with_retry_after)
    }

    fn cause(&self) -> Cause {
        let status = if self.status.is_success() {
            self.inner_status()
        } else {
            self.status.as_u16().into()
        };
        // Wording is weak evidence, so it only refines a status that says little.
        let vague = matches!(status, 200 | 400 | 404 | 413 | 422);
        let too_long = self.has_code(TOO_LONG_CODES)
            || status == 413
            || ((vague || status == 500) && self.says(TOO_LONG));
        let missing = [
            "not found",
            "does not exist",
            "not a valid model",
            "unknown model",
            "invalid model",
            "decommissioned",
        ];
        let unknown_model = self.has_code(&["model_not_found", "model_decommissioned"])
            || (vague
                && ((self.says(&["model"]) && self.says(&missing))
                    || self.says(&["no endpoints found"])));
        let metadata = self.body.metadata();
        let budget = metadata.and_then(|it| it.limit_source.text());
        let moderated = metadata.is_some_and(|it| it.reasons.is_some())
            || self.has_code(&["content_filter", "content_policy_violation"])
            || (status == 403 && self.says(&["moderation", "flagged"]));
        let field = OPTIONAL.into_iter().find(|field| self.lacks_field(field));
        match status {
            401 => Cause::Key,
            _ if moderated => Cause::Moderated,
            403 if budget.is_some() => Cause::NoCredit,
            403 => Cause::Forbidden,
            // OpenRouter holds credit back for requests in flight, and frees it as they end.
            402 if self.retry_after.is_some()
                || budget.is_some_and(|it| it.contains("in_flight"))
                || self.says(&["in-flight"]) =>
            {
                Cause::Rate
            }
            402 if self.says(&["max_tokens"]) => Cause::TooExpensive,
            402 => Cause::NoCredit,
            _ if self.has_code(&["insufficient_quota"]) => Cause::NoCredit,
            429 => Cause::Rate,
            _ if vague && self.says(BAD_KEY) => Cause::Key,
            _ if too_long => Cause::TooLong,
            _ if vague && self.says(BUSY) => Cause::Down,
            _ if unknown_model => Cause::UnknownModel,
            408 | 504 => Cause::Slow,
            // 498 is Groq's, for a tier that is at capacity.
            409 | 498 | 500..=599 => Cause::Down,
            300..=399 => Cause::Redirect,
            404 | 405 => Cause::WrongPath,
            400..=499 => field.map_or(Cause::Invalid, Cause::Field),
            _ if self.has_code(&["invalid_request_error"]) => Cause::Invalid,
            _ => Cause::Other,
        }
    }

    /// The status that an error inside a 200 would have had, going by its code.
    fn inner_status(&self) -> u64 {
        const NAMES: [(&[&str], u64); 4] = [
            (&["invalid_api_key", "authentication_error", "permission_error"], 401),
            (&["rate_limit_exceeded", "rate_limit_error", "RESOURCE_EXHAUSTED"], 429),
            (&["timeout", "timeout_error"], 504),
            (
                &[
                    "server_error",
                    "internal_error",
                    "unavailable_error",
                    "overloaded",
                    "overloaded_error",
                    "server_is_overloaded",
                    "UNAVAILABLE",
                    "service_unavailable",
                ],
                500,
            ),
        ];
        let named =
            || NAMES.iter().find(|(names, _)| self.has_code(names)).map(|(_, status)| *status);
        self.body.code.number().or_else(named).unwrap_or(200)
    }

    /// Servers differ on whether the name of an error goes in `code` or in `type`.
    fn has_code(&self, names: &[&str]) -> bool {
        [&self.body.code, &self.body.kind, &self.body.status]
            .iter()
            .filter_map(|it| it.text())
            .any(|name| names.contains(&name))
    }

    fn says(&self, phrases: &[&str]) -> bool {
        let message = self.body.message().to_ascii_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }
}
