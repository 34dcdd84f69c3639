//! Thousands of concurrent runs over providers that misbehave in every way, cancelled at random.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use nearside_engine::contracts::{
    AttemptOutcome, ErrorClass, ExecutionProvenance, Privacy, ProviderType, StreamTerminalOutcome,
};
use nearside_engine::provider::{
    Attempt, Completion, Declaration, Provider, ProviderError, async_trait,
};
use nearside_engine::{Cancellation, Engine};
use serde_json::json;
use tokio::task::yield_now;

use crate::support::*;

const RUNS: u64 = 5000;

/// Writes only its own id, a single letter. What else it does follows from the request's id.
struct Unruly {
    id: &'static str,
    placement: ProviderType,
    forbidden_calls: Arc<AtomicUsize>,
}

#[async_trait]
impl Provider for Unruly {
    fn declare(&self) -> Declaration {
        let declaration = Declaration::text(self.id, self.placement).timeout(ms(30));
        // So that runs fall back from either kind of execution to the other.
        if matches!(self.id, "b" | "d") { declaration.nonblocking() } else { declaration }
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let privacy = attempt.request().constraints().and_then(|limits| limits.privacy);
        if privacy == Some(Privacy::LocalRequired) && self.placement != ProviderType::Local {
            self.forbidden_calls.fetch_add(1, Ordering::SeqCst);
        }
        let seed: u64 = attempt.request().request_id().unwrap().parse().unwrap();
        let mut rng = Rng::with_seed(seed << 8 | u64::from(self.id.as_bytes()[0]));
        let mut has_begun = false;
        loop {
            match rng.u8(..20) {
                0 => return Err(ProviderError::unavailable("down")),
                1 => {
                    return Err(
                        ProviderError::new(ErrorClass::RateLimited, "busy").with_retry_after(ms(5))
                    );
                }
                2 => std::panic::resume_unwind(Box::new("unruly")),
                3 if !has_begun => std::future::pending().await,
                4 | 5 => return Ok(Completion::default()),
                // Deaf: it holds its thread, where no cancel can reach it, and then writes on.
                6 => (0..2000).for_each(|_| std::hint::spin_loop()),
                7..=9 => tokio::time::sleep(ms(rng.u64(..8))).await,
                10 | 11 => yield_now().await,
                _ => {
                    has_begun = true;
                    attempt.text(self.id).await;
                }
            }
        }
    }
}

/// Returns how the run ended.
async fn one_run(engine: Engine, seed: u64) -> &'static str {
    let mut rng = Rng::with_seed(seed);
    let privacy = rng.choice(["local_required", "local_preferred", "cloud_allowed"]).unwrap();
    let mut constraints = json!({"privacy": privacy});
    if rng.u8(..4) == 0 {
        constraints["timeoutMs"] = rng.u64(1..60).into();
    }
    let request = text(json!({"requestId": seed.to_string(), "constraints": constraints}));
    let (moment, cancels) = (ms(rng.u64(..25)), rng.bool());
    let cancel_later = async |cancellation: Cancellation| {
        if cancels {
            tokio::time::sleep(moment).await;
            cancellation.cancel("storm");
        }
    };
    match rng.u8(..5) {
        0 => {
            let _ = tokio::time::timeout(moment, engine.run(request)).await;
            "dropped"
        }
        1 => {
            let switch = Cancellation::new();
            match tokio::join!(engine.run_until(request, &switch), cancel_later(switch.clone())).0 {
                Ok(result) => {
                    check(result.text().unwrap(), result.provenance.as_ref().unwrap(), "completed")
                }
                Err(error) => check(
                    "",
                    error.provenance().unwrap(),
                    if error.is_cancelled() { "cancelled" } else { "error" },
                ),
            }
        }
        _ => {
            let events = match engine.stream(request).await {
                Ok(events) => events,
                Err(error) => {
                    assert_eq!(error.class(), ErrorClass::Timeout);
                    return "error";
                }
            };
            let streamed = tokio::join!(cancel_later(events.cancellation()), read(events)).1;
            let ending = match streamed.outcome {
                StreamTerminalOutcome::Completed(_) => "completed",
                StreamTerminalOutcome::Error(_) => "error",
                StreamTerminalOutcome::Cancelled(_) | _ => "cancelled",
            };
            check(&streamed.text, streamed.provenance(), ending)
        }
    }
}

fn check(text: &str, provenance: &ExecutionProvenance, ending: &'static str) -> &'static str {
    let author = provenance.provider_id.as_deref().unwrap_or_default();
    assert!(
        text.chars().all(|letter| author.contains(letter)),
        "mixed output {text:?}: {provenance:?}"
    );
    let earlier = provenance.attempts.iter().rev().skip(1);
    for attempt in earlier {
        assert_eq!((attempt.outcome, attempt.committed), (AttemptOutcome::Failed, Some(false)));
    }
    let mut tried: Vec<_> =
        provenance.attempts.iter().map(|attempt| &attempt.provider_id).collect();
    tried.sort();
    assert!(tried.windows(2).all(|pair| pair[0] != pair[1]), "tried twice: {provenance:?}");
    ending
}

/// Returns each run's ending.
async fn storm() -> Vec<&'static str> {
    let forbidden_calls = Arc::new(AtomicUsize::new(0));
    let placements = [
        ("a", ProviderType::Local),
        ("b", ProviderType::Local),
        ("c", ProviderType::Edge),
        ("d", ProviderType::Cloud),
    ];
    let providers = placements.map(|(id, placement)| Unruly {
        id,
        placement,
        forbidden_calls: Arc::clone(&forbidden_calls),
    });
    let engine = providers
        .into_iter()
        .fold(Engine::builder(), |b, provider| b.provider(provider))
        .build()
        .unwrap();

    let runs: Vec<_> = (0..RUNS).map(|seed| tokio::spawn(one_run(engine.clone(), seed))).collect();
    let mut endings = Vec::new();
    for run in runs {
        endings.push(run.await.unwrap());
    }

    // Without `close`: every task has to end by itself, and to let go of its provider.
    drop(engine);
    let metrics = tokio::runtime::Handle::current().metrics();
    let drained = async {
        while metrics.num_alive_tasks() > 0 {
            settle().await;
        }
    };
    tokio::time::timeout(ms(60_000), drained).await.expect("a task was left behind");
    assert_eq!(
        (forbidden_calls.load(Ordering::SeqCst), Arc::strong_count(&forbidden_calls)),
        (0, 1)
    );
    endings
}

#[tokio::test(start_paused = true)]
async fn every_run_keeps_the_promises_on_a_paused_clock() {
    let endings = storm().await;
    for ending in ["completed", "error", "cancelled", "dropped"] {
        assert!(endings.iter().filter(|other| **other == ending).count() > 200, "too few {ending}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn every_run_keeps_the_promises_on_real_threads() {
    assert_eq!(storm().await.len() as u64, RUNS);
}
