//! The body of a request for a response.

use std::num::NonZeroU64;

use nearside_engine::contracts::{
    AlternativeCount, Fraction, GenerationOptions, Integer, JsonObject, Message, Penalty,
    Temperature,
};
use serde::{Deserialize, Serialize};

use super::history::{History, Input};
use super::store::ItemStore;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{FieldNames, Ignored, TextOr, required};
use crate::foreign::logprobs;
use crate::openai::common::{self, CommonRequest, Format, Reasoning};
use crate::openai::extraction::Extension;
use crate::openai::tools::{self, Declared, Echoed};

const FIELDS: FieldNames =
    FieldNames { messages: "input", format: "text.format", logprobs: "top_logprobs" };

const STATELESS: &str = "the server stores no responses, so send the whole conversation as `input`";
const REFUSED: &[(&str, &str)] = &[
    ("background", "the server stores no responses, so wait for the reply"),
    ("conversation", STATELESS),
    ("previous_response_id", STATELESS),
    ("prompt", "the server stores no prompts, so use `instructions`"),
];

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Request {
    model: Option<String>,
    input: Option<TextOr<Vec<Input>>>,
    instructions: Option<String>,
    pub(super) stream: Option<bool>,
    pub(super) store: Option<bool>,
    max_output_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    /// OpenAI has these four only for chat completions.
    seed: Option<Integer>,
    stop: Option<TextOr<Vec<String>>>,
    frequency_penalty: Option<Penalty>,
    presence_penalty: Option<Penalty>,
    reasoning: Option<Reasoning>,
    tools: Option<Vec<Declared>>,
    tool_choice: Option<TextOr<Declared>>,
    parallel_tool_calls: Option<bool>,
    text: Option<Text>,
    include: Option<Vec<String>>,
    top_logprobs: Option<AlternativeCount>,
    nearside: Option<Extension>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Default, Deserialize, Serialize)]
struct Text {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format>,
    #[serde(flatten)]
    rest: JsonObject,
}

/// The settings that a response repeats.
#[derive(Serialize)]
pub(super) struct Echo {
    model: Option<String>,
    instructions: Option<String>,
    max_output_tokens: Option<NonZeroU64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_logprobs: Option<AlternativeCount>,
    metadata: JsonObject,
    tools: Vec<Echoed>,
    tool_choice: TextOr<Declared>,
    parallel_tool_calls: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Text>,
}

impl Request {
    pub(super) fn echo(&self) -> Echo {
        let tools = self.tools.iter().flatten().filter(|tool| !tool.is_left_out());
        let format = self.text.as_ref().and_then(|text| text.format.as_ref());
        Echo {
            model: self.model.clone(),
            instructions: self.instructions.clone(),
            max_output_tokens: self.max_output_tokens,
            temperature: self.temperature,
            top_p: self.top_p,
            top_logprobs: self.top_logprobs,
            metadata: self
                .rest
                .get("metadata")
                .and_then(|it| it.as_object())
                .cloned()
                .unwrap_or_default(),
            tools: tools.cloned().map(Declared::echo).collect(),
            tool_choice: match self.tool_choice.clone() {
                Some(TextOr::Other(tool)) => TextOr::Other(tool.unnested()),
                mode => mode.unwrap_or_else(|| TextOr::Text("auto".to_owned())),
            },
            parallel_tool_calls: self.parallel_tool_calls != Some(false),
            text: format.map(|format| Text { format: Some(format.echo()), ..Text::default() }),
        }
    }

    pub(super) fn includes(&self, name: &str) -> bool {
        self.include.iter().flatten().any(|wanted| wanted == name)
    }

    pub(super) fn translate(
        self,
        context: &Context,
        store: &ItemStore,
    ) -> Result<(CommonRequest, Ignored), ApiError> {
        let logprobs =
            logprobs::wanted(self.includes("message.output_text.logprobs"), self.top_logprobs);
        let mut ignored = Ignored::collect(self.rest, REFUSED)?;
        let Text { format, rest } = self.text.unwrap_or_default();
        ignored.add_within("text", rest)?;

        let mut history = History::new(context, store);
        history.tools.add(self.tools, "tools")?;
        history
            .messages
            .extend(self.instructions.filter(|text| !text.is_empty()).map(Message::system));
        match required(self.input, FIELDS.messages)? {
            TextOr::Text(text) => history.messages.push(Message::user(text)),
            TextOr::Other(items) => {
                for (index, item) in items.into_iter().enumerate() {
                    history.add(item, &format!("input[{index}]"))?;
                }
            }
        }
        let (messages, tools) = history.finish()?;

        let mut generation = GenerationOptions::default();
        generation.max_output_tokens = self.max_output_tokens;
        (generation.temperature, generation.top_p) = (self.temperature, self.top_p);
        (generation.seed, generation.stop) = (self.seed, common::stop(self.stop));
        generation.frequency_penalty = self.frequency_penalty;
        generation.presence_penalty = self.presence_penalty;
        generation.reasoning_effort = common::effort(self.reasoning, &mut ignored)?;
        let request = CommonRequest {
            model: required(self.model, "model")?,
            extraction: Extension::asked(self.nearside, &messages, &FIELDS, &mut ignored)?,
            logprobs,
            messages,
            tools,
            tool_choice: self.tool_choice.map(tools::choice).transpose()?,
            format: common::format(format, FIELDS.format)?,
            generation,
            parallel_tool_calls: self.parallel_tool_calls,
            fields: &FIELDS,
        };
        Ok((request, ignored))
    }
}
