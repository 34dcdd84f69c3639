//! One run: its request, and all that has to outlive the work on it, so that it can be reported even
//! if it is cancelled.

use std::sync::Arc;

use nearside_contracts::InteractionMode;

use crate::attempt::{Budget, Record, RunState};
use crate::host::AudioOutput;
use crate::kind::Admitted;
use crate::outbox::Outbox;
use crate::prepare::Downloads;
use crate::queue::Ticket;
use crate::shared::Shared;
use crate::telemetry::Telemetry;

pub(super) struct Run {
    pub(super) admitted: Admitted,
    pub(super) downloads: Downloads,
    pub(super) mode: InteractionMode,
    pub(super) state: RunState,
    pub(super) telemetry: Telemetry,
    pub(super) ticket: Option<Ticket>,
}

impl Run {
    pub(super) fn new(
        shared: &Arc<Shared>,
        downloads: Downloads,
        admitted: Admitted,
        budget: Budget,
        outbox: Outbox,
        audio_output: Option<Arc<dyn AudioOutput>>,
    ) -> Self {
        let request = &admitted.request;
        let mode = if outbox.is_stream() { InteractionMode::Stream } else { InteractionMode::Run };
        let telemetry = Telemetry::new(&shared.host, request, &outbox.run_id, mode);
        let state = RunState {
            shared: Arc::clone(shared),

            budget,
            outbox,
            record: Record::new(request.model_profile()),
            audio_output,
            artifact: None,
        };
        Self { ticket: admitted.kind.enqueue(&state), admitted, downloads, mode, state, telemetry }
    }
}
