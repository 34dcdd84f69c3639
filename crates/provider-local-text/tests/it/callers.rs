//! Several requests at once, on a real model.

use std::num::NonZeroUsize;

use futures_util::future::join_all;
use nearside_engine::Engine;
use nearside_engine::contracts::{
    Constraints, ErrorClass, Privacy, ProviderType, TaskRequest, TextRequest,
};
use nearside_engine::testing::ScriptedProvider;
use serde_json::json;

use crate::harness::{ask, engine, greedy, request, small};

#[tokio::test]
async fn a_seeded_answer_does_not_depend_on_its_neighbours() {
    let prompts = [
        "Tell a story.",
        "Tell a story about a very old lighthouse.",
        "Name three rivers.",
        "Count to ten.",
        "Hello!",
    ];
    let seeded = || json!({"seed": 7, "temperature": 1.2, "maxOutputTokens": 12});
    let (alone, crowded) = (engine(small().prefix_cache_bytes(0)), engine(small()));
    let together =
        join_all(prompts.iter().map(async |prompt| ask(&crowded, &[prompt], seeded()).await)).await;
    for (prompt, answer) in prompts.into_iter().zip(together) {
        assert_eq!(ask(&alone, &[prompt], seeded()).await.unwrap(), answer.unwrap());
    }
}

#[tokio::test]
async fn a_full_queue_falls_back_where_that_is_allowed_and_costs_no_rank() {
    let local = small().parallel(NonZeroUsize::MIN).max_queue(0).build();
    let cloud = ScriptedProvider::text("cloud", ProviderType::Cloud).says("From the cloud");
    let engine = Engine::builder().provider(local).provider(cloud).build().unwrap();
    let private = TextRequest::prompt("Hi")
        .unwrap()
        .with_constraints(Constraints::new().with_privacy(Privacy::LocalRequired));
    engine.run(private.clone()).await.unwrap();

    // Nobody reads on, so it keeps its slot.
    let story = request(&["Tell a very long story about a lighthouse."], greedy(500));
    let mut running = engine.stream(story).await.unwrap();
    while running.next().await.unwrap().delta().is_none() {}
    for _ in 0..4 {
        assert_eq!(engine.generate_text("Hi").await.unwrap(), "From the cloud");
    }
    let activity = engine.activity().next().unwrap();
    assert_eq!((activity.attempts, activity.queued, activity.fallbacks), (1, 0, 4));
    let refusal = engine.run(private).await.unwrap_err();
    assert_eq!((refusal.class(), refusal.retry_after().is_some()), (ErrorClass::RateLimited, true));
    let plan = engine.explain(TaskRequest::text("Hi").unwrap()).await.unwrap().plan;
    assert_eq!(plan.selected_provider_id.as_deref(), Some("local"));
}
