use serde_json::{Value, json};

use crate::support::{Provider, check, constraints, input, speaking, speech, text};

/// Checks the codes against a lone provider. None means that it is a candidate.
#[track_caller]
fn expect(request: Value, provider: Provider, expected: &str) {
    let plan = nearside_planner::plan(&input(request.clone(), &[provider]));
    let codes: Vec<_> = plan
        .rejected_providers
        .iter()
        .flat_map(|it| &it.reasons)
        .map(|it| it.code.as_str())
        .collect();
    assert_eq!(codes.join(" "), expected, "for {request}");
}

fn mode(mode: &str) -> Value {
    json!({ "interactionMode": mode })
}

#[test]
fn each_limit_turns_away_the_right_places() {
    let providers = [
        text("local", "local"),
        text("leaky", "local").leaves_device(true),
        text("edge", "edge"),
        text("cloud", "cloud").leaves_device(false),
    ];
    for (limit, code, rejected) in [
        (json!({ "privacy": "local_required" }), "privacy_constraint", "leaky edge cloud"),
        (json!({ "privacy": "local_preferred" }), "", ""),
        (json!({ "privacy": "cloud_required" }), "privacy_constraint", "local leaky edge"),
        (json!({ "cloud": "forbidden" }), "cloud_constraint", "leaky cloud"),
        (json!({ "cloud": "required" }), "cloud_constraint", "local leaky edge"),
        (json!({ "networkOnline": false }), "offline", "leaky cloud"),
    ] {
        for provider in &providers {
            let is_rejected = rejected.split(' ').any(|id| provider.0["descriptor"]["id"] == id);
            expect(
                constraints(limit.clone()),
                provider.clone(),
                if is_rejected { code } else { "" },
            );
        }
    }
}

#[test]
fn a_tasks_privacy_overrides_the_providers() {
    let request = || constraints(json!({ "privacy": "local_required" }));
    let privacy = |leaves: bool| json!({ "privacy": { "dataLeavesDevice": leaves } });
    expect(request(), text("p", "edge").leaves_device(true).entry(privacy(false)), "");
    expect(
        request(),
        text("p", "local").leaves_device(false).entry(privacy(true)),
        "privacy_constraint",
    );
}

#[test]
fn a_descriptor_without_entries_offers_plain_text_alone() {
    let plain = |tasks: Value| {
        text("p", "local").descriptor(json!({ "taskCapabilities": null, "tasks": tasks }))
    };
    let writer = || plain(json!(["text_to_text"]));
    expect(mode("stream"), writer(), "");
    expect(mode("prepare"), writer(), "prepare_not_supported");
    expect(
        mode("run"),
        writer().descriptor(json!({ "supports": { "run": false } })),
        "run_not_supported",
    );
    expect(json!({ "task": { "inputs": ["text", "image"] } }), writer(), "input_not_supported");
    expect(
        json!({ "task": { "delivery": { "mode": "artifact" } } }),
        writer(),
        "output_delivery_not_supported",
    );
    expect(speaking("en", json!({})), plain(json!(["text_to_speech"])), "task_not_supported");
    expect(
        json!({}),
        text("p", "local").descriptor(json!({ "taskCapabilities": [] })),
        "task_not_supported",
    );
}

#[test]
fn a_provider_without_the_task_is_not_judged_by_its_live_entry() {
    let provider = speech("p", "local").live(json!({ "kind": "text_to_text", "available": false }));
    expect(json!({ "task": { "inputs": ["image"] } }), provider, "task_not_supported");
}

