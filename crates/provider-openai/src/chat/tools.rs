//! Tools and response formats, as a request to Chat Completions spells them.

use nearside_contracts::{ChatInput, JsonObject, ResponseFormat, Tool, ToolChoice, ToolMode};
use serde::Serialize;

use super::dialect::{Dialect, Quirk};

/// Which of a chat's tools and its response format one request carries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Both, or only the format for a server that can't take them together.
    Answer,
    /// Both, or only the tools for such a server.
    Either,
    /// Only the tools.
    Call,
}

/// The members that a chat adds to a request.
#[derive(Serialize)]
pub(super) struct Extras<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) tools: Vec<Function<Definition<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Choice<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Function<T> {
    function: T,
}

#[derive(Serialize)]
pub(super) struct Definition<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    parameters: Parameters<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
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

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    schema: &'a JsonObject,
    /// Never set unasked, since OpenAI then takes only a part of JSON Schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

impl<'a> Extras<'a> {
    pub(super) fn new(chat: &'a ChatInput, scope: Scope, dialect: Dialect) -> Self {
        let strict = |asked: Option<bool>| asked.filter(|_| !dialect.has(Quirk::NoStrict));
        let is_apart = dialect.has(Quirk::ToolsApartFromFormat);
        let has_format = scope == Scope::Answer || (scope == Scope::Either && !is_apart);
        // An answer that has to be a call has no format.
        let format = chat.response_format.as_ref().filter(|_| has_format && !chat.requires_call());
        let response_format = format.map(|format| {
            let ResponseFormat::JsonSchema(format) = format else { return Format::JsonObject };
            let json_schema = NamedSchema {
                name: format.name.as_deref().unwrap_or("answer"),
                description: format.description.as_deref(),
                schema: &format.schema,
                strict: strict(format.strict),
            };
            Format::JsonSchema { json_schema }
        });

        // Ollama ignores `tool_choice`. Sending only the tools that may be called gets the most out of it.
        let mut tools: Vec<&Tool> = chat.callable_tools().collect();
        if format.is_some() && is_apart {
            tools.clear();
        } else if tools.is_empty() && chat.involves_tools() {
            // There are servers that refuse earlier calls without their tools.
            tools.extend(chat.tools.iter().flatten());
        }
        let tool_choice = match chat.tool_choice.as_ref().filter(|_| !tools.is_empty()) {
            None => None,
            // The engine refuses an answer that does not keep to the choice.
            Some(_) if dialect.has(Quirk::NoToolChoice) => None,
            Some(ToolChoice::String(mode)) => Some(Choice::Mode(*mode)),
            Some(ToolChoice::Object(named)) if dialect.has(Quirk::NamedToolChoice) => {
                Some(Choice::Named(Function { function: Name { name: &named.name } }))
            }
            // With one tool on offer it means the same. LM Studio refuses a name, and llama.cpp ignores it.
            Some(_) => Some(Choice::Mode(ToolMode::Required)),
        };
        let define = |tool: &'a Tool| {
            let empty = || Parameters::Empty { r#type: "object", properties: JsonObject::new() };
            let function = Definition {
                name: &tool.name,
                description: tool.description.as_deref(),
                parameters: tool.parameters.as_ref().map_or_else(empty, Parameters::Given),
                strict: strict(tool.strict),
            };
            Function { function }
        };
        Self { tools: tools.into_iter().map(define).collect(), tool_choice, response_format }
    }

    pub(super) fn wants_any_json(&self) -> bool {
        matches!(self.response_format, Some(Format::JsonObject))
    }

    pub(super) fn format_description(&self) -> Option<&'a str> {
        let Some(Format::JsonSchema { json_schema }) = &self.response_format else { return None };
        json_schema.description.filter(|text| !text.is_empty())
    }
}
