//! Privacy for people who make mistakes, and for applications that set it once.

use nearside_engine::contracts::{Constraints, ProviderType};
use nearside_engine::provider::Declaration;
use nearside_engine::testing::ScriptedProvider;
use serde_json::{Value, json};

use crate::support::{builder, cloud, down, engine, local, plain, speech, text};

fn constraints(fields: Value) -> Constraints {
    serde_json::from_value(fields).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_constraint_in_the_wrong_place_sends_nothing_and_is_shown_its_place() {
    let cases = [
        (json!({"privacy": "local_required"}), "/privacy", "privacy"),
        (json!({"Privacy": "high"}), "/Privacy", "privacy"),
        (json!({"preferences": {"privacy": "local_required"}}), "/preferences/privacy", "privacy"),
        (json!({"constraints": {"privcy": "local_required"}}), "/constraints/privcy", "privacy"),
        (json!({"constraints": {"clod": "forbidden"}}), "/constraints/clod", "cloud"),
        (json!({"constraints": {"keepLocalPlease": 1}}), "/constraints/keepLocalPlease", "privacy"),
        (json!({"constraints": {"timeout_ms": 5}}), "/constraints/timeout_ms", "timeoutMs"),
        (json!({"constraint": {"cloud": "forbidden"}}), "/constraint", ""),
        (json!({"cloud": "forbidden"}), "/cloud", "cloud"),
        (json!({"allow_cloud": false}), "/allow_cloud", "cloud"),
        (json!({"localOnly": true}), "/localOnly", "privacy"),
        (
            json!({"task": {"kind": "text_to_text", "where": "LOCAL-REQUIRED"}}),
            "/task/where",
            "privacy",
        ),
        (json!({"options": [{"routing": {"cloud": "forbidden"}}]}), "/options", "cloud"),
        (
            json!({"messages": [{"role": "user", "content": "a", "privacy": "local_required"}]}),
            "/messages/0/privacy",
            "privacy",
        ),
    ];
    let remote = cloud("remote");
    for (fields, pointer, home) in cases {
        let error = engine(&[&remote]).run(text(fields)).await.unwrap_err();
        let issue = &error.details().validation_issues.as_ref().unwrap()[0];
        assert_eq!(issue.path, pointer);
        assert!(
            issue.message.contains(format!("/constraints/{home}").trim_end_matches('/')),
            "{error}"
        );
    }
    assert_eq!(remote.checks() + remote.calls().len(), 0);
}

#[tokio::test(start_paused = true)]
async fn an_applications_own_members_pass() {
    let cases = [
        json!({"prompt": "local_required", "preferences": {"optimizeFor": "privacy"}}),
        json!({"locale": "de", "localTime": "10:30", "cloudRegion": "eu", "privacyPolicyUrl": "x", "aloud": true}),
        json!({"metadata": {"cloud": "aws", "privacy": "public", "private": true, "status": "forbidden"}}),
        json!({"constraints": {"maxCost": 1, "locale": "de"}, "generation": {"max_tokens": 5}}),
        json!({"telemetry": {"tags": {"privacy": "local_required"}}}),
    ];
    for fields in cases {
        engine(&[&cloud("remote").says("Hi")]).run(text(fields)).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_floor_is_tightened_and_never_loosened_and_defaults_give_way() {
    let (privacy, policy) = (|it: &str| json!({"privacy": it}), |it: &str| json!({"cloud": it}));
    let none = || json!({});
    // The floor, the defaults and the request, and who may serve it. `None` means that it is invalid.
    let cases = [
        (privacy("local_required"), none(), none(), Some("near")),
        (privacy("local_required"), none(), privacy("cloud_allowed"), Some("near")),
        (privacy("local_required"), none(), privacy("local_preferred"), Some("near")),
        (privacy("local_required"), none(), privacy("cloud_required"), None),
        (privacy("local_required"), none(), policy("required"), None),
        (privacy("local_preferred"), none(), privacy("local_required"), Some("near")),
        (privacy("local_preferred"), none(), privacy("cloud_allowed"), Some("near far")),
        (privacy("local_preferred"), none(), policy("required"), None),
        (policy("forbidden"), none(), policy("allowed"), Some("near")),
        (policy("forbidden"), none(), privacy("cloud_required"), None),
        (policy("allowed"), none(), policy("forbidden"), Some("near")),
        (policy("required"), none(), privacy("local_required"), None),
        (none(), privacy("local_required"), json!({"timeoutMs": 9}), Some("near")),
        (none(), privacy("local_required"), privacy("cloud_allowed"), Some("near far")),
        (none(), privacy("local_required"), policy("required"), Some("far")),
        (none(), policy("forbidden"), privacy("local_preferred"), Some("near")),
        (none(), policy("forbidden"), policy("allowed"), Some("near far")),
        (none(), policy("forbidden"), privacy("cloud_required"), Some("far")),
    ];
    for (floor, defaults, own, expected) in cases {
        let case = format!("{floor} {defaults} {own}");
        let engine = builder(&[&local("near"), &cloud("far")]).constraints(constraints(floor));
        let engine = engine.defaults(constraints(defaults)).build().unwrap();
        let explained = engine.explain(text(json!({"constraints": own}))).await;
        let order = explained.map_err(|error| assert!(error.is_invalid_request())).ok().map(|it| {
            it.plan
                .candidates
                .iter()
                .map(|it| it.provider_id.as_str())
                .collect::<Vec<_>>()
                .join(" ")
        });
        assert_eq!(order.as_deref(), expected, "{case}");
    }
}

#[tokio::test(start_paused = true)]
async fn under_a_floor_the_cloud_is_never_touched_and_the_floor_is_named() {
    let (far, narrator) = (cloud("far"), ScriptedProvider::speech("narrator", ProviderType::Cloud));
    let engine = builder(&[&local("near").plays([down()]), &far, &narrator]);
    let engine = engine.constraints(constraints(json!({"cloud": "forbidden"}))).build().unwrap();

    let explained = engine.explain(plain()).await.unwrap();
    assert_eq!(explained.configured, ["`cloud: forbidden` is the configured floor."]);
    assert!(explained.plan.explanation.summary.contains("floor"));
    assert!(engine.run(plain()).await.is_err());
    let refused = engine.run(speech(json!({}))).await.unwrap_err();
    assert!(refused.message().contains("the configured floor has `cloud: forbidden`"), "{refused}");
    engine.list_voices(None).await.unwrap();
    let states = engine.check_capabilities().await.unwrap();
    assert!(states[1].capabilities.reason.as_ref().unwrap().contains("floor"));
    assert_eq!(far.checks() + far.calls().len() + narrator.checks() + narrator.calls().len(), 0);
}

#[test]
fn a_policy_that_cannot_hold_is_refused() {
    for (floor, defaults) in [
        (json!({"privacy": "local_required", "cloud": "required"}), json!({})),
        (json!({"privacy": "local_required"}), json!({"privacy": "cloud_required"})),
        (json!({"privcy": "local_required"}), json!({})),
    ] {
        assert!(
            builder(&[])
                .constraints(constraints(floor))
                .defaults(constraints(defaults))
                .build()
                .is_err()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_without_its_key_is_not_ready() {
    let keyless =
        ScriptedProvider::new(Declaration::text("a", ProviderType::Cloud).requires_key(true));
    let state = engine(&[&keyless]).check_capabilities().await.unwrap().remove(0).capabilities;
    assert_eq!(
        (state.available, state.reason.as_deref()),
        (false, Some("the provider has no key in the default auth context"))
    );
}
