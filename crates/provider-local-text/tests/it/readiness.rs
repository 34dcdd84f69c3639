//! The states that a model passes through.

use std::fs;
use std::path::Path;

use nearside_engine::Engine;
use nearside_engine::contracts::ProviderReadiness::{Cold, NotPrepared, Preparing, Ready};
use nearside_provider_local_text::{LocalText, Model, Quantization, Store};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::harness::{ask, engine, greedy, readiness, small};
use crate::tiny::Tiny;

/// The payloads of a preparation's events.
async fn prepare(engine: &Engine, allow_download: bool) -> Vec<Value> {
    let request = json!({"schemaVersion": "1.0", "allowDownload": allow_download});
    let mut stream = engine.prepare(serde_json::from_value(request).unwrap()).await.unwrap();
    let mut payloads = Vec::new();
    while let Some(event) = stream.next().await {
        payloads.push(serde_json::to_value(event).unwrap()["payload"].take());
    }
    payloads
}

fn item(payloads: &[Value]) -> &Value {
    &payloads.last().unwrap()["output"]["preparation"][0]
}

#[tokio::test]
async fn a_model_on_disk_is_cold_until_loaded_and_after_unloading_or_closing() {
    let tiny = Tiny::new();
    let provider = tiny.provider().build();
    let [first, second] =
        [(); 2].map(|()| Engine::builder().provider(provider.clone()).build().unwrap());
    assert_eq!(readiness(&first).await, Ok(Cold));
    assert_eq!(item(&prepare(&first, false).await)["status"], "prepared");
    assert_eq!(readiness(&second).await, Ok(Ready));
    assert!(second.unload("tiny").await);
    assert_eq!(readiness(&first).await, Ok(Cold));
    ask(&first, &["a"], greedy(1)).await.unwrap();
    first.close().await;
    assert_eq!(readiness(&second).await, Ok(Cold));
}

/// Zeroes the second half of a file, and keeps its size and date.
fn damage(path: &Path) {
    let file = fs::File::options().write(true).open(path).unwrap();
    let before = file.metadata().unwrap();
    file.set_len(before.len() / 2).and_then(|()| file.set_len(before.len())).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
}

#[tokio::test]
async fn a_damaged_conversion_is_made_again_as_it_was() {
    let tiny = Tiny::new();
    let path = tiny.provider().quantization(Quantization::Q4).build().gguf_path().await.unwrap();
    let (whole, loaded) = (fs::read(&path).unwrap(), engine(tiny.provider()));
    let expected = ask(&loaded, &["a"], greedy(4)).await.unwrap();
    assert_eq!(item(&prepare(&loaded, false).await)["status"], "already_ready");
    damage(&path);
    assert_eq!(item(&prepare(&loaded, false).await)["status"], "prepared");
    assert!(fs::read(&path).unwrap() == whole);
    if cfg!(unix) {
        damage(&path);
        assert_eq!(ask(&engine(tiny.provider()), &["a"], greedy(4)).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn damage_that_needs_a_download_is_named_until_it_is_repaired() {
    let cache = TempDir::new().unwrap();
    let provider = small().store(Store::from_env().folder(cache.path()));
    damage(&provider.clone().build().gguf_path().await.unwrap());
    let (engine, cause) = (engine(provider.auto_download(false)), "model-q8_0-v2.gguf is damaged");
    for _ in 0..2 {
        let payloads = prepare(&engine, false).await;
        assert!(item(&payloads)["reason"].as_str().unwrap().contains(cause), "{payloads:?}");
        let error = ask(&engine, &["a"], greedy(1)).await.unwrap_err();
        assert!(format!("{error:?}").contains(cause), "{error:?}");
    }
    assert_eq!(item(&prepare(&engine, true).await)["status"], "prepared");
    let answer = ask(&engine, &["What is the capital of France?"], greedy(8)).await.unwrap();
    assert!(answer.text.contains("Paris"), "{answer:?}");
}

#[tokio::test]
async fn an_absent_model_is_downloaded_only_when_allowed() {
    let (cache, hub) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let store = Store::at(cache.path()).endpoint(format!("http://{}", hub.local_addr().unwrap()));
    let provider = LocalText::builder("local").store(store);
    let error = provider.clone().build().gguf_path().await.unwrap_err();
    assert!(
        error.to_string().starts_with("ibm-granite/granite-4.0-350m is not on this device"),
        "{error}"
    );

    let engine = engine(provider);
    assert_eq!(readiness(&engine).await, Ok(NotPrepared));
    ask(&engine, &["a"], greedy(1)).await.unwrap_err();
    assert_eq!(item(&prepare(&engine, false).await)["status"], "skipped");
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);

    // The hub hangs up on every request, after holding the first for a while.
    let misbehave = async {
        let held = hub.accept().await.unwrap();
        assert_eq!(readiness(&engine).await, Ok(Preparing));
        drop(held);
        while hub.accept().await.is_ok() {}
    };
    let payloads = tokio::select! {
        payloads = prepare(&engine, true) => payloads,
        () = misbehave => panic!("the hub has stopped listening"),
    };
    assert_eq!(payloads[0]["totalBytes"], 711_965_633);
    assert!(payloads[0]["location"].as_str().unwrap().starts_with(cache.path().to_str().unwrap()));
    assert_eq!(item(&payloads)["status"], "failed");
    let reason = item(&payloads)["reason"].as_str().unwrap();
    assert!(reason.contains("could not download http://127.0.0.1:"), "{reason}");
    assert_eq!(readiness(&engine).await, Ok(NotPrepared));
}

#[tokio::test]
async fn a_prepared_model_needs_no_hub() {
    small().build().gguf_path().await.unwrap();
    let engine = engine(small().store(Store::from_env().endpoint("not a URL")));
    assert_eq!(item(&prepare(&engine, true).await)["status"], "prepared");
    assert_eq!(readiness(&engine).await, Ok(Ready));
}

#[tokio::test]
async fn another_architecture_is_refused_before_its_weights_are_downloaded() {
    let engine = engine(small().model(Model::hub("distilbert/distilgpt2")));
    let payloads = prepare(&engine, true).await;
    assert!(item(&payloads)["reason"].as_str().unwrap().contains("model_type \"gpt2\""));
    assert!(payloads.iter().all(|payload| payload["totalBytes"].is_null()), "{payloads:?}");
    assert!(readiness(&engine).await.unwrap_err().contains("model_type \"gpt2\""));
}
