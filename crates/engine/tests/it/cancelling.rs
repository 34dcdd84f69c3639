use std::sync::{Arc, Barrier};

use nearside_engine::contracts::{ErrorClass, ErrorCode, Locality, PrepareRequest, ProviderType};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::testing::Step;
use nearside_engine::{Cancellation, Engine};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_cancel_keeps_the_text_and_the_first_reason_and_bars_fallback() {
    for (steps, expected) in [(vec![Step::Hang], ""), (vec![Step::text("Hi"), Step::Hang], "Hi")] {
        let (first, spare) = (local("a").plays(steps), local("b").says("B"));
        let events = engine(&[&first, &spare]).stream(plain()).await.unwrap();
        settle().await;
        events.cancel("first");
        events.cancellation().cancel("second");

        let streamed = read(events).await;
        settle().await;

        assert_eq!((streamed.cancel_reason(), streamed.text.as_str()), ("first", expected));
        assert_eq!(attempts(streamed.provenance()), ["a:cancelled"]);
        assert_eq!(streamed.provenance().locality, Locality::OnDevice);
        assert_eq!((first.running(), spare.calls().len()), (0, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancel_stops_the_work_while_nobody_reads() {
    let provider = local("a").plays(vec![Step::text("x"); 1000]);
    let events = engine(&[&provider]).stream(plain()).await.unwrap();
    settle().await;
    events.cancel("enough");
    settle().await;
    assert_eq!(provider.running(), 0);
    assert_eq!(read(events).await.cancel_reason(), "enough");
}

#[tokio::test(start_paused = true)]
async fn dropping_a_stream_or_a_run_stops_the_work() {
    let provider = local("a").plays([Step::Hang]);
    let engine = engine(&[&provider]);
    let events = engine.stream(plain()).await.unwrap();
    assert!(tokio::time::timeout(ms(10), engine.run(plain())).await.is_err());
    settle().await;
    assert_eq!((provider.calls().len(), provider.running()), (2, 1));
    drop(events);
    settle().await;
    assert_eq!(provider.running(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_run_is_an_error_with_provenance() {
    let provider = local("a").plays([Step::Hang]);
    let (engine, cancellation) = (engine(&[&provider]), Cancellation::new());
    let cancel = async {
        settle().await;
        cancellation.cancel("user");
    };
    let error = tokio::join!(engine.run_until(plain(), &cancellation), cancel).0.unwrap_err();
    assert_eq!((error.class(), error.is_cancelled()), (ErrorClass::Unavailable, true));
    assert_eq!(attempts(error.provenance().unwrap()), ["a:cancelled"]);

    assert!(engine.run_until(plain(), &cancellation).await.unwrap_err().is_cancelled());
    assert_eq!((provider.calls().len(), provider.checks()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_run_that_ends_leaves_the_callers_switch_alone() {
    let cancellation = Cancellation::new();
    engine(&[&local("a").says("A")]).run_until(plain(), &cancellation).await.unwrap();
    assert!(!cancellation.is_cancelled());
}

#[tokio::test(start_paused = true)]
async fn close_cancels_streams_waits_for_runs_and_refuses_the_rest() {
    let provider = local("a").plays([wait(500), Step::text("done")]);
    let engine = engine(&[&provider]);
    let events = engine.stream(plain()).await.unwrap();
    let run = tokio::spawn({
        let engine = engine.clone();
        async move { engine.generate_text("Hi").await }
    });
    settle().await;

    engine.close().await;

    assert_eq!(provider.running(), 0);
    assert_eq!(run.await.unwrap().unwrap(), "done");
    assert_eq!(read(events).await.cancel_reason(), "the engine was closed");
    let refusals = [
        engine.run(plain()).await.err(),
        engine.stream(plain()).await.err(),
        engine.explain(plain()).await.err(),
        engine.check_capabilities().await.err(),
        engine.list_voices(None).await.err(),
        engine.prepare(PrepareRequest::default()).await.err(),
        engine.prepare_for(plain()).await.err(),
    ];
    for refusal in refusals {
        assert_eq!(refusal.unwrap().code(), Some(ErrorCode::EngineClosed));
    }
    engine.close().await;
}

/// Meets the test at the barrier twice, and holds its thread all the while.
struct Deaf(Arc<Barrier>);

#[async_trait]
impl Provider for Deaf {
    fn declare(&self) -> Declaration {
        Declaration::text("deaf", ProviderType::Local)
    }

    async fn execute(&self, _: &Attempt) -> Result<Completion, ProviderError> {
        self.0.wait();
        self.0.wait();
        Ok(Completion::default())
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_cancel_does_not_wait_for_a_provider_that_holds_its_thread() {
    let barrier = Arc::new(Barrier::new(2));
    let engine = Engine::builder().provider(Deaf(Arc::clone(&barrier))).build().unwrap();
    let events = engine.stream(plain()).await.unwrap();
    barrier.wait();
    events.cancel("enough");
    let streamed = read(events).await;
    barrier.wait();
    assert_eq!(streamed.cancel_reason(), "enough");
}
