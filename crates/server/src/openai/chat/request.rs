//! The body of a request for a chat completion.

use std::num::NonZeroU64;

use nearside_engine::contracts::{
    AssistantMessage, Fraction, Integer, JsonObject, Message, Temperature, ToolCall,
};
use serde::Deserialize;

use crate::error::ApiError;
use crate::openai::common::{self, CommonRequest, FieldNames, Format, Function};
use crate::openai::fields::{self, Content, Ignored, TextOr, required};

const FIELDS: FieldNames = FieldNames { messages: "messages", format: "response_format" };

const REFUSED: &[(&str, &str)] = &[
    ("audio", "for speech there is `/v1/audio/speech`"),
    ("function_call", "use `tool_choice`"),
    ("functions", "use `tools`"),
    ("grammar", "use `response_format`"),
    ("guided_choice", "use `response_format`"),
    ("guided_json", "use `response_format`"),
    ("guided_regex", "use `response_format`"),
    ("json_schema", "use `response_format`"),
    ("logit_bias", "providers have different tokens"),
    ("logprobs", "providers report none"),
    ("top_logprobs", "providers report none"),
];

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Request {
    model: Option<String>,
    messages: Option<Vec<InputMessage>>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
    max_tokens: Option<NonZeroU64>,
    max_completion_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    seed: Option<Integer>,
    stop: Option<TextOr<Vec<String>>>,
    tools: Option<Vec<Function>>,
    tool_choice: Option<TextOr<Function>>,
    parallel_tool_calls: Option<bool>,
    response_format: Option<Format>,
    n: Option<NonZeroU64>,
    modalities: Option<Vec<String>>,
    /// Even an empty one turns the search on.
    web_search_options: Option<JsonObject>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "a message")]
struct InputMessage {
    role: Role,
    content: Option<Content>,
    refusal: Option<String>,
    tool_calls: Option<Vec<EarlierCall>>,
    tool_call_id: Option<String>,
    function_call: Option<JsonObject>,
    audio: Option<JsonObject>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    System,
    Developer,
    User,
    Assistant,
    Tool,
}

#[derive(Deserialize)]
struct EarlierCall {
    id: String,
    function: Invocation,
}

#[derive(Deserialize)]
struct Invocation {
    name: String,
    /// Some clients send it as the object itself.
    arguments: Option<TextOr<JsonObject>>,
}

impl Request {
    pub(super) fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    pub(super) fn wants_usage(&self) -> bool {
        self.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true))
    }

    pub(super) fn translate(self) -> Result<(CommonRequest, Ignored), ApiError> {
        let ignored = Ignored::collect(self.rest, REFUSED)?;
        if self.n.is_some_and(|choices| choices.get() > 1) {
            return Err(ApiError::unsupported("n", "has to be 1; send a request for each answer"));
        } else if self.modalities.iter().flatten().any(|modality| modality != "text") {
            return Err(ApiError::unsupported("modalities", "can only have `text`"));
        } else if self.web_search_options.is_some() {
            return Err(ApiError::unsupported("web_search_options", "is not supported"));
        }
        let turns = required(self.messages, FIELDS.messages)?.into_iter().enumerate();
        let limit = self.max_completion_tokens.or(self.max_tokens);
        let request = CommonRequest {
            model: required(self.model, "model")?,
            messages: turns.map(|(index, turn)| turn.translate(index)).collect::<Result<_, _>>()?,
            tools: common::tools(self.tools)?,
            tool_choice: self.tool_choice.map(common::tool_choice).transpose()?,
            format: common::format(self.response_format, FIELDS.format)?,
            generation: common::generation(
                limit,
                self.temperature,
                self.top_p,
                self.seed,
                self.stop,
            ),
            is_single_call: self.parallel_tool_calls == Some(false),
            names: &FIELDS,
        };
        Ok((request, ignored))
    }
}

impl InputMessage {
    fn translate(self, index: usize) -> Result<Message, ApiError> {
        let at = format_args!("messages[{index}]");
        fields::check_message(self.rest, at)?;
        if self.function_call.is_some() {
            return Err(ApiError::unsupported(
                &format!("{at}.function_call"),
                "is not supported; use `tool_calls`",
            ));
        } else if self.audio.is_some() {
            return Err(ApiError::unsupported(
                &format!("{at}.audio"),
                "is not supported; content has to be text",
            ));
        } else if self.content.is_none() && !matches!(self.role, Role::Assistant | Role::Tool) {
            return required(None, format_args!("{at}.content"));
        }
        let content = self.content.or(self.refusal.map(TextOr::Text));
        let text = fields::text(content, format_args!("{at}.content"))?;
        Ok(match self.role {
            Role::System | Role::Developer => Message::system(text),
            Role::User => Message::user(text),
            Role::Tool => {
                Message::tool(required(self.tool_call_id, format_args!("{at}.tool_call_id"))?, text)
            }
            Role::Assistant => {
                let calls = self.tool_calls.into_iter().flatten().enumerate();
                let calls = calls
                    .map(|(index, call)| call.translate(format_args!("{at}.tool_calls[{index}]")));
                let calls: Vec<_> = calls.collect::<Result<_, _>>()?;
                let mut message = AssistantMessage::new().with_content(text);
                message.tool_calls = Some(calls).filter(|calls| !calls.is_empty());
                message.into()
            }
        })
    }
}

impl EarlierCall {
    fn translate(self, at: impl std::fmt::Display) -> Result<ToolCall, ApiError> {
        let arguments = match self.function.arguments {
            Some(TextOr::Text(text)) => {
                fields::arguments(&text, format_args!("{at}.function.arguments"))?
            }
            Some(TextOr::Other(arguments)) => arguments,
            None => JsonObject::new(),
        };
        Ok(ToolCall::new(self.id, self.function.name, arguments))
    }
}
