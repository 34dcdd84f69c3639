use std::sync::{Arc, Mutex};

use nearside_engine::contracts::TelemetryEvent;
use nearside_engine::host::{HostError, TelemetrySink};
use nearside_engine::testing::Step;
use nearside_engine::{Engine, EngineBuilder};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Default)]
struct Sink(Arc<Mutex<Vec<TelemetryEvent>>>);

impl TelemetrySink for Sink {
    fn emit(&self, event: &TelemetryEvent) -> Result<(), HostError> {
        self.0.lock().unwrap().push(event.clone());
        Ok(())
    }
}

impl Sink {
    fn take(&self) -> String {
        let events = std::mem::take(&mut *self.0.lock().unwrap());
        events.iter().map(|event| event.type_.as_str()).collect::<Vec<_>>().join(" ")
    }
}

fn falling_back(last: Step) -> EngineBuilder {
    builder(&[&local("a").plays([down()]), &cloud("b").plays([wait(20), last]), &speaker("c")])
}

fn options(telemetry: Value) -> nearside_engine::contracts::TaskRequest {
    text(json!({"telemetry": telemetry, "requestId": "r1"}))
}

#[tokio::test(start_paused = true)]
async fn consent_and_level_decide_what_is_emitted() {
    let minimal = "route_decided attempt_succeeded";
    for (default_consent, telemetry, expected) in [
        (false, json!({}), ""),
        (false, json!({"level": "debug"}), ""),
        (true, json!({"consent": false}), ""),
        (true, json!({"consent": true, "level": "off"}), ""),
        (true, json!({}), minimal),
        (false, json!({"consent": true}), minimal),
    ] {
        let sink = Sink::default();
        let builder = falling_back(Step::text("B")).telemetry(sink.clone());
        let engine = builder.telemetry_consent(default_consent).build().unwrap();
        engine.run(options(telemetry.clone())).await.unwrap();
        assert_eq!(sink.take(), expected, "{default_consent} {telemetry}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_ending_has_one_outcome() {
    let sink = Sink::default();
    let engine =
        |last| falling_back(last).telemetry(sink.clone()).telemetry_consent(true).build().unwrap();
    for (last, of_run, of_stream) in [
        (Step::text("B"), "attempt_succeeded", "stream_completed"),
        (down(), "attempt_failed", "stream_failed"),
        (Step::Hang, "stream_cancelled", "stream_cancelled"),
    ] {
        let _ = tokio::time::timeout(ms(100), engine(last.clone()).run(plain())).await;
        settle().await;
        assert_eq!(sink.take(), format!("route_decided {of_run}"));
        let _ = tokio::time::timeout(ms(100), stream(&engine(last), plain())).await;
        settle().await;
        assert_eq!(sink.take(), format!("route_decided {of_stream}"));
    }
    let unroutable =
        Engine::builder().telemetry(sink.clone()).telemetry_consent(true).build().unwrap();
    unroutable.stream(plain()).await.unwrap_err();
    assert_eq!(sink.take(), "route_decided stream_failed");
}

#[tokio::test(start_paused = true)]
async fn debug_adds_attempts_and_rejections_but_no_content() {
    let sink = Sink::default();
    let engine = falling_back(Step::text("B")).telemetry(sink.clone()).build().unwrap();
    engine
        .run(options(json!({"consent": true, "level": "debug", "tags": {"team": "x"}})))
        .await
        .unwrap();
    let events = serde_json::to_value(&*sink.0.lock().unwrap()).unwrap();
    insta::with_settings!({sort_maps => true}, {
        insta::assert_json_snapshot!(events, {"[].timestamp" => "[now]"});
    });
}

#[tokio::test(start_paused = true)]
async fn a_broken_sink_cannot_fail_a_run() {
    struct Broken(bool);
    impl TelemetrySink for Broken {
        fn emit(&self, _: &TelemetryEvent) -> Result<(), HostError> {
            if self.0 { std::panic::resume_unwind(Box::new(())) } else { Err("full".into()) }
        }
    }
    for panics in [false, true] {
        let builder = falling_back(Step::text("B")).telemetry(Broken(panics));
        let engine = builder.telemetry_consent(true).build().unwrap();
        assert_eq!(engine.generate_text("Hi").await.unwrap(), "B");
    }
}
