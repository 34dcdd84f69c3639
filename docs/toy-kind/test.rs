//! A provider of `caption`, which gets validation, privacy, fallback and provenance from the engine.

use nearside_engine::Engine;
use nearside_engine::contracts::{CaptionRequest, MediaInput, ProviderType, non_empty};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use serde_json::json;

struct Captioner(ProviderType);

#[async_trait]
impl Provider for Captioner {
    fn declare(&self) -> Declaration {
        Declaration::of::<CaptionRequest>(self.0.as_str(), self.0)
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let caption = attempt.typed::<CaptionRequest>()?;
        if self.0 == ProviderType::Cloud {
            let image = attempt.inputs()[0].read().expect("the image is in memory");
            caption.send(String::from_utf8_lossy(&image).into()).await;
            caption.send(caption.request().image.media_type.to_string()).await;
        }
        Ok(Completion::default())
    }
}

#[tokio::test]
async fn a_new_kind_is_routed_checked_and_kept_private() {
    let [local, cloud] = [ProviderType::Local, ProviderType::Cloud].map(Captioner);
    let engine = Engine::builder().provider(local).provider(cloud).build().unwrap();
    let request = CaptionRequest::new(MediaInput::new(non_empty!("image/png"), non_empty!("Y2F0")));

    let result = engine.run(request.clone()).await.unwrap();
    assert_eq!(result.text(), Some("cat image/png"));
    assert_eq!(result.provenance.unwrap().attempt_count, 2);

    let (mut private, mut misplaced) = (request.clone(), request);
    private.constraints = serde_json::from_value(json!({"privacy": "local_required"})).unwrap();
    assert_eq!(engine.run(private).await.unwrap_err().to_string(), "local: the caption is empty");
    misplaced.extra.insert("privacy", json!("local_required"));
    assert!(engine.run(misplaced).await.unwrap_err().is_invalid_request());
}
