//! Ollama's API.

use nearside_engine::contracts::{FinishReason, ProviderType};
use nearside_engine::provider::{Completion, ProviderError};
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::{Value, json};

use crate::support::*;

fn weather() -> Value {
    let properties = json!({"city": {"type": "string, integer", "description": null}, "unit": {"type": "", "default": null}});
    let parameters = json!({"type": "object", "required": null, "properties": properties});
    json!([{"type": "function", "function": {"name": "weather", "parameters": parameters}}])
}

#[tokio::test]
async fn a_request_reaches_the_provider_whole_and_each_result_finds_its_call() {
    let provider = device().says("{}");
    let call = |name: &str| json!({"function": {"name": name, "arguments": {"city": "Oslo"}}});
    let request = json!({
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi", "images": []},
            {"role": "assistant", "thinking": "Hm.", "tool_calls": [call("weather"), call("time"), call("weather")]},
            {"role": "tool", "tool_name": "time", "content": "2"},
            {"role": "tool", "tool_name": "weather", "content": "1"},
            {"role": "tool", "content": "3"},
            {"role": "tool", "tool_name": "unasked", "content": "4"},
        ],
        "tools": weather(), "format": {"type": "object"}, "think": "high", "keep_alive": "5m", "stream": false,
        "options": {"num_predict": 50, "temperature": 0, "seed": 7, "stop": ["END"], "num_ctx": 8192},
    });
    let reply = App::of(&[&provider]).post(OLLAMA_CHAT, request).await;
    assert_eq!(reply.header("x-nearside-ignored"), "options.num_ctx, keep_alive");
    insta::with_settings!({sort_maps => true}, { insta::assert_json_snapshot!(received(&provider)) });

    let unlimited = json!({"system": "Be brief.", "format": "json", "options": {"num_predict": -1, "seed": -1}});
    App::of(&[&provider]).post(GENERATE, unlimited).await;
    let request = received(&provider);
    assert_eq!(
        (&request["generation"], &request["chat"]["responseFormat"]),
        (&json!({}), &json!({"type": "json"}))
    );
    assert_eq!(
        request["chat"]["messages"],
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}])
    );
}

#[tokio::test(start_paused = true)]
async fn an_answer_is_one_object_or_lines() {
    let mut shown = String::new();
    for stream in [false, true] {
        let wait = || Step::Wait(std::time::Duration::from_millis(10));
        let [first, second, end] = hello();
        let slow = App::of(&[&device().plays([wait(), first, wait(), wait(), second, end])]);
        let caller = App::of(&[&device().plays(two_calls())]);
        for reply in [
            slow.post(GENERATE, json!({"stream": stream})).await,
            caller.post(OLLAMA_CHAT, json!({"tools": weather(), "stream": stream})).await,
            thinker().post(OLLAMA_CHAT, json!({"stream": stream})).await,
            thinker().post(OLLAMA_CHAT, json!({"messages": [], "stream": stream})).await,
            thinker()
                .post(GENERATE, json!({"prompt": "", "keep_alive": 0, "stream": stream}))
                .await,
        ] {
            let lines = if stream { reply.lines() } else { vec![reply.json()] };
            for (line, text) in lines.iter().zip(reply.text().lines()) {
                shown += &(text.replace(line["created_at"].as_str().unwrap(), "TIME") + "\n");
            }
            shown += "\n";
        }
    }
    insta::assert_snapshot!(shown);
}

#[tokio::test]
async fn an_answer_that_is_not_whole_does_not_end_with_stop() {
    for reason in [FinishReason::Length, FinishReason::Error] {
        let app =
            App::of(&[&device().plays([Step::text("a"), Step::Complete(Completion::new(reason))])]);
        assert_eq!(
            app.post(OLLAMA_CHAT, json!({})).await.lines().pop().unwrap()["done_reason"],
            "length"
        );
    }
    let app = App::of(&[
        &device().plays([Step::text("a"), Step::Fail(ProviderError::unavailable("down"))])
    ]);
    let lines = app.post(OLLAMA_CHAT, json!({})).await.lines();
    assert_eq!(lines[1..], [json!({"error": "device: down", "code": "provider_failed"})]);
}

#[tokio::test]
async fn what_would_change_the_answer_is_refused_by_name() {
    let provider = device().says("Hi");
    for (route, more, expected) in [
        (GENERATE, json!({"raw": true}), "unsupported_parameter raw"),
        (GENERATE, json!({"suffix": "}"}), "unsupported_parameter suffix"),
        (GENERATE, json!({"context": [1, 2]}), "unsupported_parameter context"),
        (GENERATE, json!({"images": ["AA=="]}), "unsupported_parameter images"),
        (GENERATE, json!({"tools": weather()}), "invalid_request tools"),
        (OLLAMA_CHAT, json!({"prompt": "Hi"}), "invalid_request prompt"),
        (OLLAMA_CHAT, json!({"format": "xml"}), "invalid_request format"),
        (
            OLLAMA_CHAT,
            json!({"options": {"temperature": "warm"}}),
            "invalid_request options.temperature",
        ),
        (
            OLLAMA_CHAT,
            json!({"messages": [{"role": "user", "images": ["AA=="]}]}),
            "unsupported_parameter messages[0].images",
        ),
        (
            OLLAMA_CHAT,
            json!({"messages": [{"role": "tool", "content": "1"}]}),
            "invalid_request messages[0]",
        ),
    ] {
        assert_eq!(
            App::of(&[&provider]).post(route, more).await.error(),
            format!("400 {expected}")
        );
    }
    assert!(provider.calls().is_empty());
}

#[tokio::test]
async fn the_names_that_have_a_route_are_listed_and_shown() {
    let plain = ScriptedProvider::text("plain", ProviderType::Local);
    let app =
        App::of(&[&device(), &plain, &ScriptedProvider::speech("voice", ProviderType::Local)]);
    let listed = app.get("/api/tags").await.json();
    let names = Vec::from_iter(listed["models"].as_array().unwrap().iter().map(|it| &it["name"]));
    assert_eq!(names, ["auto", "device", "plain"]);
    for (asked, expected) in [
        (json!({"model": "auto:latest"}), json!(["completion", "tools"])),
        (json!({"model": "", "name": "plain"}), json!(["completion"])),
    ] {
        assert_eq!(
            app.send("POST /api/show", &[], asked.to_string()).await.json()["capabilities"],
            expected
        );
    }
    let missing = app.send("POST /api/show", &[], r#"{"model": "llama3"}"#).await;
    assert_eq!(missing.error(), "404 model_not_found");
}
