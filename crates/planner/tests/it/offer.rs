use nearside_contracts::{Locality, ProviderReadiness, ProviderVoice, RouteProvider};
use nearside_planner::{Offer, locality};
use serde_json::{Value, json};

use crate::support::{Provider, speech, text};

fn typed(provider: Provider) -> RouteProvider {
    serde_json::from_value(provider.0).unwrap()
}

fn offer(provider: &RouteProvider) -> Offer<'_> {
    Offer::of(&provider.descriptor, &provider.capabilities, "text_to_text").unwrap()
}

#[test]
fn live_flags_only_take_away() {
    let flags =
        |state: &Value| json!({ "streamingAvailable": state, "cancellationAvailable": state });
    let states = [json!(true), json!(false), Value::Null];
    for granted in [true, false] {
        let entry = json!({ "interaction": { "stream": granted }, "cancel": if granted { "soft" } else { "none" } });
        for (whole, task) in
            states.iter().flat_map(|whole| states.iter().map(move |task| (whole, task)))
        {
            let provider = typed(
                text("p", "local")
                    .entry(entry.clone())
                    .capabilities(flags(whole))
                    .live(flags(task)),
            );
            let expected = granted && *whole != false && *task != false;
            let offer = offer(&provider);
            assert_eq!(
                (offer.streaming(), offer.cancellation()),
                (expected, expected),
                "{granted} {whole} {task}"
            );
        }
    }
}

#[test]
fn the_reason_comes_from_the_level_that_said_no() {
    for (whole, task, readiness, available, reason) in [
        (true, true, "cold", true, None),
        (false, true, "ready", false, Some("whole")),
        (true, false, "ready", false, Some("task")),
        (false, false, "ready", false, Some("task")),
        (true, true, "not_prepared", false, Some("task")),
    ] {
        let provider =
            text("p", "local").capabilities(json!({ "available": whole, "reason": "whole" }));
        let provider = typed(
            provider.live(json!({ "available": task, "readiness": readiness, "reason": "task" })),
        );
        let offer = offer(&provider);
        assert_eq!(
            (offer.available(), offer.reason()),
            (available, reason),
            "{whole} {task} {readiness}"
        );
        assert_eq!(
            (offer.readiness().as_str(), offer.unprepared()),
            (readiness, readiness == "not_prepared")
        );
    }
}

#[test]
fn what_is_not_said_has_a_default() {
    let provider = typed(text("p", "local").capabilities(json!({ "taskCapabilities": null })));
    let offer = offer(&provider);
    assert_eq!((offer.readiness(), offer.voices()), (ProviderReadiness::Ready, None));
    assert!(offer.available() && offer.private() && offer.can_prepare());
    assert!(Offer::of(&provider.descriptor, &provider.capabilities, "text_to_speech").is_none());
}

#[test]
fn locality_is_on_device_only_where_that_is_known() {
    for (provider, network, expected) in [
        (speech("p", "local"), None, Locality::OnDevice),
        (speech("p", "local"), Some(true), Locality::Unknown),
        (speech("p", "local").leaves_device(true), None, Locality::Unknown),
        (speech("p", "local").leaves_device(true), Some(false), Locality::OnDevice),
        (speech("p", "edge").leaves_device(false), Some(false), Locality::Edge),
        (speech("p", "cloud").leaves_device(false), Some(false), Locality::Cloud),
    ] {
        let mut voice: ProviderVoice = serde_json::from_value(json!({ "locale": "en" })).unwrap();
        voice.network_required = network;
        let descriptor = typed(provider).descriptor;
        assert_eq!(locality(&descriptor, "text_to_speech", Some(&voice)), expected);
        if network.is_none() {
            assert_eq!(locality(&descriptor, "text_to_speech", None), expected);
        }
    }
}
