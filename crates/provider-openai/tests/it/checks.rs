//! When a server counts as available, and how often it is asked.

use std::time::Duration;

use nearside_contracts::{ErrorClass, ProviderType};
use nearside_engine::Engine;
use nearside_provider_openai::OpenAi;
use serde_json::json;

use crate::server::{Reply, Server};
use crate::support::{cloud, engine, failure, hello, keyed, local, says, skip};

fn checks(server: &Server) -> Vec<String> {
    server
        .log
        .borrow()
        .requests
        .iter()
        .filter(|call| call.is_check())
        .map(|call| call.path.clone())
        .collect()
}

async fn listing(reply: Reply) -> Server {
    Server::scripted(move |call| {
        if call.path == "/api/show" { failure(404, json!("no")) } else { reply.clone() }
    })
    .await
}

/// Why a live check finds the only provider unavailable, if it does.
async fn reason_unavailable(engine: &Engine) -> Option<String> {
    let capabilities = engine.check_capabilities().await.unwrap().remove(0).capabilities;
    assert_eq!(capabilities.available, capabilities.reason.is_none());
    capabilities.reason.map(String::from)
}

#[tokio::test]
async fn requests_share_a_recent_check_and_a_live_one_asks_again() {
    let server = Server::replying(says("Hi")).await;
    let engine = engine([local("a", &server)]);
    let (first, second) = tokio::join!(engine.explain(hello()), engine.explain(hello()));
    assert_eq!(
        [first.unwrap().plan.candidates.len(), second.unwrap().plan.candidates.len()],
        [1, 1]
    );
    assert_eq!(checks(&server), ["/v1/models", "/api/show"]);

    assert_eq!(reason_unavailable(&engine).await, None);
    assert_eq!(checks(&server).len(), 4);
    skip(Duration::from_secs(3)).await;
    engine.run(hello()).await.unwrap();
    assert_eq!(checks(&server).len(), 6);
}

#[tokio::test]
async fn a_remote_server_is_checked_only_on_demand() {
    for placement in [ProviderType::Edge, ProviderType::Cloud] {
        let server = Server::replying(says("Hi")).await;
        let engine = engine([cloud("a", &server).placement(placement)]);
        engine.explain(hello()).await.unwrap();
        assert_eq!(server.connections(), 0);
        assert_eq!(reason_unavailable(&engine).await, None);
        assert_eq!(checks(&server), ["/v1/models"]);
    }
}

#[tokio::test]
async fn a_local_server_that_fails_its_check_gets_no_request() {
    for (reply, reason) in [
        (failure(503, json!("Loading model")), "Loading model"),
        (failure(404, json!("no such page")), "check `base_url`"),
        (Reply::new(302, "text/plain").header("location", "/login"), "redirects are not followed"),
    ] {
        let server = listing(reply).await;
        let error = engine([local("a", &server)]).run(hello()).await.unwrap_err();
        assert!(error.message().contains(reason), "{error}");
        assert_eq!((error.class(), server.calls().len()), (ErrorClass::CapabilityMismatch, 0));
    }
}

#[tokio::test]
async fn a_check_gives_up_on_a_silent_server() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let provider = OpenAi::builder("a", format!("http://{}", silent.local_addr().unwrap()), "m");
    let reason =
        reason_unavailable(&engine([provider.placement(ProviderType::Local)])).await.unwrap();
    assert!(reason.ends_with("did not answer within 2 s"), "{reason}");
}

#[tokio::test]
async fn a_wrong_key_fails_a_live_check_and_gives_a_request_an_auth_error() {
    let server = listing(failure(401, json!("wrong key"))).await;
    let engine = keyed(local("a", &server), "sk-wrong");
    assert!(
        reason_unavailable(&engine).await.unwrap().ends_with("wrong key; check the provider's key")
    );
    assert_eq!(engine.run(hello()).await.unwrap_err().class(), ErrorClass::AuthError);
}

#[tokio::test]
async fn a_remote_server_need_not_list_its_models() {
    for status in [403, 404] {
        assert_eq!(
            reason_unavailable(&engine([cloud("a", &listing(failure(status, json!("no"))).await)]))
                .await,
            None
        );
    }
}
