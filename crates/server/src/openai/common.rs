//! What the two text APIs have in common, on its way to the contract.

use std::collections::HashMap;

use nearside_engine::Engine;
use nearside_engine::contracts::{
    AlternativeCount, AssistantMessage, ChatInput, ChatMessage, ChatRequest, ChatRole,
    ExtractRequest, GenerationOptions, JsonObject, Message, NonEmptyVec, ReasoningEffort,
    ResponseFormat, SchemaFormat, SystemMessage, TaskKind, TaskRequest, TextRequest, ToolChoice,
    ToolMode, UserMessage,
};
use serde::{Deserialize, Serialize};

use super::extraction::Extension;
use super::fields::{FieldNames, Ignored, TextOr, required};
use super::models;
use super::tools::{ToolName, Tools};
use crate::context::Context;
use crate::error::ApiError;

/// A request for text, in the terms of the contract.
pub(super) struct CommonRequest {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) tools: Tools,
    pub(super) tool_choice: Option<ToolChoice>,
    pub(super) format: Option<ResponseFormat>,
    pub(super) generation: GenerationOptions,
    pub(super) logprobs: Option<AlternativeCount>,
    pub(super) extraction: Option<Extension>,
    /// `parallel_tool_calls: false`. The contract has no word for it, so further calls are dropped.
    pub(super) is_single_call: bool,
    pub(super) fields: &'static FieldNames,
}

/// What it takes to put the engine's answer, or its error, in the client's terms.
pub(super) struct ClientTerms {
    pub(super) tool_names: HashMap<String, ToolName>,
    pub(super) is_single_call: bool,
    pub(super) fields: &'static FieldNames,
}

impl CommonRequest {
    pub(super) fn into_request(
        self,
        context: &Context,
        is_streamed: bool,
    ) -> Result<(TaskRequest, ClientTerms), ApiError> {
        let Self {
            model,
            messages,
            tools,
            tool_choice,
            format,
            generation,
            logprobs,
            extraction,
            is_single_call,
            fields,
        } = self;
        let engine = &context.shared.engine;
        let routing = (models::profile(engine, &model)?, context.constraints.clone());
        let messages = NonEmptyVec::new(messages)
            .map_err(|_| ApiError::invalid(fields.messages, "needs a message"))?;
        context.log.warn(tools.warning());
        let terms = ClientTerms { tool_names: tools.names, is_single_call, fields };

        let is_plain = tools.functions.is_empty()
            && format.is_none()
            && logprobs.is_none()
            && extraction.is_none()
            && matches!(
                tool_choice,
                None | Some(ToolChoice::String(ToolMode::Auto | ToolMode::None))
            );
        if is_plain
            && has_provider_without_chat(engine)
            && let Some(plain) = messages.iter().map(plain).collect::<Option<Vec<_>>>()
        {
            let plain = NonEmptyVec::new(plain).expect("each message gave one");
            let mut request = TextRequest::from_messages(plain).with_generation(generation);
            (request.model_profile, request.constraints) = routing;
            return Ok((request.into(), terms));
        }
        let mut chat = ChatInput::new(messages);
        chat.tools = Some(tools.functions).filter(|tools| !tools.is_empty());
        (chat.tool_choice, chat.response_format) = (tool_choice, format);
        (chat.stream_reasoning, chat.logprobs) = (is_streamed.then_some(true), logprobs);
        if let Some(extraction) = extraction {
            let input = extraction.translate(chat, fields, context)?;
            let mut request = ExtractRequest::new(input).with_generation(generation);
            (request.model_profile, request.constraints) = routing;
            return Ok((request.into(), terms));
        }
        let mut request = ChatRequest::new(chat).with_generation(generation);
        (request.model_profile, request.constraints) = routing;
        Ok((request.into(), terms))
    }
}

/// An application's own provider may declare only `text_to_text`, and would be passed by for `chat`.
fn has_provider_without_chat(engine: &Engine) -> bool {
    engine.descriptors().any(|provider| {
        let serves = |kind: TaskKind| provider.tasks.iter().any(|it| **it == *kind.as_str());
        serves(TaskKind::TextToText) && !serves(TaskKind::Chat)
    })
}

