//! A server's finish reason, and whether it makes the answer a failure.

use nearside_contracts::FinishReason;
use nearside_engine::provider::ProviderError;

use crate::http::Session;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Ending {
    Stop,
    Length,
    ToolCalls,
    /// The server failed, with this reason.
    Failure(String),
    /// The server chose to end the answer, as a content filter does.
    Other(String),
}

/// What an answer came to hold.
#[derive(Debug, Clone, Copy)]
pub(super) struct Substance {
    pub(super) has_words: bool,
    pub(super) has_calls: bool,
    /// It made a call where the request has no place for one.
    pub(super) has_stray_calls: bool,
    pub(super) is_thinking: bool,
}

impl Ending {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match &*name.to_ascii_lowercase() {
            "" | "null" | "none" => return None,
            "stop" | "stop_sequence" | "eos" | "eos_token" | "end_turn" => Self::Stop,
            "length" | "max_tokens" | "model_length" => Self::Length,
            "tool_calls" | "tool_call" | "tool_use" | "function_call" => Self::ToolCalls,
            "abort" | "error" | "insufficient_system_resource" | "network_error" | "timeout" => {
                Self::Failure(name.to_owned())
            }
            _ => Self::Other(name.to_owned()),
        })
    }
}

/// The finish reason of an answer, or why there is no answer. `ending` is `None` where the server gave none.
pub(super) fn judge(
    ending: Option<&Ending>,
    substance: Substance,
    session: &Session<'_>,
) -> Result<FinishReason, ProviderError> {
    let say = |what: &str| format!("{} {what}", session.address());
    let is_empty = !substance.has_words && !substance.has_calls;
    match ending {
        Some(Ending::Failure(name)) => Err(ProviderError::unavailable(say(&format!(
            "broke off the answer: {}",
            session.quote(name)
        )))),
        // The caller set the limit, and is told that it was reached.
        Some(Ending::Length) => Ok(FinishReason::Length),
        Some(Ending::Other(name)) if is_empty => {
            Err(ProviderError::mismatch(say(&format!("gave no answer: {}", session.quote(name)))))
        }
        Some(Ending::Other(_)) => Ok(FinishReason::Error),
        _ if substance.has_calls => Ok(FinishReason::Stop),
        _ if substance.is_thinking => Err(ProviderError::mismatch(say(
            "gave no answer: its reasoning has no closing `</think>`",
        ))),
        _ if is_empty && (substance.has_stray_calls || ending == Some(&Ending::ToolCalls)) => {
            Err(ProviderError::mismatch(say(
                "gave no answer: it ended in `tool_calls`, with no call of a tool on offer",
            )))
        }
        Some(Ending::ToolCalls) => Ok(FinishReason::Error),
        None if is_empty => {
            Err(ProviderError::unavailable(say("ended its reply with no answer in it")))
        }
        Some(Ending::Stop) | None => Ok(FinishReason::Stop),
    }
}
