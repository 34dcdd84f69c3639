//! What people read: reasons, summaries and standings.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::{Provider, constraints, goal, input, speaking, speech, split, text};

fn explain(request: Value, providers: &[Provider]) -> String {
    let input = input(request, providers);
    let (query, providers) = split(&input);
    let plan = query.plan(&providers);
    let mut page = format!("{}\n", plan.explanation.summary);
    for standing in query.standings(&providers) {
        writeln!(page, "  {}: {}", standing.provider_id, standing.reason).unwrap();
    }
    for reason in plan.rejected_providers.iter().flat_map(|rejected| &rejected.reasons) {
        writeln!(page, "  {}: {}", reason.code, reason.message).unwrap();
    }
    page
}

#[test]
fn text_rejections() {
    let providers = [
        text("hosted", "cloud"),
        text("office", "edge").capabilities(json!({ "available": false, "reason": "connection refused" })),
        text("model", "local").live(json!({ "readiness": "not_prepared", "reason": "724 MB to download." })),
        text("loading", "local").live(json!({ "readiness": "preparing" })),
        text("batch", "local").entry(json!({ "interaction": { "stream": false } })),
        text("busy", "local").live(json!({ "streamingAvailable": false, "streamingUnavailableReason": "A proxy buffers it." })),
        speech("speaker", "local"),
    ];
    let pages = [
        explain(
            json!({ "interactionMode": "stream", "constraints": { "privacy": "local_required", "networkOnline": false } }),
            &providers,
        ),
        explain(
            json!({ "modelProfile": { "name": "fast", "targetIds": ["batch"] }, "constraints": { "cloud": "required" } }),
            &providers[..1],
        ),
        explain(
            json!({ "task": { "inputs": ["image"] }, "constraints": { "privacy": "cloud_required" } }),
            &providers[4..5],
        ),
        explain(json!({}), &providers[6..]),
        explain(json!({}), &[]),
    ];
    insta::assert_snapshot!(pages.join("\n"));
}

#[test]
fn speech_rejections() {
    let many: Value = ('a'..='z').map(|letter| json!({ "locale": format!("q{letter}") })).collect();
    let providers = [
        speech("neural", "local").voices(json!([
            { "id": "amy", "locale": "en-US", "gender": "female" },
            { "id": "joe", "locale": "en-US", "gender": "male", "readiness": "not_prepared" },
            { "id": "eva", "locale": "de-DE", "networkRequired": true },
        ])),
        speech("system", "local").voices(many),
        speech("opaque", "edge").entry(json!({ "locales": ["en"] })),
    ];
    let task = |task: Value| json!({ "task": task });
    let pages = [
        explain(speaking("fr", json!({})), &providers),
        explain(
            speaking("en-GB", task(json!({ "locale": { "match": "exact" } }))),
            &providers[..1],
        ),
        explain(speaking("de", constraints(json!({ "cloud": "forbidden" }))), &providers[..1]),
        explain(
            speaking(
                "en",
                task(json!({ "voice": { "gender": "male", "requirement": "required" } })),
            ),
            &providers,
        ),
        explain(
            speaking(
                "en",
                task(
                    json!({ "voice": { "id": "bob", "providerId": "neural", "requirement": "required" } }),
                ),
            ),
            &providers,
        ),
        explain(
            speaking(
                "en",
                task(json!({ "delivery": { "mode": "artifact", "mediaTypes": ["audio/mpeg"] } })),
            ),
            &providers[..1],
        ),
    ];
    insta::assert_snapshot!(pages.join("\n"));
}

#[test]
fn standings() {
    let taking = |ms: f64| json!({ "firstContentMs": ms });
    let providers = [
        text("device", "local").live(json!({ "readiness": "cold" })).observed(taking(2400.0)),
        text("office", "edge").observed(taking(310.26)),
        text("budget", "cloud").price(0.1, 0.2).observed(taking(120.0)),
        text("premium", "cloud").price(2.5, 10.0),
        text("limited", "cloud").observed(json!({ "coolingDown": true })),
    ];
    let voice = |locale: &str| json!([{ "id": "v", "locale": locale }]);
    let speakers = ["de-DE", "de-AT", "de-CH"]
        .map(|locale| speech(&locale[3..], "local").voices(voice(locale)));
    let named = json!({ "task": { "voice": { "id": "v", "providerId": "DE", "requirement": "preferred" } } });
    let pages = [
        explain(goal("latency"), &providers),
        explain(goal("cost"), &providers),
        explain(constraints(json!({ "timeoutMs": 1000 })), &providers),
        explain(
            json!({ "constraints": { "privacy": "local_preferred" }, "modelProfile": { "name": "p", "targetIds": ["budget", "office", "device"] } }),
            &providers[..3],
        ),
        explain(speaking("de-CH", named), &speakers),
        explain(json!({}), &providers[4..]),
    ];
    insta::assert_snapshot!(pages.join("\n"));
}
