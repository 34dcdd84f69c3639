//! Tools, calls and response formats, as a request to Chat Completions spells them.

use nearside_contracts::{ChatInput, JsonObject, Tool, ToolCall, ToolChoice, ToolMode};
use serde::Serialize;

/// The members that a chat adds to a request.
#[derive(Default, Serialize)]
pub(super) struct Extras<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<Definition<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Choice<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Function<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    function: T,
}

#[derive(Serialize)]
struct Definition<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    parameters: Parameters<'a>,
}

/// Not every server takes a tool without `parameters`.
#[derive(Serialize)]
#[serde(untagged)]
enum Parameters<'a> {
    Given(&'a JsonObject),
    Empty { r#type: &'static str, properties: JsonObject },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Choice<'a> {
    Mode(ToolMode),
    Named(Function<Name<'a>>),
}

#[derive(Serialize)]
struct Name<'a> {
    name: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonObject,
    JsonSchema { json_schema: NamedSchema<'a> },
}

/// It is not marked `strict`, for which OpenAI takes only a part of JSON Schema.
#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'static str,
    schema: &'a JsonObject,
}

#[derive(Serialize)]
pub(super) struct Call<'a> {
    name: &'a str,
    arguments: String,
}

impl<'a> Extras<'a> {
    pub(super) fn new(chat: &'a ChatInput) -> Self {
        // Ollama ignores `tool_choice`, and llama.cpp a name in it. Sending only the tools that may
        // be called gets the most out of them.
        let mut tools: Vec<_> = chat.callable_tools().map(definition).collect();
        if tools.is_empty() && chat.involves_tools() {
            // There are servers that refuse earlier calls without their tools.
            tools.extend(chat.tools.iter().flatten().map(definition));
        }
        let tool_choice = match chat.tool_choice.as_ref().filter(|_| !tools.is_empty()) {
            Some(ToolChoice::String(mode)) => Some(Choice::Mode(*mode)),
            Some(ToolChoice::Object(named)) => {
                Some(Choice::Named(Function { id: None, function: Name { name: &named.name } }))
            }
            Some(_) | None => None,
        };
        let response_format = chat.response_format.as_ref().map(|_| match chat.response_schema() {
            Some(schema) => {
                Format::JsonSchema { json_schema: NamedSchema { name: "answer", schema } }
            }
            None => Format::JsonObject,
        });
        Self { tools, tool_choice, response_format }
    }

    pub(super) fn wants_any_json(&self) -> bool {
        matches!(self.response_format, Some(Format::JsonObject))
    }
}

fn definition(tool: &Tool) -> Function<Definition<'_>> {
    let empty = || Parameters::Empty { r#type: "object", properties: JsonObject::new() };
    let parameters = tool.parameters.as_ref().map_or_else(empty, Parameters::Given);
    let description = tool.description.as_deref();
    Function { id: None, function: Definition { name: &tool.name, description, parameters } }
}

pub(super) fn call(call: &ToolCall) -> Function<Call<'_>> {
    let arguments = serde_json::Value::from(call.arguments.clone()).to_string();
    Function { id: Some(call.id.clone()), function: Call { name: &call.name, arguments } }
}
