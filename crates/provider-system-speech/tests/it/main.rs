//! The provider, driven through an engine.
#![cfg(test)]

mod real;
#[cfg(target_os = "linux")]
mod scripted;

use nearside_engine::Engine;
use nearside_engine::contracts::TaskRequest;
use nearside_provider_system_speech::SystemSpeech;
use serde_json::{Value, json};

fn engine(provider: SystemSpeech) -> Engine {
    Engine::builder().provider(provider).build().unwrap()
}

fn request(speech: Value) -> TaskRequest {
    serde_json::from_value(json!({
        "schemaVersion": "1.0",
        "task": { "kind": "text_to_speech" },
        "speech": speech,
        "delivery": { "mode": "artifact" },
    }))
    .unwrap()
}
