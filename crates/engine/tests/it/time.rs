use nearside_engine::contracts::{ErrorClass, ProviderType, TaskRequest};
use nearside_engine::provider::Declaration;
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::json;
use tokio::time::Instant;

use crate::support::*;

fn within(millis: u64) -> TaskRequest {
    text(json!({"constraints": {"timeoutMs": millis}}))
}

#[tokio::test(start_paused = true)]
async fn one_budget_covers_all_attempts() {
    let (second, third) = (local("b").plays([Step::Hang]), local("c").says("C"));
    let engine = engine(&[&local("a").plays([wait(600), down()]), &second, &third]);
    let started = Instant::now();

    let streamed = stream(&engine, within(1000)).await;

    assert_eq!((streamed.error().class(), started.elapsed()), (ErrorClass::Timeout, ms(1000)));
    assert_eq!(attempts(streamed.provenance()), ["a:failed", "b:failed"]);
    assert_eq!(second.calls()[0].time_left, Some(ms(400)));
    settle().await;
    assert_eq!((second.running(), third.calls().len()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn text_that_has_begun_is_not_cut_off() {
    let engine = engine(&[&local("a").plays([Step::text("a"), wait(60_000), Step::text("b")])]);
    assert_eq!(stream(&engine, within(100)).await.text, "ab");
    assert_eq!(engine.run(within(100)).await.unwrap().text(), Some("ab"));
}

#[tokio::test(start_paused = true)]
async fn in_a_run_the_clock_stands_still_while_text_comes() {
    let first = local("a").plays([wait(300), Step::text("a"), wait(5000), down()]);
    let second = local("b").plays([Step::Hang]);
    let started = Instant::now();

    let error = engine(&[&first, &second]).run(within(1000)).await.unwrap_err();

    assert_eq!((error.class(), started.elapsed()), (ErrorClass::Timeout, ms(6000)));
    assert_eq!(second.calls()[0].time_left, Some(ms(700)));
}

#[tokio::test(start_paused = true)]
async fn a_providers_own_limit_falls_back_and_ends_at_its_first_output() {
    let limited =
        ScriptedProvider::new(Declaration::text("a", ProviderType::Local).timeout(ms(200)))
            .plays([Step::Hang])
            .plays([Step::text("a"), wait(9000), Step::text("b")]);
    let engine = engine(&[&limited, &local("b").says("B")]);

    let streamed = stream(&engine, plain()).await;
    assert_eq!(streamed.text, "B");
    assert_eq!(streamed.provenance().attempts[0].error_class, Some(ErrorClass::Timeout));
    assert_eq!(stream(&engine, plain()).await.text, "ab");
}

#[tokio::test(start_paused = true)]
async fn there_is_no_default_limit_and_no_limit_is_too_large() {
    let engine = engine(&[&local("a").plays([wait(86_400_000), Step::text("late")])]);
    for request in [plain(), within(u64::MAX)] {
        assert_eq!(engine.run(request).await.unwrap().text(), Some("late"));
    }
}

#[tokio::test(start_paused = true)]
async fn an_artifact_has_to_be_whole_within_the_budget() {
    let engine = engine(&[&speaker("a").plays([sound(1, 10), wait(2000), sound(1, 10)])]);
    let error = engine.run(speech(json!({"constraints": {"timeoutMs": 1000}}))).await.unwrap_err();
    assert_eq!(error.class(), ErrorClass::Timeout);
}