#[test]
fn streaming_is_granted_by_the_entry_and_withdrawn_at_either_level() {
    let (off, on) = (json!({ "streamingAvailable": false }), json!({ "streamingAvailable": true }));
    let provider = || text("p", "local");
    expect(
        mode("stream"),
        provider().descriptor(json!({ "supports": { "streaming": false } })),
        "",
    );
    expect(
        mode("stream"),
        provider().capabilities(off.clone()).live(on.clone()),
        "streaming_unavailable",
    );
    expect(
        mode("stream"),
        provider().capabilities(on.clone()).live(off.clone()),
        "streaming_unavailable",
    );
    expect(mode("run"), provider().live(off), "");
    let never = provider().entry(json!({ "interaction": { "stream": false } }));
    expect(mode("stream"), never.live(on), "streaming_not_supported");
}

#[test]
fn one_media_type_on_the_right_delivery_is_enough() {
    let wanting = |mode: &str, types: Value| {
        speaking("en", json!({ "task": { "delivery": { "mode": mode, "mediaTypes": types } } }))
    };
    let provider = || speech("p", "local");
    expect(wanting("artifact", json!(["audio/mpeg", "audio/*"])), provider(), "");
    expect(wanting("artifact", json!([])), provider(), "");
    expect(wanting("artifact", json!(["audio/mpeg"])), provider(), "output_format_not_supported");
    expect(wanting("playback", json!(["audio/wav"])), provider(), "output_format_not_supported");
    expect(wanting("inline", json!(["audio/mpeg"])), provider(), "output_delivery_not_supported");
}

#[test]
fn voices_outrank_live_locales_which_outrank_declared_ones() {
    let german = || speaking("de", json!({}));
    let declared = |tag: &str| speech("p", "local").entry(json!({ "locales": [tag] }));
    expect(german(), speech("p", "local"), "");
    expect(german(), declared("en"), "locale_not_supported");
    expect(german(), declared("en").live(json!({ "locales": ["de-CH"] })), "");
    expect(german(), declared("de").live(json!({ "locales": [] })), "locale_not_supported");
    expect(
        german(),
        declared("de").live(json!({ "locales": ["de"], "voices": [] })),
        "locale_not_supported",
    );
}

#[test]
fn unprepared_means_later_whatever_available_says() {
    for readiness in ["not_prepared", "preparing"] {
        let off = json!({ "available": false });
        let provider = text("p", "local")
            .capabilities(off.clone())
            .live(off)
            .live(json!({ "readiness": readiness }));
        expect(mode("run"), provider.clone(), "not_ready");
        expect(mode("prepare"), provider, "");
    }
    let broken = text("p", "local").live(json!({ "available": false, "readiness": "cold" }));
    expect(mode("prepare"), broken, "capability_unavailable");
}

#[test]
fn every_reason_is_given_once_and_in_order() {
    let request = json!({
        "task": { "inputs": ["audio"], "delivery": { "mode": "inline" }, "voice": { "gender": "male", "requirement": "required" } },
        "interactionMode": "stream",
        "constraints": { "privacy": "local_required", "cloud": "forbidden", "networkOnline": false },
        "modelProfile": { "name": "other", "targetIds": ["other"] },
    });
    let provider = speech("p", "cloud")
        .capabilities(json!({ "available": false, "streamingAvailable": false }))
        .voices(json!([{ "locale": "en" }]));
    let codes = "not_in_model_profile input_not_supported streaming_unavailable output_delivery_not_supported \
                 privacy_constraint voice_not_available cloud_constraint offline capability_unavailable";
    expect(speaking("en", request), provider, codes);
}

#[test]
fn the_failure_is_offline_only_if_going_online_would_help() {
    let offline = || constraints(json!({ "networkOnline": false }));
    let down = text("c", "cloud").capabilities(json!({ "available": false }));
    check(offline(), &[text("c", "cloud")], "c(offline) => offline");
    check(offline(), &[down], "c(offline capability_unavailable) => capability_mismatch");
    check(
        constraints(json!({ "cloud": "required" })),
        &[text("l", "local")],
        "l(cloud_constraint) => unavailable",
    );
    check(constraints(json!({ "privacy": "cloud_required" })), &[], "=> unavailable");
    check(offline(), &[], "=> capability_mismatch");
}
