//! The body of a chat request.

use std::num::NonZeroU64;

use nearside_contracts::{Integer, Penalty, ReasoningEffort};
use nearside_engine::provider::Attempt;
use serde::Serialize;

use super::dialect::{Dialect, Quirk};
use super::history::{self, Message};
use super::tools::{Extras, Scope};
use crate::http::Server;

/// OpenAI refuses `json_object` unless a message mentions JSON.
const ASK_FOR_JSON: &str = "Answer in JSON.";

#[derive(Serialize)]
pub(super) struct ChatRequest<'a> {
    model: &'a str,
    pub(super) messages: Vec<Message<'a>>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) max_tokens: Option<NonZeroU64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<NonZeroU64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frequency_penalty: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    presence_penalty: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reasoning_effort: Option<ReasoningEffort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<Integer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stop: Vec<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    logprobs: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_logprobs: Option<usize>,
    #[serde(flatten)]
    pub(super) extras: Extras<'a>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl<'a> ChatRequest<'a> {
    pub(super) fn new(
        server: &'a Server,
        attempt: &'a Attempt,
        scope: Scope,
        dialect: Dialect,
    ) -> Self {
        let options = attempt.generation();
        let token_limit = options.and_then(|options| options.max_output_tokens);
        let stop = options.into_iter().flat_map(|options| options.stop.iter().flatten());
        let penalty = |asked: Option<Penalty>| {
            let is_taken = |value: &f64| *value != 0.0 || !dialect.has(Quirk::NoZeroPenalties);
            asked.filter(|_| !dialect.has(Quirk::NoPenalties)).map(Penalty::get).filter(is_taken)
        };
        let chat = attempt.chat().expect("the task is a chat");
        let extras = Extras::new(chat, scope, dialect);
        let reasoning_effort = if dialect.has(Quirk::NoEffort) {
            None
        } else if dialect.has(Quirk::ToolsWithoutReasoning) && !extras.tools.is_empty() {
            Some(ReasoningEffort::None)
        } else {
            options.and_then(|options| options.reasoning_effort)
        };

        let mentions_json = || attempt.turns().any(|it| it.content.to_lowercase().contains("json"));
        let ask_for_json = (extras.wants_any_json() && !mentions_json()).then_some(ASK_FOR_JSON);
        // OpenAI shows a format's description to the model. Most others only make a grammar of its schema.
        let is_openai = matches!(server.base_url.service(), Some("openai" | "azure.ai.openai"));
        let instructions = extras.format_description().filter(|_| !is_openai);
        let instructions = instructions.into_iter().chain(ask_for_json);
        Self {
            model: &server.model,
            messages: history::messages(attempt.turns(), instructions, dialect),
            extras,
            stream: true,
            stream_options: (!dialect.has(Quirk::NoStreamOptions))
                .then_some(StreamOptions { include_usage: true }),
            max_tokens: token_limit.filter(|_| !dialect.has(Quirk::MaxCompletionTokens)),
            max_completion_tokens: token_limit.filter(|_| dialect.has(Quirk::MaxCompletionTokens)),
            temperature: options.and_then(|options| Some(options.temperature?.get())),
            top_p: options.and_then(|options| Some(options.top_p?.get())),
            frequency_penalty: options.and_then(|options| penalty(options.frequency_penalty)),
            presence_penalty: options.and_then(|options| penalty(options.presence_penalty)),
            reasoning_effort,
            seed: options.and_then(|options| options.seed),
            // An empty sequence would stop some servers at once, and others never.
            stop: stop.map(String::as_str).filter(|sequence| !sequence.is_empty()).collect(),
            logprobs: chat.logprobs.is_some(),
            // llama.cpp gives nothing at all for a count of 0.
            top_logprobs: chat.logprobs.map(|count| (count.get() as usize).max(1)),
        }
    }
}
