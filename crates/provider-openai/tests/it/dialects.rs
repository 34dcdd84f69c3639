//! Tool rounds on servers that each want something of their own. The rejections are in our words.

use nearside_contracts::{Message, TaskOutput, TaskResult};
use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::support::{DONE, chat, cloud, delta, engine, failure, says, sse};

fn no(why: &str) -> Reply {
    failure(400, json!({ "message": why }))
}

fn calls(more: Value) -> Reply {
    let call = json!({"index": 0, "id": "call_0", "function": {"name": "f", "arguments": "{}"}, "extra_content": more["extra_content"]});
    sse().send(
        delta(json!({"reasoning_content": more["reasoning_content"], "tool_calls": [call]})) + DONE,
    )
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn caller(ids: &[&str]) -> Value {
    let calls =
        Vec::from_iter(ids.iter().map(|id| json!({"id": id, "name": "f", "arguments": {}})));
    json!({"role": "assistant", "toolCalls": calls})
}

fn result(id: &str, text: &str) -> Value {
    json!({"role": "tool", "toolCallId": id, "content": text})
}

async fn run(engine: &nearside_engine::Engine, messages: Value) -> TaskResult {
    engine.run(chat(json!({"messages": messages, "tools": [{"name": "f"}]}))).await.unwrap()
}

/// The messages of the last request, one on a line.
fn last_sent(server: &Server) -> Vec<String> {
    let line = |message: &Value| {
        let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["id"]);
        let parts = [&message["role"], &message["tool_call_id"], &message["content"]];
        Vec::from_iter(parts.into_iter().chain(calls).filter_map(Value::as_str)).join(" ")
    };
    server.calls().pop().unwrap().body["messages"].as_array().unwrap().iter().map(line).collect()
}

#[tokio::test]
async fn a_signature_or_reasoning_goes_back_to_a_server_that_wants_it_and_to_no_other() {
    let signed = |text: &str| json!({"google": {"thought_signature": text}});
    for (pointer, complaint, own, placeholder) in [
        (
            "/tool_calls/0/extra_content",
            "no thought_signature",
            signed("c2ln"),
            signed("skip_thought_signature_validator"),
        ),
        ("/reasoning_content", "pass reasoning_content back", json!("Hm."), json!(" ")),
    ] {
        let field = pointer.rsplit('/').next().unwrap();
        let first = calls(json!({ field: own }));
        let server = Server::answering(move |call| match call.body["messages"].get(1) {
            None => first.clone(),
            Some(earlier) => {
                earlier.pointer(pointer).map_or(no(complaint), |it| says(&it.to_string()))
            }
        })
        .await;
        let original = engine([cloud("a", &server)]);
        let TaskOutput::Chat(output) = run(&original, json!([user("Hi")])).await.output else {
            panic!()
        };
        let round = json!([user("Hi"), Message::from(output), result("call_0", "1")]);
        let foreign = json!([user("Hi"), caller(&["x"]), result("x", "1")]);

        // The second engine has not seen the server's replies, as after a restart.
        let restarted = engine([cloud("a", &server)]);
        for (engine, messages, sent, requests) in [
            (&original, &round, &own, 1),
            (&restarted, &round, &own, 2),
            (&restarted, &foreign, &placeholder, 1),
            (&original, &foreign, &placeholder, 2),
        ] {
            let before = server.calls().len();
            assert_eq!(run(engine, messages.clone()).await.text(), Some(&*sent.to_string()));
            assert_eq!(server.calls().len() - before, requests, "{field} in {messages}");
        }

        let other = Server::replying(says("Hi")).await;
        run(&engine([cloud("b", &other)]), round).await;
        assert!(!other.calls()[0].body.to_string().contains(field), "{:?}", other.calls());
    }
}

#[tokio::test]
async fn a_conversation_is_arranged_as_the_server_wants_it() {
    let system = |text: &str| json!({"role": "system", "content": text});
    let messages = json!([
        system("A"),
        system("B"),
        user("C"),
        user("D"),
        caller(&["call_a", "call_b"]),
        result("call_b", "2"),
        system("E"),
        result("call_a", "1"),
        caller(&["call_a"]),
        user("F"),
        result("call_a", "3"),
    ]);
    let mut page = Vec::new();
    for complaint in [
        None,
        Some("a tool call id has nine characters"),
        Some("a system message has to be first"),
        Some("the roles have to alternate"),
        Some("the provider returned an error"),
    ] {
        let is_first = std::sync::atomic::AtomicBool::new(true);
        let server = Server::answering(move |_| match complaint {
            Some(why) if is_first.swap(false, std::sync::atomic::Ordering::Relaxed) => no(why),
            _ => says("Hi"),
        })
        .await;
        let engine = engine([cloud("a", &server)]);
        run(&engine, messages.clone()).await;
        let learned = last_sent(&server);
        run(&engine, messages.clone()).await;
        assert_eq!(last_sent(&server), learned);
        page.push(format!("{complaint:?}\n{learned:#?}"));
    }
    insta::assert_snapshot!(page.join("\n"));
}

