//! What one run tells the application's telemetry sink.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use nearside_contracts::{
    InteractionMode, JsonObject, NonEmptyString, TaskRequest, TelemetryEvent, TelemetryEventType,
    TelemetryLevel, TelemetryPayload,
};

use crate::host::{Host, TelemetrySink};
use crate::{clock, strings};

/// Empty for a run without a sink, without consent or at level `off`.
pub(crate) struct Telemetry(Option<Box<Listener>>);

struct Listener {
    sink: Arc<dyn TelemetrySink>,
    run_id: NonEmptyString,
    debug: bool,
    base: TelemetryPayload,
}

impl Telemetry {
    pub(crate) fn new(
        host: &Host,
        request: &TaskRequest,
        run_id: &NonEmptyString,
        mode: InteractionMode,
    ) -> Self {
        let options = request.telemetry();
        let consent = options.and_then(|options| options.consent).unwrap_or(host.telemetry_consent);
        let level = options.and_then(|options| options.level);
        let sink =
            host.telemetry.as_ref().filter(|_| consent && level != Some(TelemetryLevel::Off));
        Self(sink.map(|sink| {
            let mut base = TelemetryPayload::new(strings::non_empty(request.kind().as_str()), mode);
            base.tags = options.and_then(|options| options.tags.clone());
            let debug = level == Some(TelemetryLevel::Debug);
            Box::new(Listener { sink: Arc::clone(sink), run_id: run_id.clone(), debug, base })
        }))
    }

    pub(crate) fn is_debug(&self) -> bool {
        self.0.as_ref().is_some_and(|listener| listener.debug)
    }

    /// Emits an event, whose facts `fill` adds only if anyone listens.
    pub(crate) fn emit(&self, type_: TelemetryEventType, fill: impl FnOnce(&mut TelemetryPayload)) {
        let Some(listener) = &self.0 else { return };
        let mut payload = listener.base.clone();
        fill(&mut payload);
        let (run_id, payload) = (listener.run_id.clone(), JsonObject::from(payload));
        let event = TelemetryEvent::new(type_, run_id, clock::timestamp(), payload);
        // Nothing that the sink does may affect the run.
        let _ = catch_unwind(AssertUnwindSafe(|| listener.sink.emit(&event)));
    }

    /// Emits an event at level `debug` only.
    pub(crate) fn debug(
        &self,
        type_: TelemetryEventType,
        fill: impl FnOnce(&mut TelemetryPayload),
    ) {
        if self.is_debug() {
            self.emit(type_, fill);
        }
    }
}
