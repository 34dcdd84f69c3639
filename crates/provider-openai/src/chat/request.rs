//! The body of a chat request.

use std::num::NonZeroU64;

use nearside_contracts::{ChatRole, Integer};
use nearside_engine::provider::Attempt;
use serde::Serialize;

use crate::http::Refusal;

/// Where a server departs from the request that most take.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Dialect {
    /// OpenAI's reasoning models refuse `max_tokens`. Ollama ignores the newer name, so that can't be the default.
    says_max_completion_tokens: bool,
    /// Strict servers refuse `stream_options`, which only asks for the usage.
    lacks_stream_options: bool,
}

#[derive(Serialize)]
pub(super) struct ChatRequest<'a> {
    #[serde(skip)]
    dialect: Dialect,
    model: &'a str,
    messages: Vec<Message<'a>>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<NonZeroU64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<NonZeroU64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<Integer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stop: Vec<&'a str>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: ChatRole,
    content: &'a str,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl<'a> ChatRequest<'a> {
    pub(super) fn new(model: &'a str, attempt: &'a Attempt, dialect: Dialect) -> Self {
        let options = attempt.generation();
        let token_limit = options.and_then(|options| options.max_output_tokens);
        let stop = options.into_iter().flat_map(|options| options.stop.iter().flatten());
        Self {
            dialect,
            model,
            messages: attempt
                .conversation()
                .map(|(role, content)| Message { role, content })
                .collect(),
            stream: true,
            stream_options: (!dialect.lacks_stream_options)
                .then_some(StreamOptions { include_usage: true }),
            max_tokens: token_limit.filter(|_| !dialect.says_max_completion_tokens),
            max_completion_tokens: token_limit.filter(|_| dialect.says_max_completion_tokens),
            temperature: options.and_then(|options| Some(options.temperature?.get())),
            top_p: options.and_then(|options| Some(options.top_p?.get())),
            seed: options.and_then(|options| options.seed),
            // An empty sequence would stop some servers at once, and others never.
            stop: stop.map(String::as_str).filter(|sequence| !sequence.is_empty()).collect(),
        }
    }

    /// Another way to ask for the same, if the refusal is about the wording. Each is offered only once.
    pub(super) fn rephrase(&self, refusal: &Refusal) -> Option<Dialect> {
        if self.max_tokens.is_some() && refusal.disowns("max_tokens") {
            Some(Dialect { says_max_completion_tokens: true, ..self.dialect })
        } else if self.stream_options.is_some() && refusal.objects_to("stream_options") {
            Some(Dialect { lacks_stream_options: true, ..self.dialect })
        } else {
            None
        }
    }
}
