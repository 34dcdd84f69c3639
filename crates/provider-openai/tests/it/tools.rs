//! Tools and response formats on the wire, and calls as servers stream them.

use nearside_contracts::{FinishReason, TaskRequest};
use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::support::{DONE, chat, cloud, content, delta, engine, finish, says, sse};

fn with_tools() -> TaskRequest {
    chat(
        json!({"messages": [{"role": "user", "content": "Hi"}], "tools": [{"name": "f"}, {"name": "g"}]}),
    )
}

#[tokio::test]
async fn a_chat_is_sent_whole_and_in_its_own_order() {
    let server = Server::replying(says("{}")).await;
    let schema = json!({"type": "object", "properties": {"z": {}, "a": {}}});
    let call = json!({"id": "c1", "name": "f", "arguments": {"z": 1, "a": "é"}});
    let messages = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "", "name": "ada"},
        {"role": "assistant", "toolCalls": [call]},
        {"role": "tool", "toolCallId": "c1", "content": "42"},
    ]);
    let f = json!({"name": "f", "description": "Does it.", "parameters": schema, "strict": true});
    let tools = json!([f, {"name": "g"}]);
    let described = json!({"type": "json_schema", "schema": schema, "name": "pair", "description": "Two things.", "strict": true});
    let hi = json!([{"role": "user", "content": "Hi"}]);
    let chats = [
        json!({"messages": messages, "tools": tools, "responseFormat": {"type": "json_schema", "schema": schema}}),
        json!({"messages": hi, "tools": tools, "toolChoice": "required"}),
        json!({"messages": hi, "tools": tools, "toolChoice": {"name": "g"}}),
        json!({"messages": hi, "tools": tools, "toolChoice": "none", "responseFormat": {"type": "json"}}),
        json!({"messages": hi, "responseFormat": described}),
    ];
    for one in chats {
        // An answer without the required call is an error, and beside the point.
        engine([cloud("a", &server)]).run(chat(one)).await.ok();
    }
    let bodies: Vec<_> = server.calls().iter().map(|call| call.body.to_string()).collect();
    insta::assert_snapshot!(bodies.join("\n\n"));
}

