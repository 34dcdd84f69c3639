//! The many ways in which servers deliver an answer.

use serde_json::json;

use crate::server::{Action, Reply, Server};
use crate::support::{DONE, chat, cloud, content, delta, engine, event, finish, outcome_of, sse};

const ANSWER: &str = "né 日本 🦀";

#[tokio::test]
async fn framing_does_not_change_the_answer() {
    let plain = [content("né 日"), content("本 🦀"), finish("stop"), DONE.into()].concat();
    for (name, body) in [
        ("plain", plain.clone()),
        ("comments", format!(": warming up\n\n{}", plain.replace("\n\n", "\n\n: ping\n\n"))),
        ("CRLF, no space", plain.replace('\n', "\r\n").replace("data: ", "data:")),
        ("byte-order mark", format!("\u{feff}{plain}")),
        ("ids and names", plain.replace("data: {", "id: 1\nretry: 10\nevent: message\ndata: {")),
        ("pings and empty data", format!("event: ping\ndata: 12:00\n\ndata:\n\n{plain}")),
        ("data on two lines", plain.replace("\"choices\":", "\"choices\":\ndata: ")),
    ] {
        assert_eq!(
            outcome_of(sse().send(body.clone())).await.summary(),
            ("completed", ANSWER),
            "{name}"
        );
        assert_eq!(
            outcome_of(sse().dribble(body)).await.summary(),
            ("completed", ANSWER),
            "{name}, byte by byte"
        );
    }
    assert_eq!(
        outcome_of(Reply::new(200, "application/json").send(plain)).await.summary(),
        ("completed", ANSWER)
    );
}

#[tokio::test]
async fn either_end_marker_completes_a_stream_whatever_follows() {
    let begun = || sse().send(content("Hi"));
    for (name, reply) in [
        ("done", begun().send(DONE)),
        ("done, unterminated", begun().send(DONE.trim_end())),
        ("done, then held open", begun().send(DONE).then(Action::Hang)),
        ("done, then more", begun().send(DONE).send(content("!"))),
        ("finish", begun().send(finish("stop"))),
        ("finish, unterminated", begun().send(finish("stop").trim_end())),
        ("finish, then half a chunk", begun().send(finish("stop")).send("data: {\"usa")),
        ("finish, then garbage", begun().send(finish("stop")).send("data: oops\n\n").send(DONE)),
        ("finish, then cut", begun().send(finish("stop")).then(Action::Cut)),
        ("finish, then held open", begun().send(finish("stop")).then(Action::Hang)),
    ] {
        assert_eq!(outcome_of(reply).await.summary(), ("completed", "Hi"), "{name}");
    }
}

#[tokio::test]
async fn a_stream_without_an_end_is_an_error_that_keeps_the_text() {
    let begun = || sse().send(content("Hi"));
    for (name, reply) in [
        ("ended", begun()),
        ("cut", begun().then(Action::Cut)),
        ("half a chunk", begun().send("data: {\"choi")),
        (
            "a failure, then its cause",
            begun().send(finish("error")).send(event(json!({ "error": { "code": 500 } }))),
        ),
        ("an empty finish reason", begun().send(finish(""))),
        ("a garbled chunk", begun().send("data: {oops}\n\n").send(content("!")).send(DONE)),
    ] {
        let outcome = outcome_of(reply).await;
        assert_eq!(outcome.summary(), ("error", "Hi"), "{name}");
        assert_eq!(
            [&outcome.terminal["error"]["errorClass"], &outcome.terminal["partialText"]],
            ["Unavailable", "Hi"],
            "{name}"
        );
    }
    assert_eq!(outcome_of(sse()).await.summary(), ("error", ""));
}

