use nearside_engine::contracts::{ErrorClass, ProviderType};
use nearside_engine::host::{Credentials, HostError, Secret};
use nearside_engine::provider::{Completion, Declaration, async_trait};
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::json;

use crate::support::*;

struct Keys;

#[async_trait]
impl Credentials for Keys {
    async fn secret(&self, context: Option<&str>, id: &str) -> Result<Option<Secret>, HostError> {
        match (context, id) {
            (None, id) => Ok(Some(Secret::new(format!("sk-CANARY-{id}")))),
            (Some("personal"), "a") => Ok(Some(Secret::new("sk-CANARY-mine"))),
            (Some("locked"), _) => Err("the keychain is locked".into()),
            _ => Ok(None),
        }
    }
}

fn keyed(id: &str) -> ScriptedProvider {
    ScriptedProvider::new(Declaration::text(id, ProviderType::Cloud).requires_key(true))
}

fn keys(provider: &ScriptedProvider) -> Vec<String> {
    provider.calls().iter().map(|call| call.secret.as_ref().unwrap().expose().to_owned()).collect()
}

#[tokio::test]
async fn a_key_goes_only_to_its_own_provider_and_context() {
    let (a, b) = (keyed("a").plays([down()]), keyed("b").says("B"));
    let engine = builder(&[&a, &b]).credentials(Keys).build().unwrap();

    engine.run(plain()).await.unwrap();
    let error = engine.run(text(json!({"authContextRef": "personal"}))).await.unwrap_err();

    assert_eq!(keys(&a), ["sk-CANARY-a", "sk-CANARY-mine"]);
    assert_eq!(keys(&b), ["sk-CANARY-b"]);
    assert_eq!(error.class(), ErrorClass::AuthError);
    assert_eq!(error.to_string(), "b: the provider has no key in the auth context `personal`");
}

#[tokio::test]
async fn a_store_that_fails_or_is_missing_is_an_auth_error() {
    let provider = keyed("a");
    let with_store = builder(&[&provider]).credentials(Keys).build().unwrap();
    let error = with_store.run(text(json!({"authContextRef": "locked"}))).await.unwrap_err();
    assert_eq!(
        error.message(),
        "the provider has no key in the auth context `locked`: the keychain is locked"
    );
    let error = engine(&[&provider]).run(plain()).await.unwrap_err();
    assert_eq!((error.class(), provider.calls().len()), (ErrorClass::AuthError, 0));
}

#[tokio::test]
async fn an_echoed_key_appears_nowhere() {
    let a = keyed("a").plays([fail(ErrorClass::AuthError, "wrong key sk-CANARY-a")]);
    let b = keyed("b").plays([Step::Complete(Completion::default().with_model("sk-CANARY-b"))]);
    let engine = builder(&[&a, &b]).credentials(Keys).build().unwrap();
    let shown = format!("{:?} {:?} {engine:?}", stream(&engine, plain()).await, a.calls());
    assert!(shown.contains("wrong key [redacted]") && !shown.contains("CANARY"), "{shown}");
}
