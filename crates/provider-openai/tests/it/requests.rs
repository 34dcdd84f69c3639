//! What is sent, and over how many connections.

use nearside_contracts::ErrorClass;
use nearside_provider_openai::OpenAi;
use serde_json::json;

use crate::server::{Action, Server};
use crate::support::{ask, cloud, engine, failure, hello, keyed, says};

#[tokio::test]
async fn a_base_url_works_as_people_type_it() {
    for (typed, path) in [
        ("", "/v1/chat/completions"),
        ("/", "/v1/chat/completions"),
        ("/v1/ ", "/v1/chat/completions"),
        ("/api/v1#docs", "/api/v1/chat/completions"),
        (
            "/openai/my%20model//?api-version=1&b=a%2Fb",
            "/openai/my%20model/chat/completions?api-version=1&b=a%2Fb",
        ),
        ("?key=k", "/v1/chat/completions?key=k"),
    ] {
        let server = Server::replying(says("Hi")).await;
        engine([OpenAi::builder("a", format!(" {}{typed}", server.origin), "m")])
            .run(hello())
            .await
            .unwrap();
        assert_eq!(server.calls()[0].path, path);
    }
}

#[tokio::test]
async fn the_body_has_every_option_that_was_set_and_no_other() {
    let server = Server::replying(says("Hi")).await;
    let engine = engine([cloud("a", &server)]);
    let generation = json!({ "maxOutputTokens": 5, "temperature": 0, "topP": 0.1, "seed": u64::MAX, "stop": ["END", ""] });
    let earlier = json!([{ "role": "system", "content": "Say \"hi\"\n", "private": 1 }, { "role": "assistant", "content": "OK" }]);
    engine.run(hello()).await.unwrap();
    engine
        .run(ask(json!({ "messages": earlier, "generation": generation, "requestId": "private" })))
        .await
        .unwrap();

    let prompt = json!({ "role": "user", "content": "Hello" });
    let plain = json!({ "model": "m", "messages": [prompt], "stream": true, "stream_options": { "include_usage": true } });
    let full = json!({
        "model": "m", "stream": true, "stream_options": { "include_usage": true },
        "messages": [{ "role": "system", "content": "Say \"hi\"\n" }, { "role": "assistant", "content": "OK" }, prompt],
        "max_tokens": 5, "temperature": 0.0, "top_p": 0.1, "seed": u64::MAX, "stop": ["END"],
    });
    let calls = server.calls();
    assert_eq!([&calls[0].body, &calls[1].body], [&plain, &full]);
    assert_eq!(calls[0].authorization, None);
}

#[tokio::test]
async fn the_servers_name_for_the_token_limit_is_learned_once() {
    for refusal in [
        json!({ "code": "unsupported_parameter", "param": "max_tokens", "message": "no" }),
        json!({ "message": "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead." }),
    ] {
        let script = move |call: &crate::server::Call| match call.body.get("max_tokens") {
            Some(_) => failure(400, refusal.clone()),
            None => says("Hi"),
        };
        let server = Server::answering(script).await;
        let engine = engine([cloud("a", &server)]);
        for limit in [5, 6] {
            engine.run(ask(json!({ "generation": { "maxOutputTokens": limit } }))).await.unwrap();
        }
        let sent: Vec<_> =
            server.calls().iter().map(|call| call.body["max_completion_tokens"].as_u64()).collect();
        assert_eq!(sent, [None, Some(5), Some(6)]);
    }
}

#[tokio::test]
async fn a_refused_option_is_reported_and_never_dropped() {
    for (refusal, requests) in [
        (
            json!({ "code": "unsupported_parameter", "param": "temperature", "message": "temperature is fixed" }),
            1,
        ),
        (json!({ "param": "max_tokens", "message": "max_tokens is too large" }), 1),
        (
            json!({ "message": "unknown fields: max_tokens, max_completion_tokens, stream_options" }),
            3,
        ),
    ] {
        let server = Server::replying(failure(400, refusal.clone())).await;
        let request = ask(json!({ "generation": { "maxOutputTokens": 5, "temperature": 0.5 } }));
        let error = engine([cloud("a", &server)]).run(request).await.unwrap_err();
        assert!(error.message().contains(refusal["message"].as_str().unwrap()), "{error}");
        assert_eq!((error.class(), server.calls().len()), (ErrorClass::Internal, requests));
    }
}

#[tokio::test]
async fn a_server_that_refuses_to_report_usage_still_answers() {
    let server = Server::answering(|call| match call.body.get("stream_options") {
        Some(_) => failure(
            422,
            json!({ "message": { "detail": [{ "loc": ["body", "stream_options"] }] } }),
        ),
        None => says("Hi"),
    })
    .await;
    let engine = engine([cloud("a", &server)]);
    for _ in 0..2 {
        assert_eq!(engine.generate_text("Hello").await.unwrap(), "Hi");
    }
    assert_eq!(server.calls().len(), 3);
}

#[tokio::test]
async fn a_key_or_else_the_urls_login_authorizes() {
    let server = Server::replying(says("Hi")).await;
    let with_login = || OpenAi::builder("a", server.origin.replace("//", "//me:p%40ss@"), "m");
    engine([with_login()]).run(hello()).await.unwrap();
    keyed(with_login(), "sk-1\r\n").run(hello()).await.unwrap();
    let sent: Vec<_> = server.calls().into_iter().filter_map(|call| call.authorization).collect();
    assert_eq!(sent, ["Basic bWU6cEBzcw==", "Bearer sk-1"]);

    for key in ["sk-1\r\nx-extra: 1", "sk-1\u{200b}"] {
        assert_eq!(
            keyed(cloud("a", &server), key).run(hello()).await.unwrap_err().class(),
            ErrorClass::AuthError
        );
    }
    assert_eq!(server.calls().len(), 2);
}

#[tokio::test]
async fn connections_are_reused_until_the_engine_closes() {
    let server = Server::replying(says("Hi")).await;
    let engine = engine([cloud("a", &server)]);
    for _ in 0..40 {
        engine.run(hello()).await.unwrap();
    }
    // One is usual. A request can start just before the last one's connection is back in the pool.
    assert!(server.connections() < 10, "{} connections", server.connections());
    engine.close().await;
    server.all_closed().await;
}

#[tokio::test]
async fn a_connection_that_the_server_closes_unannounced_costs_no_request() {
    let server = Server::replying(says("Hi").then(Action::Retire)).await;
    let engine = engine([cloud("a", &server)]);
    for _ in 0..3 {
        let (first, second) =
            tokio::join!(engine.generate_text("Hello"), engine.generate_text("Hello"));
        assert_eq!([first.unwrap(), second.unwrap()], ["Hi", "Hi"]);
    }
    assert_eq!(server.calls().len(), 6);
}

#[tokio::test]
async fn a_request_that_a_new_connection_loses_is_not_sent_again() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let engine =
        engine([OpenAi::builder("a", format!("http://{}", listener.local_addr().unwrap()), "m")]);
    let hang_up_once = async move {
        let (socket, _) = listener.accept().await.unwrap();
        socket.readable().await.unwrap();
        // From here on, a second try would be refused.
        drop(listener);
    };
    let (result, ()) = tokio::join!(engine.run(hello()), hang_up_once);
    assert!(result.as_ref().unwrap_err().message().contains(" broke: "), "{result:?}");
}
