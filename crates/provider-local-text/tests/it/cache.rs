//! What is kept of a model, and the caches of older releases.

use std::fs;
use std::path::Path;

use nearside_engine::contracts::{ProviderReadiness, WarningCode};
use nearside_models::{Bundle, Error, Source};
use nearside_provider_local_text::{LocalText, Model, Quantization, Store};
use serde_json::json;
use tempfile::TempDir;

use crate::harness::{ask, engine, greedy, readiness, request, small};
use crate::tiny::Tiny;

fn weights_in(store: &Store) -> Vec<String> {
    let files = store.models().unwrap().into_iter().flat_map(|model| model.files);
    files.map(|file| file.name).filter(|name| name.starts_with("model")).collect()
}

fn offline(folder: &Path) -> Store {
    Store::at(folder).endpoint("not a URL")
}

#[tokio::test]
async fn the_original_goes_once_it_is_converted_unless_it_is_kept() {
    let cache = TempDir::new().unwrap();
    let store = Store::from_env().folder(cache.path());
    let kept =
        small().store(store.clone()).quantization(Quantization::Q4).keep_original(true).build();
    kept.gguf_path().await.unwrap();
    assert_eq!(weights_in(&store), ["model.safetensors", "model-q4_k-v2.gguf"]);

    // Another provider converts it again, but what that did not fetch is not its own to delete.
    small()
        .store(offline(cache.path()))
        .quantization(Quantization::Q8)
        .build()
        .gguf_path()
        .await
        .unwrap();
    assert_eq!(weights_in(&store).len(), 3);
    kept.discard_original().await.unwrap();
    assert_eq!(weights_in(&store), ["model-q8_0-v2.gguf", "model-q4_k-v2.gguf"]);
    let four_bits = engine(small().store(offline(cache.path())).quantization(Quantization::Q4));
    let answer = ask(&four_bits, &["What is the capital of France?"], greedy(8)).await.unwrap();
    assert!(answer.text.contains("Paris"), "{answer:?}");

    store.remove(&store.models().unwrap()[0].files).unwrap();
    assert_eq!(store.models().unwrap(), []);
    small().store(store.clone()).build().gguf_path().await.unwrap();
    assert_eq!(weights_in(&store), ["model-q8_0-v2.gguf"]);
}

#[tokio::test]
async fn a_first_conversion_is_used_unless_it_may_lack_the_head() {
    for (is_tied, expected) in [(false, "model-q8_0-v1.gguf"), (true, "model-q8_0-v2.gguf")] {
        let tiny = Tiny::new();
        tiny.set("config.json", json!({"tie_word_embeddings": is_tied}));
        let second = tiny.provider().build().gguf_path().await.unwrap();
        let bundle = Bundle::new(Source::folder(tiny.path(""))).file("config.json");
        let bundle = bundle
            .optional("tokenizer_config.json")
            .file("tokenizer.json")
            .file("model.safetensors");
        let (store, source) = (tiny.store(), second.clone());
        let copy = move |draft: &nearside_models::Draft| {
            fs::rename(source, draft.path()).map_err(Error::from)
        };
        store
            .derive(&store.find(&bundle).unwrap().unwrap(), "model-q8_0-v1.gguf", copy)
            .await
            .unwrap();

        let provider = tiny.provider().build();
        assert!(provider.gguf_path().await.unwrap().ends_with(expected));
        provider.discard_original().await.unwrap();
        assert!(tiny.path("model.safetensors").exists());
    }
}

#[tokio::test]
async fn the_older_default_answers_while_the_default_cannot_be_had() {
    let cache = TempDir::new().unwrap();
    let older = LocalText::builder("local").model(Model::smollm2_360m()).auto_download(true);
    older.store(Store::from_env().folder(cache.path())).build().gguf_path().await.unwrap();

    let provider = || LocalText::builder("local").store(offline(cache.path()));
    for auto_download in [false, true] {
        let engine = engine(provider().auto_download(auto_download));
        let result =
            engine.run(request(&["What is the capital of France?"], greedy(8))).await.unwrap();
        assert!(result.text().unwrap().contains("Paris"), "{result:?}");
        assert_eq!(
            *result.provenance.unwrap().reported_model.unwrap(),
            *"HuggingFaceTB/SmolLM2-360M-Instruct"
        );
        let warning = &result.warnings.unwrap()[0];
        assert_eq!(warning.code, WarningCode::OlderModel);
        assert!(warning.message.contains("nearside models pull ibm-granite/granite-4.0-350m"));
    }
    let by_name = engine(provider().model(Model::granite_4_350m()));
    assert_eq!(readiness(&by_name).await, Ok(ProviderReadiness::NotPrepared));
}
