//! Anthropic's Messages API.

use nearside_engine::contracts::{FinishReason, WarningCode};
use nearside_engine::host::Secret;
use nearside_engine::provider::{Completion, ProviderError};
use nearside_engine::testing::Step;
use nearside_server::Server;
use serde_json::{Value, json};

use crate::support::*;

fn weather() -> Value {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    json!({"name": "weather", "description": "Tells.", "input_schema": schema})
}

#[tokio::test]
async fn an_agents_request_reaches_the_provider_whole() {
    let provider = device().says("{}");
    let text =
        |text: &str| json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
    let call =
        |id: &str| json!({"type": "tool_use", "id": id, "name": "weather", "input": {"city": id}});
    let document = json!({"type": "document", "title": "Plan", "source": {"type": "text", "media_type": "text/plain", "data": "Go north."}});
    let request = json!({
        "system": [text("x-anthropic-billing-header: cch=1f3a2;"), text("Be brief."), text("Be kind.")],
        "messages": [
            {"role": "user", "content": [document, text("Where is it warm?")]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": ""}, {"type": "redacted_thinking", "data": "x"}, text("Checking."), call("Oslo")]},
            {"role": "assistant", "content": [call("Rome")]},
            {"role": "user", "content": [
                text("Hurry."),
                {"type": "tool_result", "tool_use_id": "Oslo", "content": [text("Cold")]},
                {"type": "tool_result", "tool_use_id": "Rome", "content": "no station", "is_error": true},
            ]},
            {"role": "system", "content": "It is Monday."},
        ],
        "tools": [weather(), {"type": "web_search_20250305", "name": "web_search"}],
        "tool_choice": {"type": "auto", "disable_parallel_tool_use": true},
        "thinking": {"type": "enabled", "budget_tokens": 31_999},
        "output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}},
        "temperature": 0.5, "top_k": 5, "stop_sequences": ["END"], "metadata": {"user_id": "u"},
    });
    let reply = App::of(&[&provider]).post(MESSAGES, request).await;
    assert!(["metadata", "top_k"].iter().all(|it| reply.header("x-nearside-ignored").contains(it)));
    assert_eq!(reply.json()["warnings"][0]["code"], "tool_unavailable");
    insta::with_settings!({sort_maps => true}, { insta::assert_json_snapshot!(received(&provider)) });
}

#[tokio::test]
async fn an_answer_is_a_message_or_its_events() {
    let mut shown = Vec::new();
    for stream in [false, true] {
        let caller = App::of(&[&device().plays(two_calls())]);
        shown.push(
            caller.post(MESSAGES, json!({"tools": [weather()], "stream": stream})).await.stable(),
        );
        shown.push(
            thinker()
                .post(MESSAGES, json!({"thinking": {"type": "adaptive"}, "stream": stream}))
                .await
                .stable(),
        );
    }
    insta::assert_snapshot!(shown.join("\n\n"));
}

#[tokio::test]
async fn a_model_thinks_only_if_it_is_asked_to() {
    for (more, effort, first_block) in [
        (json!({}), json!("none"), "text"),
        (
            json!({"thinking": {"type": "disabled"}, "output_config": {"effort": "max"}}),
            json!("none"),
            "text",
        ),
        (json!({"thinking": {"type": "enabled", "budget_tokens": 1024}}), json!("low"), "thinking"),
        (json!({"thinking": {"type": "adaptive"}}), Value::Null, "thinking"),
        (
            json!({"thinking": {"type": "adaptive", "display": "omitted"}, "output_config": {"effort": "high"}}),
            json!("high"),
            "text",
        ),
    ] {
        let provider = device().says("Hi");
        App::of(&[&provider]).post(MESSAGES, more.clone()).await;
        assert_eq!(received(&provider)["generation"]["reasoningEffort"], effort, "{more}");
        assert_eq!(thinker().post(MESSAGES, more).await.json()["content"][0]["type"], first_block);
    }
}

#[tokio::test]
async fn each_ending_has_its_stop_reason() {
    for (completion, expected) in [
        (Completion::default(), json!(["end_turn", null])),
        (Completion::default().with_stop_sequence("END"), json!(["stop_sequence", "END"])),
        (Completion::new(FinishReason::Length), json!(["max_tokens", null])),
        (Completion::new(FinishReason::Error), json!(["refusal", null])),
        (Completion::default().with_warning(WarningCode::Refusal, "no"), json!(["refusal", null])),
    ] {
        let app = App::of(&[&device().plays([Step::text("a"), Step::Complete(completion)])]);
        let whole = app.post(MESSAGES, json!({})).await.json();
        let events = app.post(MESSAGES, json!({"stream": true})).await.events();
        for end in [&whole, &events[events.len() - 2]["delta"]] {
            assert_eq!(json!([end["stop_reason"], end["stop_sequence"]]), expected);
        }
    }
}

#[tokio::test]
async fn what_would_change_the_answer_is_refused_by_name() {
    let provider = device().says("Hi");
    let user = |content: Value| json!({"messages": [{"role": "user", "content": [content]}]});
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}});
    for (more, expected) in [
        (json!({"max_tokens": null}), "invalid_request max_tokens"),
        (json!({"messages": []}), "invalid_request messages"),
        (
            json!({"messages": [{"role": "tool", "content": "a"}]}),
            "invalid_request messages[0].role",
        ),
        (user(image.clone()), "unsupported_parameter messages[0].content[0]"),
        (
            user(json!({"type": "tool_result", "tool_use_id": "a", "content": [image]})),
            "unsupported_parameter messages[0].content[0].content[0]",
        ),
        (user(json!({"type": "tool_result", "tool_use_id": "a"})), "invalid_request messages"),
        (
            user(json!({"type": "document", "source": {"type": "base64", "data": "AA=="}})),
            "unsupported_parameter messages[0].content[0]",
        ),
        (
            json!({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "{"}]}),
            "unsupported_parameter messages[1]",
        ),
        (
            json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
            "unsupported_parameter tools[0]",
        ),
        (
            json!({"tools": [weather(), {"type": "bash_20250124", "name": "bash"}]}),
            "unsupported_parameter tools[1]",
        ),
        (
            json!({"tools": [weather()], "tool_choice": {"type": "tool", "name": "other"}}),
            "invalid_request tool_choice",
        ),
        (json!({"thread": {"type": "create"}}), "unsupported_parameter thread"),
        (json!({"inference_geo": "eu"}), "unsupported_parameter inference_geo"),
    ] {
        let reply = App::of(&[&provider]).post(MESSAGES, more).await;
        assert_eq!(reply.error(), format!("400 {expected}"));
        assert_eq!(
            (&reply.json()["type"], &reply.json()["error"]["type"]),
            (&json!("error"), &json!("invalid_request_error"))
        );
    }
    assert!(provider.calls().is_empty());
}

