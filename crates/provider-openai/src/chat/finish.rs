//! A server's finish reason, and whether it makes the answer a failure.

use nearside_contracts::FinishReason;
use nearside_engine::provider::ProviderError;

use crate::http::Session;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Finish {
    Stop,
    Length,
    ToolCalls,
    /// The server failed, with this reason.
    Failure(String),
    /// The model declined.
    Refusal,
    /// A content filter ended the answer.
    Filter(String),
    /// The server chose to end the answer for some other reason.
    Other(String),
}

/// What an answer holds.
#[derive(Debug, Clone, Copy)]
pub(super) struct Contents {
    pub(super) has_text: bool,
    pub(super) has_calls: bool,
    /// It made a call where the request offers no tool.
    pub(super) has_stray_calls: bool,
    pub(super) is_thinking: bool,
}

impl Finish {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "" | "null" | "none" => return None,
            "stop" | "stop_sequence" | "eos" | "eos_token" | "end_turn" => Self::Stop,
            "length" | "max_tokens" | "model_length" => Self::Length,
            "tool_calls" | "tool_call" | "tool_use" | "function_call" => Self::ToolCalls,
            "abort" | "error" | "insufficient_system_resource" | "network_error" | "timeout" => {
                Self::Failure(name.to_owned())
            }
            "refusal" => Self::Refusal,
            "blocklist"
            | "guardrail_intervened"
            | "prohibited_content"
            | "recitation"
            | "safety"
            | "sensitive"
            | "spii" => Self::Filter(name.to_owned()),
            // Gemini adds the filter's name, as in `content_filter: RECITATION`.
            filter if filter.starts_with("content_filter") => Self::Filter(name.to_owned()),
            _ => Self::Other(name.to_owned()),
        })
    }
}

/// The finish reason of an answer, or why there is no answer. `finish` is `None` where the server gave none.
pub(super) fn finish_reason(
    finish: Option<&Finish>,
    contents: Contents,
    session: &Session<'_>,
) -> Result<FinishReason, ProviderError> {
    let say = |what: &str| format!("{} {what}", session.address());
    let is_empty = !contents.has_text && !contents.has_calls;
    match finish {
        Some(Finish::Failure(name)) => Err(ProviderError::unavailable(say(&format!(
            "broke off the answer: {}",
            session.quote(name)
        )))),
        // The caller set the limit, and is told that it was reached.
        Some(Finish::Length) => Ok(FinishReason::Length),
        Some(Finish::Filter(name) | Finish::Other(name)) if is_empty => {
            Err(ProviderError::mismatch(say(&format!("gave no answer: {}", session.quote(name)))))
        }
        Some(Finish::Filter(_) | Finish::Other(_)) => Ok(FinishReason::Error),
        Some(Finish::Refusal) if is_empty => {
            Err(ProviderError::mismatch(say("gave no answer: refusal")))
        }
        _ if contents.has_calls => Ok(FinishReason::Stop),
        _ if contents.is_thinking => Err(ProviderError::mismatch(say(
            "gave no answer: the reasoning has no closing `</think>`",
        ))),
        _ if is_empty && (contents.has_stray_calls || finish == Some(&Finish::ToolCalls)) => {
            Err(ProviderError::mismatch(say(
                "gave no answer: the reply ended in `tool_calls`, with no call of a tool on offer",
            )))
        }
        Some(Finish::ToolCalls) => Ok(FinishReason::Error),
        None if is_empty => {
            Err(ProviderError::unavailable(say("ended its reply with no answer in it")))
        }
        Some(Finish::Stop | Finish::Refusal) | None => Ok(FinishReason::Stop),
    }
}
