use std::sync::{Arc, Mutex};

use nearside_engine::contracts::{
    ErrorClass, PrepareRequest, ProviderDynamicCapabilities, ProviderType, StreamEvent,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, async_trait,
};
use nearside_engine::testing::ScriptedProvider;
use nearside_engine::{Audio, AudioFormat, Engine};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::support::*;

/// A speech provider with the voices `us` and `gb`, each a download of one second.
#[derive(Clone)]
struct Fetching {
    id: &'static str,
    auto_download: bool,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    cold: Vec<String>,
    ready: Vec<String>,
    failures_left: usize,
    preparations: usize,
    is_damaged: bool,
}

fn fetching(id: &'static str, auto_download: bool, state: State) -> Fetching {
    Fetching { id, auto_download, state: Arc::new(Mutex::new(state)) }
}

fn voice_of(target: &Target) -> String {
    target.voice().map_or("us".to_owned(), |voice| voice.id.clone().unwrap().into())
}

impl Fetching {
    fn progress(&self) -> (usize, String) {
        let state = self.state.lock().unwrap();
        (state.preparations, state.ready.join(" "))
    }
}

#[async_trait]
impl Provider for Fetching {
    fn declare(&self) -> Declaration {
        Declaration::speech(self.id, ProviderType::Local)
            .preparable()
            .auto_download(self.auto_download)
    }

    async fn check(&self, _: &Check) -> ProviderDynamicCapabilities {
        let state = self.state.lock().unwrap();
        let readiness = |id: &str| match id.to_owned() {
            id if state.ready.contains(&id) => "ready",
            id if state.cold.contains(&id) => "cold",
            _ => "not_prepared",
        };
        let voices = ["us", "gb"]
            .map(|id| json!({"id": id, "locale": format!("en-{id}"), "readiness": readiness(id)}));
        let is_here = !state.ready.is_empty() || !state.cold.is_empty();
        let task = json!({"kind": "text_to_speech", "voices": voices, "readiness": if is_here { "ready" } else { "not_prepared" }});
        serde_json::from_value(json!({"available": is_here, "taskCapabilities": [task]})).unwrap()
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        attempt.audio(Audio::new(AudioFormat::mono(1000), vec![1])).await;
        Ok(Completion::default())
    }

    async fn download(&self, target: &Target) -> Option<Download> {
        let is_here = self.state.lock().unwrap().cold.contains(&voice_of(target));
        (!is_here).then(|| Download::new(voice_of(target), "cache").with_bytes(100))
    }

    async fn verify(&self, _: &Target) -> Result<(), ProviderError> {
        let is_damaged = self.state.lock().unwrap().is_damaged;
        if is_damaged { Err(ProviderError::unavailable("us.onnx is damaged")) } else { Ok(()) }
    }

    async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
        self.state.lock().unwrap().preparations += 1;
        sleep(ms(500)).await;
        preparation.progress().downloading(50, Some(100));
        sleep(ms(500)).await;
        let mut state = self.state.lock().unwrap();
        if state.failures_left > 0 {
            state.failures_left -= 1;
            return Err(ProviderError::unavailable("the hub is down"));
        }
        state.ready.push(voice_of(preparation.target()));
        Ok(())
    }
}

fn with(providers: &[&Fetching], others: &[&ScriptedProvider]) -> Engine {
    providers
        .iter()
        .fold(builder(others), |b, &provider| b.provider(provider.clone()))
        .build()
        .unwrap()
}

fn request(fields: Value) -> PrepareRequest {
    serde_json::from_value(fields).unwrap()
}

fn statuses(streamed: &Streamed) -> String {
    let items = streamed.output().preparation().unwrap().iter();
    items.map(|item| format!("{}:{}", item.provider_id, item.status)).collect::<Vec<_>>().join(" ")
}

async fn prepare(engine: &Engine, fields: Value) -> String {
    statuses(&read(engine.prepare(request(fields)).await.unwrap()).await)
}

