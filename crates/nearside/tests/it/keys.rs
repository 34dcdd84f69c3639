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
