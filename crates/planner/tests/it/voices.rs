use serde_json::{Value, json};

use crate::support::{check, constraints, goal, input, speaking, speech};

fn asking(voice: Value) -> Value {
    speaking("en-GB", json!({ "task": { "voice": voice } }))
}

#[test]
fn each_key_outweighs_all_that_follow_it() {
    let voice = |id: &str, gender: &str, readiness: &str, locale: &str, network: bool| json!({ "id": id, "gender": gender, "readiness": readiness, "locale": locale, "networkRequired": network });
    let best_first = [
        voice("named", "male", "not_prepared", "en-US", true),
        voice("gender", "female", "not_prepared", "en-US", true),
        voice("prepared", "male", "cold", "en-US", true),
        voice("exact", "male", "preparing", "en-GB", true),
        voice("on-device", "male", "not_prepared", "en-US", false),
        voice("last", "male", "not_prepared", "en-US", true),
    ];
    let mut request = asking(
        json!({ "id": "named", "providerId": "p", "gender": "female", "requirement": "preferred" }),
    );
    request["interactionMode"] = json!("prepare");
    for start in 0..best_first.len() {
        let worst_first = best_first[start..].iter().rev().cloned().collect();
        let expected = format!("p/{}", best_first[start]["id"].as_str().unwrap());
        check(request.clone(), &[speech("p", "local").voices(worst_first)], &expected);
    }

    let all = [speech("p", "local").voices(json!(best_first))];
    for (key, value) in [
        ("constraints", json!({ "privacy": "local_preferred" })),
        ("preferences", json!({ "optimizeFor": "privacy" })),
    ] {
        let mut request = request.clone();
        request[key] = value;
        check(request, &all, "p/on-device");
    }
}

#[test]
fn of_equal_voices_the_first_is_bound_whole() {
    let first = json!({ "id": "z", "locale": "en", "vendorHint": [1] });
    let provider = speech("p", "local").voices(json!([first, { "id": "a", "locale": "en" }]));
    let plan =
        nearside_planner::plan(&input(speaking("en", json!({})), std::slice::from_ref(&provider)));
    assert_eq!(json!(plan.candidates[0].voice), first);
    check(json!({ "task": { "kind": "text_to_speech" } }), &[provider], "p");
}

#[test]
fn a_preferred_voice_never_fails_a_request() {
    let provider = [speech("p", "local").voices(json!([
        { "id": "m", "locale": "en-GB", "gender": "male" },
        { "id": "f", "locale": "en-US", "gender": "female" },
        { "id": "later", "locale": "en-GB", "readiness": "not_prepared" },
        { "id": "german", "locale": "de" },
    ]))];
    for (id, owner) in [("stale", "p"), ("later", "p"), ("german", "p"), ("m", "another")] {
        check(
            asking(
                json!({ "id": id, "providerId": owner, "gender": "female", "requirement": "preferred" }),
            ),
            &provider,
            "p/f",
        );
    }
}

#[test]
fn a_required_voice_is_that_voice_on_that_provider() {
    let voices = json!([
        { "id": "m", "locale": "en-US", "gender": "male" },
        { "id": "later", "locale": "en-GB", "gender": "female", "readiness": "preparing" },
    ]);
    let providers = [
        speech("a", "local").voices(voices.clone()),
        speech("b", "local").voices(voices),
        speech("c", "local"),
    ];
    let named =
        |id: &str| asking(json!({ "id": id, "providerId": "b", "requirement": "required" }));
    let gendered = |gender: &str| asking(json!({ "gender": gender, "requirement": "required" }));
    check(named("m"), &providers, "b/m a(voice_not_available) c(voice_not_available)");
    check(named("later"), &providers[1..2], "b(not_ready) => capability_mismatch");
    check(gendered("male"), &providers, "a/m b/m c(voice_not_available)");
    check(gendered("neutral"), &providers[..1], "a(voice_not_available) => capability_mismatch");
}

#[test]
fn a_network_voice_is_barred_by_the_first_limit_that_applies() {
    let networked = |placement| {
        [speech("p", placement)
            .voices(json!([{ "id": "v", "locale": "en", "networkRequired": true }]))]
    };
    for (limits, on_local, on_edge) in [
        (
            json!({ "privacy": "local_required", "cloud": "forbidden" }),
            "p(privacy_constraint) => capability_mismatch",
            None,
        ),
        (
            json!({ "cloud": "forbidden", "networkOnline": false }),
            "p(cloud_constraint) => capability_mismatch",
            Some("p/v"),
        ),
        (json!({ "networkOnline": false }), "p(offline) => offline", Some("p/v")),
        (json!({ "privacy": "local_preferred" }), "p/v", Some("p/v")),
    ] {
        check(speaking("en", constraints(limits.clone())), &networked("local"), on_local);
        check(speaking("en", constraints(limits)), &networked("edge"), on_edge.unwrap_or(on_local));
    }
}

#[test]
fn an_on_device_voice_keeps_a_leaky_provider_out_of_the_cloud() {
    let voices = json!([{ "id": "unsaid", "locale": "en" }, { "id": "here", "locale": "en", "networkRequired": false }]);
    let (leaky, cloud) = (speech("l", "local").leaves_device(true), speech("c", "cloud"));
    let providers = [leaky.voices(voices.clone()), cloud.voices(voices)];
    check(
        speaking("en", constraints(json!({ "cloud": "forbidden" }))),
        &providers,
        "l/here c(cloud_constraint)",
    );
    let refused = "l(privacy_constraint) c(privacy_constraint) => capability_mismatch";
    check(speaking("en", constraints(json!({ "privacy": "local_required" }))), &providers, refused);
}

#[test]
fn a_network_voice_costs_a_provider_its_privacy() {
    let voice = |network: bool| json!([{ "id": "v", "locale": "en", "networkRequired": network }]);
    let providers =
        [speech("a", "local").voices(voice(true)), speech("b", "local").voices(voice(false))];
    check(speaking("en", goal("privacy")), &providers, "b/v a/v");
    check(speaking("en", json!({})), &providers, "a/v b/v");
}

#[test]
fn short_of_the_same_tag_the_script_decides_and_then_the_region() {
    for (asked, offered, expected) in [
        ("zh-Hant", &["zh-CN", "zh-HK", "zh-TW"][..], "zh-TW"),
        ("zh-Hant-HK", &["zh-CN", "zh-TW", "zh-HK"], "zh-HK"),
        ("zh-MO", &["zh", "zh-Hant"], "zh-Hant"),
        ("zh-yue-HK", &["zh-CN", "zh-yue"], "zh-yue"),
        ("zh", &["zh-TW", "zh-CN"], "zh-CN"),
        ("sr_latn_RS", &["sr-RS", "sr-Latn"], "sr-Latn"),
        ("fa-AF", &["fa-Latn", "fa-IR"], "fa-IR"),
        ("es-AR", &["es-ES", "es-419"], "es-419"),
        ("es-AR", &["es", "es-MX"], "es-MX"),
        ("de-AT", &["de-CH", "de-DE"], "de-CH"),
    ] {
        let voices = offered.iter().map(|tag| json!({ "id": tag, "locale": tag })).collect();
        check(
            speaking(asked, json!({})),
            &[speech("p", "local").voices(voices)],
            &format!("p/{expected}"),
        );
    }
}
