use nearside::host::{Credentials, Key, Keys};

#[tokio::test]
async fn a_context_has_only_its_own_keys() {
    let keys = Keys::new()
        .key("a", Key::value(" CANARY\r\n"))
        .key("b", Key::env("CARGO_PKG_NAME"))
        .key_in("mine", "a", Key::env("NEARSIDE_NEVER_SET"))
        .key_in("mine", "c", Key::value(" "));
    for (context, provider, expected) in [
        (None, "a", Ok(Some("CANARY"))),
        (None, "b", Ok(Some("nearside"))),
        (None, "c", Ok(None)),
        (Some("mine"), "b", Ok(None)),
        (Some("other"), "a", Ok(None)),
        (Some("mine"), "a", Err("the environment variable NEARSIDE_NEVER_SET is not set")),
        (Some("mine"), "c", Err("the key that was given is empty")),
    ] {
        let found = keys.secret(context, provider).await.map_err(|error| error.to_string());
        let found =
            found.as_ref().map(|key| key.as_ref().map(|key| key.expose())).map_err(String::as_str);
        assert_eq!(found, expected, "{context:?} {provider}");
    }
    assert!(!format!("{keys:?}").contains("CANARY"));
}

#[tokio::test]
async fn a_name_that_may_be_the_key_itself_is_never_shown() {
    let pasted = ["gsk_canaryCanaryCanary", "canary", "CANARYCANARYCANARYCANARY", "CANARY_A1B2C3"];
    for key in pasted.map(Key::env) {
        let keys = Keys::new().key("a", key);
        let shown = format!("{keys:?} {}", keys.secret(None, "a").await.unwrap_err());
        assert!(
            !shown.to_lowercase().contains("canary") && shown.contains("is not set"),
            "{shown}"
        );
    }
    assert!(!format!("{:?}", Key::keyring("canary", "canaryCanaryCanary")).contains("canary"));
}
