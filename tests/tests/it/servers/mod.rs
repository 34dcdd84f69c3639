//! The `openai` provider against real servers on 127.0.0.1, which load the model of the in-process provider.
#![cfg(unix)]

mod llama_cpp;
mod ollama;
mod process;

use std::path::PathBuf;

use nearside_contracts::{FinishReason, ProviderType, StreamTerminalOutcome, TaskRequest};
use nearside_engine::{Engine, EventStream};
use nearside_provider_local_text::{LocalText, Model};
use nearside_provider_openai::OpenAi;
use serde_json::{Value, json};

use self::process::Process;

const QUESTION: &str = "What is the capital of France?";

fn in_process() -> LocalText {
    LocalText::builder("spare").model(Model::smollm2_135m()).auto_download(true).build()
}

async fn gguf() -> PathBuf {
    in_process().gguf_path().await.unwrap()
}

async fn default_gguf() -> PathBuf {
    LocalText::builder("default").auto_download(true).build().gguf_path().await.unwrap()
}

fn provider(server: &Process, model: &str) -> OpenAi {
    OpenAi::builder("server", &server.origin, model).placement(ProviderType::Local).build().unwrap()
}

/// A greedy request that has to stay on the device.
fn ask(prompt: &str, mut generation: Value) -> TaskRequest {
    generation["temperature"] = json!(0);
    let request = json!({
        "schemaVersion": "1.0", "task": { "kind": "text_to_text" }, "prompt": prompt,
        "generation": generation, "constraints": { "privacy": "local_required" },
    });
    serde_json::from_value(request).unwrap()
}

async fn first_text(events: &mut EventStream) -> String {
    loop {
        if let Some(text) = events.next().await.expect("the stream had no text").delta() {
            return text.to_owned();
        }
    }
}

/// The deltas that are left, and the one outcome.
async fn rest(mut events: EventStream) -> (Vec<String>, StreamTerminalOutcome) {
    let (mut deltas, mut outcomes) = (Vec::new(), Vec::new());
    while let Some(event) = events.next().await {
        deltas.extend(event.delta().map(str::to_owned));
        outcomes.extend(event.outcome().cloned());
    }
    let [outcome] = outcomes.try_into().unwrap();
    (deltas, outcome)
}

/// What every server has to get right: run, stream, usage, the token limit and stop sequences.
async fn answers_properly(engine: &Engine) {
    let result = engine.run(ask(QUESTION, json!({ "maxOutputTokens": 8 }))).await.unwrap();
    assert!(result.text().unwrap().contains("Paris"), "{result:?}");
    assert!(result.provenance.unwrap().reported_model.is_some());

    let (deltas, outcome) =
        rest(engine.stream(ask(QUESTION, json!({ "maxOutputTokens": 4 }))).await.unwrap()).await;
    let StreamTerminalOutcome::Completed(completed) = outcome else { panic!("{outcome:?}") };
    let usage = completed.usage.unwrap();
    assert_eq!((deltas.len(), completed.finish_reason), (4, Some(FinishReason::Length)));
    assert_eq!(
        (usage.output_tokens, usage.total_tokens),
        (Some(4), Some(usage.input_tokens.unwrap() + 4))
    );

    let stopped = engine
        .run(ask(QUESTION, json!({ "maxOutputTokens": 20, "stop": ["Paris"] })))
        .await
        .unwrap();
    assert!(!stopped.text().unwrap().contains("Paris"), "{stopped:?}");
    assert_eq!(stopped.finish_reason, FinishReason::Stop);
}
