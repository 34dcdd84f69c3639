//! Answers that end too soon, never end, or are no answers.

use std::sync::Arc;
use std::time::Duration;

use nearside_contracts::ErrorClass::{CapabilityMismatch, Internal, Timeout, Unavailable};
use serde_json::json;
use tokio::sync::Notify;

use crate::server::{Action, Reply, Server};
use crate::support::{
    DONE, Outcome, cloud, content, delta, engine, error_of, event, finish, hello, outcome_of, says,
    skip, sse, stream,
};

fn ending_with(text: &str, reason: &str) -> String {
    event(json!({ "choices": [{ "delta": { "content": text }, "finish_reason": reason }] }))
}

#[tokio::test]
async fn a_failure_is_no_answer_and_falls_back() {
    let groq =
        event(json!({ "choices": [{ "delta": {} }], "x_groq": { "error": "over_capacity" } }));
    let call = delta(json!({ "tool_calls": [{ "function": { "name": "f" } }] }));
    let cases = [
        ([content(" "), finish("content_filter")], CapabilityMismatch, "content_filter"),
        ([content(""), finish("tool_calls")], CapabilityMismatch, "tool_calls"),
        ([call, finish("stop")], CapabilityMismatch, "tool_calls"),
        (
            [content("The cap"), finish("insufficient_system_resource")],
            Unavailable,
            "insufficient_system_resource",
        ),
        ([content("The cap"), finish("error")], Unavailable, "broke off"),
        ([content("The cap"), groq], Unavailable, "over_capacity"),
        ([content("<think>Hm"), finish("stop")], CapabilityMismatch, "</think>"),
        ([String::new(), String::new()], Unavailable, "no answer"),
    ];
    let spare = Server::replying(says("B")).await;
    for (events, class, cause) in cases {
        let reply = sse().send(events.concat() + DONE);
        let error = error_of(reply.clone()).await;
        assert!(error.class() == class && error.message().contains(cause), "{events:?}: {error:?}");
        let engine = engine([cloud("a", &Server::replying(reply).await), cloud("b", &spare)]);
        assert_eq!(engine.generate_text("Hi").await.unwrap(), "B");
    }
    assert_eq!(outcome_of(sse().send(finish("stop") + DONE)).await.summary(), ("completed", ""));
}

#[tokio::test]
async fn content_after_a_finish_reason_is_kept_however_late() {
    let resume = Arc::new(Notify::new());
    let reply = sse()
        .send([ending_with("", "stop"), ending_with("a", "stop")].concat())
        .then(Action::Wait(resume.clone()))
        .send([ending_with("b", "stop"), finish("length"), finish("stop"), DONE.into()].concat());
    let engine = engine([cloud("a", &Server::replying(reply).await)]);
    let (mut events, mut outcome) = (engine.stream(hello()).await.unwrap(), Outcome::default());
    outcome.advance(&mut events).await;
    skip(Duration::from_secs(60)).await;
    resume.notify_one();
    let outcome = outcome.finish(events).await;
    assert_eq!(
        (outcome.summary(), &outcome.terminal["finishReason"]),
        (("completed", "ab"), &json!("length"))
    );

    let cut =
        sse().send([ending_with("a", "stop"), ending_with("b", "stop")].concat()).then(Action::Cut);
    assert_eq!(outcome_of(cut).await.summary(), ("error", "ab"));
}

#[tokio::test]
async fn an_answer_that_stands_still_times_out_whatever_keeps_the_connection_alive() {
    let stalls = [
        Action::Hang,
        Action::Flood(b": ping\n\ndata: {}\n\n".to_vec()),
        Action::Flood(delta(json!({})).into()),
    ];
    for stall in stalls {
        let server = Server::replying(sse().send(content("a")).then(stall)).await;
        let engine = engine([cloud("a", &server)]);
        let (mut events, mut outcome) = (engine.stream(hello()).await.unwrap(), Outcome::default());
        outcome.advance(&mut events).await;
        while outcome.terminal.is_null() {
            skip(Duration::from_secs(300)).await;
            let _ = tokio::time::timeout(Duration::ZERO, outcome.advance(&mut events)).await;
        }
        assert_eq!(
            (outcome.summary(), &outcome.terminal["error"]["errorClass"]),
            (("error", "a"), &json!("Timeout"))
        );
    }
    for reply in
        [sse().then(Action::Hang), Reply::new(200, "application/json").send("{").then(Action::Hang)]
    {
        let server = Server::replying(reply).await;
        let engine = engine([cloud("a", &server).idle_timeout(Duration::from_millis(50))]);
        assert_eq!(engine.run(hello()).await.unwrap_err().class(), Timeout);
    }
}

#[tokio::test]
async fn reasoning_with_only_its_closing_tag_is_taken_back_or_held_back() {
    let server = Server::replying(
        sse()
            .send([content("Hm."), content("\n</think>"), content("\n\nHi"), DONE.into()].concat()),
    )
    .await;
    let unaware = engine([cloud("a", &server)]);
    assert_eq!(stream(&unaware, hello()).await.terminal["finalText"], "Hi");
    // From then on it is expected, unless the conversation is about the tag.
    assert_eq!(stream(&unaware, hello()).await.summary(), ("completed", "Hi"));
    assert_eq!(unaware.generate_text("Show </think>").await.unwrap(), "Hm.\n</think>\n\nHi");
    assert_eq!(unaware.generate_text("Hi").await.unwrap(), "Hi");
    let aware = engine([cloud("a", &server).starts_in_reasoning(true)]);
    assert_eq!(stream(&aware, hello()).await.summary(), ("completed", "Hi"));
}

#[tokio::test]
async fn a_reply_with_too_many_values_is_not_parsed() {
    let body = format!(
        r#"{{"error": {{"message": "no luck", "x": [{}0]}}}}"#,
        r#"{"a":0},"#.repeat(60_000)
    );
    let error = error_of(Reply::new(200, "application/json").send(body)).await;
    let says = |words| error.message().contains(words);
    assert!(error.class() == Internal && says("100000 JSON values") && says("no luck"), "{error}");
}
