use nearside_engine::contracts::{FinishReason, ProviderReadiness, TaskOutput, TaskRequest};
use nearside_engine::{Engine, Error};
use nearside_provider_local_text::{Backend, LocalText, LocalTextBuilder, Model};
use serde_json::{Value, json};

/// The backend under test.
pub(crate) const BACKEND: Backend =
    if cfg!(feature = "llama-cpp") { Backend::LlamaCpp } else { Backend::Candle };

/// The 135M model, from the user's own cache.
pub(crate) fn small() -> LocalTextBuilder {
    LocalText::builder("local").model(Model::smollm2_135m()).auto_download(true).backend(BACKEND)
}

pub(crate) fn engine(provider: LocalTextBuilder) -> Engine {
    Engine::builder().provider(provider.build()).build().unwrap()
}

/// A chat whose turns alternate, starting with the user's.
pub(crate) fn request(turns: &[&str], generation: Value) -> TaskRequest {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages: Vec<_> =
        roles.zip(turns).map(|(role, content)| json!({"role": role, "content": content})).collect();
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "text_to_text"}, "messages": messages, "generation": generation});
    serde_json::from_value(request).unwrap()
}

pub(crate) fn greedy(max_tokens: u64) -> Value {
    json!({"temperature": 0, "maxOutputTokens": max_tokens})
}

#[derive(Debug, PartialEq)]
pub(crate) struct Answer {
    pub(crate) text: String,
    pub(crate) finish: FinishReason,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

pub(crate) async fn ask(
    engine: &Engine,
    turns: &[&str],
    generation: Value,
) -> Result<Answer, Error> {
    let result = engine.run(request(turns, generation)).await?;
    let (TaskOutput::Text(output), Some(usage)) = (result.output, result.usage) else {
        panic!("no text with usage")
    };
    Ok(Answer {
        text: output.text,
        finish: result.finish_reason,
        input_tokens: usage.input_tokens.unwrap(),
        output_tokens: usage.output_tokens.unwrap(),
    })
}

/// The provider's readiness, or why it is unavailable.
pub(crate) async fn readiness(engine: &Engine) -> Result<ProviderReadiness, String> {
    let capabilities = engine.check_capabilities().await.unwrap().remove(0).capabilities;
    if !capabilities.available {
        return Err(capabilities.reason.unwrap().to_string());
    }
    Ok(capabilities.task_capabilities.unwrap()[0].readiness.unwrap())
}
