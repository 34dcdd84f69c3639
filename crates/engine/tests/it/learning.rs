use nearside_engine::Engine;
use nearside_engine::contracts::{ErrorClass, ProviderType, TaskRequest};
use nearside_engine::host::{Credentials, HostError, Secret};
use nearside_engine::provider::{Declaration, ProviderError, async_trait};
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::json;
use tokio::time::advance;

use crate::support::*;

async fn first(engine: &Engine, request: TaskRequest) -> String {
    engine.explain(request).await.unwrap().plan.selected_provider_id.unwrap().into()
}

#[tokio::test(start_paused = true)]
async fn a_rate_limited_provider_is_skipped_until_its_delay_has_passed() {
    for (asked, kept) in [(7_000, 7_000), (u64::MAX, 600_000)] {
        let limit = ProviderError::new(ErrorClass::RateLimited, "slow").with_retry_after(ms(asked));
        let limited = cloud("a").plays([Step::Fail(limit)]).says("A");
        let engine = engine(&[&limited, &cloud("b").says("B")]);

        assert_eq!(engine.generate_text("Hi").await.unwrap(), "B");
        advance(ms(kept - 1)).await;
        assert_eq!(engine.generate_text("Hi").await.unwrap(), "B");
        assert_eq!(limited.calls().len(), 1);
        advance(ms(1)).await;
        assert_eq!(engine.generate_text("Hi").await.unwrap(), "A");
    }
}

#[tokio::test(start_paused = true)]
async fn three_failures_in_a_row_earn_a_rest() {
    let flaky = local("a").plays([down()]).plays([down()]).says("A").plays([down()]);
    let engine = engine(&[&flaky, &local("b").says("B")]);
    for _ in 0..6 {
        assert_eq!(first(&engine, plain()).await, "a");
        engine.run(plain()).await.unwrap();
    }
    advance(ms(29_999)).await;
    assert_eq!(first(&engine, plain()).await, "b");
    advance(ms(1)).await;
    assert_eq!(first(&engine, plain()).await, "a");
}

#[tokio::test(start_paused = true)]
async fn what_is_no_fault_of_the_provider_does_not_count() {
    for provider in [
        local("a").plays([Step::Hang]),
        local("a").plays([fail(ErrorClass::CapabilityMismatch, "too long")]),
        local("a").plays([sound(1, 1)]),
        local("a").plays([Step::Fail(ProviderError::refused("a bad field"))]),
        local("a").plays([Step::Fail(ProviderError::busy("a full queue", ms(5000)))]),
        ScriptedProvider::new(Declaration::text("a", ProviderType::Local).requires_key(true)),
    ] {
        let engine = engine(&[&provider, &local("b").says("B")]);
        for _ in 0..5 {
            let _ = tokio::time::timeout(ms(10), engine.run(plain())).await;
        }
        assert_eq!(first(&engine, plain()).await, "a");
    }
}

/// Has a key in every context.
struct Keyring;

#[async_trait]
impl Credentials for Keyring {
    async fn secret(&self, _: Option<&str>, _: &str) -> Result<Option<Secret>, HostError> {
        Ok(Some(Secret::new("sk-12345678")))
    }
}

#[tokio::test(start_paused = true)]
async fn one_callers_failures_move_only_requests_like_its_own() {
    let within = |millis: u64| text(json!({"constraints": {"timeoutMs": millis}}));
    let of = |context: &str| text(json!({"authContextRef": context}));
    let limited = ProviderError::new(ErrorClass::RateLimited, "slow").with_retry_after(ms(9000));
    let cases = [
        (fail(ErrorClass::AuthError, "no"), of("mine"), [of("yours"), plain()]),
        (fail(ErrorClass::AuthError, "no"), plain(), [of("yours"), of("mine")]),
        (Step::Fail(limited), of("mine"), [of("yours"), plain()]),
        (Step::Hang, within(5), [within(6), plain()]),
    ];
    for (failure, failing, others) in cases {
        let builder =
            Engine::builder().provider(local("a").plays([failure])).provider(cloud("b").says("B"));
        let engine = builder.credentials(Keyring).build().unwrap();
        for _ in 0..3 {
            let _ = engine.run(failing.clone()).await;
        }
        assert_eq!(first(&engine, failing).await, "b");
        for other in others {
            assert_eq!(first(&engine, other).await, "a");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn latency_measures_each_provider_and_follows_the_faster() {
    let after = |millis, text| [wait(millis), Step::text(text)];
    let slows_down =
        cloud("b").plays(after(100, "B")).plays(after(100, "B")).plays(after(900, "B"));
    let engine = engine(&[&cloud("a").plays(after(400, "A")), &slows_down]);
    let request = text(json!({"preferences": {"optimizeFor": "latency"}}));

    let mut answers = String::new();
    for _ in 0..7 {
        answers += engine.run(request.clone()).await.unwrap().text().unwrap();
    }

    // The average of b goes 100, 100, 340, 508.
    assert_eq!(answers, "ABBBBAA");
    let standings = engine.explain(request).await.unwrap().standings;
    assert!(standings[1].reason.contains("508"), "{standings:?}");
}

#[tokio::test]
async fn cost_follows_the_prices() {
    let priced = |id, input: f64| {
        let price = serde_json::from_value(json!({"input": input, "output": 1})).unwrap();
        ScriptedProvider::new(Declaration::text(id, ProviderType::Cloud).price(price))
    };
    let engine = engine(&[&priced("a", 3.0), &priced("b", 0.5)]);
    assert_eq!(first(&engine, text(json!({"preferences": {"optimizeFor": "cost"}}))).await, "b");
}
