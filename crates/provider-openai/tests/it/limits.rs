//! A server that never stops sending.

use nearside_contracts::ErrorClass;

use crate::server::{Reply, Step};
use crate::support::{DONE, content, error_of, outcome_of, sse};

#[tokio::test]
async fn an_endless_reply_is_refused_with_the_limit_that_it_passed() {
    let letters = || Step::Flood(vec![b'x'; 1 << 16]);
    let padded_ping = format!(":{}\nevent: ping\ndata: 1\n\n", "x".repeat(1 << 20));
    for (reply, limit) in [
        (sse().send("data: ").then(letters()), "4 MiB for one line or event"),
        (sse().send(": ").then(letters()), "4 MiB for one line or event"),
        (
            Reply::new(200, "application/json").send("{\"id\":\"").then(letters()),
            "16 MiB for one JSON reply",
        ),
        (sse().then(Step::Flood(padded_ping.into())), "128 MiB for one reply"),
    ] {
        let error = error_of(reply).await;
        assert_eq!(
            (error.class(), error.message()),
            (ErrorClass::Internal, &*format!("the server passed the limit of {limit}"))
        );
    }
}

#[tokio::test]
async fn the_limit_on_an_event_starts_anew_with_each() {
    let long = "x".repeat(3 << 20);
    let outcome = outcome_of(sse().send(content(&long)).send(content(&long)).send(DONE)).await;
    assert_eq!((outcome.summary().0, outcome.text.len()), ("completed", 2 * long.len()));
}
