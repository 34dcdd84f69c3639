//! The output items of a response.

use serde::Serialize;

use crate::openai::stamps::new_id;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    InProgress,
    Completed,
    Incomplete,
    Failed,
}

#[derive(Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Item {
    Message { id: String, status: Status, role: &'static str, content: Vec<OutputText> },
    FunctionCall { id: String, status: Status, call_id: String, name: String, arguments: String },
}

#[derive(Clone, Default, Serialize)]
#[serde(tag = "type", rename = "output_text")]
pub(super) struct OutputText {
    pub(super) text: String,
    pub(super) annotations: [(); 0],
}

impl Item {
    pub(super) fn message_id() -> String {
        new_id("msg_")
    }

    pub(super) fn message(id: String, status: Status, content: Vec<OutputText>) -> Self {
        Self::Message { id, status, role: "assistant", content }
    }

    pub(super) fn id(&self) -> &str {
        let (Self::Message { id, .. } | Self::FunctionCall { id, .. }) = self;
        id
    }

    /// A message's text, or a call's arguments.
    pub(super) fn text(&self) -> &str {
        match self {
            Self::Message { content, .. } => content.first().map_or("", |part| &part.text),
            Self::FunctionCall { arguments, .. } => arguments,
        }
    }
}