#[tokio::test(start_paused = true)]
async fn prepare_reports_progress_and_one_item_for_each_provider() {
    let failing = fetching("a", true, State { failures_left: 1, ..State::default() });
    let (allowed, barred) =
        (fetching("b", true, State::default()), fetching("c", false, State::default()));
    let engine = with(&[&failing, &allowed, &barred], &[&local("d")]);

    let streamed = read(engine.prepare(request(json!({"requestId": "p1"}))).await.unwrap()).await;

    insta::assert_json_snapshot!(streamed.events, {"[].timestamp" => "[now]"});
    let again = prepare(&engine, json!({"tasks": ["text_to_speech"], "allowDownload": true})).await;
    assert_eq!(again, "a:prepared b:already_ready c:prepared");
}

#[tokio::test(start_paused = true)]
async fn nothing_is_downloaded_without_leave_but_what_is_cold_is_warmed() {
    let missing = fetching("a", true, State::default());
    let cold = fetching("b", false, State { cold: vec!["gb".into()], ..State::default() });
    let outcome =
        prepare(&with(&[&missing, &cold], &[]), json!({"locale": "en-GB", "allowDownload": false}))
            .await;
    assert_eq!(outcome, "a:skipped b:prepared");

    let offline =
        Engine::builder().provider(missing.clone()).connectivity(|| false).build().unwrap();
    assert_eq!(prepare(&offline, json!({"allowDownload": true})).await, "a:skipped");
    let error = offline.run(speech(json!({}))).await.unwrap_err();
    assert!(error.message().ends_with("a has to download us, and the host is offline."), "{error}");
    assert_eq!(missing.progress().0, 0);
}

#[tokio::test(start_paused = true)]
async fn a_task_that_nobody_serves_is_refused() {
    let error =
        engine(&[&local("a")]).prepare(request(json!({"tasks": ["juggling"]}))).await.unwrap_err();
    assert_eq!(error.class(), ErrorClass::CapabilityMismatch);
}

#[tokio::test(start_paused = true)]
async fn callers_share_a_preparation_which_stops_when_the_last_one_leaves() {
    let provider = fetching("a", true, State::default());
    let engine = with(&[&provider], &[]);
    let start = || engine.prepare(request(json!({"locale": "en-US"})));

    let lone = start().await.unwrap();
    sleep(ms(100)).await;
    lone.cancel("stop");
    assert_eq!(read(lone).await.cancel_reason(), "stop");
    sleep(ms(5000)).await;
    assert_eq!(provider.progress(), (1, String::new()));

    let (leaves, stays) = (start().await.unwrap(), start().await.unwrap());
    sleep(ms(100)).await;
    drop(leaves);
    engine.run(speech(json!({}))).await.unwrap();
    assert_eq!(statuses(&read(stays).await), "a:prepared");
    assert_eq!(provider.progress(), (2, "us".into()));
}

