//! The output items of a response.

use std::collections::BTreeMap;

use nearside_engine::contracts::JsonObject;
use serde::{Deserialize, Serialize};

use crate::foreign::logprobs::Logprob;
use crate::foreign::stamps::new_id;
use crate::openai::calls::Call;
use crate::reply::encode;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    InProgress,
    Completed,
    Incomplete,
    Failed,
}

#[derive(Clone, Serialize)]
pub(super) struct Item {
    #[serde(flatten)]
    pub(super) body: Body,
    pub(super) id: String,
    pub(super) status: Status,
}

#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Body {
    Reasoning {
        summary: [(); 0],
        content: Vec<Content>,
        #[serde(skip_serializing_if = "Option::is_none")]
        encrypted_content: Option<String>,
    },
    Message {
        role: &'static str,
        content: Vec<Content>,
    },
    FunctionCall {
        #[serde(flatten)]
        head: CallHead,
        arguments: String,
    },
    CustomToolCall {
        #[serde(flatten)]
        head: CallHead,
        input: String,
    },
}

/// What both kinds of call have.
#[derive(Clone, Serialize)]
pub(super) struct CallHead {
    call_id: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<JsonObject>,
}

/// The one part of a message or of reasoning.
#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Content {
    ReasoningText { text: String },
    OutputText { text: String, annotations: [(); 0], logprobs: Vec<Logprob> },
    Refusal { refusal: String },
}

/// What has to come back with the next request, for clients that drop the members they don't know.
/// They all return a reasoning item's `encrypted_content`, so it travels there. It is not encrypted,
/// as it holds nothing that the response does not show.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Carried {
    pub(super) reasoning: String,
    /// By the id of the call.
    pub(super) extra_content: BTreeMap<String, JsonObject>,
}

impl Carried {
    /// Tells ours from another server's.
    pub(super) const PREFIX: &str = "nearside:";

    pub(super) fn encode(&self) -> String {
        format!("{}{}", Self::PREFIX, encode(self))
    }
}

impl Item {
    pub(super) fn reasoning(encrypted_content: Option<String>) -> Self {
        Self::new("rs_", Body::Reasoning { summary: [], content: Vec::new(), encrypted_content })
    }

    pub(super) fn message() -> Self {
        Self::new("msg_", Body::Message { role: "assistant", content: Vec::new() })
    }

    /// The call with no input yet, and its input.
    pub(super) fn call(Call { id: call_id, tool, input, extra_content }: Call) -> (Self, String) {
        let head = CallHead { call_id, name: tool.name, namespace: tool.namespace, extra_content };
        let item = if tool.is_custom {
            Self::new("ctc_", Body::CustomToolCall { head, input: String::new() })
        } else {
            Self::new("fc_", Body::FunctionCall { head, arguments: String::new() })
        };
        (item, input)
    }

    fn new(prefix: &str, body: Body) -> Self {
        Self { body, id: new_id(prefix), status: Status::InProgress }
    }

    /// The parts of a message or of reasoning.
    pub(super) fn content(&mut self) -> Option<&mut Vec<Content>> {
        match &mut self.body {
            Body::Reasoning { content, .. } | Body::Message { content, .. } => Some(content),
            Body::FunctionCall { .. } | Body::CustomToolCall { .. } => None,
        }
    }
}

impl Content {
    pub(super) fn text(&mut self) -> &mut String {
        let (Self::ReasoningText { text }
        | Self::OutputText { text, .. }
        | Self::Refusal { refusal: text }) = self;
        text
    }

    /// What the names of its events begin with.
    pub(super) fn event_prefix(&self) -> &'static str {
        match self {
            Self::ReasoningText { .. } => "response.reasoning_text",
            Self::OutputText { .. } => "response.output_text",
            Self::Refusal { .. } => "response.refusal",
        }
    }
}