#[tokio::test]
async fn malformed_arguments_of_an_earlier_call_go_as_json() {
    let mut broken = caller(&["x"]);
    broken["toolCalls"][0]["rawArguments"] = json!("{\"a");
    let server = Server::replying(says("Hi")).await;
    run(&engine([cloud("a", &server)]), json!([user("Hi"), broken, result("x", "no JSON")])).await;
    let sent = &server.calls()[0].body["messages"][1]["tool_calls"][0]["function"]["arguments"];
    assert_eq!(sent, r#"{"malformed_arguments":"{\"a"}"#);
}

#[tokio::test]
async fn an_option_that_gives_way_is_warned_of() {
    let high = json!({"reasoningEffort": "high"});
    let with_tools = "function tools need reasoning_effort none";
    for (generation, field, taken, complaint, is_warned) in [
        (json!({}), "reasoning_effort", json!("none"), with_tools, false),
        (high.clone(), "reasoning_effort", json!("none"), with_tools, true),
        (high.clone(), "reasoning_effort", json!(null), "m does not support thinking", true),
        (high, "reasoning_effort", json!("high"), "", false),
        (json!({"presencePenalty": 0.5}), "presence_penalty", json!(null), "no penalty here", true),
        (json!({"presencePenalty": 0}), "presence_penalty", json!(null), "no penalty here", false),
        (json!({"frequencyPenalty": -0.5}), "frequency_penalty", json!(-0.5), "", false),
    ] {
        let script = move |call: &crate::server::Call| {
            if call.body[field] == taken { says("Hi") } else { no(complaint) }
        };
        let mut request = json!(chat(json!({"messages": [user("Hi")], "tools": [{"name": "f"}]})));
        request["generation"] = generation;
        let engine = engine([cloud("a", &Server::answering(script).await)]);
        let result = engine
            .run(serde_json::from_value::<nearside_contracts::TaskRequest>(request).unwrap())
            .await;
        let code = &json!(result.unwrap())["warnings"][0]["code"];
        assert_eq!(code == "option_not_applied", is_warned, "{field}: {complaint}");
    }
}

#[tokio::test]
async fn a_named_tool_is_asked_for_in_the_way_that_the_server_takes() {
    for taken in
        [json!("required"), json!({"type": "function", "function": {"name": "f"}}), json!(null)]
    {
        let server = Server::answering(move |call| {
            if call.body["tool_choice"] == taken { calls(json!({})) } else { no("bad tool_choice") }
        })
        .await;
        let request = json!({"messages": [user("Hi")], "tools": [{"name": "f"}], "toolChoice": {"name": "f"}});
        let result = engine([cloud("a", &server)]).run(chat(request)).await.unwrap();
        assert_eq!(result.tool_calls().len(), 1);
    }
}

#[tokio::test]
async fn a_response_format_does_not_keep_the_model_from_its_tools() {
    // What a server does with both while a call is due, and what it is sent in two rounds, twice.
    for (with_both, sent) in [
        (calls(json!({})), "both both both both"),
        (says("0"), "both tools tools format tools tools format"),
        (no("json mode excludes tools"), "both tools tools format tools tools format"),
    ] {
        let carried = |body: &Value| match (body.get("tools"), body.get("response_format")) {
            (Some(_), Some(_)) => "both",
            (Some(_), None) => "tools",
            (None, _) => "format",
        };
        let server = Server::answering(move |call| {
            match (carried(&call.body), call.body["messages"].get(1).is_some()) {
                ("both", false) => with_both.clone(),
                ("tools", false) => calls(json!({})),
                ("tools", true) => says("It is 42."),
                _ => says("42"),
            }
        })
        .await;
        let engine = engine([cloud("a", &server)]);
        let ask = |messages: Value| {
            let format = json!({"type": "json_schema", "schema": {"type": "integer"}});
            engine.run(chat(
                json!({"messages": messages, "tools": [{"name": "f"}], "responseFormat": format}),
            ))
        };
        for _ in 0..2 {
            let first = ask(json!([user("Hi")])).await.unwrap();
            assert_eq!((first.tool_calls().len(), first.text()), (1, Some("")));
            let second = ask(json!([user("Hi"), caller(&["x"]), result("x", "42")])).await.unwrap();
            assert_eq!(second.text(), Some("42"));
        }
        assert_eq!(
            Vec::from_iter(server.calls().iter().map(|it| carried(&it.body))).join(" "),
            sent
        );
    }
}

#[tokio::test]
async fn a_refused_name_goes_into_the_text_and_a_refused_strict_is_left_out() {
    let server = Server::answering(|call| match &call.body {
        body if body["messages"][0].get("name").is_some() => no("messages[0].name is not taken"),
        body if body.to_string().contains("strict") => no("strict is not taken"),
        _ => says("Hi"),
    })
    .await;
    let messages = json!([{"role": "user", "content": "Hi", "name": "Ada"}]);
    let request = json!({"messages": messages, "tools": [{"name": "f", "strict": true}]});
    engine([cloud("a", &server)]).run(chat(request)).await.unwrap();
    assert_eq!(last_sent(&server), ["user Ada: Hi"]);
}
