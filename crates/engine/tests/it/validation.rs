use nearside_engine::Limits;
use nearside_engine::contracts::{ErrorClass, PrepareRequest, TaskRequest};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn an_invalid_request_names_the_place_and_reaches_nobody() {
    let say =
        |text: &str, locale: &str| speech(json!({"speech": {"text": text, "locale": locale}}));
    let TaskRequest::TextToText(mut emptied) = plain() else { panic!() };
    emptied.prompt = None;
    let cases = [
        (text(json!({"apiKey": "CANARY"})), "/apiKey"),
        (text(json!({"x": [{"y/z": {"X-API-Key": "CANARY"}}]})), "/x/0/y~1z/X-API-Key"),
        (text(json!({"generation": {"access_token": "CANARY"}})), "/generation/access_token"),
        (
            text(json!({"telemetry": {"tags": {"Pass-Word": "CANARY"}}})),
            "/telemetry/tags/Pass-Word",
        ),
        (
            text(json!({"task": {"kind": "text_to_text", "Authorization": "CANARY"}})),
            "/task/Authorization",
        ),
        (text(json!({"clientSecrets": {"password": "CANARY"}})), "/clientSecrets"),
        (
            text(json!({"constraints": {"privacy": "local_required", "cloud": "required"}})),
            "/constraints",
        ),
        (
            text(json!({"constraints": {"privacy": "cloud_required", "cloud": "forbidden"}})),
            "/constraints",
        ),
        (text(json!({"modelProfile": "nobody"})), "/modelProfile"),
        (say(" \n\u{3000}", "en"), "/speech/text"),
        (say("éééééé", "en"), "/speech/text"),
        (say("Hi", "not a tag"), "/speech/locale"),
        (emptied.into(), ""),
    ];
    let mut limits = Limits::default();
    limits.speech_chars = 5;
    let (writer, voice) = (local("a"), speaker("b"));
    let engine = builder(&[&writer, &voice]).limits(limits).build().unwrap();
    for (request, path) in cases {
        let error = engine.run(request.clone()).await.unwrap_err();
        assert!(error.is_invalid_request() && !error.is_retryable(), "{error}");
        assert_eq!(error.class(), ErrorClass::Internal);
        let issues = error.details().validation_issues.as_ref().unwrap();
        assert_eq!(issues.iter().map(|issue| issue.path.as_str()).collect::<Vec<_>>(), [path]);
        assert!(!format!("{error} {error:?}").contains("CANARY"));
        assert_eq!(engine.stream(request.clone()).await.unwrap_err(), error);
        assert_eq!(engine.explain(request).await.unwrap_err(), error);
    }
    assert_eq!(writer.checks() + voice.checks(), 0);
}

#[tokio::test]
async fn lookalikes_are_valid() {
    let engine = engine(&[&local("a").says("A"), &speaker("b").plays([sound(1, 1)])]);
    for request in [
        text(json!({"generation": {"maxOutputTokens": 5}, "tokenizer": "x", "note": "password"})),
        text(json!({"modelProfile": "auto", "authContextRef": "mine"})),
        speech(json!({"speech": {"text": "...", "locale": "en_US"}})),
    ] {
        engine.run(request).await.unwrap();
    }
}

#[tokio::test]
async fn an_unknown_profile_is_answered_with_the_known_ones() {
    let engine = builder(&[&local("a")]).profile("fast", ["a"]).build().unwrap();
    let error =
        engine.run(text(json!({"modelProfile": "slow", "requestId": "r1"}))).await.unwrap_err();
    insta::assert_json_snapshot!(error.to_wire());
}

#[tokio::test]
async fn the_other_operations_validate_too() {
    let engine = engine(&[&speaker("a")]);
    let prepare =
        |fields| engine.prepare(serde_json::from_value::<PrepareRequest>(fields).unwrap());
    for error in [
        engine.generate_text("").await.err(),
        engine.generate_speech("Hi", "").await.err(),
        engine.list_voices(Some("e n")).await.err(),
        prepare(json!({"locale": "e n"})).await.err(),
        prepare(json!({"hfToken": "x"})).await.err(),
    ] {
        assert!(error.unwrap().is_invalid_request());
    }
}
