//! A chat's messages in one flat shape.

use nearside_contracts::{ChatRole, Message, ToolCall};

/// Whose turn it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Instructions for the model.
    System,
    /// The user.
    User,
    /// The model.
    Assistant,
    /// A tool that the model called.
    Tool,
}

impl Role {
    /// Its name on the wire, and in chat templates.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }
}

/// One turn of a conversation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Turn<'a> {
    /// Whose turn it is.
    pub role: Role,
    /// Its words, which may be none in a chat.
    pub content: &'a str,
    /// The calls that the assistant made.
    pub tool_calls: &'a [ToolCall],
    /// The id of the call that a tool answers.
    pub tool_call_id: Option<&'a str>,
    /// Who speaks, among several of this role.
    pub name: Option<&'a str>,
    /// The assistant's reasoning.
    pub reasoning: Option<&'a str>,
}

impl<'a> Turn<'a> {
    pub(crate) fn of(message: &'a Message) -> Self {
        let (role, name, tool_call_id, reasoning) = match message {
            Message::System(it) => (Role::System, it.name.as_deref(), None, None),
            Message::User(it) => (Role::User, it.name.as_deref(), None, None),
            Message::Assistant(it) => {
                (Role::Assistant, it.name.as_deref(), None, it.reasoning.as_deref())
            }
            Message::Tool(it) => (Role::Tool, None, Some(it.tool_call_id.as_str()), None),
            _ => unreachable!("the contract has no other role"),
        };
        let content = message.content().map_or("", String::as_str);
        Self { role, content, tool_calls: message.calls(), tool_call_id, name, reasoning }
    }

    pub(crate) fn without_tools(self) -> Option<(ChatRole, &'a str)> {
        let role = match self.role {
            Role::System => ChatRole::System,
            Role::User => ChatRole::User,
            Role::Assistant => ChatRole::Assistant,
            Role::Tool => return None,
        };
        Some((role, self.content))
    }
}
