use serde_json::json;

use crate::support::{Provider, check, constraints, goal, speaking, speech, text};

/// Their ids run against every placement order, so that a tie can't pass for a ranking.
fn one_of_each() -> [Provider; 3] {
    [text("c", "cloud"), text("e", "edge"), text("l", "local")]
}

fn taking(id: &str, placement: &str, ms: f64) -> Provider {
    text(id, placement).observed(json!({ "firstContentMs": ms }))
}

#[test]
fn with_nothing_measured_the_goal_orders_by_placement() {
    check(json!({}), &one_of_each(), "l e c");
    check(goal("cost"), &one_of_each(), "l e c");
    check(goal("privacy"), &one_of_each(), "l c e");
    check(goal("latency"), &[text("a", "local"), text("b", "edge"), text("c", "cloud")], "c b a");
}

#[test]
fn ids_break_ties_by_their_bytes() {
    check(json!({}), &["é", "a", "Z", "a2", "a10"].map(|id| text(id, "cloud")), "Z a a10 a2 é");
}

#[test]
fn preferring_the_device_outweighs_profile_health_and_goal() {
    let request = json!({
        "constraints": { "privacy": "local_preferred" },
        "preferences": { "optimizeFor": "latency" },
        "modelProfile": { "name": "p", "targetIds": ["c", "l"] },
    });
    check(
        request,
        &[text("c", "cloud"), text("l", "local").observed(json!({ "coolingDown": true }))],
        "l c",
    );

    let request = json!({
        "constraints": { "privacy": "local_preferred", "cloud": "forbidden" },
        "preferences": { "optimizeFor": "latency" },
    });
    check(request, &one_of_each(), "l e c(cloud_constraint)");
}

#[test]
fn an_unhealthy_provider_goes_last_but_stays() {
    let cooling = [text("l", "local").observed(json!({ "coolingDown": true })), text("c", "cloud")];
    check(json!({}), &cooling, "c l");
    check(json!({ "modelProfile": { "name": "p", "targetIds": ["l", "c"] } }), &cooling, "c l");
    check(goal("privacy"), &cooling, "l c");

    let slow = [taking("l", "local", 500.0), text("c", "cloud")];
    check(constraints(json!({ "timeoutMs": 499 })), &slow, "c l");
    check(constraints(json!({ "timeoutMs": 500 })), &slow, "l c");
}

#[test]
fn a_profile_orders_by_first_mention() {
    let request = json!({ "modelProfile": { "name": "p", "targetIds": ["c", "gone", "l", "c"] } });
    check(request, &one_of_each(), "c l e(not_in_model_profile)");
}

#[test]
fn latency_wants_warm_then_unmeasured_then_fast() {
    let providers = [
        taking("cold", "cloud", 1.0).live(json!({ "readiness": "cold" })),
        taking("slow", "cloud", 90.5),
        taking("fast", "local", 90.25),
        taking("instant", "cloud", 0.0),
        text("new", "local"),
    ];
    check(goal("latency"), &providers, "new instant fast slow cold");

    let cold_voice =
        speech("a", "cloud").voices(json!([{ "id": "v", "locale": "en", "readiness": "cold" }]));
    check(speaking("en", goal("latency")), &[cold_voice, speech("b", "local")], "b a/v");
}

#[test]
fn cost_adds_both_prices_and_distrusts_an_unpriced_cloud() {
    let providers = [
        text("unpriced", "cloud"),
        text("vast", "cloud").price(f64::MAX, f64::MAX),
        text("rented", "local").price(3.0, 0.5),
        text("cheap", "cloud").price(1.0, 2.0),
        text("free", "cloud").price(-0.0, -0.0),
        text("own", "edge"),
    ];
    check(goal("cost"), &providers, "own free cheap rented vast unpriced");
}

#[test]
fn a_named_voice_outweighs_placement_only_when_balanced() {
    let voice = json!([{ "id": "v", "locale": "en" }]);
    let providers =
        [speech("l", "local").voices(voice.clone()), speech("c", "cloud").voices(voice)];
    for (goal, expected) in [("balanced", "c/v l/v"), ("cost", "l/v c/v"), ("privacy", "l/v c/v")] {
        let request = json!({
            "task": { "voice": { "id": "v", "providerId": "c", "requirement": "preferred" } },
            "preferences": { "optimizeFor": goal },
        });
        check(speaking("en", request), &providers, expected);
    }
}

#[test]
fn the_exact_locale_breaks_ties_unless_its_voice_is_barred() {
    let providers = [
        speech("a", "local").voices(json!([{ "id": "de", "locale": "de-DE" }])),
        speech("b", "local").voices(json!([
            { "id": "de", "locale": "de-DE" },
            { "id": "at", "locale": "de-AT", "networkRequired": true },
        ])),
        speech("c", "local").entry(json!({ "locales": ["de_at"] })),
    ];
    check(speaking("de-AT", json!({})), &providers, "b/at c a/de");
    check(
        speaking("de-AT", constraints(json!({ "networkOnline": false }))),
        &providers,
        "c a/de b/de",
    );
}
