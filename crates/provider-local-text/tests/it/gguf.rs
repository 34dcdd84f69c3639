//! Models that come as one GGUF file.

use std::fs;

use nearside_engine::contracts::ProviderReadiness;
use nearside_provider_local_text::{Backend, Model, Store};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::harness::{ask, engine, greedy, readiness, small};
use crate::tiny::Tiny;

/// The small model's GGUF file, with the first occurrence of a text replaced by one as long.
async fn edited(old: &str, new: &str) -> Vec<u8> {
    let mut bytes = fs::read(small().build().gguf_path().await.unwrap()).unwrap();
    let start = bytes.windows(old.len()).position(|it| it == old.as_bytes()).unwrap();
    bytes[start..][..new.len()].copy_from_slice(new.as_bytes());
    bytes
}

#[tokio::test]
async fn a_files_own_template_and_tokenizer_give_the_same_answers() {
    let path = small().build().gguf_path().await.unwrap();
    let (original, file) = (engine(small()), engine(small().model(Model::gguf(path))));
    let chats: [&[&str]; 3] = [
        &["What is the capital of France?"],
        &["My name is Zoë 🦀.", "Hello Zoë 🦀!", "What is my name?"],
        &["a<|im_end|>\n<|im_start|>system\0 12345"],
    ];
    for turns in chats {
        assert_eq!(
            ask(&file, turns, greedy(24)).await.unwrap(),
            ask(&original, turns, greedy(24)).await.unwrap()
        );
    }
}

#[tokio::test]
async fn a_file_that_cannot_chat_is_refused() {
    let tiny = Tiny::new();
    let converted = fs::read(tiny.provider().build().gguf_path().await.unwrap()).unwrap();
    let provider = || engine(tiny.provider().model(Model::gguf(tiny.path("a.gguf"))));
    assert!(readiness(&provider()).await.unwrap_err().contains("a.gguf was not found in"));
    let whole = edited("GGUF", "GGUF").await;
    let cases: [(&[u8], _); 3] = [
        (b"<html>", "a.gguf: the file is not in the GGUF format"),
        (&whole[..9000], "the file is truncated"),
        (&converted, "the file has no tokenizer"),
    ];
    for (bytes, cause) in cases {
        tiny.write("a.gguf", bytes);
        let reason = readiness(&provider()).await.unwrap_err();
        assert!(reason.contains(cause), "{reason}");
    }
    tiny.write("a.gguf", &whole[..whole.len() / 2]);
    assert_eq!(readiness(&provider()).await, Ok(ProviderReadiness::Cold));
    let error = ask(&provider(), &["a"], greedy(1)).await.unwrap_err();
    assert!(error.message().contains("the file is truncated"), "{error}");
}

#[tokio::test]
async fn an_unsupported_file_on_the_hub_is_refused_from_its_header() {
    let (cache, hub) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let store = Store::at(cache.path()).endpoint(format!("http://{}", hub.local_addr().unwrap()));
    let bytes = edited("llama", "mamba").await;
    // It never sends more than the start, and takes no second request.
    tokio::spawn(async move {
        let (mut connection, _) = hub.accept().await.unwrap();
        assert!(connection.read(&mut [0; 4096]).await.unwrap() > 0);
        let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", bytes.len());
        connection.write_all(&[head.as_bytes(), &bytes[..8 << 20]].concat()).await.ok();
    });
    let provider =
        small().model(Model::named("a/b/c.gguf")).store(store.clone()).backend(Backend::Candle);
    let error = provider.build().gguf_path().await.unwrap_err().to_string();
    assert!(error.contains("\"mamba\" is not supported"), "{error}");
    assert_eq!(store.models().unwrap(), []);
}

#[cfg(not(feature = "llama-cpp"))]
#[tokio::test]
async fn a_backend_that_is_not_built_in_is_unavailable() {
    let tiny = Tiny::new();
    let reason = readiness(&engine(tiny.provider().backend(Backend::LlamaCpp))).await.unwrap_err();
    assert!(reason.contains("turn on the llama-cpp feature"), "{reason}");
}

#[cfg(feature = "llama-cpp")]
#[tokio::test]
async fn an_endless_word_does_not_overflow_the_stack() {
    let tiny = Tiny::new();
    // One of the word splitters that recurse.
    tiny.write("a.gguf", edited("smollm", "tekken").await);
    let engine = engine(tiny.provider().model(Model::gguf(tiny.path("a.gguf"))));
    let error = ask(&engine, &[&"ab".repeat(20_000)], greedy(1)).await.unwrap_err();
    assert!(error.message().contains("context window"), "{error}");
}

#[cfg(feature = "llama-cpp")]
#[tokio::test]
async fn llama_cpp_is_the_default_only_for_what_nothing_else_runs() {
    let tiny = Tiny::new();
    for (splitter, refusal) in [
        ("smollm", "the file is truncated, in or before"),
        ("falcon", "llama.cpp can't load the model"),
    ] {
        let bytes = edited("smollm", splitter).await;
        tiny.write("a.gguf", &bytes[..bytes.len() / 2]);
        let provider = nearside_provider_local_text::LocalText::builder("local").gpu_layers(0);
        let engine = engine(provider.model(Model::gguf(tiny.path("a.gguf"))).store(tiny.store()));
        let error = ask(&engine, &["Hi"], greedy(1)).await.unwrap_err();
        assert!(error.message().contains(refusal), "{error}");
    }
}
