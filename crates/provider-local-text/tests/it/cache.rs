//! What is kept of a model, and the caches of older releases.

use std::fs;
use std::path::Path;

use nearside_engine::contracts::ProviderReadiness;
use nearside_provider_local_text::{LocalText, Quantization, Store};
use tempfile::TempDir;

use crate::harness::{ask, engine, greedy, readiness, small};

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
    let offline = small().store(offline(cache.path()));
    offline.clone().quantization(Quantization::Q8).build().gguf_path().await.unwrap();
    assert_eq!(weights_in(&store).len(), 3);
    kept.discard_original().await.unwrap();
    assert_eq!(weights_in(&store), ["model-q8_0-v2.gguf", "model-q4_k-v2.gguf"]);
    let four_bits = engine(offline.quantization(Quantization::Q4));
    let answer = ask(&four_bits, &["What is the capital of France?"], greedy(8)).await.unwrap();
    assert!(answer.text.contains("Paris"), "{answer:?}");

    store.remove(&store.models().unwrap()[0].files).unwrap();
    assert_eq!(store.models().unwrap(), []);
    small().store(store.clone()).build().gguf_path().await.unwrap();
    assert_eq!(weights_in(&store), ["model-q8_0-v2.gguf"]);
}

/// The first release kept the original beside its conversion. The second could delete it.
#[tokio::test]
async fn a_cache_with_an_outdated_conversion_answers_offline() {
    let cache = TempDir::new().unwrap();
    let store = Store::from_env().folder(cache.path());
    let current =
        small().store(store.clone()).keep_original(true).build().gguf_path().await.unwrap();
    for left in [&["model.safetensors", "model-q8_0-v2.gguf"][..], &["model-q8_0-v2.gguf"]] {
        for extension in ["gguf", "gguf.receipt"] {
            let outdated = current.with_file_name("model-q8_0-v1").with_extension(extension);
            fs::rename(current.with_extension(extension), outdated).unwrap();
        }
        let provider = small().store(offline(cache.path())).auto_download(false);
        let engine = engine(provider.clone());
        assert_eq!(readiness(&engine).await, Ok(ProviderReadiness::Cold));
        let answer = ask(&engine, &["What is the capital of France?"], greedy(8)).await.unwrap();
        assert!(answer.text.contains("Paris"), "{answer:?}");
        assert_eq!(weights_in(&store), left);
        provider.build().discard_original().await.unwrap();
    }
    let default = engine(LocalText::builder("local").store(offline(cache.path())));
    assert_eq!(readiness(&default).await, Ok(ProviderReadiness::NotPrepared));
}
