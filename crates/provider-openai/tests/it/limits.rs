//! A server that never stops sending.

use nearside_contracts::ErrorClass;

use crate::server::{Action, Reply, Server};
use crate::support::{DONE, cloud, content, engine, error_of, outcome_of, says, sse};

#[tokio::test]
async fn an_endless_reply_is_refused_with_the_limit_that_it_passed() {
    let letters = || Action::Flood(vec![b'x'; 1 << 16]);
    let padded_ping = format!(":{}\nevent: ping\ndata: 1\n\n", "x".repeat(1 << 20));
    for (reply, limit) in [
        (sse().send("data: ").then(letters()), "4 MiB for one line or event"),
        (sse().send(": ").then(letters()), "4 MiB for one line or event"),
        (
            Reply::new(200, "application/json").send("{\"id\":\"").then(letters()),
            "16 MiB for one JSON reply",
        ),
        (sse().then(Action::Flood(padded_ping.into())), "128 MiB for one reply"),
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

#[tokio::test]
async fn a_server_that_sends_on_after_the_answer_is_hung_up_on() {
    // In pieces this small, the limit on a reply's size is minutes away.
    let server = Server::replying(says("Hi").then(Action::Flood(b"\n".to_vec()))).await;
    let engine = engine([cloud("a", &server)]);
    let hung_up = async {
        let mut log = server.log.clone();
        log.wait_for(|log| log.connections == 1).await.unwrap();
        server.all_closed().await;
    };
    assert_eq!(tokio::join!(engine.generate_text("Hello"), hung_up).0.unwrap(), "Hi");
}
