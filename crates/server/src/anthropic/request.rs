//! The body of a request for a message, or for the count of its tokens.

use std::num::NonZeroU64;

use nearside_engine::contracts::{
    Fraction, GenerationOptions, JsonObject, ReasoningEffort, SchemaFormat, Temperature,
};
use serde::Deserialize;

use super::error::THREAD;
use super::history::{self, Content, InputMessage};
use super::tools::{self, Choice, Declared};
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{FieldNames, Ignored, required};
use crate::foreign::question::{Question, chat_of};

const FIELDS: FieldNames =
    FieldNames { messages: "messages", format: "output_config.format", logprobs: "logprobs" };

const REFUSED: &[(&str, &str)] = &[
    ("compaction", "ask for a summary in a message"),
    ("container", "no code is run here"),
    ("inference_geo", "the header `x-nearside-privacy` says where the data may go"),
    ("mcp_servers", "call them from the client, and offer their tools in `tools`"),
    ("nearside", "extraction is on `/v1/chat/completions`"),
    (THREAD, "no conversation is kept here, so send all its messages"),
];

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Request {
    pub(super) model: Option<String>,
    system: Option<Content>,
    messages: Option<Vec<InputMessage>>,
    pub(super) stream: Option<bool>,
    pub(super) max_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    stop_sequences: Option<Vec<String>>,
    thinking: Option<Thinking>,
    tools: Option<Vec<Declared>>,
    tool_choice: Option<Choice>,
    output_config: Option<OutputConfig>,
    /// The earlier name of `output_config.format`.
    output_format: Option<Format>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
struct Thinking {
    /// `disabled`, or one of several ways to think.
    #[serde(rename = "type")]
    kind: String,
    budget_tokens: Option<u64>,
    display: Option<String>,
}

#[derive(Default, Deserialize)]
struct OutputConfig {
    effort: Option<ReasoningEffort>,
    format: Option<Format>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format {
    JsonSchema { schema: JsonObject },
}

impl Request {
    fn thinking(&self) -> Option<&Thinking> {
        self.thinking.as_ref().filter(|thinking| thinking.kind != "disabled")
    }

    /// A client that has not asked for it takes the first block for the text.
    pub(super) fn shows_thinking(&self) -> bool {
        self.thinking().is_some_and(|thinking| thinking.display.as_deref() != Some("omitted"))
    }

    /// In this API a model thinks only if it is asked to.
    fn effort(&self) -> Option<ReasoningEffort> {
        let Some(thinking) = self.thinking() else { return Some(ReasoningEffort::None) };
        let of_budget = thinking.budget_tokens.map(|tokens| match tokens {
            ..4096 => ReasoningEffort::Low,
            4096..16_384 => ReasoningEffort::Medium,
            16_384.. => ReasoningEffort::High,
        });
        self.output_config.as_ref().and_then(|it| it.effort).or(of_budget)
    }

    pub(super) fn translate(self, context: &Context) -> Result<(Question, Ignored), ApiError> {
        let mut generation = GenerationOptions::default();
        generation.reasoning_effort = self.effort();
        let streams_reasoning = self.stream == Some(true) && self.shows_thinking();
        (generation.max_output_tokens, generation.stop) = (self.max_tokens, self.stop_sequences);
        (generation.temperature, generation.top_p) = (self.temperature, self.top_p);

        let mut ignored = Ignored::collect(self.rest, REFUSED)?;
        let OutputConfig { format, rest, .. } = self.output_config.unwrap_or_default();
        ignored.add_within("output_config", rest)?;

        let messages = history::translate(self.system, required(self.messages, FIELDS.messages)?)?;
        let mut chat = chat_of(messages, &FIELDS)?;
        tools::add(&mut chat, self.tools.unwrap_or_default(), self.tool_choice, &context.log)?;
        chat.response_format = format
            .or(self.output_format)
            .map(|Format::JsonSchema { schema }| SchemaFormat::new(schema).into());
        chat.stream_reasoning = streams_reasoning.then_some(true);
        let model = required(self.model, "model")?;
        Ok((Question::chat(context, &model, chat, generation, &FIELDS)?, ignored))
    }
}
