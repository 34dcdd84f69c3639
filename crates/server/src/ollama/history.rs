//! Ollama's messages, as the turns of a chat.
//!
//! Most clients give a call no id, and a result at most the name of its tool. So each call gets an
//! id, and a result takes that of the first call which it could answer.

use std::collections::VecDeque;

use nearside_engine::contracts::{AssistantMessage, JsonObject, Message, ToolCall};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::ApiError;
use crate::foreign::fields::check_message;

/// How far ahead a result's call is looked for. No model makes more at once.
const OPEN_CALLS: usize = 512;

#[derive(Deserialize)]
#[serde(expecting = "a message")]
pub(super) struct InputMessage {
    role: Role,
    content: Option<String>,
    thinking: Option<String>,
    images: Option<Vec<IgnoredAny>>,
    tool_calls: Option<Vec<EarlierCall>>,
    tool_name: Option<String>,
    /// What earlier clients call `tool_name`.
    name: Option<String>,
    tool_call_id: Option<String>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    #[serde(alias = "developer")]
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Deserialize)]
struct EarlierCall {
    id: Option<String>,
    function: Invocation,
}

#[derive(Deserialize)]
struct Invocation {
    name: String,
    arguments: Option<JsonObject>,
}

#[derive(Default)]
struct History {
    turns: Vec<Message>,
    /// The id and the tool of each call in the assistant's last turn that has no result yet.
    open: VecDeque<(String, String)>,
    calls: usize,
}

pub(super) fn translate(messages: Vec<InputMessage>) -> Result<Vec<Message>, ApiError> {
    let mut history = History::default();
    for (index, message) in messages.into_iter().enumerate() {
        let at = format!("messages[{index}]");
        check_message(message.rest, &at)?;
        if message.images.is_some_and(|images| !images.is_empty()) {
            let problem = "is not supported; content has to be text";
            return Err(ApiError::unsupported(&format!("{at}.images"), problem));
        }
        let text = message.content.unwrap_or_default();
        match message.role {
            Role::System => history.turns.push(Message::system(text)),
            Role::User => history.turns.push(Message::user(text)),
            Role::Assistant => {
                history.add_answer(text, message.thinking, message.tool_calls.unwrap_or_default());
            }
            Role::Tool => {
                let id = history.answer(message.tool_call_id, message.tool_name.or(message.name));
                let id = id.ok_or_else(|| {
                    ApiError::invalid(&at, "answers no call, and has no `tool_name`")
                })?;
                history.turns.push(Message::tool(id, text));
            }
        }
    }
    Ok(history.turns)
}

impl History {
    fn add_answer(&mut self, text: String, thinking: Option<String>, calls: Vec<EarlierCall>) {
        let mut turn = AssistantMessage::new().with_content(text);
        turn.reasoning = thinking.filter(|text| !text.is_empty());
        self.open.clear();
        for EarlierCall { id, function } in calls {
            self.calls += 1;
            // The same in each request, so that a prompt which shows it is found in a cache.
            let id =
                id.filter(|id| !id.is_empty()).unwrap_or_else(|| format!("call{:05}", self.calls));
            self.open.push_back((id.clone(), function.name.clone()));
            let call = ToolCall::new(id, function.name, function.arguments.unwrap_or_default());
            turn.tool_calls.get_or_insert_default().push(call);
        }
        self.turns.push(turn.into());
    }

    /// The id of the call that a result answers. Ollama takes a result whose call the client has left
    /// out, so for one that names its tool the call is added.
    fn answer(&mut self, id: Option<String>, name: Option<String>) -> Option<String> {
        let name = name.filter(|name| !name.is_empty());
        let open = || self.open.iter().take(OPEN_CALLS);
        let by_id = open().position(|(own, _)| Some(own) == id.as_ref());
        let by_name = || open().position(|(_, own)| Some(own) == name.as_ref());
        let index = match by_id.or_else(by_name) {
            Some(index) => index,
            None if !self.open.is_empty() => 0,
            None => {
                let function = Invocation { name: name?, arguments: None };
                self.add_answer(String::new(), None, vec![EarlierCall { id, function }]);
                0
            }
        };
        self.open.remove(index).map(|(id, _)| id)
    }
}
