use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nearside_engine::contracts::{
    ErrorClass, ErrorCode, FailureCode, Locality, ProviderDynamicCapabilities, ProviderType,
    RejectionCode,
};
use nearside_engine::provider::{
    self, Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_provider_that_is_ruled_out_gets_nothing() {
    for (fields, online, touched) in [
        (json!({}), true, "device edge remote"),
        (json!({"constraints": {"privacy": "local_required"}}), true, "device"),
        (json!({"constraints": {"cloud": "forbidden"}}), true, "device edge"),
        (json!({"constraints": {"cloud": "required"}}), true, "remote"),
        (json!({"constraints": {"privacy": "cloud_required"}}), true, "remote"),
        (json!({"modelProfile": "mine"}), true, "edge"),
        (json!({}), false, "device edge"),
    ] {
        let edge = ScriptedProvider::text("edge", ProviderType::Edge);
        let all = [
            ("device", local("device")),
            ("edge", edge),
            ("remote", cloud("remote")),
            ("voice", speaker("voice")),
        ];
        let all = all.map(|(id, provider)| (id, provider.plays([down()])));
        let engine = builder(&all.each_ref().map(|(_, provider)| provider))
            .profile("mine", ["edge"])
            .connectivity(move || online)
            .build()
            .unwrap();

        engine.run(text(fields.clone())).await.unwrap_err();

        for (id, provider) in all {
            let expected = usize::from(touched.contains(id));
            assert_eq!(
                (provider.checks(), provider.calls().len()),
                (expected, expected),
                "{id} {fields}"
            );
        }
    }
}

#[tokio::test]
async fn no_route_fails_the_call_with_every_reason() {
    let device = local("device");
    device.set_capabilities(provider::unavailable("no model"));
    let engine = builder(&[&device, &cloud("remote")]).connectivity(|| false).build().unwrap();
    for (constraints, class, code) in [
        (json!({}), ErrorClass::Offline, FailureCode::Offline),
        (
            json!({"privacy": "local_required"}),
            ErrorClass::CapabilityMismatch,
            FailureCode::CapabilityMismatch,
        ),
    ] {
        let error = engine.stream(text(json!({"constraints": constraints}))).await.unwrap_err();
        assert_eq!((error.class(), error.details().failure_code), (class, Some(code)));
        assert_eq!(error.details().rejected_providers.as_ref().unwrap().len(), 2);
        assert!(error.message().contains("no model"), "{error}");
        let rejections = &error.provenance().unwrap().route_rejections;
        assert_eq!(rejections[0].codes, [RejectionCode::CapabilityUnavailable]);
    }
    let error = crate::support::engine(&[&device])
        .run(text(json!({"constraints": {"cloud": "required"}})))
        .await;
    assert_eq!(error.unwrap_err().class(), ErrorClass::Unavailable);
}

#[tokio::test(start_paused = true)]
async fn going_offline_after_routing_keeps_the_cloud_out() {
    let (online, remote) = (Arc::new(AtomicBool::new(true)), cloud("remote").says("R"));
    let state = Arc::clone(&online);
    let engine = builder(&[&local("device").plays([wait(100), down()]), &remote])
        .connectivity(move || state.load(Ordering::SeqCst))
        .build()
        .unwrap();
    let events = engine.stream(plain()).await.unwrap();
    online.store(false, Ordering::SeqCst);

    assert_eq!(read(events).await.error().code(), Some(ErrorCode::PrivacyRecheckFailed));
    assert!(remote.calls().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_voice_that_changes_after_routing_is_not_used() {
    let voice = |network| json!([{"id": "v", "locale": "en-US", "networkRequired": network}]);
    for later in [voice(true), json!([])] {
        let second = speaker("b").plays([sound(1, 1)]);
        second.set_capabilities(with_voices(voice(false)));
        let engine = engine(&[&speaker("a").plays([wait(100), down()]), &second]);
        let request = json!({
            "speech": {"text": "Hi", "locale": "en-GB"},
            "constraints": {"privacy": "local_required"},
        });
        let events = engine.stream(speech(request)).await.unwrap();
        second.set_capabilities(with_voices(later));

        assert_eq!(read(events).await.error().code(), Some(ErrorCode::PrivacyRecheckFailed));
        assert!(second.calls().is_empty());
    }
}

#[tokio::test]
async fn local_required_never_reaches_a_network_voice() {
    let provider = speaker("a").plays([sound(1, 1)]);
    provider.set_capabilities(with_voices(
        json!([{"id": "net", "locale": "en-US", "networkRequired": true}]),
    ));
    let engine = engine(&[&provider]);

    let error = engine
        .run(speech(json!({"constraints": {"privacy": "local_required"}})))
        .await
        .unwrap_err();
    assert_eq!(
        error.provenance().unwrap().route_rejections[0].codes,
        [RejectionCode::PrivacyConstraint]
    );
    assert!(provider.calls().is_empty());

    let allowed = engine.run(speech(json!({}))).await.unwrap();
    assert_eq!(allowed.provenance.unwrap().locality, Locality::Unknown);
}

struct Moody(&'static str, Option<u64>);

#[async_trait]
impl Provider for Moody {
    fn declare(&self) -> Declaration {
        Declaration::text(self.0, ProviderType::Local)
    }

    async fn check(&self, check: &Check) -> ProviderDynamicCapabilities {
        tokio::time::sleep(ms(self.1.expect("no mood"))).await;
        ProviderDynamicCapabilities::new(check.is_live())
    }

    async fn execute(&self, _: &Attempt) -> Result<Completion, ProviderError> {
        Err(ProviderError::internal("never asked"))
    }
}

#[tokio::test(start_paused = true)]
async fn checks_run_together_and_a_panic_harms_only_its_own_provider() {
    let remote = cloud("remote");
    let engine = builder(&[&local("z").says("Z"), &remote])
        .provider(Moody("panics", None))
        .provider(Moody("slow", Some(300)))
        .provider(Moody("also-slow", Some(300)))
        .connectivity(|| false)
        .build()
        .unwrap();
    let started = tokio::time::Instant::now();

    let snapshots = engine.check_capabilities().await.unwrap();

    let found: Vec<_> = snapshots
        .iter()
        .map(|s| (s.provider_id.as_str(), s.capabilities.reason.as_deref()))
        .collect();
    let expected = [
        ("z", None),
        ("remote", Some("the host is offline")),
        ("panics", Some("the provider's check panicked: no mood")),
        ("slow", None),
        ("also-slow", None),
    ];
    assert_eq!((found, started.elapsed(), remote.checks()), (expected.to_vec(), ms(300), 0));
    assert!(snapshots[3].capabilities.available);
    assert_eq!(engine.generate_text("Hi").await.unwrap(), "Z");

    let error = engine.stream(text(json!({"constraints": {"timeoutMs": 100}}))).await.unwrap_err();
    assert_eq!(error.class(), ErrorClass::Timeout);
}

#[tokio::test]
async fn explain_runs_nothing() {
    let provider = local("a").plays([Step::Panic]);
    let explanation = engine(&[&cloud("b"), &provider]).explain(plain()).await.unwrap();
    assert_eq!(explanation.plan.selected_provider_id.as_deref(), Some("a"));
    assert_eq!((explanation.standings.len(), provider.calls().len()), (2, 0));
}
