//! Shortcuts for building a chat, and for reading its answer.

use serde_json::Value;

use crate::{
    AssistantMessage, ChatInput, ChatOutput, ChatRequest, JsonFormat, JsonObject, Message,
    NonEmptyVec, ResponseFormat, SchemaFormat, SystemMessage, TaskOutput, TaskResult, Tool,
    ToolCall, ToolChoice, ToolMessage, ToolMode, UserMessage,
};

impl Message {
    /// Instructions for the model.
    pub fn system(content: impl Into<String>) -> Self {
        SystemMessage::new(content).into()
    }

    /// What the user said.
    pub fn user(content: impl Into<String>) -> Self {
        UserMessage::new(content).into()
    }

    /// What the model answered earlier, without tool calls.
    pub fn assistant(content: impl Into<String>) -> Self {
        AssistantMessage::new().with_content(content).into()
    }

    /// What the tool returned for the call with this id.
    pub fn tool(call_id: impl Into<String>, content: impl Into<String>) -> Self {
        ToolMessage::new(call_id, content).into()
    }

    /// The calls that it makes. Only the assistant's turn can have any.
    pub fn calls(&self) -> &[ToolCall] {
        let Self::Assistant(message) = self else { return &[] };
        message.tool_calls.as_deref().unwrap_or_default()
    }
}

/// The model's turn, to be sent back as a part of the conversation.
impl From<ChatOutput> for Message {
    fn from(output: ChatOutput) -> Self {
        let mut message = AssistantMessage::new().with_content(output.text);
        (message.tool_calls, message.reasoning) = (output.tool_calls, output.reasoning);
        message.into()
    }
}

impl ResponseFormat {
    /// Any JSON.
    pub fn json() -> Self {
        JsonFormat::new().into()
    }

    /// JSON that fits this JSON Schema.
    pub fn json_schema(schema: JsonObject) -> Self {
        SchemaFormat::new(schema).into()
    }
}

impl ChatInput {
    /// A conversation that is one message of the user's.
    pub fn prompt(content: impl Into<String>) -> Self {
        Self::new(NonEmptyVec::of(Message::user(content)))
    }

    /// The tools that `toolChoice` lets the answer call.
    pub fn callable_tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().flatten().filter(|tool| match &self.tool_choice {
            Some(ToolChoice::String(mode)) => *mode != ToolMode::None,
            Some(ToolChoice::Object(named)) => named.name == tool.name,
            None => true,
        })
    }

    /// Whether the answer has to call a tool.
    pub fn requires_call(&self) -> bool {
        matches!(
            self.tool_choice,
            Some(ToolChoice::String(ToolMode::Required) | ToolChoice::Object(_))
        )
    }

    /// Whether a provider has to know tools: some may be called, or earlier turns have called some.
    pub fn involves_tools(&self) -> bool {
        let is_about_tools =
            |it: &Message| matches!(it, Message::Tool(_)) || !it.calls().is_empty();
        self.callable_tools().next().is_some() || self.messages.iter().any(is_about_tools)
    }

    /// The schema of `responseFormat`, if it has one.
    pub fn response_schema(&self) -> Option<&JsonObject> {
        let Some(ResponseFormat::JsonSchema(format)) = &self.response_format else { return None };
        Some(&format.schema)
    }
}

/// A request with no option set.
impl From<ChatInput> for crate::TaskRequest {
    fn from(chat: ChatInput) -> Self {
        ChatRequest::new(chat).into()
    }
}

impl TaskResult {
    /// The data of an extraction, or the answer to a chat that had a `responseFormat` and called no tool.
    pub fn json(&self) -> Option<&Value> {
        if let TaskOutput::Extraction(output) = &self.output {
            return Some(&output.json);
        }
        let TaskOutput::Chat(output) = &self.output else { return None };
        output.json.as_ref()
    }

    /// The calls for the application to make.
    pub fn tool_calls(&self) -> &[ToolCall] {
        let TaskOutput::Chat(output) = &self.output else { return &[] };
        output.tool_calls.as_deref().unwrap_or_default()
    }
}
