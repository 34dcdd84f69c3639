use nearside_engine::contracts::ProviderType;
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_engine::{Audio, AudioFormat};
use serde_json::{Value, json};

use crate::support::*;

fn app() -> App {
    let samples = (0..600_000).map(|at| at as i16).collect();
    let voice = ScriptedProvider::speech("voice", ProviderType::Local)
        .plays([Step::Audio(Audio::new(AudioFormat::mono(8000), samples))]);
    let voices = json!({"available": true, "taskCapabilities": [{"kind": "text_to_speech", "voices": [{"id": "a", "locale": "en-GB"}]}]});
    voice.set_capabilities(serde_json::from_value(voices).unwrap());
    App::of(&[&device().plays(hello()), &voice])
}

/// Checks a value against the schema at a place in the OpenAPI document.
#[track_caller]
fn assert_fits(document: &Value, pointer: &str, value: &Value) {
    let mut schema = document.clone();
    schema["$ref"] = format!("#{pointer}/schema").replace('{', "%7B").replace('}', "%7D").into();
    let validator = jsonschema::draft202012::new(&schema).unwrap();
    assert!(validator.is_valid(value) && !validator.is_valid(&json!([1])), "{pointer}: {value}");
}

#[tokio::test]
async fn every_described_route_answers_as_it_is_described() {
    let app = app();
    let document = app.get("/openapi.json").await.json();
    let mut described = 0;
    for (path, item) in document["paths"].as_object().unwrap() {
        for method in
            ["get", "post", "delete"].into_iter().filter(|method| item.get(method).is_some())
        {
            let (at, request) =
                (format!("/paths/{}/{method}", path.replace('/', "~1")), body(path, json!({})));
            if method == "post" {
                assert_fits(
                    &document,
                    &format!("{at}/requestBody/content/application~1json"),
                    &request,
                );
            }
            let line = format!("{} {}", method.to_uppercase(), path.replace("{id}", "none"));
            let reply = app.send(&line, &[], request.to_string()).await;
            let content = format!(
                "{at}/responses/200/content/{}",
                reply.header("content-type").replace('/', "~1")
            );
            match (reply.status, reply.header("content-type")) {
                (204, _) => assert_eq!(method, "delete"),
                (404, _) => {
                    assert_eq!(reply.error(), "404 artifact_not_found");
                    assert_fits(
                        &document,
                        "/components/responses/error/content/application~1json",
                        &reply.json(),
                    );
                }
                (200, "application/json") => assert_fits(&document, &content, &reply.json()),
                (200, _) => {
                    reply.events().iter().for_each(|event| assert_fits(&document, &content, event));
                    assert_eq!(reply.events().pop().unwrap()["payload"]["outcome"], "completed");
                }
                _ => panic!("{line}: {}", reply.text()),
            }
            described += 1;
        }
    }
    assert_eq!(described, 9);
}

#[tokio::test]
async fn an_artifact_is_read_whole_or_in_ranges_until_it_is_disposed_of() {
    let app = app();
    let request = json!({"schemaVersion": "1.0", "task": {"kind": "text_to_speech"}, "speech": {"text": "Hi", "locale": "en"}, "delivery": {"mode": "artifact"}});
    let result = app.send("POST /nearside/v1/run", &[], request.to_string()).await.json();
    let path =
        format!("/nearside/v1/artifacts/{}", result["output"]["artifact"]["id"].as_str().unwrap());
    let whole = app.get(&path).await.bytes;
    assert_eq!(whole.len(), 44 + 1_200_000);
    for (query, range) in [
        ("offset=8&maxBytes=4", 8..12),
        ("maxBytes=1100000", 0..1_100_000),
        ("offset=18446744073709551615", 0..0),
    ] {
        assert!(app.get(&format!("{path}?{query}")).await.bytes == whole[range], "{query}");
    }
    assert_eq!(
        app.get(&format!("{path}?maxBytes=0")).await.error(),
        "400 invalid_request maxBytes"
    );
    assert_eq!(app.send(&format!("DELETE {path}"), &[], ()).await.status, 204);
    assert_eq!(app.get(&path).await.status, 404);
}

#[tokio::test]
async fn voices_are_listed_by_locale() {
    for (query, count) in
        [("", 1), ("locale=en", 1), ("locale=en&localeMatch=exact", 0), ("locale=de", 0)]
    {
        let voices = app().get(&format!("/nearside/v1/voices?{query}")).await.json();
        assert_eq!(voices.as_array().unwrap().len(), count, "{query}");
    }
    assert_eq!(app().get("/nearside/v1/voices?locale=%20").await.status, 400);
}
