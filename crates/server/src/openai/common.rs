//! What the two text APIs have in common, on its way to the contract.

use nearside_engine::contracts::{
    AlternativeCount, AssistantMessage, ExtractRequest, GenerationOptions, JsonObject, Message,
    ReasoningEffort, ResponseFormat, SchemaFormat, SystemMessage, ToolChoice, UserMessage,
};
use serde::{Deserialize, Serialize};

use super::extraction::Extension;
use super::tools::{ToolNames, Tools};
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{FieldNames, Ignored, TextOr, required};
use crate::foreign::question::{Question, chat_of};

/// A request for text, in the terms of the contract.
pub(super) struct CommonRequest {
    pub(super) model: String,
    pub(super) messages: Vec<Message>,
    pub(super) tools: Tools,
    pub(super) tool_choice: Option<ToolChoice>,
    pub(super) parallel_tool_calls: Option<bool>,
    pub(super) format: Option<ResponseFormat>,
    pub(super) generation: GenerationOptions,
    pub(super) logprobs: Option<AlternativeCount>,
    pub(super) extraction: Option<Extension>,
    pub(super) fields: &'static FieldNames,
}

impl CommonRequest {
    /// The request to the engine, and the client's names for the tools in its answer.
    pub(super) fn into_question(
        self,
        context: &Context,
        is_streamed: bool,
    ) -> Result<(Question, ToolNames), ApiError> {
        let Self { model, tools, generation, fields, .. } = self;
        let mut chat = chat_of(self.messages, fields)?;
        context.log.warn(tools.warning());
        chat.tools = Some(tools.functions).filter(|tools| !tools.is_empty());
        (chat.tool_choice, chat.parallel_tool_calls) = (self.tool_choice, self.parallel_tool_calls);
        (chat.response_format, chat.logprobs) = (self.format, self.logprobs);
        chat.stream_reasoning = is_streamed.then_some(true);
        let question = if let Some(extraction) = self.extraction {
            let request = ExtractRequest::new(extraction.translate(chat, fields, context)?);
            Question::new(context, &model, request.with_generation(generation), fields)
        } else {
            Question::chat(context, &model, chat, generation, fields)
        };
        Ok((question?, tools.names))
    }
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
