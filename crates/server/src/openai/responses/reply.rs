//! An answer as a response.

use nearside_engine::contracts::FinishReason;
use serde::Serialize;

use super::item::{Item, OutputText, Status};
use super::request::Echo;
use crate::error::ApiError;
use crate::openai::answer::{self, Answer};
use crate::openai::stamps::{new_id, now};
use crate::reply::encode;

#[derive(Serialize)]
pub(super) struct Reply {
    id: String,
    object: &'static str,
    created_at: u64,
    pub(super) status: Status,
    error: Option<ResponseError>,
    incomplete_details: Option<Incomplete>,
    pub(super) output: Vec<Item>,
    usage: Option<Tokens>,
    store: bool,
    #[serde(flatten)]
    echo: Echo,
}

#[derive(Serialize)]
struct ResponseError {
    code: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Incomplete {
    reason: &'static str,
}

#[derive(Serialize)]
struct Tokens {
    input_tokens: u64,
    input_tokens_details: InputDetails,
    output_tokens: u64,
    output_tokens_details: OutputDetails,
    total_tokens: u64,
}

#[derive(Serialize)]
struct InputDetails {
    cached_tokens: u64,
}

#[derive(Serialize)]
struct OutputDetails {
    reasoning_tokens: u64,
}

impl Reply {
    pub(super) fn new(echo: Echo, store: bool) -> Self {
        Self {
            id: new_id("resp_"),
            object: "response",
            created_at: now(),
            status: Status::InProgress,
            error: None,
            incomplete_details: None,
            output: Vec::new(),
            usage: None,
            store,
            echo,
        }
    }

    /// `message_id` is the one that a stream has announced.
    pub(super) fn finish(&mut self, answer: Answer, message_id: Option<String>) {
        let reason = match answer.finish_reason {
            FinishReason::Stop => None,
            FinishReason::Length => Some("max_output_tokens"),
            FinishReason::Cancelled | FinishReason::Error => Some("content_filter"),
            _ => Some("content_filter"),
        };
        self.incomplete_details = reason.map(|reason| Incomplete { reason });
        self.status = if reason.is_some() { Status::Incomplete } else { Status::Completed };
        if !answer.text.is_empty() || answer.calls.is_empty() {
            let content = vec![OutputText { text: answer.text, annotations: [] }];
            let id = message_id.unwrap_or_else(Item::message_id);
            self.output.push(Item::message(id, self.status, content));
        }
        self.output.extend(answer.calls.into_iter().map(|call| Item::FunctionCall {
            id: new_id("fc_"),
            status: Status::Completed,
            arguments: encode(&call.arguments),
            call_id: call.id,
            name: call.name,
        }));
        // Clients refuse a finished response with no usage, so counts that are not known are zero.
        let (input_tokens, output_tokens, total_tokens) =
            answer::tokens(&answer.usage.unwrap_or_default());
        self.usage = Some(Tokens {
            input_tokens,
            input_tokens_details: InputDetails { cached_tokens: 0 },
            output_tokens,
            output_tokens_details: OutputDetails { reasoning_tokens: 0 },
            total_tokens,
        });
    }

    pub(super) fn fail(&mut self, error: &ApiError) {
        self.status = Status::Failed;
        self.error = Some(ResponseError {
            code: "server_error",
            message: error.detail().message.to_owned(),
        });
    }
}
