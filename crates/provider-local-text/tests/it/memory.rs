//! A model that is too large for the machine.

use std::sync::{Arc, Mutex};

use nearside_provider_local_text::{Backend, LocalText, Model, Store};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::tiny::TEMPLATE;

#[tokio::test]
async fn it_is_refused_from_its_settings_with_the_size_that_would_fit() {
    let (cache, hub) =
        (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let store = Store::at(cache.path()).endpoint(format!("http://{}", hub.local_addr().unwrap()));
    let asked = Arc::new(Mutex::new(String::new()));
    let log = Arc::clone(&asked);
    tokio::spawn(async move {
        while let Ok((mut connection, _)) = hub.accept().await {
            let mut head = [0; 4096];
            let length = connection.read(&mut head).await.unwrap();
            let line = String::from_utf8_lossy(&head[..length]).lines().next().unwrap().to_owned();
            let (status, body) = match line.split([' ', '/']).nth_back(2).unwrap() {
                "config.json" => (
                    200,
                    json!({
                        "model_type": "llama", "vocab_size": 32_000, "hidden_size": 65_536, "intermediate_size": 262_144,
                        "num_hidden_layers": 1000, "num_attention_heads": 64,
                    }),
                ),
                "tokenizer_config.json" => (200, json!({"chat_template": TEMPLATE})),
                _ => (404, json!({})),
            };
            let (body, commit) = (body.to_string(), "a".repeat(40));
            let etag =
                String::from_iter(Sha256::digest(&body).iter().map(|it| format!("{it:02x}")));
            let code = if status == 404 { "x-error-code: EntryNotFound\r\n" } else { "" };
            let head = format!(
                "HTTP/1.1 {status} X\r\nx-repo-commit: {commit}\r\netag: {etag}\r\n{code}connection: close\r\ncontent-length: {}\r\n\r\n",
                body.len()
            );
            let body = if line.starts_with("HEAD") { "" } else { &body };
            log.lock().unwrap().push_str(&line);
            connection.write_all((head + body).as_bytes()).await.ok();
        }
    });
    let provider = LocalText::builder("huge")
        .model(Model::hub("a/huge"))
        .store(store)
        .backend(Backend::Candle);
    let error = provider.auto_download(true).build().gguf_path().await.unwrap_err().to_string();
    assert!(
        error.contains("a/huge: the model needs 730") && error.contains("would fit"),
        "{error}"
    );
    assert!(!asked.lock().unwrap().contains("safetensors"));
}
