//! Routing a request, and trying its candidates in turn.

use std::sync::Arc;

use nearside_contracts::{
    DiagnosticEvent, DiagnosticPayload, JsonObject, RoutePlan, TelemetryEventType,
};

use super::attempt::Success;
use super::outcome::Outcome;
use super::state::Run;
use crate::attempt::{Effect, RunState};
use crate::cancel::Cancellation;
use crate::error::Error;
use crate::prepare::Downloads;
use crate::routing::Routing;
use crate::{prepare, strings};

impl Run {
    pub(super) async fn drive(&mut self, cancellation: &Cancellation) -> Outcome {
        let (shared, is_stream) = (Arc::clone(&self.state.shared), self.state.outbox.is_stream());
        // Boxed, since each layer that wraps a future copies it, and this one is large.
        let result = shared.supervise(cancellation, is_stream, Box::pin(self.work())).await;
        self.ticket = None;
        self.conclude(result)
    }

    async fn work(&mut self) -> Result<Success, Error> {
        let (routing, plan) = self.state.budget.bound(Box::pin(self.route())).await??;
        self.state.outbox.open(plan.selected_provider_id.as_ref());
        if let Some(ticket) = &self.ticket {
            self.state.budget.bound(ticket.turn()).await?;
        }
        let mut last_error: Option<Error> = None;
        for (index, candidate) in plan.candidates.iter().enumerate() {
            let provider = routing.provider(&candidate.provider_id);
            if let Some(error) = last_error.take() {
                let sent = self
                    .state
                    .outbox
                    .send(DiagnosticEvent::new, JsonObject::from(diagnosis(&error)));
                self.state.budget.bound(sent).await?;
            }
            match self.attempt(&routing.query, provider, candidate.voice.as_ref()).await {
                Ok(success) => {
                    let later = &plan.candidates[index + 1..];
                    return Box::pin(self.escalate(success, &routing, later)).await;
                }
                Err(failure) => {
                    let is_final =
                        failure.effect == Effect::Fatal || self.state.record.has_committed();
                    if is_final || self.state.budget.is_spent() {
                        return Err(failure.error);
                    }
                    if index + 1 < plan.candidates.len() {
                        provider.provider.counters.fell_back();
                    }
                    last_error = Some(failure.error);
                }
            }
        }
        Err(last_error.expect("the plan has a candidate"))
    }

    /// Returns a plan with a candidate, preparing a provider if that gives it one, or a better one.
    async fn route(&mut self) -> Result<(Routing, RoutePlan), Error> {
        let RunState { shared, outbox, record, budget, audio_output, .. } = &mut self.state;
        self.admitted.kind.check_host(&shared.host, audio_output.as_deref()).await?;
        let mut routing = Routing::for_request(shared, &self.admitted, self.mode).await;
        let mut plan = routing.plan();
        let mut report = prepare::Report::default();
        record.routed(&plan);
        let has_prepared = if let Some(first) = plan.candidates.first() {
            // A request with a time limit does not wait for a download that it can do without.
            let downloads = budget.deadline().map_or(self.downloads, |_| Downloads::Background);
            prepare::improve(shared, &routing, first, downloads, outbox).await?
        } else {
            Box::pin(prepare::best(shared, &routing, outbox, &mut report)).await?;
            report.has_succeeded()
        };
        if has_prepared {
            routing = Routing::for_request(shared, &self.admitted, self.mode).await;
            plan = routing.plan();
            record.routed(&plan);
        }
        self.telemetry.emit(TelemetryEventType::RouteDecided, |payload| {
            payload.provider_id.clone_from(&plan.selected_provider_id);
            payload.fallback_provider_ids = Some(plan.fallback_provider_ids.clone());
            payload.failure_code = plan.failure_code;
            payload.rejections = self.telemetry.is_debug().then(|| record.rejections());
        });
        if plan.candidates.is_empty() { Err(report.into_error(&plan)) } else { Ok((routing, plan)) }
    }
}

fn diagnosis(error: &Error) -> DiagnosticPayload {
    let provider_id =
        strings::non_empty(error.provider_id().expect("an attempt's error names its provider"));
    DiagnosticPayload::new(provider_id, error.class())
        .with_message(strings::non_empty(error.message()))
}
