//! Kinds of tool beside the plain function, and calls that come back.

use nearside_engine::provider::Completion;
use nearside_engine::tasks::chat::RawCall;
use nearside_engine::testing::Step;
use serde_json::{Value, json};

use crate::support::*;

fn calls(calls: impl IntoIterator<Item = RawCall>) -> [Step; 1] {
    [Step::Complete(calls.into_iter().fold(Completion::default(), Completion::with_call))]
}

/// The kinds of tool that Codex offers by default.
fn agent_tools() -> Value {
    let object = json!({"type": "object"});
    let grammar = json!({"type": "grammar", "syntax": "lark", "definition": "start: /.+/s"});
    json!([
        {"type": "function", "name": "list", "strict": false, "parameters": object},
        {"type": "custom", "name": "apply_patch", "description": "Edits files.", "format": grammar},
        {"type": "web_search", "external_web_access": false},
        {"type": "namespace", "name": "mcp__calendar__", "description": "A calendar.", "tools": [
            {"type": "function", "name": "list", "description": "Lists events.", "parameters": object},
            {"type": "function", "name": "find.the_first_free_slot_that_all_of_the_invited_people_have"},
        ]},
    ])
}

#[tokio::test]
async fn an_agents_tools_make_the_round_trip() {
    for stream in [false, true] {
        let made = [
            RawCall::new("c1", "apply_patch", r#"{"input": "*** Begin\n+\"a\""}"#),
            RawCall::new("c2", "mcp__calendar__list", r#"{"day": 3}"#),
        ];
        let provider = device().plays(calls(made)).says("Done.");
        let app = App::of(&[&provider]);
        let request =
            json!({"tools": agent_tools(), "stream": stream, "store": false, "reasoning": null});
        let first = app.post(RESPONSES, request).await;
        assert!(first.header("x-nearside-warning").starts_with("tool_unavailable: "));
        let output = first.response()["output"].take();
        let [patch, list] = [&output[0], &output[1]];
        assert_eq!(
            [&patch["type"], &patch["name"], &patch["input"]],
            ["custom_tool_call", "apply_patch", "*** Begin\n+\"a\""]
        );
        assert_eq!(
            [&list["namespace"], &list["name"], &list["arguments"]],
            ["mcp__calendar__", "list", r#"{"day":3}"#]
        );

        let input = json!([
            {"type": "additional_tools", "role": "developer", "tools": agent_tools()},
            patch,
            list,
            {"type": "custom_tool_call_output", "call_id": "c1", "output": "Patched"},
            {"type": "function_call_output", "call_id": "c2", "output": "None"},
        ]);
        assert_eq!(app.post(RESPONSES, json!({"input": input})).await.status, 200);
        insta::assert_snapshot!("round_trip", format!("{:#}", received(&provider)["chat"]));
    }
}

#[tokio::test]
async fn a_custom_tool_of_a_chat_completion_is_held_to_its_regular_expression() {
    let format = json!({"type": "grammar", "grammar": {"syntax": "regex", "definition": "a|b"}});
    let tools = json!([{"type": "custom", "custom": {"name": "pick", "format": format}}]);
    let provider = device()
        .plays([Step::tool_call("pick", r#"{"input": "ab"}"#)])
        .plays([Step::tool_call("pick", r#"{"input": "b"}"#)]);
    let app = App::of(&[&provider]);
    let choice = json!({"type": "custom", "custom": {"name": "pick"}});
    let request = json!({"tools": tools, "tool_choice": choice});
    assert_eq!(app.post(CHAT, request.clone()).await.error(), "422 output_mismatch");
    let message = app.post(CHAT, request).await.json()["choices"][0]["message"].take();
    assert_eq!(message["tool_calls"][0]["custom"], json!({"name": "pick", "input": "b"}));
    app.post(CHAT, json!({"tools": tools, "messages": [message]})).await;
    assert_eq!(
        received(&provider)["chat"]["messages"][0]["toolCalls"][0]["arguments"],
        json!({"input": "b"})
    );
}

#[tokio::test]
async fn a_calls_signature_comes_back_even_from_a_client_that_drops_it() {
    let signature = json!({"google": {"thought_signature": "c2ln"}});
    let call = RawCall::new("c1", "f", "{}")
        .with_provider_data(serde_json::from_value(signature.clone()).unwrap());
    let provider = device().plays(calls([call]));
    let app = App::of(&[&provider]);
    let tools = json!([{"type": "function", "name": "f"}]);
    let returned =
        || received(&provider)["chat"]["messages"][0]["toolCalls"][0]["providerData"].take();

    let message =
        app.post(CHAT, json!({"tools": tools})).await.json()["choices"][0]["message"].take();
    let chunks = app.post(CHAT, json!({"tools": tools, "stream": true})).await.events();
    assert_eq!(chunks[1]["choices"][0]["delta"]["tool_calls"][0]["extra_content"], signature);
    app.post(CHAT, json!({"tools": tools, "messages": [message]})).await;
    assert_eq!(returned(), signature);

    for stream in [false, true] {
        let output = app
            .post(RESPONSES, json!({"tools": tools, "stream": stream}))
            .await
            .response()["output"]
            .take();
        let bare =
            json!({"type": "function_call", "call_id": "c1", "name": "f", "arguments": "{}"});
        for input in
            [json!([output[1]]), json!([output[0], bare]), json!([{"id": output[1]["id"]}])]
        {
            assert_eq!(
                app.post(RESPONSES, json!({"tools": tools, "input": input})).await.status,
                200
            );
            assert_eq!(returned(), signature, "{input}");
        }
    }
}

/// A request to each API whose history has calls with these arguments.
fn with_earlier_calls(arguments: &[String], padding: usize) -> [(&'static str, Value); 2] {
    let numbered = || arguments.iter().enumerate().map(|(index, text)| (format!("c{index}"), text));
    let calls: Vec<_> = numbered()
        .map(|(id, text)| json!({"id": id, "function": {"name": "f", "arguments": text}}))
        .collect();
    let items: Vec<_> = numbered().map(|(id, text)| json!({"type": "function_call", "call_id": id, "name": "f", "arguments": text})).collect();
    let padding = vec![0; padding];
    [
        (
            CHAT,
            json!({"messages": [{"role": "assistant", "tool_calls": calls}], "padding": padding}),
        ),
        (RESPONSES, json!({"input": items, "padding": padding})),
    ]
}

#[tokio::test]
async fn arguments_that_are_no_object_stay_as_they_were_written() {
    let provider = device().says("Sorry.");
    let app = App::of(&[&provider]);
    for text in [r#"{"city": "Os"#, "[1]", "{}{}", &"[".repeat(1000)] {
        for (route, request) in with_earlier_calls(&[text.to_owned()], 0) {
            assert_eq!(app.post(route, request).await.status, 200);
            assert_eq!(
                received(&provider)["chat"]["messages"][0]["toolCalls"][0]["rawArguments"],
                text
            );
        }
    }
}

#[tokio::test]
async fn arguments_count_against_the_limit_on_values_together_with_the_body() {
    let app = App::of(&[&device().says("Hi")]);
    let list = |values: usize| format!(r#"{{"a": [{}0]}}"#, "0,".repeat(values));
    for (arguments, padding) in
        [(vec![list(1_000_000)], 0), (vec![list(100_000); 10], 0), (vec![list(999_000)], 1000)]
    {
        for (route, request) in with_earlier_calls(&arguments, padding) {
            let reply = app.post(route, request).await;
            assert!(
                reply.status == 400 && reply.text().contains("more than 1000000 values"),
                "{}",
                reply.text()
            );
        }
    }
}
