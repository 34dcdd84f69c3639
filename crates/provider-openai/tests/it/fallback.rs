//! Where a server's behaviour meets the engine's fallback, clock and cancellation.

use std::sync::Arc;
use std::time::Duration;

use nearside_contracts::ErrorClass;
use serde_json::json;
use tokio::sync::Notify;

use crate::server::{Action, Server};
use crate::support::{
    DONE, Outcome, ask, assemble, cloud, content, delta, engine, event, failure, hello, says, skip,
    sse, stream,
};

#[tokio::test]
async fn any_failure_before_the_first_text_falls_back() {
    let opened =
        || sse().send(": ping\n\n").send(delta(json!({ "role": "assistant", "content": "" })));
    for reply in [
        failure(503, json!("busy")),
        opened().send(event(json!({ "error": { "message": "busy", "code": 503 } }))).send(DONE),
        opened().send(delta(json!({ "reasoning_content": "Hmm" }))).then(Action::Cut),
        opened(),
    ] {
        let (first, second) = (Server::replying(reply).await, Server::replying(says("B")).await);
        let outcome = stream(&engine([cloud("a", &first), cloud("b", &second)]), hello()).await;
        assert_eq!(outcome.summary(), ("completed", "B"));
        let attempts = &outcome.terminal["provenance"]["attempts"];
        assert_eq!([&attempts[0]["outcome"], &attempts[1]["outcome"]], ["failed", "succeeded"]);
    }
}

#[tokio::test]
async fn after_the_first_text_a_stream_fails_and_a_run_starts_over() {
    let begun = || sse().send(content("The capital"));
    for reply in [
        begun().then(Action::Cut),
        begun().send(event(json!({ "error": { "code": 502 } }))).send(DONE),
    ] {
        let (first, spare) = (Server::replying(reply).await, Server::replying(says("B")).await);
        let engine = engine([cloud("a", &first), cloud("b", &spare)]);
        assert_eq!(stream(&engine, hello()).await.summary(), ("error", "The capital"));
        assert_eq!(spare.connections(), 0);
        assert_eq!(engine.generate_text("Hello").await.unwrap(), "B");
    }
}

#[tokio::test]
async fn a_profile_decides_who_is_contacted() {
    let (a, b) = (Server::replying(says("A")).await, Server::replying(says("B")).await);
    let c = Server::replying(failure(503, json!("busy"))).await;
    let engine = assemble([cloud("a", &a), cloud("b", &b), cloud("c", &c)])
        .profile("p", ["c", "b"])
        .build()
        .unwrap();
    assert_eq!(
        stream(&engine, ask(json!({ "modelProfile": "p" }))).await.summary(),
        ("completed", "B")
    );
    assert_eq!([a.connections(), c.calls().len()], [0, 1]);
}

#[tokio::test]
async fn keep_alives_stop_neither_clock() {
    let silent = Server::replying(sse().send(": ping\n\n").then(Action::Hang)).await;
    let error = engine([cloud("a", &silent)])
        .run(ask(json!({ "constraints": { "timeoutMs": 100 } })))
        .await
        .unwrap_err();
    assert_eq!(error.class(), ErrorClass::Timeout);

    let spare = Server::replying(says("B")).await;
    let engine =
        engine([cloud("a", &silent).timeout(Duration::from_millis(100)), cloud("b", &spare)]);
    assert_eq!(stream(&engine, hello()).await.summary(), ("completed", "B"));
    silent.all_closed().await;
}

#[tokio::test]
async fn the_limits_on_first_output_do_not_cut_off_text_that_has_begun() {
    let (resume, minute) = (Arc::new(Notify::new()), Duration::from_secs(60));
    let reply =
        sse().send(content("a")).then(Action::Wait(resume.clone())).send(content("b")).send(DONE);
    let engine = engine([cloud("a", &Server::replying(reply).await).timeout(minute)]);
    let mut events =
        engine.stream(ask(json!({ "constraints": { "timeoutMs": 60_000 } }))).await.unwrap();
    let mut outcome = Outcome::default();
    outcome.advance(&mut events).await;
    skip(9 * minute).await;
    resume.notify_one();
    assert_eq!(outcome.finish(events).await.summary(), ("completed", "ab"));
}

#[tokio::test]
async fn cancelling_keeps_the_text_and_closes_the_socket() {
    let server = Server::replying(sse().send(content("Hi")).then(Action::Hang)).await;
    let spare = Server::replying(says("B")).await;
    let engine = engine([cloud("a", &server), cloud("b", &spare)]);
    let (mut events, mut outcome) = (engine.stream(hello()).await.unwrap(), Outcome::default());
    outcome.advance(&mut events).await;
    events.cancel("enough");
    assert_eq!(outcome.finish(events).await.summary(), ("cancelled", "Hi"));
    server.all_closed().await;
    assert_eq!(spare.connections(), 0);
}
