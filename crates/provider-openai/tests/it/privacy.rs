//! Where requests and keys go, and where they must not.

use nearside_contracts::{ErrorClass, ProviderType};
use nearside_provider_openai::OpenAi;
use serde_json::json;

use crate::server::{Action, Reply, Server};
use crate::support::{
    Keys, ask, assemble, cloud, engine, event, failure, hello, keyed, local, private, says, sse,
};

#[tokio::test]
async fn a_private_request_opens_no_connection_off_the_device() {
    let (device, other) =
        (Server::replying(failure(500, json!("down"))).await, Server::replying(says("leak")).await);
    let engine = engine([
        local("a", &device),
        cloud("b", &other),
        cloud("c", &other).placement(ProviderType::Edge),
    ]);
    assert_eq!(engine.run(private()).await.unwrap_err().class(), ErrorClass::Unavailable);
    assert_eq!((device.calls().len(), other.connections()), (1, 0));
}

#[tokio::test]
async fn no_redirect_is_followed() {
    let elsewhere = Server::replying(says("leak")).await;
    for status in [301, 302, 303, 307, 308] {
        let server = Server::replying(
            Reply::new(status, "text/plain").header("location", &elsewhere.origin),
        )
        .await;
        let error =
            engine([local("a", &server), cloud("b", &server)]).run(hello()).await.unwrap_err();
        assert!(error.message().contains("redirects are not followed"), "{error}");
        assert_eq!((server.calls().len(), elsewhere.connections()), (2, 0));
    }
}

/// The environment can't safely be changed in a running test, so this one runs itself again in a child.
#[tokio::test]
async fn local_traffic_goes_past_any_proxy() {
    const TARGET: &str = "NEARSIDE_TEST_BEHIND_PROXY";
    if let Ok(origin) = std::env::var(TARGET) {
        for url in [origin.clone(), origin.replace("127.0.0.1", "localhost")] {
            let engine = engine([OpenAi::builder("a", url, "m").placement(ProviderType::Local)]);
            assert_eq!(engine.run(private()).await.unwrap().text(), Some("Hi"));
        }
        // An ordinary client shows that the proxy is in force.
        reqwest::Client::builder()
            .tls_certs_only([])
            .build()
            .unwrap()
            .get(origin)
            .send()
            .await
            .unwrap();
        return;
    }

    let (server, proxy) =
        (Server::replying(says("Hi")).await, Server::replying(says("leak")).await);
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child
        .args(["--exact", "privacy::local_traffic_goes_past_any_proxy"])
        .env(TARGET, &server.origin);
    child.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy.origin)));
    child.env_remove("NO_PROXY").env_remove("no_proxy");
    let output = tokio::task::spawn_blocking(move || child.output()).await.unwrap().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!((server.calls().len(), proxy.connections()), (2, 1));
}

#[tokio::test]
async fn a_named_proxy_carries_checks_and_requests() {
    let (server, proxy) =
        (Server::replying(says("direct")).await, Server::replying(says("Hi")).await);
    let through = proxy.origin.replace("//", "//me:pass@");
    let engine = engine([cloud("a", &server).placement(ProviderType::Edge).proxy(through)]);
    engine.check_capabilities().await.unwrap();
    assert_eq!(engine.generate_text("Hello").await.unwrap(), "Hi");
    assert_eq!((proxy.log.borrow().requests.len(), server.connections()), (2, 0));
    assert_eq!(proxy.calls()[0].headers["proxy-authorization"], "Basic bWU6cGFzcw==");
}

async fn ollama(show: impl Fn(Option<&str>) -> Reply + Send + Sync + 'static) -> Server {
    Server::scripted(move |call| match &*call.path {
        "/api/show" if call.body == json!({ "model": "m" }) => show(call.authorization.as_deref()),
        "/v1/models" => Reply::json(200, json!({})),
        _ => says("Hi"),
    })
    .await
}

fn forwarding() -> Reply {
    Reply::json(200, json!({ "remote_model": "big", "remote_host": "https://cloud.invalid" }))
}

#[tokio::test]
async fn a_local_server_that_may_forward_gets_nothing() {
    let unknown = Some("the server may forward to a cloud");
    for (show, reason) in [
        (forwarding(), Some("forwards `m` to https://cloud.invalid")),
        (failure(500, json!("broken")), unknown),
        (Reply::new(307, "text/plain").header("location", "/v1/models"), unknown),
        (Reply::new(200, "application/json").send("{\"license\":"), unknown),
        (Reply::json(200, json!({})).then(Action::Cut), unknown),
        (Reply::json(200, json!({ "license": "MIT", "remote_host": "" })), None),
        (Reply::new(200, "text/html").send("<title>Chat</title>"), None),
        (failure(405, json!("no")), None),
    ] {
        let server = ollama(move |_| show.clone()).await;
        let result = engine([local("a", &server)]).run(private()).await;
        assert_eq!(server.calls().len(), usize::from(reason.is_none()), "{result:?}");
        assert!(
            reason.is_none_or(|reason| result.unwrap_err().message().contains(reason)),
            "{reason:?}"
        );
    }
}

