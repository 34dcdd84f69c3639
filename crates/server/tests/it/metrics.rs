//! `/metrics`.

use nearside_engine::provider::ProviderError;
use nearside_engine::testing::Step;
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn requests_fallbacks_tokens_and_transfers_are_counted_without_a_clients_text() {
    let failing = device()
        .plays([Step::Fail(ProviderError::too_long("long"))])
        .plays([Step::text("a"), Step::Hang]);
    let app = App::of(&[&failing, &cloud().plays(hello())]);
    app.post(CHAT, json!({})).await;
    app.post(MESSAGES, json!({"model": "secret-name"})).await;
    let _running = app.open("POST /api/chat", &[], body(OLLAMA_CHAT, json!({})).to_string()).await;

    let reply = app.get("/metrics").await;
    assert!(reply.header("content-type").starts_with("text/plain; version=0.0.4"));
    let lines = Vec::from_iter(reply.text().lines().filter(|line| !line.contains("_bucket")));
    insta::assert_snapshot!(lines.join("\n"));
}
