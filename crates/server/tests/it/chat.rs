use insta::assert_snapshot;
use nearside_engine::contracts::{FinishReason, ProviderType};
use nearside_engine::provider::{Completion, ProviderError};
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_server::Server;
use serde_json::{Value, json};

use crate::support::*;

fn weather() -> Value {
    json!([{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}, "strict": true}}])
}

#[tokio::test]
async fn an_answer_is_a_completion_or_its_chunks() {
    let (talker, caller) =
        (App::of(&[&device().plays(hello())]), App::of(&[&device().plays(two_calls())]));
    let replies = [
        talker.post(CHAT, json!({})).await,
        talker.post(CHAT, json!({"stream": true, "stream_options": {"include_usage": true}})).await,
        caller.post(CHAT, json!({"tools": weather()})).await,
        caller
            .post(CHAT, json!({"tools": weather(), "stream": true, "parallel_tool_calls": false}))
            .await,
    ];
    replies.iter().for_each(|reply| assert_eq!(reply.responder(), ["device", "on_device"]));
    assert_snapshot!(replies.map(|reply| reply.stable()).join("\n\n"));
}

#[tokio::test]
async fn a_request_reaches_the_provider_whole() {
    let provider = device().says("{}");
    let call = json!({"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{\"city\": \"Oslo\"}"}});
    let request = json!({
        "model": "device",
        "messages": [
            {"role": "developer", "content": [{"type": "text", "text": "Be"}, {"type": "text", "text": "brief."}]},
            {"role": "user", "content": "Weather?", "name": "ada"},
            {"role": "assistant", "content": null, "refusal": null, "audio": null, "reasoning_content": "Hm.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c1", "content": [{"type": "text", "text": "Rain"}]},
        ],
        "tools": weather(),
        "tool_choice": "none",
        "response_format": {"type": "json_schema", "json_schema": {"name": "a", "description": "For a child.", "strict": true, "schema": {"type": "object"}}},
        "max_tokens": 1, "max_completion_tokens": 9, "temperature": 0.5, "top_p": 1, "seed": -3, "stop": "END",
        "n": 1, "logprobs": false, "logit_bias": {}, "presence_penalty": 0, "frequency_penalty": 0.5, "reasoning_effort": "none", "user": "u", "töp_k": 4,
    });
    let reply = App::of(&[&provider]).post(CHAT, request).await;
    assert_eq!((reply.status, reply.header("x-nearside-ignored")), (200, "user, t%C3%B6p_k"));
    assert_snapshot!(format!("{:#}", received(&provider)));
}

#[tokio::test]
async fn a_provider_of_plain_text_serves_a_plain_chat() {
    let app = App::of(&[&ScriptedProvider::text("plain", ProviderType::Local).says("Yes")]);
    assert_eq!(app.post(CHAT, json!({"tools": [], "tool_choice": "auto"})).await.status, 200);
    assert_eq!(app.post(CHAT, json!({"tools": weather()})).await.error(), "503 no_route");
}

