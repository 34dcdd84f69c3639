use nearside_engine::contracts::{
    ErrorClass, ErrorCode, FinishReason, Locality, ProviderType, Usage,
};
use nearside_engine::provider::{Completion, Declaration, ProviderError};
use nearside_engine::testing::{ScriptedProvider, Step};
use serde_json::json;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_stream_that_falls_back_says_so() {
    let first = local("device").plays([Step::text(""), Step::Snapshot(String::new()), down()]);
    let done = Completion::new(FinishReason::Length)
        .with_usage(Usage::default().with_output_tokens(2_u64))
        .with_model("big-2026");
    let second =
        ScriptedProvider::new(Declaration::text("remote", ProviderType::Cloud).model("big"))
            .plays([wait(5), Step::text("Hel"), Step::text("lo"), Step::Complete(done)]);
    let engine = engine(&[&second, &speaker("voice"), &first]);

    let streamed = stream(&engine, text(json!({"requestId": "r1"}))).await;

    insta::assert_json_snapshot!(streamed.events, {"[].timestamp" => "[now]"});
}

#[tokio::test]
async fn any_failure_before_the_commit_moves_on() {
    let faults = [down(), fail(ErrorClass::AuthError, "no"), Step::Panic, sound(1, 1)];
    for fault in faults {
        let engine = engine(&[&local("a").plays([fault]), &local("b").says("B")]);
        let streamed = stream(&engine, plain()).await;
        assert_eq!(streamed.text, "B");
        assert_eq!(attempts(streamed.provenance()), ["a:failed", "b:succeeded"]);
        assert_eq!(engine.generate_text("Hi").await.unwrap(), "B");
    }
}

#[tokio::test]
async fn a_failure_midway_ends_a_stream_but_not_a_run() {
    let spare = local("b").says("B");
    let engine = engine(&[&local("a").plays([Step::text("The cap"), down()]), &spare]);

    let streamed = stream(&engine, plain()).await;
    assert_eq!(
        (streamed.text.as_str(), streamed.error().class()),
        ("The cap", ErrorClass::Unavailable)
    );
    assert_eq!(streamed.provenance().provider_id.as_deref(), Some("a"));
    assert_eq!(streamed.provenance().attempts[0].committed, Some(true));
    assert!(spare.calls().is_empty());

    assert_eq!(engine.generate_text("Hi").await.unwrap(), "B");
}

#[tokio::test]
async fn when_all_fail_the_error_is_the_last_one() {
    let limited =
        ProviderError::new(ErrorClass::RateLimited, "slow down").with_retry_after(ms(7000));
    let engine = || {
        engine(&[
            &local("a").plays([Step::Panic]),
            &cloud("b").plays([Step::Fail(limited.clone())]),
        ])
    };
    let request = text(json!({"requestId": "r1"}));

    let error = engine().run(request.clone()).await.unwrap_err();
    insta::assert_json_snapshot!(error.to_wire());
    assert_eq!(error.to_string(), "b: slow down");

    let streamed = stream(&engine(), request).await.error();
    assert_eq!((streamed.retry_after(), streamed.details()), (Some(ms(7000)), error.details()));
    assert_eq!(streamed.provenance().unwrap().locality, Locality::Unknown);
}

#[tokio::test]
async fn a_snapshot_replaces_the_text() {
    let steps = [Step::text("one"), Step::Snapshot("two".into()), Step::text("!")];
    let engine = engine(&[&local("a").plays(steps)]);
    assert_eq!(stream(&engine, plain()).await.text, "two!");
    assert_eq!(engine.generate_text("Hi").await.unwrap(), "two!");

    let mut pieces = engine.stream_text("Hi").await.unwrap();
    assert_eq!(pieces.next().await.unwrap().unwrap(), "one");
    assert_eq!(pieces.next().await.unwrap().unwrap_err().code(), Some(ErrorCode::OutputMismatch));
    assert!(pieces.next().await.is_none());
}

#[tokio::test]
async fn a_text_stream_yields_pieces_and_then_the_error() {
    let steps = [Step::text("a"), Step::Snapshot("ab".into()), down()];
    let mut pieces = engine(&[&local("a").plays(steps)]).stream_text("Hi").await.unwrap();
    assert_eq!(pieces.next().await, Some(Ok("a".into())));
    assert_eq!(pieces.next().await, Some(Ok("b".into())));
    assert_eq!(pieces.next().await.unwrap().unwrap_err().to_string(), "a: down");
    assert_eq!(pieces.next().await, None);
}

#[tokio::test(start_paused = true)]
async fn a_slow_reader_slows_the_provider() {
    let provider = local("a").plays(vec![Step::text("x"); 1000]);
    let events = engine(&[&provider]).stream(plain()).await.unwrap();
    settle().await;
    assert_eq!(provider.running(), 1);
    assert_eq!(read(events).await.text.len(), 1000);
}

#[tokio::test]
async fn runs_without_a_request_id_get_their_own() {
    let engine = engine(&[&local("a").says("A")]);
    let (first, second) = (engine.run(plain()).await.unwrap(), engine.run(plain()).await.unwrap());
    assert_ne!(first.run_id, second.run_id);
}
