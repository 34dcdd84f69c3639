//! The response object.

use nearside_engine::contracts::{FinishReason, Usage};
use serde::Serialize;

use super::item::{Item, Status};
use super::request::Echo;
use crate::error::ApiError;
use crate::foreign::answer::{self, Evidence};
use crate::foreign::stamps::{new_id, now};
use crate::log::Warning;

#[derive(Serialize)]
pub(super) struct Reply {
    id: String,
    object: &'static str,
    created_at: u64,
    pub(super) status: Status,
    error: Option<ResponseError>,
    incomplete_details: Option<Incomplete>,
    pub(super) output: Vec<Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Tokens>,
    /// Whether its items are kept, for an `item_reference`.
    store: bool,
    /// This and the next are Nearside's additions.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Warning>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) nearside: Option<Evidence>,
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
    cache_write_tokens: u64,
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
            warnings: Vec::new(),
            nearside: None,
            echo,
        }
    }

    pub(super) fn status_after(finish_reason: FinishReason) -> Status {
        if finish_reason == FinishReason::Stop { Status::Completed } else { Status::Incomplete }
    }

    pub(super) fn finish(
        &mut self,
        finish_reason: FinishReason,
        usage: Option<Usage>,
        warnings: Vec<Warning>,
    ) {
        (self.status, self.warnings) = (Self::status_after(finish_reason), warnings);
        // OpenAI has no other word for an answer that its provider chose to end.
        let reason = if finish_reason == FinishReason::Length {
            "max_output_tokens"
        } else {
            "content_filter"
        };
        self.incomplete_details =
            (self.status == Status::Incomplete).then_some(Incomplete { reason });
        // Clients refuse a finished response with no usage, so counts that are not known are zero.
        let (input_tokens, output_tokens, total_tokens) =
            answer::tokens(&usage.unwrap_or_default());
        self.usage = Some(Tokens {
            input_tokens,
            input_tokens_details: InputDetails { cached_tokens: 0, cache_write_tokens: 0 },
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
