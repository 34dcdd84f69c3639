//! Settings that are refused. Building does no I/O, so none of these addresses is contacted.

use std::time::Duration;

use nearside_contracts::{ProviderType, ProviderVoice};
use nearside_provider_openai::{OpenAi, Setting};
use serde_json::{Value, json};

#[test]
fn local_means_a_loopback_address() {
    let build = |host: &str| {
        OpenAi::builder("a", format!("http://{host}:8080"), "m")
            .placement(ProviderType::Local)
            .build()
    };
    for host in ["127.0.0.1", "127.8.9.1", "[::1]", "[::ffff:127.0.0.1]", "localhost", "LocalHost"]
    {
        assert!(build(host).is_ok(), "{host}");
    }
    for host in [
        "0.0.0.0",
        "192.0.2.1",
        "[2001:db8::1]",
        "localhost.invalid",
        "127.0.0.1.invalid",
        "localhost@box.invalid",
    ] {
        let error = build(host).unwrap_err();
        assert_eq!(error.setting(), Setting::BaseUrl);
        assert!(error.to_string().contains("as `edge`"), "{error}");
    }
}

#[test]
fn a_mistake_names_its_setting_and_the_remedy() {
    let at = |url: &str| OpenAi::builder("a", url, "m");
    let fine = || at("http://127.0.0.1");
    let speaking = |voices: Value| {
        fine().speech(serde_json::from_value::<Vec<ProviderVoice>>(voices).unwrap())
    };
    let voice = json!({ "id": "v", "locale": "en" });
    for (builder, setting, advice) in [
        (OpenAi::builder("", "http://127.0.0.1", "m"), Setting::Id, "`id` is empty"),
        (OpenAi::builder("a", "http://127.0.0.1", " "), Setting::Model, "`model` is empty"),
        (fine().timeout(Duration::ZERO), Setting::Timeout, "leave it out"),
        (at("localhost:11434"), Setting::BaseUrl, "must start with http://"),
        (at("127.0.0.1:8080/v1?key=CANARY"), Setting::BaseUrl, "must start with http://"),
        (at("file:///CANARY"), Setting::BaseUrl, "must start with http://"),
        (at("http://me:CANARY@localhost:port"), Setting::BaseUrl, "invalid port"),
        (at("http://localhost/v1/chat/completions/"), Setting::BaseUrl, "leave that out"),
        (fine().proxy("me:CANARY@proxy:3128"), Setting::Proxy, "must be a URL"),
        (
            fine().placement(ProviderType::Local).proxy("http://192.0.2.1"),
            Setting::Proxy,
            "loopback",
        ),
        (speaking(json!([])), Setting::Voices, "list at least one"),
        (speaking(json!([{ "locale": "en" }])), Setting::Voices, "no id"),
        (speaking(json!([voice, voice])), Setting::Voices, "`v` twice"),
        (
            speaking(json!([{ "id": "v", "locale": "en", "locales": ["de DE"] }])),
            Setting::Voices,
            "BCP 47",
        ),
    ] {
        let error = builder.build().unwrap_err();
        assert_eq!(error.setting(), setting, "{error}");
        assert!(
            error.to_string().contains(advice) && !format!("{error:?}").contains("CANARY"),
            "{error}"
        );
    }
}
