//! A scripted Ollama, which answers whatever the prompt's length. `tests/` has the real one.

use nearside_contracts::ErrorCode;
use serde_json::json;

use crate::server::{Reply, Server};
use crate::support::{DONE, ask, cloud, engine, event, failure, sse};

#[tokio::test]
async fn a_prompt_past_the_window_is_an_error_and_an_answer_ends_at_the_window() {
    let read = |tokens: u64| Reply::json(200, json!({ "prompt_eval_count": tokens }));
    let hidden = || failure(404, json!("no such page"));
    for (trial, words, limit) in [
        (read(40), 30, Some(json!(52))),
        (read(100), 30, None),
        (failure(400, json!("the input length exceeds the context length")), 30, None),
        (hidden(), 30, Some(json!(null))),
        (hidden(), 300, None),
    ] {
        let server = Server::answering(move |call| match &*call.path {
            "/api/chat" if call.body["truncate"] == false => trial.clone(),
            "/api/ps" => Reply::json(200, json!({"models": [{"name": "m:latest", "context_length": 100}]})),
            _ => {
                let choices = json!([{ "delta": { "content": "Hi" } }]);
                let chunk = json!({"system_fingerprint": "fp_ollama", "choices": choices, "usage": {"prompt_tokens": 100}});
                sse().send(event(chunk) + DONE)
            }
        })
        .await;
        let request = ask(json!({ "prompt": "word ".repeat(words) }));
        match engine([cloud("a", &server)]).run(request).await {
            Ok(result) => {
                assert_eq!(result.text(), Some("Hi"));
                assert_eq!(Some(&server.calls().pop().unwrap().body["max_tokens"]), limit.as_ref());
            }
            Err(error) => assert_eq!((error.code(), limit), (Some(ErrorCode::InputTooLong), None)),
        }
    }
}
