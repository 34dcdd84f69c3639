//! The body of a chat request.

use std::borrow::Cow;
use std::num::NonZeroU64;

use nearside_contracts::Integer;
use nearside_engine::provider::{Attempt, Role, Turn};
use serde::Serialize;

use super::tools::{self, Call, Extras, Function};
use crate::http::ErrorReply;

/// OpenAI refuses `json_object` unless a message mentions JSON.
const ASK_FOR_JSON: &str = "Answer in JSON.";

/// Where a server departs from the request that most take.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Dialect {
    /// OpenAI's reasoning models refuse `max_tokens`. Ollama ignores the newer name, so that can't be the default.
    uses_max_completion_tokens: bool,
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
    #[serde(flatten)]
    extras: Extras<'a>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    /// Absent beside calls, where some servers refuse an empty text.
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Function<Call<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

impl<'a> From<Turn<'a>> for Message<'a> {
    fn from(Turn { role, content, tool_calls, tool_call_id, .. }: Turn<'a>) -> Self {
        Self {
            role: role.as_str(),
            content: (!content.is_empty() || tool_calls.is_empty()).then_some(content.into()),
            tool_calls: tool_calls.iter().map(tools::call).collect(),
            tool_call_id,
        }
    }
}

/// Adds to the system message, since not every template takes a second one.
fn ask_for_json(messages: &mut Vec<Message<'_>>) {
    let role = Role::System.as_str();
    let mut contents = messages.iter().filter_map(|message| message.content.as_deref());
    if contents.any(|content| content.to_ascii_lowercase().contains("json")) {
        return;
    }
    match messages.first_mut().filter(|first| first.role == role) {
        Some(Message { content: Some(content), .. }) => {
            *content = format!("{content}\n\n{ASK_FOR_JSON}").into();
        }
        Some(_) | None => {
            let content = Some(ASK_FOR_JSON.into());
            messages
                .insert(0, Message { role, content, tool_calls: Vec::new(), tool_call_id: None });
        }
    }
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
        let extras = attempt.chat().map(Extras::new).unwrap_or_default();
        let mut messages = attempt.turns().map(Message::from).collect();
        if extras.wants_any_json() {
            ask_for_json(&mut messages);
        }
        Self {
            dialect,
            model,
            messages,
            extras,
            stream: true,
            stream_options: (!dialect.lacks_stream_options)
                .then_some(StreamOptions { include_usage: true }),
            max_tokens: token_limit.filter(|_| !dialect.uses_max_completion_tokens),
            max_completion_tokens: token_limit.filter(|_| dialect.uses_max_completion_tokens),
            temperature: options.and_then(|options| Some(options.temperature?.get())),
            top_p: options.and_then(|options| Some(options.top_p?.get())),
            seed: options.and_then(|options| options.seed),
            // An empty sequence would stop some servers at once, and others never.
            stop: stop.map(String::as_str).filter(|sequence| !sequence.is_empty()).collect(),
        }
    }

    /// Another way to ask for the same, if the rejection is about the wording. Each is offered only once.
    pub(super) fn adapt(&self, rejection: &ErrorReply) -> Option<Dialect> {
        if self.max_tokens.is_some() && rejection.lacks_field("max_tokens") {
            Some(Dialect { uses_max_completion_tokens: true, ..self.dialect })
        } else if self.stream_options.is_some() && rejection.rejects_field("stream_options") {
            Some(Dialect { lacks_stream_options: true, ..self.dialect })
        } else {
            None
        }
    }
}
