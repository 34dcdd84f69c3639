use axum::Router;
use axum::body::Body;
use axum::http::Request;
use nearside_engine::host::Secret;
use nearside_server::{BindError, Origin, Server};
use serde_json::json;
use tower::ServiceExt;

use crate::support::*;

fn server() -> Server {
    Server::new(builder(&[&device().says("Hi")]).build().unwrap())
}

#[tokio::test]
async fn a_foreign_host_or_a_web_page_is_refused() {
    let app = App::new(
        server().allow_host("ai.example").allow_origin("HTTPS://App.example:443/".parse().unwrap()),
    );
    let own_hosts =
        ["127.0.0.1:11435", "LocalHost", "localhost.:80", "[::1]:1", "127.0.0.2", "ai.example:443"];
    let foreign_hosts = [
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "x@localhost",
        "0.0.0.0",
        "",
    ];
    let foreign_origins = [
        "null",
        "http://app.example",
        "https://app.example.other.example",
        "http://localhost:11435",
    ];
    let cases = (own_hosts.map(|it| (("host", it), 200)).into_iter())
        .chain(foreign_hosts.map(|it| (("host", it), 403)))
        .chain(foreign_origins.map(|it| (("origin", it), 403)))
        .chain([
            (("origin", "https://app.example"), 200),
            (("sec-fetch-site", "cross-site"), 403),
            (("sec-fetch-site", "none"), 200),
        ]);
    for (header, status) in cases {
        assert_eq!(app.post_with(CHAT, &[header], json!({})).await.status, status, "{header:?}");
        assert_eq!(app.send("GET /health", &[header], ()).await.status, status, "{header:?}");
    }
    assert_eq!(
        app.send("GET http://other.example/health", &[("host", "localhost")], ()).await.status,
        403
    );
}

#[tokio::test]
async fn an_allowed_page_passes_the_preflight_and_can_read_errors() {
    let app = App::new(
        server().api_key(&Secret::new("k")).allow_origin("tauri://localhost".parse().unwrap()),
    );
    let asking = |origin| {
        [("origin", origin), ("access-control-request-headers", "authorization,x-nearside-privacy")]
    };
    let preflight = app.send(&format!("OPTIONS {CHAT}"), &asking("tauri://localhost"), ()).await;
    assert_eq!(
        (preflight.status, preflight.header("access-control-allow-headers")),
        (200, asking("")[1].1)
    );
    let refused = app.post_with(CHAT, &[("origin", "tauri://localhost")], json!({})).await;
    assert_eq!(
        (refused.status, refused.header("access-control-allow-origin")),
        (401, "tauri://localhost")
    );
    let foreign = app.send(&format!("OPTIONS {CHAT}"), &asking("https://other.example"), ()).await;
    assert_eq!((foreign.status, foreign.header("access-control-allow-origin")), (403, ""));
    for text in [
        "*",
        "null",
        "app.example",
        "localhost:3000",
        "https://*.example",
        "https://app.example/page",
    ] {
        assert!(text.parse::<Origin>().is_err(), "{text}");
    }
}

#[tokio::test]
async fn a_key_guards_every_route_but_health_and_goes_no_further() {
    let provider = device().says("Hi");
    let app = App::new(
        Server::new(builder(&[&provider]).build().unwrap()).api_key(&Secret::new("sesame\r\n")),
    );
    for (given, status) in [
        ("Bearer sesame", 200),
        ("bearer  sesame", 200),
        ("Bearer sesam", 401),
        ("Bearer sesame2", 401),
        ("sesame", 401),
        ("Bearer ", 401),
    ] {
        assert_eq!(
            app.post_with(CHAT, &[("authorization", given)], json!({})).await.status,
            status,
            "{given}"
        );
    }
    for path in
        ["/v1/models", "/openapi.json", "/nearside/v1/providers", "/nearside/v1/artifacts/a", CHAT]
    {
        assert_eq!(app.get(path).await.error(), "401 invalid_api_key");
    }
    assert_eq!(app.get("/health").await.status, 200);
    assert!(
        provider
            .calls()
            .iter()
            .all(|call| call.secret.is_none() && !format!("{:?}", call.request).contains("sesame"))
    );

    let locked = App::new(server().api_key(&Secret::new("")));
    assert_eq!(
        locked.post_with(CHAT, &[("authorization", "Bearer  ")], json!({})).await.status,
        401
    );
}

#[tokio::test]
async fn another_address_needs_a_key() {
    // An address for documentation, which no machine has.
    let refusal = server().bind("192.0.2.1:0".parse().unwrap()).await.unwrap_err();
    assert!(matches!(refusal, BindError::NeedsKey(_)), "{refusal}");
}

#[tokio::test]
async fn the_router_can_be_mounted_and_leaves_the_other_routes_alone() {
    let own = || Router::new().route("/own", axum::routing::get(async || "own"));
    let guarded = || server().api_key(&Secret::new("k")).router();
    for (app, prefix) in [(own().nest("/ai", guarded()), "/ai"), (own().merge(guarded()), "")] {
        let paths = [
            format!("{prefix}/health"),
            format!("{prefix}/v1/models"),
            "/own".to_owned(),
            "/missing".to_owned(),
        ];
        for (path, status) in paths.into_iter().zip([200, 401, 200, 404]) {
            let reply = app
                .clone()
                .oneshot(Request::get(&path).body(Body::empty()).unwrap())
                .await
                .unwrap();
            assert_eq!(reply.status(), status, "{path}");
        }
    }
}

#[tokio::test]
async fn only_what_the_operator_names_is_offered() {
    let speech = |delivery| json!({"task": {"kind": "text_to_speech"}, "speech": {"text": "Hi", "locale": "en"}, "delivery": delivery});
    let to = |name| speech(json!({"mode": "artifact", "destinationRef": name}));
    let cases = [
        (json!({"authContextRef": "team"}), "authContextRef", true),
        (json!({"authContextRef": "personal"}), "authContextRef", false),
        (to("exports"), "delivery.destinationRef", true),
        (to("private"), "delivery.destinationRef", false),
        (speech(json!({"mode": "playback"})), "delivery.mode", true),
    ];
    let open =
        server().allow_auth_context("team").allow_destination("exports").allow_playback(true);
    let (closed, open) = (App::new(server()), App::new(open));
    for (more, param, is_named) in cases {
        for route in ["run", "stream", "explain"].map(|name| format!("/nearside/v1/{name}")) {
            let mut request = body(&route, more.clone());
            if request.get("speech").is_some() {
                request.as_object_mut().unwrap().remove("prompt");
            }
            let (line, request) = (format!("POST {route}"), request.to_string());
            let refusal = closed.send(&line, &[], request.clone()).await;
            assert_eq!(refusal.error(), format!("403 not_offered {param}"));
            assert_eq!(open.send(&line, &[], request).await.status != 403, is_named, "{more}");
        }
    }
}
