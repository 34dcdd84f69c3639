use nearside_engine::contracts::{CloudPolicy, Constraints, Privacy, ProviderType};
use nearside_engine::provider::ProviderError;
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_server::Server;
use serde_json::json;

use crate::support::*;

const ROUTES: [&str; 8] = [
    CHAT,
    RESPONSES,
    MESSAGES,
    OLLAMA_CHAT,
    GENERATE,
    SPEECH,
    "/nearside/v1/run",
    "/nearside/v1/stream",
];
const PRIVACY: &str = "x-nearside-privacy";

/// A server whose device always fails, and the cloud providers that it would fall back to.
fn tempted(floor: Constraints) -> (App, impl Fn() -> usize) {
    let device = device().plays([Step::Fail(ProviderError::unavailable("down"))]);
    let (text, speech) =
        (cloud().says("Hi"), ScriptedProvider::speech("voice", ProviderType::Cloud));
    let app = App::new(Server::new(
        builder(&[&device, &text, &speech]).constraints(floor).build().unwrap(),
    ));
    (app, move || [&text, &speech].iter().map(|it| it.calls().len() + it.checks()).sum())
}

#[tokio::test]
async fn no_request_gets_past_the_floor() {
    let floors = [
        Constraints::new().with_privacy(Privacy::LocalRequired),
        Constraints::new().with_cloud(CloudPolicy::Forbidden),
    ];
    for floor in floors {
        let (app, contacts) = tempted(floor);
        for route in
            ROUTES.into_iter().chain([COUNT_TOKENS, "/nearside/v1/prepare", "/nearside/v1/explain"])
        {
            for header in [
                (PRIVACY, "cloud_allowed"),
                (PRIVACY, "cloud_required"),
                ("x-nearside-cloud", "required"),
            ] {
                app.post_with(route, &[header], json!({})).await;
            }
            app.post(route, json!({"model": "cloud", "modelProfile": "cloud", "voice": "voice/x"}))
                .await;
            app.post(
                route,
                json!({"constraints": {"privacy": "cloud_allowed", "cloud": "allowed"}}),
            )
            .await;
        }
        for path in
            ["/nearside/v1/providers", "/nearside/v1/voices", "/v1/models", "/api/tags", "/metrics"]
        {
            assert_eq!(app.get(path).await.status, 200);
        }
        assert_eq!(contacts(), 0);
    }
}

#[tokio::test]
async fn the_header_holds_on_every_route_even_against_the_body() {
    for route in ROUTES {
        let (app, contacts) = tempted(Constraints::new());
        for headers in [
            &[(PRIVACY, "local_required")][..],
            &[("x-nearside-cloud", "forbidden")],
            &[(PRIVACY, "local_required"), (PRIVACY, "cloud_allowed")],
        ] {
            app.post_with(route, headers, json!({})).await;
            app.post_with(
                route,
                headers,
                json!({"constraints": {"privacy": "cloud_allowed", "cloud": "allowed"}}),
            )
            .await;
        }
        app.post_with(
            route,
            &[(PRIVACY, "cloud_allowed")],
            json!({"constraints": {"privacy": "local_required"}}),
        )
        .await;
        assert_eq!(contacts(), 0, "{route}");
        app.post(route, json!({})).await;
        assert!(contacts() > 0, "{route}");
    }
}

#[tokio::test]
async fn a_constraint_that_is_misspelt_or_misplaced_is_refused() {
    let (app, contacts) = tempted(Constraints::new());
    let headers = [
        (PRIVACY, "local"),
        (PRIVACY, ""),
        (PRIVACY, "local_required, cloud_allowed"),
        ("x-nearside-privcy", "local_required"),
        ("x_nearside_privacy", "strict"),
        ("x-nearsde-privacy", "local_required"),
        ("x-nearside-timeout-ms", "0"),
    ];
    let bodies = [
        json!({"privacy": "local_required"}),
        json!({"allow_cloud": false}),
        json!({"metadata": {"privacy": "local_required"}}),
    ];
    for route in ROUTES {
        for header in headers {
            assert_eq!(
                app.post_with(route, &[header], json!({})).await.error(),
                format!("400 invalid_request {}", header.0)
            );
        }
        for more in bodies.clone() {
            assert_eq!(app.post(route, more).await.status, 400);
        }
        let line = format!("POST {route}?privacy=local_required");
        assert_eq!(app.send(&line, &[], body(route, json!({})).to_string()).await.status, 400);
    }
    let message = json!([{"role": "user", "content": "Hi", "privacy": "local_required"}]);
    for route in [CHAT, MESSAGES, OLLAMA_CHAT] {
        assert_eq!(
            app.post(route, json!({"messages": message})).await.error(),
            "400 invalid_request messages[0]"
        );
    }
    assert_eq!(
        app.post(OLLAMA_CHAT, json!({"options": {"privacy": "local_required"}})).await.status,
        400
    );
    assert_eq!(
        app.post(RESPONSES, json!({"input": message})).await.error(),
        "400 invalid_request input[0]"
    );
    assert_eq!(contacts(), 0);

    let usual = [
        ("host", "localhost"),
        ("x-forwarded-host", "localhost:11435"),
        ("x-amzn-trace-id", "local"),
    ];
    assert_eq!(
        app.post_with(CHAT, &usual, json!({"metadata": {"cloud": "aws"}, "timeout": 5}))
            .await
            .status,
        200
    );
}
