use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use nearside_contracts::{TaskKind, TelemetryEvent, TelemetryEventType, TelemetryPayload};
use nearside_engine::host::{HostError, TelemetrySink};
use tokio::task;
use tracing::Span;
use tracing::field::{Empty, debug, display};

/// Turns telemetry into one `tracing` span for each run, under the target `nearside`.
///
/// The span lasts from the routing decision to the outcome, is a child of the caller's span, and
/// uses the attribute names of OpenTelemetry's conventions for generative AI. At level `debug`,
/// rejections and attempts are events within it.
#[derive(Debug, Default)]
pub struct TracingSink {
    /// By run id and task: callers choose run ids, and may repeat them.
    open: Mutex<HashMap<(String, Option<task::Id>), Span>>,
}

impl TracingSink {
    /// A sink that writes to the current `tracing` subscriber.
    pub fn new() -> Self {
        Self::default()
    }
}

impl TelemetrySink for TracingSink {
    fn emit(&self, event: &TelemetryEvent) -> Result<(), HostError> {
        use TelemetryEventType as Type;
        let payload = TelemetryPayload::try_from(&event.payload)?;
        let key = (event.run_id.to_string(), task::try_id());
        let open = || self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let known = open().remove(&key);
        let span = known.unwrap_or_else(|| open_span(event, &payload));
        let is_outcome = matches!(
            event.type_,
            Type::AttemptSucceeded
                | Type::AttemptFailed
                | Type::StreamCompleted
                | Type::StreamFailed
                | Type::StreamCancelled
        );
        if is_outcome {
            record_outcome(&span, event.type_, &payload);
        } else {
            record_event(&span, event.type_, &payload);
            open().insert(key, span);
        }
        Ok(())
    }
}

fn open_span(event: &TelemetryEvent, payload: &TelemetryPayload) -> Span {
    let (operation, output) = names(payload);
    tracing::info_span!(
        target: "nearside",
        "gen_ai",
        otel.name = Empty,
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = operation,
        "gen_ai.output.type" = output,
        gen_ai.provider.name = Empty,
        gen_ai.request.model = Empty,
        gen_ai.response.model = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        "error.type" = Empty,
        nearside.run_id = event.run_id.as_str(),
        nearside.tags = payload.tags.as_ref().map(debug),
        nearside.provider_id = Empty,
        nearside.outcome = Empty,
        nearside.locality = Empty,
        nearside.attempts = Empty,
        nearside.first_content_ms = Empty,
    )
}

fn record_event(span: &Span, type_: TelemetryEventType, payload: &TelemetryPayload) {
    for rejected in payload.rejections.iter().flatten() {
        let codes = rejected.codes.iter().map(|code| code.as_str()).collect::<Vec<_>>().join(",");
        let provider = rejected.provider_id.as_str();
        tracing::debug!(target: "nearside", parent: span, { nearside.provider_id = provider, nearside.codes = codes }, "rejected");
    }
    let (provider, class) = (payload.provider_id.as_deref(), payload.error_class.map(display));
    tracing::debug!(target: "nearside", parent: span, { nearside.provider_id = provider, "error.type" = class }, "{type_}");
}

fn record_outcome(span: &Span, type_: TelemetryEventType, payload: &TelemetryPayload) {
    let (operation, model) = (names(payload).0, payload.configured_model.as_deref());
    // Exporters keep signed integers as numbers, and turn unsigned ones into text.
    let count = |count: Option<u64>| count.and_then(|count| i64::try_from(count).ok());
    let usage = payload.usage.clone().unwrap_or_default();
    span.record(
        "otel.name",
        model.map_or(operation.to_owned(), |model| format!("{operation} {model}")),
    )
    .record("otel.status_code", payload.error_class.map(|_| "error"))
    .record("gen_ai.provider.name", payload.service.as_deref().or(payload.provider_id.as_deref()))
    .record("nearside.provider_id", payload.provider_id.as_deref())
    .record("gen_ai.request.model", model)
    .record("gen_ai.response.model", payload.reported_model.as_deref())
    .record(
        "gen_ai.response.finish_reasons",
        payload.finish_reason.map(|why| debug([why.as_str()])),
    )
    .record("gen_ai.usage.input_tokens", count(usage.input_tokens))
    .record("gen_ai.usage.output_tokens", count(usage.output_tokens))
    .record("error.type", payload.error_class.map(display))
    .record("nearside.outcome", type_.as_str())
    .record("nearside.locality", payload.locality.map(display))
    .record("nearside.attempts", count(payload.attempt_count))
    .record("nearside.first_content_ms", payload.first_content_ms.map(|ms| ms.get()));
}

/// The conventions' names for the operation and for its output.
fn names(payload: &TelemetryPayload) -> (&str, Option<&str>) {
    match payload.task.parse() {
        Ok(TaskKind::TextToText) => ("chat", Some("text")),
        // Whether the output is text or JSON is not a part of telemetry.
        Ok(TaskKind::Chat) => ("chat", None),
        Ok(TaskKind::TextToSpeech) => ("generate_content", Some("speech")),
        Ok(TaskKind::Embed) => ("embeddings", None),
        Ok(_) | Err(_) => (&payload.task, None),
    }
}
