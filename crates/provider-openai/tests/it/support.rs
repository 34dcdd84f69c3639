//! Engines, requests and replies in a line each.

use std::time::Duration;

use nearside_contracts::{ProviderType, TaskRequest};
use nearside_engine::host::{Credentials, HostError, Secret};
use nearside_engine::provider::async_trait;
use nearside_engine::{Engine, EngineBuilder, Error, EventStream};
use nearside_provider_openai::{OpenAi, OpenAiBuilder};
use serde_json::{Value, json};

use crate::server::{Reply, Server};

pub(crate) const DONE: &str = "data: [DONE]\n\n";

pub(crate) fn sse() -> Reply {
    Reply::new(200, "text/event-stream")
}

pub(crate) fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}

pub(crate) fn delta(delta: Value) -> String {
    event(
        json!({ "model": "served", "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] }),
    )
}

pub(crate) fn content(text: &str) -> String {
    delta(json!({ "content": text }))
}

pub(crate) fn finish(reason: &str) -> String {
    event(json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }))
}

pub(crate) fn says(text: &str) -> Reply {
    sse().send(content(text)).send(finish("stop")).send(DONE)
}

pub(crate) fn failure(status: u16, error: Value) -> Reply {
    Reply::json(status, json!({ "error": error }))
}

pub(crate) fn cloud(id: &str, server: &Server) -> OpenAiBuilder {
    OpenAi::builder(id, &server.origin, "m")
}

pub(crate) fn local(id: &str, server: &Server) -> OpenAiBuilder {
    cloud(id, server).placement(ProviderType::Local)
}

pub(crate) fn assemble(providers: impl IntoIterator<Item = OpenAiBuilder>) -> EngineBuilder {
    providers
        .into_iter()
        .fold(Engine::builder(), |engine, provider| engine.provider(provider.build().unwrap()))
}

pub(crate) fn engine(providers: impl IntoIterator<Item = OpenAiBuilder>) -> Engine {
    assemble(providers).build().unwrap()
}

/// Keys as (auth context, provider id, key).
pub(crate) struct Keys(pub(crate) Vec<(Option<&'static str>, &'static str, &'static str)>);

#[async_trait]
impl Credentials for Keys {
    async fn secret(
        &self,
        context: Option<&str>,
        provider_id: &str,
    ) -> Result<Option<Secret>, HostError> {
        Ok(self
            .0
            .iter()
            .find(|(own, id, _)| *own == context && *id == provider_id)
            .map(|(.., key)| Secret::new(*key)))
    }
}

/// An engine whose one provider is `a`, and has this key.
pub(crate) fn keyed(provider: OpenAiBuilder, key: &'static str) -> Engine {
    assemble([provider]).credentials(Keys(vec![(None, "a", key)])).build().unwrap()
}

/// A request for text, with these fields added.
pub(crate) fn ask(fields: Value) -> TaskRequest {
    let mut request =
        json!({ "schemaVersion": "1.0", "task": { "kind": "text_to_text" }, "prompt": "Hello" });
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(request).unwrap()
}

pub(crate) fn chat(chat: Value) -> TaskRequest {
    serde_json::from_value(json!({"schemaVersion": "1.0", "task": {"kind": "chat"}, "chat": chat}))
        .unwrap()
}

pub(crate) fn hello() -> TaskRequest {
    ask(json!({}))
}

pub(crate) fn private() -> TaskRequest {
    ask(json!({ "constraints": { "privacy": "local_required" } }))
}

/// How a stream went.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) text: String,
    /// The terminal event's payload, as on the wire.
    pub(crate) terminal: Value,
}

impl Outcome {
    pub(crate) fn summary(&self) -> (&str, &str) {
        (self.terminal["outcome"].as_str().unwrap(), &self.text)
    }

    /// Reads up to the next text, or to the end.
    pub(crate) async fn advance(&mut self, events: &mut EventStream) {
        while let Some(event) = events.next().await {
            let mut event = json!(event);
            if event["type"] == "content_delta" {
                return self.text.push_str(event["payload"]["text"].as_str().unwrap());
            } else if event["type"] == "terminal" {
                self.terminal = event["payload"].take();
            }
        }
    }

    pub(crate) async fn finish(mut self, mut events: EventStream) -> Self {
        while self.terminal.is_null() {
            self.advance(&mut events).await;
        }
        self
    }
}

pub(crate) async fn stream(engine: &Engine, request: TaskRequest) -> Outcome {
    Outcome::default().finish(engine.stream(request).await.unwrap()).await
}

/// Streams a request from one server that gives this reply.
pub(crate) async fn outcome_of(reply: Reply) -> Outcome {
    stream(&engine([cloud("a", &Server::replying(reply).await)]), hello()).await
}

/// Runs a request on one server whose reply makes it fail.
pub(crate) async fn error_of(reply: Reply) -> Error {
    engine([cloud("a", &Server::replying(reply).await)]).run(hello()).await.unwrap_err()
}

/// Moves the clock on without leaving it paused, where it would run ahead of real sockets.
pub(crate) async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}
