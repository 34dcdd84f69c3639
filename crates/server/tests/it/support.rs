//! A server that is called without a socket, and what it replies.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request};
use axum::response::Response;
use nearside_engine::contracts::{ProviderType, Usage, WarningCode};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Engine, EngineBuilder};
use nearside_server::Server;
use serde_json::{Value, json};
use tower::ServiceExt;

pub(crate) const CHAT: &str = "/v1/chat/completions";
pub(crate) const RESPONSES: &str = "/v1/responses";
pub(crate) const MESSAGES: &str = "/v1/messages";
pub(crate) const COUNT_TOKENS: &str = "/v1/messages/count_tokens";
pub(crate) const OLLAMA_CHAT: &str = "/api/chat";
pub(crate) const GENERATE: &str = "/api/generate";
pub(crate) const SPEECH: &str = "/v1/audio/speech";
pub(crate) const EMBEDDINGS: &str = "/v1/embeddings";
pub(crate) const RERANK: &str = "/v1/rerank";

pub(crate) fn device() -> ScriptedProvider {
    ScriptedProvider::chat("device", ProviderType::Local)
}

pub(crate) fn cloud() -> ScriptedProvider {
    ScriptedProvider::chat("cloud", ProviderType::Cloud)
}

/// A script that says "Hello." in two pieces.
pub(crate) fn hello() -> [Step; 3] {
    let usage = Usage::new().with_input_tokens(5_u64).with_output_tokens(2_u64);
    [Step::text("Hel"), Step::text("lo."), Step::Complete(Completion::default().with_usage(usage))]
}

/// Thinks, and then says "Yes.".
pub(crate) struct Thinker;

#[async_trait]
impl Provider for Thinker {
    fn declare(&self) -> Declaration {
        Declaration::text("thinker", ProviderType::Local).chat()
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        attempt.warn(WarningCode::OptionNotApplied, "no seed");
        attempt.reasoning("Let me ").await;
        attempt.reasoning("see.").await;
        attempt.text("Yes.").await;
        Ok(Completion::default().with_warning(WarningCode::Repetition, "in\ncircles"))
    }

    async fn count_tokens(&self, attempt: &Attempt) -> Option<u64> {
        Some(attempt.turns().map(|turn| turn.content.split(' ').count() as u64).sum())
    }
}

pub(crate) fn thinker() -> App {
    App::new(Server::new(Engine::builder().provider(Thinker).build().unwrap()))
}

/// A script that says a word and calls `weather` twice.
pub(crate) fn two_calls() -> [Step; 2] {
    let calls = Completion::default()
        .with_tool_call("c1", "weather", r#"{"city": "Oslo"}"#)
        .with_tool_call("c2", "weather", r#"{"city": "Rome"}"#);
    [Step::text("Checking."), Step::Complete(calls)]
}

pub(crate) fn builder(providers: &[&ScriptedProvider]) -> EngineBuilder {
    providers.iter().fold(Engine::builder(), |builder, &it| builder.provider(it.clone()))
}

/// The plainest request of a route, with more members.
pub(crate) fn body(route: &str, more: Value) -> Value {
    let mut body = match route {
        MESSAGES => body(CHAT, json!({"max_tokens": 100})),
        GENERATE => json!({"model": "auto", "prompt": "Hi"}),
        CHAT | COUNT_TOKENS | OLLAMA_CHAT => {
            json!({"model": "auto", "messages": [{"role": "user", "content": "Hi"}]})
        }
        RESPONSES | SPEECH | EMBEDDINGS | "/api/embed" => json!({"model": "auto", "input": "Hi"}),
        RERANK => json!({"query": "Hi", "documents": ["a"]}),
        "/nearside/v1/prepare" => json!({}),
        _ => json!({"schemaVersion": "1.0", "task": {"kind": "text_to_text"}, "prompt": "Hi"}),
    };
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    body
}

/// The last request that a provider got, as a document.
pub(crate) fn received(provider: &ScriptedProvider) -> Value {
    serde_json::to_value(&provider.calls().last().unwrap().request).unwrap()
}

pub(crate) struct App {
    router: Router,
    log: Arc<Mutex<Vec<String>>>,
}

impl App {
    pub(crate) fn of(providers: &[&ScriptedProvider]) -> Self {
        Self::new(Server::new(builder(providers).build().unwrap()))
    }

    pub(crate) fn new(server: Server) -> Self {
        let log = Arc::<Mutex<Vec<_>>>::default();
        let lines = Arc::clone(&log);
        let server = server.log(move |entry| lines.lock().unwrap().push(entry.to_string()));
        Self { router: server.router(), log }
    }

    pub(crate) fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    /// `line` is a method and a path.
    pub(crate) async fn open(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) -> Response {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(path);
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap()
    }

    pub(crate) async fn send(
        &self,
        line: &str,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) -> Reply {
        let (head, body) = self.open(line, headers, body).await.into_parts();
        let bytes = to_bytes(body, usize::MAX).await.unwrap().to_vec();
        Reply { status: head.status.as_u16(), headers: head.headers, bytes }
    }

    pub(crate) async fn post(&self, route: &str, more: Value) -> Reply {
        self.post_with(route, &[], more).await
    }

    pub(crate) async fn post_with(
        &self,
        route: &str,
        headers: &[(&str, &str)],
        more: Value,
    ) -> Reply {
        self.send(&format!("POST {route}"), headers, body(route, more).to_string()).await
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], ()).await
    }
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) bytes: Vec<u8>,
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn responder(&self) -> [&str; 2] {
        [self.header("x-nearside-provider"), self.header("x-nearside-locality")]
    }

    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        assert_eq!(self.header("content-type"), "application/json");
        serde_json::from_slice(&self.bytes).unwrap()
    }

    /// The status, the code and the field that it names.
    #[track_caller]
    pub(crate) fn error(&self) -> String {
        let body = self.json();
        let error = &body["error"];
        // Ollama's has only a message, which begins with the field.
        if let Some(message) = error.as_str() {
            let field =
                message.strip_prefix('`').and_then(|it| it.split('`').next()).unwrap_or_default();
            return format!("{} {} {field}", self.status, body["code"].as_str().unwrap())
                .trim_end()
                .to_owned();
        }
        assert!(error["message"].is_string() && error["type"].is_string(), "{}", self.text());
        let text = |name: &str| error[name].as_str().unwrap_or_default().to_owned();
        format!("{} {} {}", self.status, text("code"), text("param")).trim_end().to_owned()
    }

    /// The data of each event that is JSON.
    pub(crate) fn events(&self) -> Vec<Value> {
        assert_eq!(self.header("content-type"), "text/event-stream", "{}", self.text());
        let data = self.text().lines().filter_map(|line| line.strip_prefix("data: "));
        data.filter_map(|data| serde_json::from_str(data).ok()).collect()
    }

    pub(crate) fn lines(&self) -> Vec<Value> {
        assert_eq!(self.header("content-type"), "application/x-ndjson", "{}", self.text());
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// A response of the Responses API, whole or from its last event.
    pub(crate) fn response(&self) -> Value {
        if self.header("content-type") == "application/json" {
            return self.json();
        }
        self.events().pop().unwrap()["response"].take()
    }

    /// The body, with what differs from run to run masked.
    pub(crate) fn stable(&self) -> String {
        let words = self.text().split_inclusive(|it: char| !it.is_ascii_hexdigit());
        let masked = words.map(|word| {
            let digits = word.trim_end_matches(|it: char| !it.is_ascii_hexdigit());
            if digits.len() >= 10 { word.replacen(digits, "#", 1) } else { word.to_owned() }
        });
        masked.collect()
    }
}
