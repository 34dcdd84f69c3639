//! The class, retryability and message of each failure.

use std::time::{Duration, SystemTime};

use nearside_contracts::ErrorClass::{
    self, AuthError, CapabilityMismatch, Internal, RateLimited, Timeout, Unavailable,
};
use nearside_provider_openai::OpenAi;
use serde_json::{Value, json};

use crate::server::{Action, Reply, Server};
use crate::support::{DONE, cloud, engine, error_of, event, failure, hello, sse};

#[tokio::test]
async fn a_status_gives_the_class() {
    let table: [(&[u16], ErrorClass, bool); 6] = [
        (&[401, 403], AuthError, false),
        (&[429], RateLimited, true),
        (&[402], RateLimited, false),
        (&[408, 504], Timeout, true),
        (&[409, 500, 502, 503, 529], Unavailable, true),
        (&[400, 404, 418, 422], Internal, false),
    ];
    for (statuses, class, retryable) in table {
        for &status in statuses {
            let error = json!({ "message": "no luck", "code": status });
            let spelled = json!({ "message": "no luck", "code": status.to_string() });
            for reply in [
                failure(status, json!({ "message": "no luck" })),
                failure(200, error.clone()),
                sse().send(event(json!({ "error": spelled }))).send(DONE),
                sse().send(event(json!({ "choices": [{ "delta": {}, "finish_reason": "error", "error": error }] }))),
                sse().send(format!("event: error\n{}", event(error))),
            ] {
                let error = error_of(reply).await;
                assert_eq!((error.class(), error.is_retryable()), (class, retryable), "{status}: {error}");
                assert!(error.message().contains("no luck"), "{error}");
            }
        }
    }
}

#[tokio::test]
async fn a_body_refines_the_class() {
    let error = |fields: Value| json!({ "error": fields });
    for (status, body, class, retryable) in [
        (
            429,
            error(json!({ "type": "insufficient_quota", "code": "insufficient_quota" })),
            RateLimited,
            false,
        ),
        (
            429,
            error(json!({ "message": "too many tokens for this context window" })),
            RateLimited,
            true,
        ),
        (
            400,
            error(json!({ "code": "context_length_exceeded", "param": "messages" })),
            CapabilityMismatch,
            false,
        ),
        (
            400,
            error(json!({ "code": 400, "type": "exceed_context_size_error" })),
            CapabilityMismatch,
            false,
        ),
        (
            400,
            json!({ "object": "error", "message": "The maximum context length is 512" }),
            CapabilityMismatch,
            false,
        ),
        (404, error(json!({ "code": "model_not_found" })), CapabilityMismatch, false),
        (404, error(json!("model 'm' not found")), CapabilityMismatch, false),
        (
            400,
            error(json!({ "code": 400, "message": "m is not a valid model ID" })),
            CapabilityMismatch,
            false,
        ),
        (404, json!({ "detail": "Not Found" }), Internal, false),
        (
            503,
            error(json!({ "message": "the model was not found in memory yet" })),
            Unavailable,
            true,
        ),
        (200, error(json!({ "code": "rate_limit_exceeded" })), RateLimited, true),
        (200, error(json!({ "code": null, "type": "server_error" })), Unavailable, true),
        (200, error(json!({ "code": "context_length_exceeded" })), CapabilityMismatch, false),
        (200, json!([{ "error": { "code": 503, "message": ["odd"] } }]), Unavailable, true),
        (200, json!({ "status": "ok" }), Internal, false),
    ] {
        let error = error_of(Reply::json(status, body.clone())).await;
        assert_eq!((error.class(), error.is_retryable()), (class, retryable), "{status} {body}");
    }
}

#[tokio::test]
async fn a_message_has_the_status_a_short_excerpt_and_the_remedy() {
    let page = format!("<!DOCTYPE html><title>edge\n  error</title>{}", "<p>x</p>".repeat(25_000));
    for (reply, expected) in [
        (Reply::new(520, "text/html").send(page.clone()), "HTTP 520 from URL: edge error".into()),
        (
            Reply::new(200, "text/html").send(page),
            "HTTP 200 from URL, but not the answer: edge error".into(),
        ),
        (Reply::new(502, "text/plain"), "HTTP 502 from URL".into()),
        (
            Reply::new(500, "text/plain").send(b"\x1b[2Jbad \xff".to_vec()),
            "HTTP 500 from URL: [2Jbad \u{fffd}".into(),
        ),
        (
            Reply::json(404, json!({ "detail": "Not Found" })),
            "HTTP 404 from URL: Not Found; check `base_url`".into(),
        ),
        (
            failure(401, json!("Who are you.")),
            "HTTP 401 from URL: Who are you; give the provider a key".into(),
        ),
        (failure(400, json!("é".repeat(5000))), format!("HTTP 400 from URL: {}…", "é".repeat(300))),
    ] {
        let server = Server::replying(reply).await;
        let error = engine([cloud("a", &server)]).run(hello()).await.unwrap_err();
        assert_eq!(error.message().replace(&format!("{}/v1", server.origin), "URL"), expected);
    }
}

#[tokio::test]
async fn a_delay_is_passed_on_and_nothing_is_retried() {
    let server =
        Server::replying(failure(429, json!("slow down")).header("retry-after", "7")).await;
    let error = engine([cloud("a", &server)]).run(hello()).await.unwrap_err();
    assert_eq!((error.retry_after(), server.calls().len()), (Some(Duration::from_secs(7)), 1));

    let hour = Duration::from_secs(3600);
    let date = httpdate::fmt_http_date(SystemTime::now() + hour);
    let delay = error_of(failure(503, json!("later")).header("retry-after", &date))
        .await
        .retry_after()
        .unwrap();
    assert!(hour / 2 < delay && delay <= hour, "{delay:?}");
}

#[tokio::test]
async fn a_status_stands_even_if_its_body_does_not_end() {
    for action in [Action::Cut, Action::Hang, Action::Flood(vec![b'x'; 4096])] {
        assert_eq!(
            error_of(Reply::new(429, "text/plain").send("slow").then(action)).await.class(),
            RateLimited
        );
    }
}

#[tokio::test]
async fn no_connection_is_unavailable() {
    // Bound and not listening, so that no other test can get the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let error = engine([OpenAi::builder("a", format!("{url}?key=CANARY"), "m")])
        .run(hello())
        .await
        .unwrap_err();
    assert_eq!((error.class(), error.is_retryable()), (Unavailable, true));
    assert!(
        error.message().starts_with(&format!("cannot connect to {url}?[redacted]: ")),
        "{error}"
    );
    assert!(!format!("{error:?}").contains("CANARY"));
}

#[tokio::test]
async fn a_server_that_does_not_speak_tls_is_not_sent_the_request() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let engine =
        engine([OpenAi::builder("a", format!("https://{}", listener.local_addr().unwrap()), "m")]);
    let first_byte = async {
        tokio::io::AsyncReadExt::read_u8(&mut listener.accept().await.unwrap().0).await.unwrap()
    };
    let (result, first_byte) = tokio::join!(engine.run(hello()), first_byte);
    const TLS_HANDSHAKE: u8 = 22;
    assert_eq!((result.unwrap_err().class(), first_byte), (Unavailable, TLS_HANDSHAKE));
}
