//! What a template is given, in the shape that `apply_chat_template` documents.

use nearside_engine::contracts::JsonObject;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Variables {
    pub(crate) messages: Vec<Turn>,
    pub(crate) tools: Option<Vec<Definition>>,
    documents: (),
    add_generation_prompt: bool,
    /// `None` leaves it to the template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) enable_thinking: Option<bool>,
}

impl Variables {
    pub(crate) fn new(messages: Vec<Turn>, tools: Option<Vec<Definition>>) -> Self {
        Self { messages, tools, documents: (), add_generation_prompt: true, enable_thinking: None }
    }
}

/// Templates ask whether a message has a key, so what is absent is left out.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct Turn {
    pub(crate) role: &'static str,
    pub(crate) content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) reasoning_content: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tool_calls: Vec<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tool_call_id: Option<String>,
    /// Of the tool that answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    /// The definitions as JSON, for a template that looks for them on the system message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tools: Option<String>,
}

impl Turn {
    pub(crate) fn new(role: &'static str, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), ..Self::default() }
    }

    pub(crate) fn append(&mut self, paragraph: &str) {
        if !self.content.is_empty() && !paragraph.is_empty() {
            self.content.push_str("\n\n");
        }
        self.content.push_str(paragraph);
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename = "function")]
pub(crate) struct Call {
    pub(crate) id: String,
    pub(crate) function: Invocation,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Invocation {
    pub(crate) name: String,
    /// An object, or the text of arguments that were malformed.
    pub(crate) arguments: serde_json::Value,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename = "function")]
pub(crate) struct Definition {
    pub(crate) function: Function,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) parameters: JsonObject,
}
