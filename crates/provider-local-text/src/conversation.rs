//! What a model is asked, for either kind of text task.

use nearside_engine::contracts::{
    ChatInput, JsonObject, ReasoningEffort, ResponseFormat, Tool, ToolCall, ToolChoice,
};
use nearside_engine::provider::{Attempt, Role, Turn};
use serde_json::Value;

#[derive(Debug, Clone, Default)]
pub(crate) struct Conversation {
    pub(crate) messages: Vec<Message>,
    /// Those that the answer may call.
    pub(crate) tools: Vec<Tool>,
    pub(crate) calling: Calling,
    /// Whether the answer ends before its first call to a second tool.
    pub(crate) keeps_to_one_tool: bool,
    pub(crate) response: Response,
    /// What the response is for.
    pub(crate) description: Option<String>,
    /// Whether the model is to reason first. `None` leaves it to the model.
    pub(crate) thinks: Option<bool>,
    /// Whether the model is writing JSON or calls a second time.
    pub(crate) is_retry: bool,
    /// If the log probabilities of the tokens are wanted, of how many alternatives to each.
    pub(crate) logprobs: Option<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct Message {
    pub(crate) role: Role,
    pub(crate) content: String,
    pub(crate) name: Option<String>,
    pub(crate) reasoning: Option<String>,
    pub(crate) calls: Vec<ToolCall>,
    /// Of the call that a tool answers.
    pub(crate) call_id: Option<String>,
}

/// How many calls an answer makes, if there are tools.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Calling {
    #[default]
    AnyNumber,
    AtMostOne,
    AtLeastOne,
    ExactlyOne,
}

impl Calling {
    pub(crate) fn allows_several(self) -> bool {
        matches!(self, Self::AnyNumber | Self::AtLeastOne)
    }

    fn is_required(self) -> bool {
        matches!(self, Self::AtLeastOne | Self::ExactlyOne)
    }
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
    /// A small model calls one tool at a time unless the chat says otherwise. Left to itself it makes a
    /// call that needs another tool's result at once, with a made-up argument.
    pub(crate) fn of(attempt: &Attempt, is_small: bool) -> Self {
        let messages = attempt.turns().map(Message::from).collect();
        let chat = attempt.chat().expect("the provider declares only tasks that are chats");
        let is_named = matches!(chat.tool_choice, Some(ToolChoice::Object(_)));
        let allows_several = !is_named && chat.parallel_tool_calls != Some(false);
        let calling = match (chat.requires_call(), allows_several) {
            (false, true) => Calling::AnyNumber,
            (false, false) => Calling::AtMostOne,
            (true, true) => Calling::AtLeastOne,
            (true, false) => Calling::ExactlyOne,
        };
        let response = if chat.requires_call() { Response::Text } else { response(chat) };
        let description = match &chat.response_format {
            Some(ResponseFormat::JsonSchema(format)) => format.description.clone(),
            _ => None,
        };
        let effort = attempt.generation().and_then(|options| options.reasoning_effort);
        let thinks = effort.map(|effort| effort != ReasoningEffort::None);
        Self {
            messages,
            tools: chat.callable_tools().cloned().collect(),
            calling,
            keeps_to_one_tool: is_small && chat.parallel_tool_calls.is_none(),
            response,
            description,
            thinks,
            is_retry: false,
            logprobs: chat.logprobs.map(|count| count.get() as usize),
        }
    }

    /// What the template is asked for. A constrained answer reasons only if the request says so.
    pub(crate) fn enable_thinking(&self) -> Option<bool> {
        self.thinks.filter(|_| !self.is_retry).or(self.is_constrained().then_some(false))
    }

    /// Whether the answer follows a grammar from its first token after any reasoning.
    pub(crate) fn is_constrained(&self) -> bool {
        self.response != Response::Text || self.calling.is_required() || self.is_retry
    }
}

/// A lower bound on the tokens of the turns, if none stands for more than `longest` bytes. It copies
/// nothing, so what can't fit is refused before it takes any memory.
pub(crate) fn fewest_tokens<'a>(turns: impl Iterator<Item = Turn<'a>>, longest: usize) -> usize {
    fn bytes(value: &Value, longest: usize) -> usize {
        // Even in `[[],[]]`, no token stands for more than a few values.
        longest.div_ceil(8)
            + match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(|item| bytes(item, longest)).sum(),
                Value::Object(members) => object(members, longest),
                Value::Null | Value::Bool(_) | Value::Number(_) => 0,
            }
    }
    fn object(members: &JsonObject, longest: usize) -> usize {
        members.iter().map(|(key, value)| key.len() + bytes(value, longest)).sum()
    }
    let call = |call: &ToolCall| {
        let raw = call.raw_arguments.as_ref().map_or(0, String::len);
        longest + call.name.len() + raw + object(&call.arguments, longest)
    };
    let turn = |turn: Turn<'_>| {
        let calls: usize = turn.tool_calls.iter().map(call).sum();
        (turn.content.len() + turn.name.map_or(0, str::len) + calls).div_ceil(longest).max(1)
    };
    turns.map(turn).sum()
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
        Self {
            role,
            content: content.into(),
            name: None,
            reasoning: None,
            calls: Vec::new(),
            call_id: None,
        }
    }
}

impl From<Turn<'_>> for Message {
    fn from(turn: Turn<'_>) -> Self {
        let (calls, call_id) = (turn.tool_calls.to_vec(), turn.tool_call_id.map(str::to_owned));
        let (name, reasoning) = (turn.name.map(str::to_owned), turn.reasoning.map(str::to_owned));
        Self { name, reasoning, calls, call_id, ..Self::new(turn.role, turn.content) }
    }
}
