//! Short ways to make requests and providers, and a reader that checks what every stream promises.

use std::time::Duration;

use nearside_engine::contracts::{
    ErrorClass, ExecutionProvenance, ProviderDynamicCapabilities, ProviderType, StreamEvent,
    StreamTerminalOutcome, TaskOutput, TaskRequest,
};
use nearside_engine::provider::ProviderError;
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Audio, AudioFormat, Engine, EngineBuilder, Error, EventStream};
use serde_json::{Value, json};

pub(crate) fn local(id: &str) -> ScriptedProvider {
    ScriptedProvider::text(id, ProviderType::Local)
}

pub(crate) fn cloud(id: &str) -> ScriptedProvider {
    ScriptedProvider::text(id, ProviderType::Cloud)
}

pub(crate) fn speaker(id: &str) -> ScriptedProvider {
    ScriptedProvider::speech(id, ProviderType::Local)
}

pub(crate) fn builder(providers: &[&ScriptedProvider]) -> EngineBuilder {
    providers
        .iter()
        .fold(Engine::builder(), |builder, &provider| builder.provider(provider.clone()))
}

pub(crate) fn engine(providers: &[&ScriptedProvider]) -> Engine {
    builder(providers).build().unwrap()
}

fn request(mut base: Value, fields: &Value) -> TaskRequest {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(base).unwrap()
}

/// A text request with these top-level fields besides.
pub(crate) fn text(fields: Value) -> TaskRequest {
    request(
        json!({"schemaVersion": "1.0", "task": {"kind": "text_to_text"}, "prompt": "Hi"}),
        &fields,
    )
}

/// A request for an English artifact, with these top-level fields replaced or added.
pub(crate) fn speech(fields: Value) -> TaskRequest {
    let base = json!({
        "schemaVersion": "1.0",
        "task": {"kind": "text_to_speech"},
        "speech": {"text": "Hi", "locale": "en-US"},
        "delivery": {"mode": "artifact"},
    });
    request(base, &fields)
}

pub(crate) fn plain() -> TaskRequest {
    text(json!({}))
}

pub(crate) fn with_voices(voices: Value) -> ProviderDynamicCapabilities {
    let tasks = json!([{"kind": "text_to_speech", "voices": voices}]);
    serde_json::from_value(json!({"available": true, "taskCapabilities": tasks})).unwrap()
}

pub(crate) fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(crate) fn wait(millis: u64) -> Step {
    Step::Wait(ms(millis))
}

pub(crate) fn fail(class: ErrorClass, message: &str) -> Step {
    Step::Fail(ProviderError::new(class, message))
}

pub(crate) fn down() -> Step {
    fail(ErrorClass::Unavailable, "down")
}

/// Sound that lasts `millis`, with every sample at `level`.
pub(crate) fn sound(level: i16, millis: usize) -> Step {
    Step::Audio(Audio::new(AudioFormat::mono(1000), vec![level; millis]))
}

/// Lets every task run until all are waiting. With the clock paused it takes no time.
pub(crate) async fn settle() {
    tokio::time::sleep(ms(1)).await;
}

/// Each attempt as `provider:outcome`.
pub(crate) fn attempts(provenance: &ExecutionProvenance) -> Vec<String> {
    assert_eq!(provenance.attempt_count, provenance.attempts.len() as u64);
    provenance
        .attempts
        .iter()
        .map(|attempt| format!("{}:{}", attempt.provider_id, attempt.outcome))
        .collect()
}

#[derive(Debug)]
pub(crate) struct Streamed {
    pub(crate) events: Vec<StreamEvent>,
    pub(crate) text: String,
    pub(crate) outcome: StreamTerminalOutcome,
}

pub(crate) async fn stream(engine: &Engine, request: TaskRequest) -> Streamed {
    read(engine.stream(request).await.unwrap()).await
}

/// Reads a stream to its end.
pub(crate) async fn read(mut stream: EventStream) -> Streamed {
    let (mut events, mut text) = (Vec::new(), String::new());
    while let Some(event) = stream.next().await {
        assert_eq!(*event.sequence(), events.len() as u64, "a gap in the sequence");
        assert_eq!(*event.run_id(), stream.handle().run_id);
        if let StreamEvent::ContentSnapshot(snapshot) = &event {
            text.clone_from(&snapshot.payload.text);
        }
        text.push_str(event.delta().unwrap_or_default());
        events.push(event);
    }
    assert_eq!(events.iter().filter_map(StreamEvent::outcome).count(), 1, "not one terminal");
    let outcome = events.last().unwrap().outcome().expect("the terminal is not last").clone();
    let whole = match outcome.clone() {
        StreamTerminalOutcome::Completed(outcome) => outcome.final_text,
        StreamTerminalOutcome::Error(outcome) => outcome.partial_text,
        StreamTerminalOutcome::Cancelled(outcome) => outcome.partial_text,
        _ => panic!("{outcome:?}"),
    };
    assert_eq!(whole.unwrap_or_default(), text, "the terminal disagrees with the content");
    Streamed { events, text, outcome }
}

impl Streamed {
    pub(crate) fn provenance(&self) -> &ExecutionProvenance {
        self.outcome.provenance().unwrap()
    }

    pub(crate) fn error(&self) -> Error {
        let StreamTerminalOutcome::Error(outcome) = &self.outcome else { panic!("{self:?}") };
        outcome.error.clone().into()
    }

    pub(crate) fn cancel_reason(&self) -> &str {
        let StreamTerminalOutcome::Cancelled(outcome) = &self.outcome else { panic!("{self:?}") };
        outcome.reason.as_deref().unwrap()
    }

    pub(crate) fn output(&self) -> &TaskOutput {
        let StreamTerminalOutcome::Completed(outcome) = &self.outcome else { panic!("{self:?}") };
        outcome.output.as_ref().unwrap()
    }
}
