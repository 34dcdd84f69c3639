//! Servers that want more, or less, than the usual request.

use nearside_contracts::ErrorClass::{
    AuthError, CapabilityMismatch, Internal, RateLimited, Unavailable,
};
use nearside_provider_openai::{InputLimit, OpenAi, Setting};
use serde_json::json;

use crate::server::{Action, Reply, Server};
use crate::support::{
    Keys, ask, assemble, cloud, content, engine, error_of, failure, hello, keyed, says, sse, stream,
};

#[tokio::test]
async fn a_secret_header_comes_from_the_auth_context_and_is_never_shown() {
    let server = Server::replying(failure(401, json!({ "message": "bad CANARY-123" }))).await;
    let provider = cloud("a", &server).header("X-Title", "App").secret_header("Api-Key");
    let keys = Keys(vec![(None, "a/Api-Key", "Token CANARY-123\n")]);
    let engine = assemble([provider]).credentials(keys).build().unwrap();

    let refused = engine.run(hello()).await.unwrap_err();
    assert!(!format!("{refused:?}").contains("CANARY"), "{refused:?}");
    let other = engine.run(ask(json!({ "authContextRef": "other" }))).await.unwrap_err();
    assert!(other.class() == AuthError && other.message().contains("a/Api-Key"), "{other}");
    let [call] = &server.calls()[..] else { panic!("not one call") };
    assert_eq!([&call.headers["x-title"], &call.headers["api-key"]], ["App", "Token CANARY-123"]);
}

#[tokio::test]
async fn fields_are_added_and_omitted_and_a_stop_is_applied_here() {
    let server =
        Server::replying(sse().send(content("One EN") + &content("D two")).then(Action::Hang))
            .await;
    let provider = cloud("a", &server).omit("seed").omit("stop").omit("stream_options");
    let provider =
        provider.body_field("top_k", 5).body_field("temperature", 1).body_field("top_p", 0.5);
    let request = ask(json!({ "generation": { "seed": 1, "stop": ["END"], "temperature": 0.25 } }));

    let outcome = stream(&engine([provider]), request).await;

    assert_eq!(
        (outcome.summary(), &outcome.terminal["finishReason"]),
        (("completed", "One "), &json!("stop"))
    );
    let messages = json!([{ "role": "user", "content": "Hello" }]);
    let sent = json!({ "model": "m", "messages": messages, "stream": true, "temperature": 0.25, "top_k": 5, "top_p": 0.5 });
    assert_eq!(server.calls()[0].body, sent);
    server.all_closed().await;
}

#[test]
fn a_setting_that_would_break_requests_is_refused() {
    let fine = || OpenAi::builder("a", "http://127.0.0.1", "m");
    for (provider, setting) in [
        (fine().header("X-A", "a\r\nX-B: CANARY"), Setting::Headers),
        (fine().header("X A", "a"), Setting::Headers),
        (fine().header("Host", "a"), Setting::Headers),
        (fine().header("x-a", "a").secret_header("X-A"), Setting::Headers),
        (fine().body_field("stream", false), Setting::Body),
        (fine().omit("messages"), Setting::Omit),
        (fine().idle_timeout(std::time::Duration::ZERO), Setting::IdleTimeout),
        (fine().input_limit(InputLimit::Bytes(3)), Setting::InputLimit),
    ] {
        let error = provider.build().unwrap_err();
        assert!(error.setting() == setting && !error.to_string().contains("CANARY"), "{error}");
    }
}

#[tokio::test]
async fn each_services_errors_keep_their_cause_and_class() {
    let said = |status, message: &str| failure(status, json!({ "message": message }));
    let routed = |status, metadata| {
        failure(
            status,
            json!({ "code": status, "message": "Provider returned error", "metadata": metadata }),
        )
    };
    let upstream = json!({ "error": { "message": "no room", "code": "context_length_exceeded" } });
    let cases = [
        (
            routed(400, json!({ "raw": "top_k is wrong", "provider_name": "Acme" })),
            Internal,
            false,
            "Acme said: top_k is wrong",
        ),
        (routed(400, json!({ "raw": upstream.to_string() })), CapabilityMismatch, false, "no room"),
        (routed(400, json!({ "raw": upstream })), CapabilityMismatch, false, "no room"),
        (routed(500, json!("odd")), Unavailable, true, "Provider returned error"),
        (
            routed(403, json!({ "reasons": ["violence"], "flagged_input": "CANARY" })),
            CapabilityMismatch,
            false,
            "violence",
        ),
        (
            routed(403, json!({ "limit_source": "openrouter_key_limit" })),
            RateLimited,
            false,
            "credit",
        ),
        (
            routed(402, json!({ "limit_source": "openrouter_in_flight_budget" })),
            RateLimited,
            true,
            "402",
        ),
        (said(402, "Wait").header("retry-after", "3"), RateLimited, true, "Wait"),
        (
            said(402, "It needs more credits, or fewer max_tokens"),
            RateLimited,
            false,
            "lower `maxOutputTokens`",
        ),
        (
            Reply::json(
                400,
                json!([{ "error": { "code": 400, "message": "Please pass a valid API key" } }]),
            ),
            AuthError,
            false,
            "key",
        ),
        (said(400, "The model is overloaded"), Unavailable, true, "overloaded"),
        (said(200, "Overloaded"), Unavailable, true, "Overloaded"),
        (said(498, "Capacity exceeded"), Unavailable, true, "Capacity"),
        (
            said(400, "prompt is too long: 9 tokens > 8 maximum"),
            CapabilityMismatch,
            false,
            "shorten",
        ),
        (
            said(400, "The input token count (9) exceeds the maximum"),
            CapabilityMismatch,
            false,
            "shorten",
        ),
        (said(413, "Request too large"), CapabilityMismatch, false, "shorten"),
        (said(500, "Context size has been exceeded."), CapabilityMismatch, false, "shorten"),
        (
            said(400, r#"Unknown name "seed": Cannot find field."#),
            Internal,
            false,
            "leave `seed` out",
        ),
    ];
    for (reply, class, retryable, cause) in cases {
        let error = error_of(reply).await;
        assert_eq!((error.class(), error.is_retryable()), (class, retryable), "{error}");
        assert!(error.message().contains(cause) && !error.message().contains("CANARY"), "{error}");
    }
    let both = said(429, "Slow down").header("retry-after", "3").header("retry-after-ms", "2500");
    assert_eq!(error_of(both).await.retry_after().unwrap().as_millis(), 2500);
}

#[tokio::test]
async fn a_public_list_of_models_does_not_vouch_for_a_key() {
    let server =
        Server::scripted(|call| match (call.path.as_str(), call.authorization.as_deref()) {
            ("/api/v1/key", Some("Bearer wrong")) => {
                failure(401, json!({ "message": "User not found" }))
            }
            _ => says("fine"),
        })
        .await;
    for (key, is_available) in [("right", true), ("wrong", false)] {
        let engine = keyed(OpenAi::builder("a", format!("{}/api/v1", server.origin), "m"), key);
        assert_eq!(
            engine.check_capabilities().await.unwrap()[0].capabilities.available,
            is_available
        );
    }
}