#[tokio::test(start_paused = true)]
async fn a_run_prepares_only_when_it_has_no_candidate() {
    let provider = fetching("a", true, State::default());
    let now =
        with(&[&provider], &[&speaker("z").plays([sound(1, 1)])]).run(speech(json!({}))).await;
    assert_eq!((now.unwrap().telemetry.provider_used.as_str(), provider.progress().0), ("z", 0));

    let engine = with(&[&provider], &[]);
    let hurried = engine.run(speech(json!({"constraints": {"timeoutMs": 700}}))).await;
    assert_eq!(hurried.unwrap_err().class(), ErrorClass::Timeout);

    let streamed = stream(&engine, speech(json!({}))).await;
    assert!(matches!(streamed.events[0], StreamEvent::PreparationProgress(_)));
    assert_eq!(attempts(streamed.provenance()), ["a:succeeded"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_whose_preparation_fails_gives_the_cause() {
    let engine = with(&[&fetching("a", true, State { failures_left: 1, ..State::default() })], &[]);
    assert_eq!(stream(&engine, speech(json!({}))).await.error().to_string(), "a: the hub is down");
    engine.run(speech(json!({}))).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn preparing_for_a_request_takes_the_best_and_moves_on_only_after_a_failure() {
    let british = || speech(json!({"speech": {"text": "Hi", "locale": "en-GB"}}));
    for (auto_download, state, expected, ready) in [
        (true, State::default(), "a:prepared", "gb"),
        (true, State { failures_left: 1, ..State::default() }, "a:failed b:prepared", ""),
        (false, State::default(), "a:skipped b:prepared", ""),
    ] {
        let (first, second) =
            (fetching("a", auto_download, state), fetching("b", true, State::default()));
        let engine = with(&[&first, &second], &[&speaker("z")]);
        assert_eq!(statuses(&read(engine.prepare_for(british()).await.unwrap()).await), expected);
        assert_eq!(first.progress().1, ready);
    }

    let other_voice = fetching("a", false, State { cold: vec!["us".into()], ..State::default() });
    let engine = with(&[&other_voice], &[]);
    assert_eq!(
        statuses(&read(engine.prepare_for(british()).await.unwrap()).await),
        "a:skipped a:prepared"
    );
    assert_eq!(
        engine.prepare_for(plain()).await.unwrap_err().class(),
        ErrorClass::CapabilityMismatch
    );
}

#[tokio::test(start_paused = true)]
async fn close_ends_a_preparation_and_the_run_that_waits_for_it() {
    let provider = fetching("a", true, State::default());
    let engine = with(&[&provider], &[]);
    let events = engine.prepare(PrepareRequest::default()).await.unwrap();
    let close = async {
        sleep(ms(100)).await;
        engine.close().await;
    };
    let error = tokio::join!(engine.run(speech(json!({}))), close).0.unwrap_err();
    assert_eq!(error.message(), "the engine has been closed");
    assert_eq!(read(events).await.cancel_reason(), "the engine was closed");
    assert_eq!(provider.progress().1, "");
}

#[tokio::test(start_paused = true)]
async fn prepare_repairs_what_is_damaged_or_names_it() {
    let state = State { ready: vec!["us".into()], is_damaged: true, ..State::default() };
    let engine = with(&[&fetching("a", false, state)], &[]);
    let barred = read(engine.prepare(request(json!({}))).await.unwrap()).await;
    let reason = barred.output().preparation().unwrap()[0].reason.as_ref().unwrap();
    assert!(reason.starts_with("us.onnx is damaged. a has to download us"), "{reason}");
    assert_eq!(statuses(&barred), "a:failed");
    assert_eq!(prepare(&engine, json!({"allowDownload": true})).await, "a:prepared");
}

#[tokio::test(start_paused = true)]
async fn a_request_that_prefers_the_device_does_not_leave_it_for_ever() {
    let preferred = json!({"constraints": {"privacy": "local_preferred"}});
    let hurried = json!({"constraints": {"privacy": "local_preferred", "timeoutMs": 5000}});
    // Who answers twice at once and then a while later, and how many downloads that takes.
    for (fields, may_download, is_server, failures_left, expected, downloads) in [
        (&preferred, true, false, 0, "a a a", 1),
        (&json!({"preferences": {"optimizeFor": "privacy"}}), true, false, 0, "a a a", 1),
        (&preferred, true, false, 1, "z a a", 2),
        (&preferred, true, true, 0, "z z a", 1),
        (&hurried, true, false, 0, "z z a", 1),
        (&preferred, false, false, 0, "z z z", 0),
    ] {
        let device = fetching("a", may_download, State { failures_left, ..State::default() });
        let cloud = ScriptedProvider::speech("z", ProviderType::Cloud).plays([sound(1, 1)]);
        let engine = with(&[&device], &[&cloud]);
        let engine = if is_server { engine.with_background_downloads() } else { engine };
        let route = engine.explain(speech(fields.clone())).await.unwrap();
        assert_eq!(route.awaited_download.as_deref(), (may_download && !is_server).then_some("a"));
        assert_eq!(route.prepares_first(), may_download && !is_server);
        let mut used = Vec::new();
        for pause in [0, 0, 2000] {
            sleep(ms(pause)).await;
            let result = engine.run(speech(fields.clone())).await.unwrap();
            used.push(result.telemetry.provider_used.to_string());
        }
        assert_eq!((&*used.join(" "), device.progress().0), (expected, downloads), "{fields}");
    }
}
