//! One run: its request, and all that has to outlive the work on it, so that it can be reported even
//! if it is cancelled.

use std::sync::Arc;

use nearside_contracts::InteractionMode;
use tokio::time::Instant;

use crate::attempt::{Budget, Record, RunState};
use crate::host::AudioOutput;
use crate::kind::Admitted;
use crate::outbox::Outbox;
use crate::queue::Ticket;
use crate::shared::Shared;
use crate::telemetry::Telemetry;

pub(super) struct Run {
    pub(super) admitted: Admitted,
    pub(super) mode: InteractionMode,
    pub(super) state: RunState,
    pub(super) telemetry: Telemetry,
    pub(super) ticket: Option<Ticket>,
}

impl Run {
    pub(super) fn new(
        shared: &Arc<Shared>,
        admitted: Admitted,
        outbox: Outbox,
        audio_output: Option<Arc<dyn AudioOutput>>,
    ) -> Self {
        let request = &admitted.request;
        let mode = if outbox.is_stream() { InteractionMode::Stream } else { InteractionMode::Run };
        let limit =
            request.constraints().and_then(|it| it.timeout_ms).or(shared.defaults.timeout_ms);
        let telemetry = Telemetry::new(&shared.host, request, &outbox.run_id, mode);
        let state = RunState {
            shared: Arc::clone(shared),
            started: Instant::now(),
            budget: Budget::new(limit.into_iter().chain(shared.floor.timeout_ms).min()),
            outbox,
            record: Record::new(request.model_profile()),
            audio_output,
            artifact: None,
        };
        Self { ticket: admitted.kind.enqueue(&state), admitted, mode, state, telemetry }
    }
}