#[tokio::test]
async fn usage_and_model_are_reported_as_far_as_they_are_known() {
    for (sent, reported) in [
        (
            json!({ "prompt_tokens": 3, "completion_tokens": 1, "total_tokens": 4 }),
            json!({ "inputTokens": 3, "outputTokens": 1, "totalTokens": 4 }),
        ),
        (
            json!({ "prompt_tokens": -1, "completion_tokens": 1, "total_tokens": null }),
            json!({ "outputTokens": 1 }),
        ),
        (
            json!({ "prompt_tokens": 3, "completion_tokens": 1, "total_tokens": 9 }),
            json!({ "inputTokens": 3, "outputTokens": 6, "totalTokens": 9 }),
        ),
        (json!({}), json!(null)),
        (json!(null), json!(null)),
    ] {
        let opening = sse()
            .send(event(json!({ "model": "", "choices": [] })))
            .send(delta(json!({ "role": "assistant" })));
        let usage = event(json!({ "choices": null, "usage": sent, "error": null }));
        let outcome =
            outcome_of(opening.send([content("Hi"), finish("stop"), usage, DONE.into()].concat()))
                .await;
        assert_eq!(outcome.summary(), ("completed", "Hi"));
        assert_eq!(outcome.terminal["usage"], reported);
        assert_eq!(outcome.terminal["provenance"]["reportedModel"], "served");
    }
}

#[tokio::test]
async fn only_a_natural_end_is_a_stop() {
    for (sent, reported) in [
        ("eos", "stop"),
        ("length", "length"),
        ("content_filter", "error"),
        ("tool_calls", "error"),
    ] {
        let outcome = outcome_of(sse().send(content("Hi")).send(finish(sent)).send(DONE)).await;
        assert_eq!(outcome.terminal["finishReason"], reported);
    }
}

#[tokio::test]
async fn reasoning_is_passed_on_apart_from_the_answer() {
    for reasoning in [
        delta(json!({ "content": null, "reasoning_content": "Let me see" })),
        delta(json!({ "content": "", "reasoning": "Let me see" })),
        delta(json!({ "reasoning": "Let me see", "reasoning_content": "Let me see" })),
        delta(
            json!({ "content": [{ "type": "thinking", "thinking": [{ "type": "text", "text": "Let me see" }] }] }),
        ),
        [content("<think>"), content("Let me see"), content("</think>\n\n")].concat(),
    ] {
        let cut_off =
            outcome_of(sse().send(reasoning.clone()).send(finish("length")).send(DONE)).await;
        assert_eq!(
            (cut_off.summary(), &cut_off.terminal["finishReason"]),
            (("completed", ""), &json!("length"))
        );
        let reply = sse().send(reasoning).send(content("Hi")).send(DONE);
        assert_eq!(outcome_of(reply.clone()).await.summary(), ("completed", "Hi"));
        let request = chat(json!({ "messages": [{ "role": "user", "content": "Hello" }] }));
        let result = engine([cloud("a", &Server::replying(reply).await)]).run(request).await;
        assert_eq!(json!(result.unwrap().output)["reasoning"], "Let me see");
    }
}

#[tokio::test]
async fn text_is_found_wherever_a_server_puts_it() {
    let whole = json!({ "choices": [{ "message": { "role": "assistant", "content": "Hi" }, "finish_reason": "stop" }] });
    for (name, reply) in [
        ("not streamed", Reply::json(200, whole.clone())),
        ("not streamed, padded and mislabelled", sse().send("\n  \n").dribble(whole.to_string())),
        ("whole in one event", sse().send(event(whole.clone()))),
        ("repeated at the end", sse().send(content("Hi")).send(event(whole))),
        (
            "in parts",
            sse().send(delta(json!({ "content": [{ "type": "text", "text": "Hi" }] }))).send(DONE),
        ),
        ("as a refusal", sse().send(delta(json!({ "content": null, "refusal": "Hi" }))).send(DONE)),
    ] {
        assert_eq!(outcome_of(reply).await.summary(), ("completed", "Hi"), "{name}");
    }
}

#[tokio::test]
async fn a_refusal_or_a_filtered_answer_keeps_its_text_and_says_what_it_is() {
    for (events, code) in [
        ([delta(json!({ "refusal": "No" })), finish("stop")], "refusal"),
        ([content("No"), finish("refusal")], "refusal"),
        ([content("No"), finish("content_filter")], "content_filter"),
        ([content("No"), finish("SAFETY")], "content_filter"),
    ] {
        let outcome = outcome_of(sse().send(events.concat() + DONE)).await;
        assert_eq!(outcome.summary(), ("completed", "No"));
        assert_eq!(outcome.terminal["warnings"][0]["code"], code);
    }
}
