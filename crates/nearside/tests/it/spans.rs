use std::io::{Read, Seek};
use std::sync::Arc;

use nearside::Engine;
use nearside::contracts::{ProviderType, TaskRequest, Usage, decode};
use nearside::host::TracingSink;
use nearside::provider::{Completion, Declaration, ProviderError};
use nearside::testing::{ScriptedProvider, Step};
use tracing::{Instrument, Level};
use tracing_subscriber::fmt::format::FmtSpan;

#[tokio::test(start_paused = true)]
async fn a_run_is_a_span_with_the_conventional_names() {
    let log = Arc::new(tempfile::tempfile().unwrap());
    let subscriber =
        tracing_subscriber::fmt().with_writer(Arc::clone(&log)).with_max_level(Level::DEBUG);
    let _guard = tracing::subscriber::set_default(
        subscriber.without_time().with_span_events(FmtSpan::CLOSE).finish(),
    );
    let down = Step::Fail(ProviderError::unavailable("PRIVATE"));
    let done = Completion::default()
        .with_model("big-2")
        .with_usage(Usage::default().with_input_tokens(3).with_output_tokens(1));
    let remote = ScriptedProvider::new(
        Declaration::text("remote", ProviderType::Cloud).service("mistral_ai").model("big"),
    );
    let engine = Engine::builder()
        .provider(ScriptedProvider::text("device", ProviderType::Local).plays([down.clone()]))
        .provider(remote.plays([Step::text("PRIVATE"), Step::Complete(done)]).plays([down]))
        .provider(ScriptedProvider::speech("voice", ProviderType::Local))
        .telemetry(TracingSink::new())
        .build()
        .unwrap();

    for level in ["debug", "minimal", "off"] {
        let request = format!(
            r#"{{"schemaVersion": "1.0", "task": {{"kind": "text_to_text"}}, "prompt": "PRIVATE", "requestId": "r1",
                "telemetry": {{"consent": true, "level": "{level}", "tags": {{"team": "x"}}}}}}"#
        );
        let run = engine.run(decode::<TaskRequest>(&request).unwrap());
        let _ = run.instrument(tracing::info_span!(target: "app", "caller")).await;
    }

    let mut text = String::new();
    (&*log).rewind().and_then(|()| (&*log).read_to_string(&mut text)).unwrap();
    assert!(!text.contains("PRIVATE"));
    insta::assert_snapshot!(text);
}
