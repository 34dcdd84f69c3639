use nearside_engine::Engine;
use nearside_engine::contracts::{LocaleMatch, ProviderType, VoiceListing};
use nearside_engine::testing::ScriptedProvider;
use serde_json::json;

use crate::support::*;

fn catalogs() -> Engine {
    let (device, broken) = (speaker("device").plays([sound(1, 1)]), speaker("broken"));
    let remote = ScriptedProvider::speech("remote", ProviderType::Cloud).plays([sound(1, 1)]);
    device.set_capabilities(with_voices(json!([
        {"id": "ann", "locale": "en-US", "gender": "female"},
        {"id": "bea", "locale": "en-GB", "readiness": "not_prepared"},
    ])));
    remote.set_capabilities(with_voices(
        json!([{"id": "cy", "locale": "en-US", "locales": ["de-DE"]}]),
    ));
    let mut unavailable = with_voices(json!([{"id": "dot", "locale": "en-US"}]));
    unavailable.available = false;
    broken.set_capabilities(unavailable);
    engine(&[&device, &broken, &remote, &local("text")])
}

fn names(voices: Vec<VoiceListing>) -> String {
    let names =
        voices.iter().map(|voice| format!("{}/{}", voice.provider_id, voice.id.as_ref().unwrap()));
    names.collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn the_catalogs_are_merged_and_filtered() {
    let engine = catalogs();
    assert_eq!(names(engine.list_voices(None).await.unwrap()), "device/ann device/bea remote/cy");
    assert_eq!(names(engine.list_voices(Some("de_at")).await.unwrap()), "remote/cy");
    assert_eq!(
        names(engine.list_voices_matching("en-gb", LocaleMatch::Exact).await.unwrap()),
        "device/bea"
    );
    let remote =
        engine.list_voices(None).await.unwrap().into_iter().map(|voice| voice.network_required);
    assert_eq!(remote.collect::<Vec<_>>(), [Some(false), Some(false), Some(true)]);
}

#[tokio::test]
async fn the_result_reports_what_really_spoke() {
    let engine = catalogs();
    let listed = engine.list_voices(Some("de")).await.unwrap().remove(0);
    for (locale, voice, expected) in [
        ("en-US", json!(listed), ("en-US", "cy")),
        ("de-AT", json!({}), ("de-DE", "cy")),
        ("en-US", json!({"providerId": "device", "id": "gone"}), ("en-US", "ann")),
        ("en-GB", json!({"providerId": "device", "id": "bea"}), ("en-US", "ann")),
    ] {
        let request = speech(json!({"speech": {"text": "Hi", "locale": locale, "voice": voice}}));
        let output = engine.run(request).await.unwrap().output;
        let spoken = output.speech().unwrap();
        assert_eq!(
            (spoken.locale.as_str(), spoken.voice.as_ref().unwrap().id.as_deref().unwrap()),
            expected
        );
    }
}

#[tokio::test]
async fn a_language_that_nobody_speaks_is_refused_with_those_on_offer() {
    let error = catalogs().generate_speech("Hei", "fi").await.unwrap_err();
    assert!(error.message().contains("de-DE") && error.message().contains("en-GB"), "{error}");
}
