use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use nearside_engine::Engine;
use nearside_engine::contracts::ProviderType;
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use tokio::time::sleep;

use crate::support::ms;

/// Takes longer over a request than it may be idle, and counts how often it is unloaded.
struct Slow(Arc<AtomicUsize>);

#[async_trait]
impl Provider for Slow {
    fn declare(&self) -> Declaration {
        Declaration::text("slow", ProviderType::Local)
    }

    async fn execute(&self, _: &Attempt) -> Result<Completion, ProviderError> {
        sleep(ms(5000)).await;
        Ok(Completion::default())
    }

    async fn unload(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_is_unloaded_once_for_each_time_that_it_has_been_idle_long_enough() {
    let unloads = Arc::new(AtomicUsize::new(0));
    let engine = Engine::builder()
        .provider(Slow(Arc::clone(&unloads)))
        .unload_after(ms(1000))
        .build()
        .unwrap();
    for (pause, expected) in [(999, 0), (999, 0), (1001, 1), (60_000, 2)] {
        engine.generate_text("Hi").await.unwrap();
        sleep(ms(pause)).await;
        assert_eq!(unloads.load(Ordering::Relaxed), expected);
    }
    drop(engine);
    assert_eq!(Arc::strong_count(&unloads), 1);
}
