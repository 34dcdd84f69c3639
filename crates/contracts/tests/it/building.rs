//! Making values in code.

use nearside_contracts::*;
use serde_json::{json, to_value};

fn speech(voice: SpeechVoice) -> TaskRequest {
    let speech = SpeechInput::new(non_empty!("Hallo"), non_empty!("de-AT")).with_voice(voice);
    SpeechRequest::new(speech, PlaybackDelivery::new()).into()
}

#[test]
fn constructors_supply_versions_and_tags() {
    let text =
        json!({ "schemaVersion": "1.0", "task": { "kind": "text_to_text" }, "prompt": "Hi" });
    assert_eq!(to_value(TaskRequest::text("Hi").unwrap()).unwrap(), text);
    let request = speech(SpeechVoice::new());
    assert_eq!((request.kind(), request.prompt()), (TaskKind::TextToSpeech, None));
    assert_eq!(to_value(request).unwrap()["delivery"], json!({ "mode": "playback" }));
}

#[test]
fn validate_finds_a_broken_rule_at_any_depth() {
    let mut silent = TextRequest::from_prompt(non_empty!("Hi"));
    silent.prompt = None;
    let required = SpeechVoice::new().with_requirement(RequirementLevel::Required);
    assert_eq!(speech(required.clone().with_gender(VoiceGender::Female)).validate(), Ok(()));
    let cases = [
        (silent.into(), "`prompt` or `messages` is required"),
        (
            speech(SpeechVoice::new().with_id(non_empty!("amy"))),
            "/speech/voice: if `id` is present, then `providerId` is required",
        ),
        (
            speech(required),
            "/speech/voice: if `requirement` is \"required\", then `id` or `gender` is required",
        ),
    ];
    for (request, error) in cases {
        assert_eq!(request.validate().unwrap_err().to_string(), error);
    }
}

#[test]
fn extra_cannot_pass_for_a_known_key() {
    let mut constraints = Constraints::new();
    constraints.extra.insert("privacy", json!("cloud_allowed"));
    constraints.extra.insert("region", json!("eu"));
    assert_eq!(to_value(&constraints).unwrap(), json!({ "region": "eu" }));
    assert_eq!(constraints.validate().unwrap_err().pointer(), "/privacy");

    let mut request = TextRequest::from_prompt(non_empty!("Hi"));
    request.extra.insert("speech", json!({}));
    assert_eq!(to_value(request).unwrap().get("speech"), None);
}

#[test]
fn checked_values_refuse_what_their_schema_does() {
    assert_eq!(TaskRequest::text("").unwrap_err().to_string(), "/prompt: must not be empty");
    assert_eq!(Temperature::new(2.0).map(Temperature::get), Ok(2.0));
    for (value, rule) in [
        (2.1, "must be at most 2"),
        (-0.1, "must be at least 0"),
        (f64::NAN, "must be a finite number"),
    ] {
        assert_eq!(Temperature::new(value).unwrap_err().message(), rule);
    }
    assert!(MediaTypes::new(vec![non_empty!("audio/wav"); 2]).is_err());
    assert!(MediaTypes::new(Vec::new()).is_err());
}

#[test]
fn saturating_gives_the_nearest_valid_number() {
    for (value, nearest) in [(0.25, 0.25), (7.0, 1.0), (f64::NEG_INFINITY, 0.0), (f64::NAN, 0.0)] {
        assert_eq!(Fraction::saturating(value).get(), nearest);
    }
    assert_eq!(NonNegative::saturating(f64::INFINITY).get(), f64::MAX);
}

#[test]
fn details_go_into_an_open_object_and_come_back() {
    let object = json!({ "code": ErrorCode::ALL[0].as_str(), "later": [1] });
    let details = ErrorDetails::try_from(object.as_object().unwrap()).unwrap();
    assert_eq!(details.code, Some(ErrorCode::ALL[0]));
    assert_eq!(json!(JsonObject::from(details)), object);

    let wrong = json!({ "code": 1 });
    assert_eq!(ErrorDetails::try_from(wrong.as_object().unwrap()).unwrap_err().pointer(), "/code");
}

#[test]
fn a_request_of_any_kind_gives_its_unknown_members_and_its_constraints() {
    let json = r#"{"schemaVersion": "1.0", "task": {"kind": "chat", "a/b": {"c": 1}}, "d": 2,
        "chat": {"messages": [{"role": "assistant",
            "toolCalls": [{"id": "1", "name": "e", "arguments": {}, "f": 4}]}]}}"#;
    let mut request: TaskRequest = decode(json).unwrap();
    request.constraints_mut().get_or_insert_default().extra.insert("g", 5.into());
    let pointers: Vec<_> = request.unknown_members().map(|it| it.pointer()).collect();
    assert_eq!(pointers, ["/d", "/task/a~1b", "/constraints/g"]);

    let mut message = ChatMessage::user(non_empty!("Hi"));
    message.extra.insert("h", 6.into());
    let request = TaskRequest::from(TextRequest::from_messages([message].into()));
    assert_eq!(request.unknown_members().next().unwrap().pointer(), "/messages/0/h");
}
