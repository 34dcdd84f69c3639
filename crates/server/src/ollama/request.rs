//! The body of a request for text. The two routes differ only in how they give the conversation.

use std::num::NonZeroU64;

use nearside_engine::contracts::{
    AlternativeCount, Fraction, GenerationOptions, JsonObject, Message, Penalty, ReasoningEffort,
    ResponseFormat, SchemaFormat, Temperature,
};
use serde::Deserialize;

use super::history::{self, InputMessage};
use super::reply::Route;
use super::tools::{self, Declared};
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{FieldNames, Ignored, TextOr};
use crate::foreign::logprobs;
use crate::foreign::question::{Question, chat_of};

const CHAT: FieldNames =
    FieldNames { messages: "messages", format: "format", logprobs: "logprobs" };
const GENERATE: FieldNames = FieldNames { messages: "prompt", ..CHAT };

const REFUSED: &[(&str, &str)] = &[
    ("context", "send the conversation to `/api/chat`"),
    ("images", "content has to be text"),
    ("nearside", "extraction is on `/v1/chat/completions`"),
    ("raw", "every prompt goes through its model's template"),
    ("suffix", "a model can only go on from the end"),
    ("template", "every prompt goes through its model's template"),
];

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub(super) struct Request {
    pub(super) model: Option<String>,
    messages: Option<Vec<InputMessage>>,
    system: Option<String>,
    prompt: Option<String>,
    stream: Option<bool>,
    tools: Option<Vec<Declared>>,
    format: Option<TextOr<JsonObject>>,
    options: Option<Options>,
    think: Option<Think>,
    logprobs: Option<bool>,
    top_logprobs: Option<AlternativeCount>,
    keep_alive: Option<KeepAlive>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
struct Options {
    /// Below 1 it means no limit.
    num_predict: Option<i64>,
    temperature: Option<Temperature>,
    top_p: Option<Fraction>,
    /// Below 0 it means any.
    seed: Option<i64>,
    stop: Option<Vec<String>>,
    frequency_penalty: Option<Penalty>,
    presence_penalty: Option<Penalty>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected true, false, `low`, `medium` or `high`")]
enum Think {
    Switch(bool),
    Level(ReasoningEffort),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected seconds, or a duration such as `5m`")]
enum KeepAlive {
    Seconds(f64),
    Duration(String),
}

impl Request {
    pub(super) fn is_streamed(&self) -> bool {
        self.stream != Some(false)
    }

    /// Whether `keep_alive` is zero.
    pub(super) fn ends_keep_alive(&self) -> bool {
        self.keep_alive.as_ref().is_some_and(|time| match time {
            KeepAlive::Seconds(seconds) => *seconds == 0.0,
            KeepAlive::Duration(text) => text.trim_end_matches(char::is_alphabetic) == "0",
        })
    }

    /// The conversation. It is empty if the request only loads or unloads a model.
    pub(super) fn take_messages(&mut self, route: Route) -> Result<Vec<Message>, ApiError> {
        let given = |text: &mut Option<String>| text.take().filter(|text| !text.is_empty());
        let (system, prompt) = (given(&mut self.system), given(&mut self.prompt));
        let messages = self.messages.take().unwrap_or_default();
        let misplaced =
            |param, route| Err(ApiError::invalid(param, format!("belongs to `/api/{route}`")));
        match (route, prompt) {
            (Route::Chat, Some(_)) => misplaced("prompt", "generate"),
            (Route::Generate, _) if !messages.is_empty() => misplaced("messages", "chat"),
            (Route::Generate, _) if self.tools.iter().flatten().next().is_some() => {
                misplaced("tools", "chat")
            }
            (_, None) if messages.is_empty() => Ok(Vec::new()),
            (_, prompt) => {
                let opening = system.map(Message::system).into_iter();
                Ok(opening
                    .chain(history::translate(messages)?)
                    .chain(prompt.map(Message::user))
                    .collect())
            }
        }
    }

    pub(super) fn translate(
        self,
        context: &Context,
        model: &str,
        messages: Vec<Message>,
        route: Route,
    ) -> Result<(Question, Ignored), ApiError> {
        let fields = if route == Route::Chat { &CHAT } else { &GENERATE };
        let mut chat = chat_of(messages, fields)?;
        chat.stream_reasoning = self.is_streamed().then_some(true);
        chat.tools = tools::translate(self.tools.unwrap_or_default())?;
        chat.logprobs = logprobs::wanted(self.logprobs == Some(true), self.top_logprobs);
        chat.response_format = match self.format {
            Some(TextOr::Other(schema)) => Some(SchemaFormat::new(schema).into()),
            Some(TextOr::Text(name)) if name == "json" => Some(ResponseFormat::json()),
            Some(TextOr::Text(name)) if !name.is_empty() => {
                return Err(ApiError::invalid("format", "has to be `json` or a JSON Schema"));
            }
            Some(TextOr::Text(_)) | None => None,
        };

        let (mut ignored, options) =
            (Ignored::collect(self.rest, REFUSED)?, self.options.unwrap_or_default());
        ignored.add_within("options", options.rest)?;
        if self.keep_alive.is_some() {
            ignored.add("keep_alive".to_owned());
        }
        let mut generation = GenerationOptions::default();
        generation.max_output_tokens =
            options.num_predict.and_then(|tokens| NonZeroU64::new(tokens.try_into().ok()?));
        (generation.temperature, generation.top_p) = (options.temperature, options.top_p);
        generation.seed = options.seed.filter(|seed| *seed >= 0).map(Into::into);
        generation.stop = options.stop;
        generation.frequency_penalty = options.frequency_penalty;
        generation.presence_penalty = options.presence_penalty;
        generation.reasoning_effort = self.think.map(|think| match think {
            Think::Switch(true) => ReasoningEffort::Medium,
            Think::Switch(false) => ReasoningEffort::None,
            Think::Level(effort) => effort,
        });
        Ok((Question::chat(context, model, chat, generation, fields)?, ignored))
    }
}