#[tokio::test]
async fn calls_are_put_together_however_they_are_streamed() {
    let piece = |index: Option<u64>, id: Option<&str>, name: Option<&str>, arguments: Value| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    let (f, g, first, second) = (Some("f"), Some("g"), Some(0), Some(1));
    let (x, y, a, b) = (|| json!(r#"{"x":1}"#), || json!(r#"{"y":2}"#), Some("a"), Some("b"));
    let cases = [
        (
            "in fragments",
            vec![
                vec![piece(first, a, f, json!(""))],
                vec![piece(first, None, None, json!("{\"x\""))],
                vec![piece(first, None, None, json!(":1}"))],
                vec![piece(second, b, g, y())],
            ],
        ),
        (
            "interleaved",
            vec![
                vec![piece(first, a, f, json!("{\"x\"")), piece(second, b, g, json!("{\"y\""))],
                vec![
                    piece(second, None, None, json!(":2}")),
                    piece(first, None, None, json!(":1}")),
                ],
            ],
        ),
        ("several at once", vec![vec![piece(first, a, f, x()), piece(second, b, g, y())]]),
        ("all at index 0", vec![vec![piece(first, a, f, x())], vec![piece(first, b, g, y())]]),
        (
            "no index",
            vec![
                vec![piece(None, a, f, json!("{\"x\""))],
                vec![piece(None, None, None, json!(":1}"))],
                vec![piece(None, b, g, y())],
            ],
        ),
        ("no index and no id", vec![vec![piece(None, None, f, x()), piece(None, None, g, y())]]),
        ("one id for all", vec![vec![piece(first, a, f, x())], vec![piece(second, a, g, y())]]),
        (
            "id and name each time",
            vec![
                vec![piece(first, a, f, json!("{\"x\""))],
                vec![piece(first, a, f, json!(":1}"))],
                vec![piece(first, a, f, x())],
                vec![piece(second, b, g, y())],
            ],
        ),
        (
            "objects",
            vec![vec![piece(first, a, f, json!({"x": 1})), piece(second, b, g, json!({"y": 2}))]],
        ),
    ];
    let mut replies = Vec::new();
    for (name, chunks) in cases {
        let body: String = chunks.iter().map(|calls| delta(json!({"tool_calls": calls}))).collect();
        let reply =
            |end| sse().send(content("On it.")).send(body.clone()).send(finish(end)).send(DONE);
        replies.extend([(name, reply("tool_calls")), (name, reply("stop"))]);
    }
    let message = json!({"content": "On it.", "tool_calls": [piece(None, a, f, x()), piece(None, b, g, y())]});
    replies.push((
        "not streamed",
        Reply::json(200, json!({"choices": [{"message": message, "finish_reason": "tool_calls"}]})),
    ));

    for (name, reply) in replies {
        let result = engine([cloud("a", &Server::replying(reply).await)]).run(with_tools()).await;
        let result = result.unwrap_or_else(|error| panic!("{name}: {error}"));
        let [one, other] = result.tool_calls() else { panic!("{name}: {result:?}") };
        let made = json!([one.name, one.arguments, other.name, other.arguments]);
        assert_eq!(made, json!(["f", {"x": 1}, "g", {"y": 2}]), "{name}");
        assert!(one.id != other.id && !one.id.is_empty() && !other.id.is_empty(), "{name}");
        assert_eq!(
            (result.text(), result.finish_reason),
            (Some("On it."), FinishReason::Stop),
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_call_that_is_cut_off_or_a_server_without_tools_gives_no_result() {
    let call =
        delta(json!({"tool_calls": [{"index": 0, "function": {"name": "f", "arguments": ""}}]}));
    let server = Server::replying(sse().send(call).send(finish("length")).send(DONE)).await;
    let cut = engine([cloud("a", &server)]).run(with_tools()).await.unwrap_err();
    assert!(cut.message().contains("the tool call was cut off"), "{cut}");
    engine([cloud("a", &server).tools(false)]).run(with_tools()).await.unwrap_err();
    assert_eq!(server.calls().len(), 1);
}

#[tokio::test]
async fn arguments_that_are_repeated_or_replaced_make_one_call() {
    const WHOLE: &str = r#"{"x":{"y":1}}"#;
    let sequences: [&[&str]; 9] = [
        &[WHOLE, WHOLE],
        &["{}", WHOLE],
        &[WHOLE, "{}"],
        &[r#"{"x":0}"#, WHOLE],
        &[r#"{"x":"#, WHOLE],
        &[r#"{"z":"a"#, WHOLE],
        &[r#"{"x"#, r#"{"x":{"y"#, WHOLE],
        &[r#"{"x":"#, r#"{"y":1}"#, "}", WHOLE],
        &[WHOLE, r#"{"x":"#, r#"{"y":1}"#, "}"],
    ];
    let heads = [(Some(0), None, None), (None, None, None), (Some(0), Some("a"), Some("f"))];
    for (arguments, head) in sequences.iter().flat_map(|it| heads.map(|head| (*it, head))) {
        let pieces = arguments.iter().enumerate().map(|(at, text)| {
            let (index, id, name) = if at == 0 { heads[2] } else { head };
            delta(json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": text}}]}))
        });
        let server = Server::replying(sse().send(String::from_iter(pieces) + DONE)).await;
        let result = engine([cloud("a", &server)]).run(with_tools()).await.unwrap();
        let made =
            Vec::from_iter(result.tool_calls().iter().map(|it| json!(it.arguments).to_string()));
        assert_eq!(made, [WHOLE], "{arguments:?} as {head:?}");
    }
}

#[tokio::test]
async fn two_calls_of_one_tool_stay_two_and_a_broken_one_is_not_mended() {
    let piece = |name: Option<&str>, text: &str| {
        delta(json!({"tool_calls": [{"index": 0, "function": {"name": name, "arguments": text}}]}))
    };
    let (f, one, two) = (Some("f"), r#"{"x":1}"#, r#"{"x":2}"#);
    for (pieces, count) in [
        (vec![piece(f, one), piece(f, two)], Some(2)),
        (vec![piece(f, one), piece(f, ""), piece(None, two)], Some(2)),
        (vec![piece(f, one), piece(f, "")], Some(1)),
        (vec![piece(f, r#"{"outer":"#), piece(None, one)], None),
    ] {
        let server = Server::replying(sse().send(pieces.concat() + DONE)).await;
        let result = engine([cloud("a", &server)]).run(with_tools()).await;
        assert_eq!(result.ok().map(|it| it.tool_calls().len()), count, "{pieces:?}");
    }
}
