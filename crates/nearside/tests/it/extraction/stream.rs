use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use nearside::Engine;
use nearside::contracts::{ErrorClass, ProviderType};
use nearside::extraction::{Extractor, Input};
use nearside::provider::ProviderError;
use nearside::testing::{ScriptedProvider, Step};
use serde_json::json;

use super::support::{Repeater, request};

#[tokio::test(start_paused = true)]
async fn records_keep_their_order_and_only_a_few_inputs_are_held() {
    let drawn = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&drawn);
    let inputs = (0..100).map(move |number| {
        counter.fetch_add(1, Ordering::SeqCst);
        let text =
            if number == 50 { "?".to_owned() } else { format!("{} => {number}", 9 - number % 10) };
        Input::text("a", text)
    });
    let extractor = Repeater::default().extractor(&json!({"type": "integer"}));
    let mut records = extractor.jobs(NonZeroUsize::new(3).unwrap()).records(inputs);
    for number in 0..100 {
        let found = records.next().await.unwrap().outcome.ok().map(|found| found.json);
        assert_eq!(found, (number != 50).then(|| json!(number)));
        assert!(drawn.load(Ordering::SeqCst) <= number + 15);
    }
    assert!(records.next().await.is_none());
}

#[tokio::test]
async fn as_many_run_at_once_as_there_are_jobs_until_the_stream_is_dropped() {
    let provider = ScriptedProvider::chat("a", ProviderType::Local).plays([Step::Hang]);
    let engine = Engine::builder().provider(provider.clone()).build().unwrap();
    let extractor = Extractor::new(engine.clone(), request(&json!({"type": "integer"})));
    let mut records = extractor.records(std::iter::repeat(Input::text("a", "text")));
    while provider.running() < Extractor::DEFAULT_JOBS.get() {
        assert!(tokio::time::timeout(Duration::from_millis(5), records.next()).await.is_err());
    }
    drop(records);
    engine.close().await;
    assert_eq!(provider.calls().len(), Extractor::DEFAULT_JOBS.get());
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_is_waited_out_but_not_for_ever() {
    let limited = || [Step::Fail(ProviderError::new(ErrorClass::RateLimited, "slow down"))];
    let provider = || ScriptedProvider::chat("a", ProviderType::Local).plays(limited());
    for (provider, calls, succeeds) in [(provider().says("4"), 2, true), (provider(), 4, false)] {
        let engine = Engine::builder().provider(provider.clone()).build().unwrap();
        let extractor = Extractor::new(engine, request(&json!({"type": "integer"})));
        let record = extractor.record(Input::text("a", "four")).await;
        assert_eq!((provider.calls().len(), record.outcome.is_ok()), (calls, succeeds));
    }
}