#[tokio::test]
async fn a_check_that_was_locked_out_does_not_vouch_for_another_key() {
    let server =
        ollama(|key| if key.is_some() { forwarding() } else { failure(401, json!("who?")) }).await;
    let engine = assemble([local("a", &server)])
        .credentials(Keys(vec![(Some("mine"), "a", "k")]))
        .build()
        .unwrap();
    assert_eq!(engine.explain(hello()).await.unwrap().plan.candidates.len(), 1);
    assert!(
        engine
            .run(ask(json!({ "authContextRef": "mine" })))
            .await
            .unwrap_err()
            .message()
            .contains("forwards")
    );
}

#[tokio::test]
async fn an_ollama_cloud_tag_is_only_for_a_cloud_provider() {
    use ProviderType::{Cloud, Edge, Local};
    for (model, placement, served) in [
        ("big:cloud", Local, false),
        ("big:120b-Cloud", Local, false),
        ("big:120b:cloud", Edge, false),
        ("big:cloud", Cloud, true),
        ("word-cloud", Local, true),
        ("cloud:7b", Local, true),
    ] {
        let server = Server::replying(says("Hi")).await;
        let result = engine([OpenAi::builder("a", &server.origin, model).placement(placement)])
            .run(hello())
            .await;
        assert_eq!(
            (result.is_ok(), server.connections() > 0),
            (served, served),
            "{model} as {placement}"
        );
    }
}

#[tokio::test]
async fn no_secret_is_shown_even_when_the_server_echoes_it() {
    let echoes: [fn(String) -> Reply; 7] = [
        |said| failure(401, json!({ "message": said })),
        |said| failure(400, json!(format!("{}{said}", "x".repeat(280)))),
        |said| Reply::new(500, "text/html").send(format!("<p>{said}</p>")),
        |said| {
            Reply::new(400, "application/json")
                .send(json!({ "saw": said }).to_string().replace('/', "\\/"))
        },
        |said| sse().send(event(json!({ "error": said }))),
        |said| sse().send(event(json!({ "choices": said }))),
        |said| {
            sse().send(event(json!({ "model": said, "choices": [{ "finish_reason": "stop" }] })))
        },
    ];
    for echo in echoes {
        let server = Server::scripted(move |call| {
            let authorization = call.authorization.clone().unwrap();
            let encoded = authorization.replace('/', "%2F");
            echo(format!("{authorization} {encoded} {} CANARY/query CANARY-pass", call.path))
        })
        .await;
        let url =
            format!("{}/v1?key=CANARY%2Fquery", server.origin.replace("//", "//me:CANARY-pass@"));
        for key in ["sk-CANARY/0123456789", ""] {
            let builder = OpenAi::builder("a", &url, "m");
            let mut shown = format!("{builder:?} {:?}", builder.clone().build());
            let engine = keyed(builder, key);
            shown +=
                &format!("{:?} {:?}", engine.run(hello()).await, engine.check_capabilities().await);
            // The second is the start of the login in base 64.
            assert!(!shown.contains("CANARY") && !shown.contains("bWU6Q0FO"), "{shown}");
        }
    }
}

#[tokio::test]
async fn a_key_goes_only_to_its_own_provider_and_context() {
    let (a, b) =
        (Server::replying(failure(503, json!("busy"))).await, Server::replying(says("B")).await);
    let keys =
        Keys(vec![(None, "a", "key-a"), (None, "b", "key-b"), (Some("personal"), "a", "mine")]);
    let providers = [cloud("a", &a).requires_key(true), cloud("b", &b).requires_key(true)];
    let engine = assemble(providers).credentials(keys).build().unwrap();
    engine.run(hello()).await.unwrap();
    let error = engine.run(ask(json!({ "authContextRef": "personal" }))).await.unwrap_err();

    let sent = |server: &Server| {
        server.calls().into_iter().map(|call| call.authorization.unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(error.class(), ErrorClass::AuthError);
    assert_eq!(sent(&a), ["Bearer key-a", "Bearer mine"]);
    assert_eq!(sent(&b), ["Bearer key-b"]);
}
