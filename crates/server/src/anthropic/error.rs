//! An error in Anthropic's shape.

use serde::Serialize;

use crate::error::{ApiError, Detail};
use crate::reply::encode;

/// The field with which a client asks the server to keep the conversation.
pub(super) const THREAD: &str = "thread";

#[derive(Serialize)]
#[serde(tag = "type", rename = "error")]
struct Body<'a> {
    error: Cause<'a>,
}

#[derive(Serialize)]
struct Cause<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<Details>,
    /// This and the next are Nearside's additions.
    code: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    param: Option<&'a str>,
}

#[derive(Serialize)]
struct Details {
    error_code: &'static str,
}

pub(crate) fn error_body(error: &ApiError) -> String {
    let Detail { message, param, code, .. } = error.detail();
    let kind = match error.status().as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        _ if code == "server_busy" => "overloaded_error",
        _ if code == "timeout" => "timeout_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    // Agents know by these words that they have to shorten the conversation.
    let opening = if code == "context_length_exceeded" { "prompt is too long: " } else { "" };
    // Anthropic's tool loops begin with a thread, and after this error send whole conversations.
    let details =
        (param == Some(THREAD)).then_some(Details { error_code: "thread_unsupported_request" });
    encode(&Body {
        error: Cause { kind, message: format!("{opening}{message}"), details, code, param },
    })
}
