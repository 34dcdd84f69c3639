use std::sync::{Arc, Mutex};
use std::time::Duration;

use nearside::Engine;
use nearside::contracts::{
    ExtractInput, ExtractRequest, JsonObject, ProviderDynamicCapabilities, ProviderType,
};
use nearside::extraction::{Extractor, Input, Record};
use nearside::provider::{
    Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait,
};
use serde_json::Value;

/// If a text begins with a number, it takes that many seconds.
#[derive(Clone, Default)]
pub(super) struct Repeater {
    pub(super) texts: Arc<Mutex<Vec<String>>>,
}

#[async_trait]
impl Provider for Repeater {
    fn declare(&self) -> Declaration {
        Declaration::text("repeater", ProviderType::Local).structured_output()
    }

    async fn check(&self, _: &Check) -> ProviderDynamicCapabilities {
        ProviderDynamicCapabilities::new(true)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let text = attempt.extraction().unwrap().input.text.clone();
        self.texts.lock().unwrap().push(text.clone());
        let (before, answer) = text.split_once("=>").ok_or(ProviderError::internal("no idea"))?;
        tokio::time::sleep(Duration::from_secs(before.trim().parse().unwrap_or(0))).await;
        attempt.text(answer.to_owned()).await;
        Ok(Completion::default())
    }
}

impl Repeater {
    pub(super) fn extractor(&self, schema: &Value) -> Extractor {
        Extractor::new(Engine::builder().provider(self.clone()).build().unwrap(), request(schema))
    }
}

pub(super) fn object(schema: &Value) -> JsonObject {
    schema.as_object().unwrap().clone()
}

pub(super) fn request(schema: &Value) -> ExtractRequest {
    ExtractRequest::new(ExtractInput::new("", object(schema)))
}

pub(super) async fn record(schema: &Value, answer: &Value) -> Record {
    Repeater::default().extractor(schema).record(Input::text("a", format!("=> {answer}"))).await
}

pub(super) fn invoice() -> Value {
    serde_json::json!({
        "type": "object",
        "properties": {
            "source": {"type": "string"},
            "seller": {"anyOf": [{"$ref": "#/$defs/Party"}, {"type": "null"}]},
            "tags": {"type": "array", "items": {"type": "string"}},
            "lines": {"type": "array", "items": {"type": "object", "properties": {
                "item": {"type": "string"}, "price": {"type": ["number", "null"]},
            }}},
        },
        "$defs": {"Party": {"type": "object", "properties": {
            "name": {"type": "string"}, "owner": {"$ref": "#/$defs/Party"},
        }}},
    })
}