/// The message as `text_to_text` has it, if it is only text. That has no member for a name.
fn plain(message: &Message) -> Option<ChatMessage> {
    let (role, name, content) = match message {
        Message::System(it) => (ChatRole::System, &it.name, &it.content),
        Message::User(it) => (ChatRole::User, &it.name, &it.content),
        Message::Assistant(it) if message.calls().is_empty() => {
            (ChatRole::Assistant, &it.name, it.content.as_ref()?)
        }
        Message::Assistant(_) | Message::Tool(_) => return None,
        _ => unreachable!("OpenAI's APIs have no other role"),
    };
    let content =
        name.as_ref().map_or_else(|| content.clone(), |name| format!("{name}: {content}"));
    ChatMessage::try_new(role, content).ok()
}

pub(super) fn system(text: String, name: Option<String>) -> Message {
    let mut message = SystemMessage::new(text);
    message.name = unless_empty(name);
    message.into()
}

pub(super) fn user(text: String, name: Option<String>) -> Message {
    let mut message = UserMessage::new(text);
    message.name = unless_empty(name);
    message.into()
}

pub(super) fn assistant(
    text: String,
    name: Option<String>,
    reasoning: Option<String>,
) -> AssistantMessage {
    let mut message = AssistantMessage::new().with_content(text);
    (message.name, message.reasoning) = (unless_empty(name), unless_empty(reasoning));
    message
}

fn unless_empty(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

pub(super) fn stop(stop: Option<TextOr<Vec<String>>>) -> Option<Vec<String>> {
    stop.map(|stop| match stop {
        TextOr::Text(sequence) => vec![sequence],
        TextOr::Other(sequences) => sequences,
    })
}

/// The `reasoning` of Responses, which OpenRouter's clients send with Chat Completions too.
#[derive(Deserialize)]
pub(super) struct Reasoning {
    effort: Option<ReasoningEffort>,
    enabled: Option<bool>,
    #[serde(flatten)]
    rest: JsonObject,
}

/// The effort that `reasoning` asks for.
pub(super) fn effort(
    reasoning: Option<Reasoning>,
    ignored: &mut Ignored,
) -> Result<Option<ReasoningEffort>, ApiError> {
    let Some(Reasoning { effort, enabled, rest }) = reasoning else { return Ok(None) };
    ignored.add_within("reasoning", rest)?;
    Ok(if enabled == Some(false) { Some(ReasoningEffort::None) } else { effort })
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
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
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

impl Format {
    /// In the shape that Responses has.
    fn unnested(self) -> Self {
        match self.json_schema {
            Some(nested) => {
                Self { kind: self.kind, schema: nested.schema.or(self.schema), ..*nested }
            }
            None => self,
        }
    }

    /// As a response repeats it. Clients need a name there.
    pub(super) fn echo(&self) -> Self {
        let format = self.clone().unnested();
        let name = format.schema.as_ref().map(|_| "response".to_owned());
        Self { name: format.name.or(name), ..format }
    }
}

pub(super) fn format(
    format: Option<Format>,
    param: &str,
) -> Result<Option<ResponseFormat>, ApiError> {
    let Some(format) = format.map(Format::unnested) else { return Ok(None) };
    let schema = match required(format.kind, format_args!("{param}.type"))? {
        FormatKind::Text => return Ok(None),
        // llama.cpp's clients put a schema beside `json_object`.
        FormatKind::JsonObject if format.schema.is_none() => {
            return Ok(Some(ResponseFormat::json()));
        }
        FormatKind::JsonObject | FormatKind::JsonSchema => {
            required(format.schema, format_args!("{param}.schema"))?
        }
    };
    let mut described = SchemaFormat::new(schema);
    (described.name, described.description) = (format.name, format.description);
    described.strict = format.strict;
    Ok(Some(described.into()))
}
