//! Keeping Ollama from cutting a prompt.
//!
//! Past its window, Ollama drops a conversation's first messages, the start of a long one, or, once
//! the answer has filled the window, half of the prompt. Its Chat Completions can't be told not to, and
//! don't report it. Its own API can, so that is asked for one token first. The request itself then
//! finds the prompt in Ollama's cache.

use std::num::NonZeroU64;

use nearside_contracts::{JsonObject, ReasoningEffort, Usage};
use nearside_engine::provider::ProviderError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::history::Message;
use super::request::ChatRequest;
use super::tools::{Definition, Function};
use crate::http::{Endpoint, Reply, Session};

/// Tokens by which the two APIs' prompts may differ, as by the name of a result's tool.
const MARGIN: u64 = 8;

#[derive(Serialize)]
struct Trial<'a> {
    model: &'a str,
    messages: Vec<NativeMessage<'a>>,
    tools: &'a [Function<Definition<'a>>],
    #[serde(skip_serializing_if = "Option::is_none")]
    think: Option<bool>,
    stream: bool,
    truncate: bool,
    options: Options,
}

#[derive(Serialize)]
struct Options {
    num_predict: u32,
}

#[derive(Serialize)]
struct NativeMessage<'a> {
    role: &'a str,
    content: Option<&'a str>,
    tool_calls: Vec<NativeCall<'a>>,
}

#[derive(Serialize)]
struct NativeCall<'a> {
    function: NativeInvocation<'a>,
}

#[derive(Serialize)]
struct NativeInvocation<'a> {
    name: &'a str,
    arguments: &'a JsonObject,
}

#[derive(Deserialize)]
struct TrialResult {
    prompt_eval_count: u64,
}

#[derive(Deserialize)]
struct Loaded {
    models: Vec<LoadedModel>,
}

#[derive(Deserialize)]
struct LoadedModel {
    name: String,
    context_length: u64,
}

/// How many tokens of answer the window has room for, or the error for a prompt that leaves none.
/// `None` if Ollama's own API does not tell, as behind a gateway.
pub(super) async fn room(
    session: &Session<'_>,
    request: &ChatRequest<'_>,
) -> Result<Option<NonZeroU64>, ProviderError> {
    let model = &session.server.model;
    let trial = Trial {
        model,
        messages: request.messages.iter().map(native).collect(),
        tools: &request.extras.tools,
        think: (request.reasoning_effort == Some(ReasoningEffort::None)).then_some(false),
        stream: false,
        truncate: false,
        options: Options { num_predict: 1 },
    };
    let reply = session.post(Endpoint::OllamaChat, &trial).await?;
    if !reply.status().is_success() {
        // Any other fault of the request is for the request itself to meet.
        let is_too_long = reply.read_error().await.is_too_long();
        return if is_too_long { Err(too_long(session, "the prompt")) } else { Ok(None) };
    }
    let Some(TrialResult { prompt_eval_count }) = parsed(reply).await? else { return Ok(None) };
    let loaded: Option<Loaded> = parsed(session.get(Endpoint::OllamaLoaded).await?).await?;
    let names = [model.clone(), format!("{model}:latest")];
    let is_ours = |it: &LoadedModel| names.iter().any(|name| name.eq_ignore_ascii_case(&it.name));
    let Some(loaded) = loaded.and_then(|loaded| loaded.models.into_iter().find(is_ours)) else {
        return Ok(None);
    };
    let room = loaded.context_length.saturating_sub(prompt_eval_count).saturating_sub(MARGIN);
    let full = || too_long(session, &format!("a prompt of {prompt_eval_count} tokens"));
    NonZeroU64::new(room).ok_or_else(full).map(Some)
}

/// What is left to go by where [`room`] is unknown: a word is at least one token.
pub(super) fn check_usage(
    session: &Session<'_>,
    request: &ChatRequest<'_>,
    usage: Option<&Usage>,
) -> Result<(), ProviderError> {
    let contents = request.messages.iter().filter_map(|message| message.content.as_deref());
    let words = contents.flat_map(str::split_whitespace).count() as u64;
    match usage.and_then(|usage| usage.input_tokens) {
        Some(read) if (1..words).contains(&read) => Err(too_long(session, "the prompt")),
        _ => Ok(()),
    }
}

fn native<'a>(message: &'a Message<'_>) -> NativeMessage<'a> {
    let calls = message.tool_calls.iter().map(|call| NativeCall {
        function: NativeInvocation {
            name: call.function.name,
            arguments: &call.function.arguments,
        },
    });
    let (role, content) = (message.role.as_str(), message.content.as_deref());
    NativeMessage { role, content, tool_calls: calls.collect() }
}

async fn parsed<T: DeserializeOwned>(reply: Reply<'_>) -> Result<Option<T>, ProviderError> {
    Ok(serde_json::from_slice(&reply.document().await?).ok())
}

fn too_long(session: &Session<'_>, prompt: &str) -> ProviderError {
    ProviderError::too_long(format!(
        "{prompt} does not fit the context window that Ollama at {} gives `{}`; shorten the input, \
         or raise `OLLAMA_CONTEXT_LENGTH`",
        session.address(),
        session.server.model
    ))
}
