use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{ErrorClass, IndeRunError, decode_slice};
use nearside_engine::provider::ProviderError;
use nearside_engine::testing::Step;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_failure_has_the_status_that_a_client_should_act_on() {
    let class = |class| ProviderError::new(class, "no");
    let cases = [
        (ProviderError::refused("no"), "400 request_refused", "", "false"),
        (ProviderError::mismatch("no"), "400 request_refused", "", "false"),
        (ProviderError::too_long("no"), "400 context_length_exceeded", "", "false"),
        (
            ProviderError::busy("no", Duration::from_millis(2100)),
            "429 rate_limit_exceeded",
            "3",
            "",
        ),
        (class(ErrorClass::RateLimited), "429 rate_limit_exceeded", "1", ""),
        (class(ErrorClass::AuthError), "503 provider_key_refused", "", "false"),
        (class(ErrorClass::Timeout), "503 timeout", "", ""),
        (class(ErrorClass::Unavailable), "503 provider_failed", "", ""),
    ];
    for (error, expected, retry_after, should_retry) in cases {
        let app = App::of(&[&device().plays([Step::Fail(error.clone())])]);
        for (route, stream) in
            [(CHAT, false), (CHAT, true), (RESPONSES, true), ("/nearside/v1/run", false)]
        {
            let reply = app.post(route, json!({"stream": stream})).await;
            assert_eq!((&*reply.error(), reply.responder()[0]), (expected, "device"));
            assert_eq!(
                [reply.header("retry-after"), reply.header("x-should-retry")],
                [retry_after, should_retry]
            );
            let as_contract =
                decode_slice::<IndeRunError>(&reply.bytes).ok().map(|it| it.error_class);
            assert_eq!(as_contract, route.starts_with("/nearside").then_some(error.class()));
        }
    }
}

#[tokio::test]
async fn the_message_has_what_came_of_each_provider() {
    let down = |why| [Step::Fail(ProviderError::unavailable(why))];
    let app =
        App::of(&[&device().plays(down("out of memory")), &cloud().plays(down("no network"))]);
    let message = |reply: Reply| reply.json()["error"]["message"].as_str().unwrap().to_owned();
    let no_route = app
        .post_with(CHAT, &[("x-nearside-privacy", "local_required")], json!({"model": "cloud"}))
        .await;
    assert_eq!(no_route.error(), "503 no_route");
    insta::assert_snapshot!(
        [message(no_route), message(app.post(CHAT, json!({})).await)].join("\n\n")
    );
}

#[tokio::test(start_paused = true)]
async fn a_body_has_limits() {
    let app = App::of(&[&device().says("Hi")]);
    let piece = || Ok::<_, std::io::Error>(vec![b' '; 1 << 20]);
    for route in [CHAT, RESPONSES, SPEECH, "/nearside/v1/run"] {
        let cases: [(Body, &str); 8] = [
            ("".into(), "400"),
            ("[]".into(), "400"),
            (b"{\"model\": \"\xff\"}".to_vec().into(), "400"),
            (format!("{{\"a\": {}", "[".repeat(100_000)).into(), "400"),
            (format!("{{\"a\": [{}0]}}", "0,".repeat(1_000_001)).into(), "400"),
            (vec![b' '; (16 << 20) + 1].into(), "413"),
            (Body::from_stream(stream::repeat_with(piece).take(40)), "413"),
            (Body::from_stream(stream::iter([piece()]).chain(stream::pending())), "408"),
        ];
        for (index, (body, status)) in cases.into_iter().enumerate() {
            assert_eq!(
                &app.send(&format!("POST {route}"), &[], body).await.error()[..3],
                status,
                "{route} {index}"
            );
        }
    }
    assert_eq!(app.get(CHAT).await.error(), "405 method_not_allowed");
}

#[tokio::test(start_paused = true)]
async fn bodies_that_are_still_arriving_have_a_limit_together() {
    let app = App::of(&[&device().says("Hi")]);
    let stalled = || {
        Body::from_stream(
            stream::iter([Ok::<_, std::io::Error>(vec![0; 16 << 20])]).chain(stream::pending()),
        )
    };
    let line = format!("POST {CHAT}");
    let replies =
        futures_util::future::join_all((0..17).map(|_| app.send(&line, &[], stalled()))).await;
    assert_eq!(replies.iter().filter(|reply| reply.error() == "503 server_busy").count(), 1);
    assert_eq!(app.post(CHAT, json!({})).await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn the_log_has_a_line_a_request_and_none_of_its_words() {
    let provider = device()
        .plays(hello())
        .plays([Step::Fail(ProviderError::refused("SECRET"))])
        .plays([Step::text("SECRET"), Step::Hang]);
    let app = App::of(&[&provider]);
    app.post(CHAT, json!({"stream": true, "user": "SECRET"})).await;
    app.post(CHAT, json!({})).await;
    drop(
        app.open(&format!("POST {CHAT}"), &[], body(CHAT, json!({"stream": true})).to_string())
            .await,
    );
    assert!(tokio::time::timeout(Duration::from_secs(2), app.post(CHAT, json!({}))).await.is_err());
    app.send("SECRET /v1/models/SECRET?SECRET", &[], ()).await;
    insta::assert_snapshot!(app.log().join("\n"));
}

#[tokio::test]
async fn a_body_may_be_a_file_as_windows_saves_it() {
    let app = App::of(&[&device().says("Hi")]);
    for route in [CHAT, RESPONSES, "/nearside/v1/run"] {
        let file = format!("\u{feff}{:#}\n", body(route, json!({}))).replace('\n', "\r\n");
        assert_eq!(app.send(&format!("POST {route}"), &[], file).await.status, 200);
    }
}

#[tokio::test]
async fn a_panic_in_a_handler_ends_only_its_request() {
    let engine = builder(&[&device()]).connectivity(|| -> bool { panic!("a bug") });
    let app = App::new(nearside_server::Server::new(engine.build().unwrap()));
    assert_eq!(app.get("/nearside/v1/providers").await.error(), "500 internal_error");
    assert_eq!(app.get("/v1/models").await.status, 200);
}

#[tokio::test]
async fn a_requests_values_count_against_the_budget_until_its_stream_ends() {
    let app = App::of(&[&device().plays([Step::text("A"), Step::Hang])]);
    let line = format!("POST {CHAT}");
    let request = body(CHAT, json!({"stream": true, "padding": vec![0; 900_000]})).to_string();
    let mut streams = Vec::new();
    for expected in [200, 200, 200, 200, 503] {
        streams.push(app.open(&line, &[], request.clone()).await);
        assert_eq!(streams.last().unwrap().status(), expected);
    }
    streams.clear();
    tokio::task::yield_now().await;
    assert_eq!(app.open(&line, &[], request).await.status(), 200);
}