#[tokio::test]
async fn what_would_change_the_meaning_is_refused_by_name() {
    let saying = |message: Value| json!({"messages": [message]});
    let image = json!({"role": "user", "content": [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {"url": "x"}}]});
    let cases = [
        (json!({"n": 2}), "400 unsupported_parameter n"),
        (json!({"logit_bias": {"1": -100}}), "400 unsupported_parameter logit_bias"),
        (json!({"modalities": ["text", "audio"]}), "400 unsupported_parameter modalities"),
        (json!({"web_search_options": {}}), "400 unsupported_parameter web_search_options"),
        (json!({"functions": [{"name": "f"}]}), "400 unsupported_parameter functions"),
        (json!({"tools": [{"type": "file_search"}]}), "400 unsupported_parameter tools[0]"),
        (
            json!({"tool_choice": {"type": "allowed_tools"}}),
            "400 unsupported_parameter tool_choice",
        ),
        (saying(image), "400 unsupported_parameter messages[0].content[1]"),
        (saying(json!({"role": "wizard", "content": "x"})), "400 invalid_request messages[0].role"),
        (saying(json!({"role": "user"})), "400 invalid_request messages[0].content"),
        (
            saying(json!({"role": "user", "content": [{"type": "text", "text": 1}]})),
            "400 invalid_request messages[0].content[0].text",
        ),
        (
            saying(json!({"role": "tool", "content": "x", "tool_call_id": "none"})),
            "400 invalid_request messages",
        ),
        (json!({"messages": []}), "400 invalid_request messages"),
        (json!({"model": null}), "400 invalid_request model"),
        (json!({"temperature": 3}), "400 invalid_request temperature"),
        (json!({"presence_penalty": 3}), "400 invalid_request presence_penalty"),
        (json!({"reasoning_effort": "most"}), "400 invalid_request reasoning_effort"),
        (json!({"max_tokens": 0}), "400 invalid_request max_tokens"),
        (json!({"tool_choice": "required"}), "400 invalid_request tool_choice"),
        (
            json!({"response_format": {"type": "json_schema"}}),
            "400 invalid_request response_format.schema",
        ),
        (
            json!({"response_format": {"type": "json_schema", "json_schema": {"schema": {"type": 1}}}}),
            "400 invalid_request response_format",
        ),
        (json!({"model": "gpt-4o"}), "404 model_not_found model"),
    ];
    let provider = device().says("No");
    let app = App::of(&[&provider]);
    for (mut request, expected) in cases {
        assert_eq!(app.post(CHAT, request.clone()).await.error(), expected, "{request}");
        request["stream"] = true.into();
        assert_eq!(app.post(CHAT, request).await.error(), expected);
    }
    assert!(provider.calls().is_empty());
}

#[tokio::test]
async fn the_models_are_auto_the_profiles_and_the_providers() {
    let (device, cloud) = (device().says("D"), cloud().says("C"));
    let engine =
        builder(&[&device, &cloud]).profile("my/best", ["cloud", "device"]).build().unwrap();
    let app = App::new(Server::new(engine));
    let listed = app.get("/v1/models").await.json();
    let ids: Vec<_> =
        listed["data"].as_array().unwrap().iter().map(|it| it["id"].as_str().unwrap()).collect();
    assert_eq!(ids, ["auto", "my/best", "device", "cloud"]);
    for (model, provider) in ids.into_iter().zip(["device", "cloud", "device", "cloud"]) {
        assert_eq!(app.post(CHAT, json!({"model": model})).await.responder()[0], provider);
        assert_eq!(app.get(&format!("/v1/models/{model}")).await.json()["id"], model);
    }
    assert!(app.get("/v1/models/other").await.text().contains("auto, my/best, device, cloud"));
}

#[tokio::test]
async fn a_stream_names_who_answered_after_falling_back() {
    let failing = device().plays([Step::Fail(ProviderError::unavailable("down"))]);
    let app = App::of(&[&failing, &cloud().plays(hello())]);
    for route in [CHAT, RESPONSES, "/nearside/v1/stream"] {
        assert_eq!(app.post(route, json!({"stream": true})).await.responder(), ["cloud", "cloud"]);
    }
}

#[tokio::test]
async fn a_stream_ends_well_only_if_its_answer_did() {
    let cases = [
        (
            Step::Complete(Completion::new(FinishReason::Length)),
            "/choices/0/finish_reason",
            "length",
        ),
        (Step::Snapshot("Half more".to_owned()), "/choices/0/finish_reason", "stop"),
        (Step::Fail(ProviderError::unavailable("gone")), "/error/code", "provider_failed"),
        (Step::Snapshot("Other".to_owned()), "/error/code", "output_mismatch"),
    ];
    for (ending, pointer, expected) in cases {
        let app = App::of(&[&device().plays([Step::text("Half"), ending])]);
        let reply = app.post(CHAT, json!({"stream": true})).await;
        assert_eq!(reply.events().last().unwrap().pointer(pointer).unwrap(), expected);
        assert_eq!(reply.text().contains("[DONE]"), !pointer.contains("error"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_silent_stream_is_kept_alive() {
    let pause = Step::Wait(std::time::Duration::from_secs(40));
    let app = App::of(&[&device().plays([Step::text("A"), pause, Step::text("B")])]);
    assert_eq!(
        app.post(CHAT, json!({"stream": true})).await.text().matches(": keep-alive\n\n").count(),
        2
    );
}
