//! The body of a request for a chat completion.

use std::num::NonZeroU64;

use nearside_engine::contracts::{
    AlternativeCount, Fraction, GenerationOptions, Integer, JsonObject, Message, Penalty,
    ReasoningEffort, Temperature, ToolCall,
};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{self, Content, FieldNames, Ignored, TextOr, required};
use crate::foreign::logprobs;
use crate::openai::calls::{Call, EmbeddedJson};
use crate::openai::common::{self, CommonRequest, Format, Reasoning};
use crate::openai::extraction::Extension;
use crate::openai::tools::{self, Declared, ToolName, Tools};

const FIELDS: FieldNames =
    FieldNames { messages: "messages", format: "response_format", logprobs: "logprobs" };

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
    frequency_penalty: Option<Penalty>,
    presence_penalty: Option<Penalty>,
    reasoning_effort: Option<ReasoningEffort>,
    reasoning: Option<Reasoning>,
    tools: Option<Vec<Declared>>,
    tool_choice: Option<TextOr<Declared>>,
    parallel_tool_calls: Option<bool>,
    response_format: Option<Format>,
    logprobs: Option<bool>,
    top_logprobs: Option<AlternativeCount>,
    nearside: Option<Extension>,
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
    name: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    /// Ollama's and OpenRouter's name for `reasoning_content`.
    reasoning: Option<TextOr<IgnoredAny>>,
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
    function: Option<Invocation>,
    custom: Option<CustomInvocation>,
    extra_content: Option<JsonObject>,
}

#[derive(Deserialize)]
struct Invocation {
    name: String,
    /// Some clients send it as the object itself.
    arguments: Option<TextOr<JsonObject>>,
}

#[derive(Deserialize)]
struct CustomInvocation {
    name: String,
    input: String,
}

impl Request {
    pub(super) fn is_streamed(&self) -> bool {
        self.stream == Some(true)
    }

    pub(super) fn wants_usage(&self) -> bool {
        self.stream_options.as_ref().is_some_and(|options| options.include_usage == Some(true))
    }

    pub(super) fn translate(self, context: &Context) -> Result<(CommonRequest, Ignored), ApiError> {
        let mut ignored = Ignored::collect(self.rest, REFUSED)?;
        if self.n.is_some_and(|choices| choices.get() > 1) {
            return Err(ApiError::unsupported("n", "has to be 1; send a request for each answer"));
        } else if self.modalities.iter().flatten().any(|modality| modality != "text") {
            return Err(ApiError::unsupported("modalities", "can only have `text`"));
        } else if self.web_search_options.is_some() {
            return Err(ApiError::unsupported("web_search_options", "is not supported"));
        }
        let mut parser = EmbeddedJson::new(context);
        let messages = required(self.messages, FIELDS.messages)?.into_iter().enumerate();
        let messages = messages.map(|(index, message)| message.translate(index, &mut parser));
        let messages: Vec<_> = messages.collect::<Result<_, _>>()?;
        parser.finish()?;
        let mut tools = Tools::default();
        tools.add(self.tools, "tools")?;
        let mut generation = GenerationOptions::default();
        generation.max_output_tokens = self.max_completion_tokens.or(self.max_tokens);
        (generation.temperature, generation.top_p) = (self.temperature, self.top_p);
        (generation.seed, generation.stop) = (self.seed, common::stop(self.stop));
        generation.frequency_penalty = self.frequency_penalty;
        generation.presence_penalty = self.presence_penalty;
        generation.reasoning_effort =
            self.reasoning_effort.or(common::effort(self.reasoning, &mut ignored)?);
        let request = CommonRequest {
            model: required(self.model, "model")?,
            extraction: Extension::asked(self.nearside, &messages, &FIELDS, &mut ignored)?,
            logprobs: logprobs::wanted(self.logprobs == Some(true), self.top_logprobs),
            messages,
            tools,
            tool_choice: self.tool_choice.map(tools::choice).transpose()?,
            format: common::format(self.response_format, FIELDS.format)?,
            generation,
            parallel_tool_calls: self.parallel_tool_calls,
            fields: &FIELDS,
        };
        Ok((request, ignored))
    }
}

impl InputMessage {
    fn translate(self, index: usize, parser: &mut EmbeddedJson<'_>) -> Result<Message, ApiError> {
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
            Role::System | Role::Developer => common::system(text, self.name),
            Role::User => common::user(text, self.name),
            Role::Tool => {
                Message::tool(required(self.tool_call_id, format_args!("{at}.tool_call_id"))?, text)
            }
            Role::Assistant => {
                let calls = self.tool_calls.into_iter().flatten().enumerate();
                let calls = calls.map(|(index, call)| {
                    call.translate(format_args!("{at}.tool_calls[{index}]"), parser)
                });
                let calls: Vec<_> = calls.collect::<Result<_, _>>()?;
                let reasoning = match (self.reasoning_content, self.reasoning) {
                    (Some(text), _) | (None, Some(TextOr::Text(text))) => Some(text),
                    (None, Some(TextOr::Other(_)) | None) => None,
                };
                let mut message = common::assistant(text, self.name, reasoning);
                message.tool_calls = Some(calls).filter(|calls| !calls.is_empty());
                message.into()
            }
        })
    }
}

impl EarlierCall {
    fn translate(
        self,
        at: impl std::fmt::Display,
        parser: &mut EmbeddedJson<'_>,
    ) -> Result<ToolCall, ApiError> {
        let is_custom = self.custom.is_some();
        let (name, input) = if let Some(CustomInvocation { name, input }) = self.custom {
            (name, input)
        } else {
            let Invocation { name, arguments } =
                required(self.function, format_args!("{at}.function"))?;
            match arguments {
                Some(TextOr::Text(text)) => (name, text),
                Some(TextOr::Other(object)) => {
                    let mut call = ToolCall::new(self.id, name, object);
                    call.provider_data = self.extra_content;
                    return Ok(call);
                }
                None => (name, String::new()),
            }
        };
        let tool = ToolName { namespace: None, name, is_custom };
        Call { id: self.id, tool, input, extra_content: self.extra_content }.into_contract(parser)
    }
}
