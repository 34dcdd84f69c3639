//! What the two text APIs have in common, on its way to the contract.

use std::num::NonZeroU64;

use nearside_engine::Error;
use nearside_engine::contracts::{
    ChatInput, ChatMessage, ChatRequest, ChatRole, Fraction, GenerationOptions, Integer,
    JsonObject, Message, NamedTool, NonEmptyVec, ResponseFormat, TaskRequest, Temperature,
    TextRequest, Tool, ToolChoice, ToolMode,
};
use serde::{Deserialize, Serialize};

use super::fields::{TextOr, required};
use super::models;
use crate::context::Context;
use crate::error::{ApiError, quoted};

/// A request for text, in the terms of the contract.
pub(super) struct CommonRequest {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) tools: Vec<Tool>,
    pub(super) tool_choice: Option<ToolChoice>,
    pub(super) format: Option<ResponseFormat>,
    pub(super) generation: GenerationOptions,
    /// `parallel_tool_calls: false`. The contract has no word for it, so further calls are dropped.
    pub(super) is_single_call: bool,
    pub(super) names: &'static FieldNames,
}

/// What an API calls the parts of a chat, for its errors.
pub(super) struct FieldNames {
    pub(super) messages: &'static str,
    pub(super) format: &'static str,
}

impl CommonRequest {
    pub(super) fn into_request(self, context: &Context) -> Result<TaskRequest, ApiError> {
        let Self { model, messages, tools, tool_choice, format, generation, names, .. } = self;
        let profile = models::profile(&context.shared.engine, &model)?;
        let is_plain = tools.is_empty() && format.is_none() && messages.iter().all(is_plain);
        // Every provider of text serves `text_to_text`, and only some serve `chat`.
        if is_plain
            && matches!(
                tool_choice,
                None | Some(ToolChoice::String(ToolMode::Auto | ToolMode::None))
            )
        {
            let messages = non_empty(messages.into_iter().filter_map(plain).collect(), names)?;
            let mut request = TextRequest::from_messages(messages).with_generation(generation);
            (request.model_profile, request.constraints) = (profile, context.constraints.clone());
            return Ok(request.into());
        }
        let mut chat = ChatInput::new(non_empty(messages, names)?);
        chat.tools = Some(tools).filter(|tools| !tools.is_empty());
        (chat.tool_choice, chat.response_format) = (tool_choice, format);
        let mut request = ChatRequest::new(chat).with_generation(generation);
        (request.model_profile, request.constraints) = (profile, context.constraints.clone());
        Ok(request.into())
    }
}

impl FieldNames {
    /// Adds the API's own name for the field that the engine refused.
    pub(super) fn explain(&self, error: Error) -> ApiError {
        let fields = [
            ("/chat/messages", self.messages),
            ("/chat/tools", "tools"),
            ("/chat/toolChoice", "tool_choice"),
            ("/chat/responseFormat", self.format),
        ];
        let issue = error.details().validation_issues.iter().flatten().next();
        let field =
            fields.into_iter().find(|(path, _)| issue.is_some_and(|it| it.path.starts_with(path)));
        field.into_iter().fold(error.into(), |error: ApiError, (_, name)| error.with_param(name))
    }
}

fn non_empty<T>(messages: Vec<T>, names: &FieldNames) -> Result<NonEmptyVec<T>, ApiError> {
    messages.try_into().map_err(|_| ApiError::invalid(names.messages, "needs a message"))
}

fn is_plain(message: &Message) -> bool {
    match message {
        Message::System(it) => !it.content.is_empty(),
        Message::User(it) => !it.content.is_empty(),
        Message::Assistant(it) => {
            message.calls().is_empty() && it.content.as_ref().is_some_and(|text| !text.is_empty())
        }
        Message::Tool(_) => false,
        _ => false,
    }
}

fn plain(message: Message) -> Option<ChatMessage> {
    let (role, content) = match message {
        Message::System(it) => (ChatRole::System, it.content),
        Message::User(it) => (ChatRole::User, it.content),
        Message::Assistant(it) => (ChatRole::Assistant, it.content?),
        Message::Tool(_) => return None,
        _ => return None,
    };
    ChatMessage::try_new(role, content).ok()
}

pub(super) fn generation(
    max_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    seed: Option<Integer>,
    stop: Option<TextOr<Vec<String>>>,
) -> GenerationOptions {
    let mut options = GenerationOptions::default();
    (options.max_output_tokens, options.seed) = (max_tokens, seed);
    (options.temperature, options.top_p) = (temperature, top_p);
    options.stop = stop.map(|stop| match stop {
        TextOr::Text(sequence) => vec![sequence],
        TextOr::Other(sequences) => sequences,
    });
    options
}

/// A tool. Chat Completions nests its description in `function`, and Responses does not.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Function {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(skip_serializing)]
    function: Option<Box<Self>>,
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<JsonObject>,
    /// Arguments are always held to the schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

impl Function {
    fn into_tool(self, param: &str) -> Result<Tool, ApiError> {
        if let Some(kind) = self.kind.as_deref().filter(|kind| *kind != "function") {
            let problem =
                format!("has the type `{}`, and only `function` is supported", quoted(kind));
            return Err(ApiError::unsupported(param, problem));
        }
        let function = if let Some(nested) = self.function { *nested } else { self };
        let mut tool = Tool::new(required(function.name, format_args!("{param}.name"))?);
        (tool.description, tool.parameters) = (function.description, function.parameters);
        Ok(tool)
    }
}

pub(super) fn tools(functions: Option<Vec<Function>>) -> Result<Vec<Tool>, ApiError> {
    let functions = functions.into_iter().flatten().enumerate();
    functions.map(|(index, function)| function.into_tool(&format!("tools[{index}]"))).collect()
}

pub(super) fn tool_choice(choice: TextOr<Function>) -> Result<ToolChoice, ApiError> {
    const PARAM: &str = "tool_choice";
    match choice {
        TextOr::Text(mode) => mode.parse().map(ToolChoice::String).map_err(|_| {
            ApiError::invalid(PARAM, "has to be `auto`, `none`, `required` or a function")
        }),
        TextOr::Other(function) => {
            Ok(ToolChoice::Object(NamedTool::new(function.into_tool(PARAM)?.name)))
        }
    }
}

/// The form of the answer. Chat Completions nests the schema in `json_schema`, and Responses does not.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Format {
    #[serde(rename = "type")]
    kind: Option<FormatKind>,
    #[serde(skip_serializing)]
    json_schema: Option<Box<Self>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<JsonObject>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum FormatKind {
    Text,
    JsonObject,
    JsonSchema,
}

pub(super) fn format(
    format: Option<Format>,
    param: &str,
) -> Result<Option<ResponseFormat>, ApiError> {
    let Some(Format { kind, json_schema, schema, .. }) = format else { return Ok(None) };
    let schema = json_schema.and_then(|nested| nested.schema).or(schema);
    Ok(match required(kind, format_args!("{param}.type"))? {
        FormatKind::Text => None,
        // llama.cpp's clients put a schema beside `json_object`.
        FormatKind::JsonObject => {
            Some(schema.map_or_else(ResponseFormat::json, ResponseFormat::json_schema))
        }
        FormatKind::JsonSchema => {
            Some(ResponseFormat::json_schema(required(schema, format_args!("{param}.schema"))?))
        }
    })
}
