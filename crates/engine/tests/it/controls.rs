//! Rate, pitch and volume.

use nearside_engine::contracts::{ControlId, ProviderType, TaskRequest};
use nearside_engine::provider::Declaration;
use nearside_engine::testing::{RecordingOutput, ScriptedProvider};
use serde_json::{Value, json};

use crate::support::{builder, engine, sound, speaker, speech};

fn paced(id: &str) -> ScriptedProvider {
    let declaration = Declaration::speech(id, ProviderType::Local)
        .control(ControlId::SpeechSpeakingRate, 0.5..=2.0);
    ScriptedProvider::new(declaration).plays([sound(1, 1)])
}

fn controlled(controls: Value) -> TaskRequest {
    speech(json!({"speech": {"text": "Hi", "locale": "en", "controls": controls}}))
}

#[tokio::test(start_paused = true)]
async fn a_preferred_control_gets_what_there_is_and_the_result_says_so() {
    let request = controlled(json!({"speakingRate": {"value": 3}, "pitch": {"value": 1.5}}));
    let result = engine(&[&paced("a")]).run(request).await.unwrap();
    let expected = json!([
        {"id": "speech.speakingRate", "requested": 3, "status": "applied", "effective": 2},
        {"id": "speech.pitch", "requested": 1.5, "status": "not_applied"},
    ]);
    assert_eq!(result.output.speech().unwrap().controls, serde_json::from_value(expected).unwrap());
}

#[tokio::test(start_paused = true)]
async fn a_required_control_rejects_a_provider_with_its_reason() {
    let engine = engine(&[&speaker("a"), &paced("b")]);
    for (rate, expected) in [
        (2.0, &["speech_control_unsupported"][..]),
        (2.5, &["speech_control_unsupported", "speech_control_out_of_range"]),
    ] {
        let request =
            controlled(json!({"speakingRate": {"value": rate, "requirement": "required"}}));
        let plan = engine.explain(request).await.unwrap().plan;
        let codes =
            plan.rejected_providers.iter().flat_map(|it| &it.reasons).map(|it| it.code.as_str());
        assert_eq!(codes.collect::<Vec<_>>(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_required_control_that_would_be_ignored_is_invalid() {
    let required = json!({"value": 0.5, "requirement": "required"});
    for request in [
        controlled(json!({"speakingrate": required})),
        controlled(json!({"pitch": {"value": 2, "requirment": "required"}})),
        speech(json!({"delivery": {"mode": "artifact", "playback": {"volume": required}}})),
    ] {
        assert!(engine(&[&paced("a")]).run(request).await.unwrap_err().is_invalid_request());
    }
}

#[tokio::test(start_paused = true)]
async fn any_providers_playback_can_be_made_quieter() {
    let output = RecordingOutput::new();
    let engine = builder(&[&speaker("a").plays([sound(1000, 1), sound(i16::MIN, 1)])]);
    let engine = engine.audio_output(output.clone()).build().unwrap();
    let spoken = engine.options().volume(0.25).speak("Hi", "en").await.unwrap();
    assert_eq!(output.utterances()[0].samples, [250, -8192]);
    assert_eq!(spoken.controls.unwrap()[0].effective.unwrap().get(), 0.25);
}

#[test]
fn every_open_object_of_a_request_shows_its_unknown_members() {
    let control = json!({"value": 1, "x": 0});
    let request = speech(json!({
        "x": 0, "task": {"kind": "text_to_speech", "x": 0},
        "speech": {"text": "a", "locale": "en", "x": 0, "voice": {"x": 0}, "controls": {"x": 0, "speakingRate": control, "pitch": control}},
        "delivery": {"mode": "playback", "x": 0, "playback": {"x": 0, "volume": control}},
        "constraints": {"x": 0}, "preferences": {"x": 0}, "telemetry": {"x": 0},
    }));
    let document = json!(request);
    let found =
        request.unknown_members().filter(|it| document.pointer(&it.pointer()) == Some(it.value));
    assert_eq!(found.count(), document.to_string().matches(r#""x""#).count());
}
