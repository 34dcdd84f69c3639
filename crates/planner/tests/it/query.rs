use nearside_contracts::{InteractionMode, PrepareRequest, TaskRequest, non_empty};
use nearside_planner::Query;
use serde_json::{Value, json};

use crate::support::{constraints, input, speaking, speech, split, text};

fn for_request(mut request: Value) -> Query {
    request["schemaVersion"] = json!("1.0");
    Query::for_request(
        &serde_json::from_value::<TaskRequest>(request).unwrap(),
        InteractionMode::Stream,
    )
}

#[test]
fn a_text_request_passes_on_its_limits_and_no_content() {
    let limits = json!({ "privacy": "local_preferred", "cloud": "forbidden", "timeoutMs": 250 });
    let query = for_request(json!({
        "task": { "kind": "text_to_text" }, "prompt": "Hello", "constraints": limits, "preferences": { "optimizeFor": "cost" },
    }));
    assert_eq!(json!(query.task), json!({ "kind": "text_to_text", "inputs": ["text"] }));
    assert_eq!(
        (json!(query.constraints), json!(query.preferences)),
        (limits, json!({ "optimizeFor": "cost" }))
    );
    assert_eq!((query.mode, query.profile), (InteractionMode::Stream, None));
}

#[test]
fn a_request_cannot_say_that_the_host_is_online() {
    let query = for_request(
        json!({ "task": { "kind": "text_to_text" }, "prompt": "Hi", "constraints": { "networkOnline": true } }),
    );
    assert_eq!(json!(query.constraints), json!({}));
}

#[test]
fn a_speech_request_gets_its_defaults_and_loses_its_destination() {
    let query = for_request(json!({
        "task": { "kind": "text_to_speech" },
        "speech": { "text": "Hello", "locale": "en_GB", "voice": { "id": "v", "providerId": "p", "gender": "male" } },
        "delivery": { "mode": "artifact", "mediaTypes": ["audio/wav"], "destinationRef": "exports" },
    }));
    let expected = json!({
        "kind": "text_to_speech", "inputs": ["text"],
        "delivery": { "mode": "artifact", "mediaTypes": ["audio/wav"] },
        "locale": { "tag": "en_GB", "match": "language" },
        "voice": { "id": "v", "providerId": "p", "gender": "male", "requirement": "preferred" },
    });
    assert_eq!(json!(query.task), expected);

    let query = for_request(json!({
        "task": { "kind": "text_to_speech" },
        "speech": { "text": "Hello", "locale": "en", "localeMatch": "exact", "voice": { "gender": "male", "requirement": "required" } },
        "delivery": { "mode": "playback" },
    }));
    let task = json!(query.task);
    assert_eq!(
        [&task["delivery"]["mode"], &task["locale"]["match"], &task["voice"]["requirement"]],
        ["playback", "exact", "required"]
    );
}

#[test]
fn only_speech_is_prepared_for_a_locale_and_a_voice() {
    let request = json!({ "locale": "de", "localeMatch": "exact", "voice": { "gender": "female" }, "privacy": "local_required" });
    let request: PrepareRequest = serde_json::from_value(request).unwrap();
    let text = Query::for_preparation(&request, &non_empty!("text_to_text"));
    assert_eq!(json!(text.task), json!({ "kind": "text_to_text", "inputs": ["text"] }));
    assert_eq!(
        (text.mode, json!(text.constraints)),
        (InteractionMode::Prepare, json!({ "privacy": "local_required" }))
    );

    let speech = Query::for_preparation(&request, &non_empty!("text_to_speech")).task;
    assert_eq!(json!(speech.locale), json!({ "tag": "de", "match": "exact" }));
    assert_eq!(json!(speech.voice), json!({ "gender": "female", "requirement": "preferred" }));
}

#[test]
fn a_provider_is_ruled_out_unasked_only_by_task_profile_or_place() {
    let providers = [
        text("down", "local").capabilities(json!({ "available": false })),
        text("leaky", "local").leaves_device(true),
        text("edge", "edge"),
        text("cloud", "cloud"),
        speech("speaker", "local").leaves_device(true),
    ];
    for (request, expected) in [
        (json!({}), "down leaky edge cloud"),
        (json!({ "modelProfile": { "name": "p", "targetIds": ["edge", "speaker"] } }), "edge"),
        (constraints(json!({ "privacy": "local_required" })), "down"),
        (constraints(json!({ "privacy": "cloud_required" })), "cloud"),
        (constraints(json!({ "cloud": "forbidden" })), "down edge"),
        (constraints(json!({ "networkOnline": false })), "down edge"),
        (speaking("en", constraints(json!({ "networkOnline": false }))), "speaker"),
    ] {
        let input = input(request.clone(), &providers);
        let (query, _) = split(&input);
        let descriptors = input.providers.iter().map(|provider| &provider.descriptor);
        let ids: Vec<_> =
            descriptors.filter(|it| query.could_serve(it)).map(|it| it.id.as_str()).collect();
        assert_eq!(ids.join(" "), expected, "for {request}");
    }
}