#[tokio::test]
async fn a_failure_has_anthropics_type_and_ends_a_stream_with_an_event() {
    let pause = std::time::Duration::from_secs(1);
    for (error, status, kind, opening) in [
        (ProviderError::too_long("long"), 400, "invalid_request_error", "prompt is too long"),
        (ProviderError::busy("full", pause), 429, "rate_limit_error", "device: full"),
        (ProviderError::unavailable("down"), 503, "api_error", "device: down"),
    ] {
        let reply = App::of(&[&device().plays([Step::Fail(error.clone())])])
            .post(MESSAGES, json!({}))
            .await;
        let late = App::of(&[&device().plays([Step::text("a"), Step::Fail(error)])]);
        let last = late.post(MESSAGES, json!({"stream": true})).await.events().pop().unwrap();
        assert_eq!(reply.status, status);
        for body in [reply.json(), last] {
            assert_eq!(body["error"]["type"], kind);
            assert!(body["error"]["message"].as_str().unwrap().starts_with(opening), "{body}");
        }
    }
}

#[tokio::test]
async fn either_header_carries_the_key_and_every_new_route_needs_it() {
    let engine = builder(&[&device().says("Hi")]).build().unwrap();
    let app = App::new(Server::new(engine).api_key(&Secret::new("sesame")));
    for (headers, status) in [
        (&[][..], 401),
        (&[("x-api-key", "other")], 401),
        (&[("x-api-key", "sesame")], 200),
        (&[("x-api-key", "other"), ("authorization", "Bearer sesame")], 200),
        (&[("x-api-key", "sesame"), ("origin", "https://page.example")], 403),
        (&[("x-api-key", "sesame"), ("host", "page.example")], 403),
    ] {
        for route in [MESSAGES, COUNT_TOKENS, OLLAMA_CHAT, GENERATE] {
            assert_eq!(
                app.post_with(route, headers, json!({})).await.status,
                status,
                "{route} {headers:?}"
            );
        }
        for line in ["GET /api/tags", "GET /api/version", "GET /metrics"] {
            assert_eq!(app.send(line, headers, ()).await.status, status, "{line} {headers:?}");
        }
    }
    let refused =
        app.send("GET /v1/models", &[("anthropic-version", "2023-06-01")], ()).await.json();
    assert_eq!(
        (&refused["type"], &refused["error"]["type"]),
        (&json!("error"), &json!("authentication_error"))
    );
}

#[tokio::test]
async fn tokens_are_counted_on_the_device_or_else_estimated_and_nobody_is_asked() {
    let reply = thinker().post(COUNT_TOKENS, json!({"system": "Be very brief."})).await;
    assert_eq!(
        (reply.json(), reply.header("x-nearside-warning")),
        (json!({"input_tokens": 4}), "")
    );

    let far = cloud().says("Hi");
    let reply = App::of(&[&far]).post(COUNT_TOKENS, json!({"system": "word ".repeat(1000)})).await;
    assert!((1000..2000).contains(&reply.json()["input_tokens"].as_u64().unwrap()));
    assert!(reply.header("x-nearside-warning").starts_with("tokens_estimated"));
    assert!(far.calls().is_empty());
}
