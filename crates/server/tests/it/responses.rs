use std::time::Duration;

use insta::assert_snapshot;
use nearside_engine::contracts::FinishReason;
use nearside_engine::provider::{Completion, ProviderError};
use nearside_engine::testing::Step;
use serde_json::{Value, json};

use crate::support::*;

fn weather() -> Value {
    json!([{"type": "function", "name": "weather", "parameters": {"type": "object"}}])
}

#[tokio::test]
async fn an_answer_is_a_response_or_its_events() {
    let whole = App::of(&[&device().plays(hello())]).post(RESPONSES, json!({})).await;
    let caller = App::of(&[&device().plays(two_calls())]);
    let request = json!({"tools": weather(), "stream": true, "parallel_tool_calls": false});
    assert_snapshot!([whole.stable(), caller.post(RESPONSES, request).await.stable()].join("\n\n"));
}

#[tokio::test]
async fn items_become_the_turns_of_a_chat() {
    let provider = device().says("{}");
    let call =
        |id| json!({"type": "function_call", "call_id": id, "name": "weather", "arguments": "{}"});
    let request = json!({
        "instructions": "Be brief.",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "Weather?"}]},
            {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hm."}], "encrypted_content": "gAAA"},
            {"type": "message", "id": "m", "role": "assistant", "content": [{"type": "output_text", "text": "Wait.", "annotations": []}]},
            call("c1"),
            call("c2"),
            {"type": "function_call_output", "call_id": "c1", "output": "Rain"},
            {"type": "function_call_output", "call_id": "c2", "output": [{"type": "input_text", "text": "Sun"}]},
        ],
        "tools": weather(),
        "text": {"format": {"type": "json_schema", "name": "a", "description": "For a child.", "strict": false, "schema": {"type": "object"}}},
        "max_output_tokens": 9, "reasoning": {"effort": "high", "summary": "auto"}, "presence_penalty": -1, "store": true, "previous_response_id": null, "include": ["reasoning.encrypted_content"],
    });
    let reply = App::of(&[&provider]).post(RESPONSES, request).await;
    assert_eq!((reply.status, reply.header("x-nearside-ignored")), (200, "reasoning.summary"));
    assert_snapshot!(format!("{:#}", received(&provider)));
}

#[tokio::test]
async fn what_needs_state_or_more_than_text_is_refused_by_name() {
    let item = |item: Value| json!({"input": [item]});
    let cases = [
        (json!({"previous_response_id": "resp_1"}), "previous_response_id"),
        (json!({"conversation": "conv_1"}), "conversation"),
        (json!({"background": true}), "background"),
        (json!({"prompt": {"id": "p"}}), "prompt"),
        (json!({"tools": [{"type": "file_search"}]}), "tools[0]"),
        (
            json!({"tools": [{"type": "web_search"}], "tool_choice": {"type": "web_search"}}),
            "tool_choice",
        ),
        (
            item(json!({"role": "user", "content": [{"type": "input_image", "image_url": "x"}]})),
            "input[0].content[0]",
        ),
        (item(json!({"type": "computer_call"})), "input[0]"),
        (item(json!({"type": "item_reference", "id": "msg_1"})), "input[0]"),
    ];
    let app = App::of(&[&device().says("No")]);
    for (request, param) in cases {
        assert_eq!(
            app.post(RESPONSES, request).await.error(),
            format!("400 unsupported_parameter {param}")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_recent_item_can_be_referred_to_unless_it_was_not_to_be_stored() {
    for (stream, store, minutes, status) in [
        (false, true, 59, 200),
        (true, true, 59, 200),
        (false, true, 61, 400),
        (true, false, 0, 400),
    ] {
        let provider = device().plays(two_calls()).says("Done.");
        let app = App::of(&[&provider]);
        let first = app
            .post(RESPONSES, json!({"tools": weather(), "stream": stream, "store": store}))
            .await;
        let response = first.response();
        assert_eq!(response["store"], store);
        let items = response["output"].as_array().unwrap().iter();
        let input: Vec<_> =
            items.map(|item| json!({"type": "item_reference", "id": item["id"]})).collect();

        tokio::time::advance(Duration::from_secs(60 * minutes)).await;
        let other_key = [("authorization", "Bearer other")];
        assert_eq!(app.post_with(RESPONSES, &other_key, json!({"input": input})).await.status, 400);
        assert_eq!(app.post(RESPONSES, json!({"input": input})).await.status, status);
        if status == 200 {
            let turn = &received(&provider)["chat"]["messages"][0];
            assert_eq!(
                (&turn["content"], &turn["toolCalls"][1]["arguments"]["city"]),
                (&json!("Checking."), &json!("Rome"))
            );
        }
    }
}

#[tokio::test]
async fn a_response_that_is_cut_short_or_fails_says_so() {
    let cases = [
        (
            Step::Complete(Completion::new(FinishReason::Length)),
            ["response.output_item.done", "response.incomplete"],
        ),
        (Step::Fail(ProviderError::unavailable("gone")), ["error", "response.failed"]),
    ];
    for (ending, expected) in cases {
        let app = App::of(&[&device().plays([Step::text("Half"), ending])]);
        let events = app.post(RESPONSES, json!({"stream": true})).await.events();
        let [.., before, last] = &events[..] else { panic!() };
        assert_eq!([&before["type"], &last["type"]], expected);
        assert_eq!(last["response"]["status"], expected[1].trim_start_matches("response."));
    }
}

#[tokio::test]
async fn a_response_has_the_members_that_openais_schema_requires() {
    let tool = json!({"type": "function", "name": "now"});
    let request = json!({"tools": [tool], "metadata": {"job": "7"}});
    let response = App::of(&[&device().says("Hi")]).post(RESPONSES, request).await.response();
    assert_eq!(response["metadata"], json!({"job": "7"}));
    let echoed = json!({"type": "function", "name": "now", "parameters": null, "strict": null});
    assert_eq!(response["tools"], json!([echoed]));
}
