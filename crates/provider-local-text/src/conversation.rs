//! What a model is asked, for either kind of text task.

use nearside_engine::contracts::{ChatInput, JsonObject, Tool, ToolCall, ToolChoice};
use nearside_engine::provider::{Attempt, Role, Turn};

#[derive(Debug, Clone, Default)]
pub(crate) struct Conversation {
    pub(crate) messages: Vec<Message>,
    /// Those that the answer may call.
    pub(crate) tools: Vec<Tool>,
    pub(crate) calling: Calling,
    pub(crate) response: Response,
}

#[derive(Debug, Clone)]
pub(crate) struct Message {
    pub(crate) role: Role,
    pub(crate) content: String,
    pub(crate) calls: Vec<ToolCall>,
    /// Of the call that a tool answers.
    pub(crate) call_id: Option<String>,
}

/// How many calls an answer makes, if there are tools.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Calling {
    #[default]
    AnyNumber,
    AtLeastOne,
    ExactlyOne,
}

/// What an answer is that makes no call.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Response {
    #[default]
    Text,
    AnyJson,
    Schema(JsonObject),
}

impl Conversation {
    pub(crate) fn of(attempt: &Attempt) -> Self {
        let messages = attempt.turns().map(Message::from).collect();
        let Some(chat) = attempt.chat() else { return Self { messages, ..Self::default() } };
        let calling = match chat.tool_choice {
            Some(ToolChoice::Object(_)) => Calling::ExactlyOne,
            _ if chat.requires_call() => Calling::AtLeastOne,
            _ => Calling::AnyNumber,
        };
        let response = if chat.requires_call() { Response::Text } else { response(chat) };
        Self { messages, tools: chat.callable_tools().cloned().collect(), calling, response }
    }

    /// Whether the answer follows a grammar from its first token.
    pub(crate) fn is_constrained(&self) -> bool {
        self.response != Response::Text || self.calling != Calling::AnyNumber
    }
}

fn response(chat: &ChatInput) -> Response {
    match chat.response_schema() {
        Some(schema) => Response::Schema(schema.clone()),
        None if chat.response_format.is_some() => Response::AnyJson,
        None => Response::Text,
    }
}

impl Message {
    pub(crate) fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), calls: Vec::new(), call_id: None }
    }
}

impl From<Turn<'_>> for Message {
    fn from(turn: Turn<'_>) -> Self {
        let (calls, call_id) = (turn.tool_calls.to_vec(), turn.tool_call_id.map(str::to_owned));
        Self { calls, call_id, ..Self::new(turn.role, turn.content) }
    }
}
