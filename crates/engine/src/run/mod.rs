//! One request's way from routing to its end. `run` and `stream` differ only in their outbox.

mod artifact;
mod attempt;
mod budget;
mod chat;
mod ending;
mod execution;
mod feed;
mod playback;
mod record;
mod text;

use std::sync::Arc;

use nearside_contracts::{
    DiagnosticPayload, InteractionMode, RoutePlan, SpeechDelivery, TaskRequest, TaskResult,
    TelemetryEventType,
};
use tokio::sync::oneshot;
use tokio::time::Instant;

use self::attempt::{Blame, Success};
use self::budget::Budget;
use self::record::Record;
use crate::cancel::Cancellation;
use crate::chat::Expectation;
use crate::delivery;
use crate::error::Error;
use crate::host::AudioOutput;
use crate::outbox::Outbox;
use crate::prepare;
use crate::shared::{Shared, run_id};
use crate::speaker::Ticket;
use crate::stream::EventStream;
use crate::survey::Survey;
use crate::telemetry::Telemetry;
use crate::validate::Admitted;
use crate::words;

pub(crate) async fn whole(
    shared: &Arc<Shared>,
    admitted: Admitted,
    cancellation: Cancellation,
) -> Result<TaskResult, Error> {
    let outbox = Outbox::muted(run_id(admitted.request.request_id()));
    let mut run = Run::new(shared, admitted, outbox, None);
    let (sender, receiver) = oneshot::channel();
    shared.spawn(async move {
        let ending = run.drive(&cancellation).await;
        let _ = sender.send(ending.into_result(&run));
    })?;
    let (result, claim) = receiver.await.map_err(|_| Error::closed())??;
    if let Some(claim) = claim {
        claim.keep();
    }
    Ok(result)
}

pub(crate) async fn streamed(
    shared: &Arc<Shared>,
    admitted: Admitted,
    audio_output: Option<Arc<dyn AudioOutput>>,
) -> Result<EventStream, Error> {
    let (outbox, opening) = Outbox::streaming(run_id(admitted.request.request_id()));
    let mut run = Run::new(shared, admitted, outbox, audio_output);
    let cancellation = opening.cancellation();
    shared.spawn(async move { run.drive(&cancellation).await.send(run) })?;
    opening.wait().await
}

/// What has to outlive the work on a request, so that a cancelled run can still be reported.
struct Run {
    shared: Arc<Shared>,
    request: Arc<TaskRequest>,
    expectation: Expectation,
    mode: InteractionMode,
    started: Instant,
    budget: Budget,
    outbox: Outbox,
    record: Record,
    telemetry: Telemetry,
    /// A playback's place in the queue for the speaker.
    ticket: Option<Ticket>,
    /// The request's own, which takes the place of the host's.
    audio_output: Option<Arc<dyn AudioOutput>>,
}

impl Run {
    fn new(
        shared: &Arc<Shared>,
        admitted: Admitted,
        outbox: Outbox,
        audio_output: Option<Arc<dyn AudioOutput>>,
    ) -> Self {
        let Admitted { request, expectation } = admitted;
        let mode = if outbox.is_stream() { InteractionMode::Stream } else { InteractionMode::Run };
        let plays = matches!(&request, TaskRequest::TextToSpeech(request)
            if matches!(request.delivery, SpeechDelivery::Playback(_)));
        let limit =
            request.constraints().and_then(|it| it.timeout_ms).or(shared.defaults.timeout_ms);
        Self {
            shared: Arc::clone(shared),
            mode,
            started: Instant::now(),
            budget: Budget::new(limit.into_iter().chain(shared.floor.timeout_ms).min()),
            record: Record::new(request.model_profile()),
            telemetry: Telemetry::new(&shared.host, &request, &outbox.run_id, mode),
            ticket: (plays && audio_output.is_none()).then(|| shared.speaker.join()),
            audio_output,
            request: Arc::new(request),
            expectation,
            outbox,
        }
    }

    async fn drive(&mut self, cancellation: &Cancellation) -> ending::Ending {
        let (shared, is_stream) = (Arc::clone(&self.shared), self.outbox.is_stream());
        // Boxed, since each layer that wraps a future copies it, and this one is large.
        let result = shared.supervise(cancellation, is_stream, Box::pin(self.work())).await;
        self.ticket = None;
        self.conclude(result)
    }

    async fn work(&mut self) -> Result<Success, Error> {
        let (survey, plan) = self.budget.bound(Box::pin(self.route())).await??;
        self.outbox.open(plan.selected_provider_id.as_ref());
        if let Some(ticket) = &self.ticket {
            // No attempt starts out of turn: a provider that waited for the speaker while it held
            // its model could block the utterance ahead of it.
            self.budget.bound(ticket.turn()).await?;
        }
        let mut last_error: Option<Error> = None;
        for candidate in &plan.candidates {
            let Some(entry) = survey.entry(&candidate.provider_id) else { continue };
            if let Some(error) = last_error.take() {
                self.budget.bound(self.outbox.diagnostic(diagnosis(&error))).await?;
            }
            match self.attempt(&survey.query, entry, candidate.voice.as_ref()).await {
                Ok(success) => return Ok(success),
                Err(failure) => {
                    let is_final = failure.blame == Blame::Host || self.record.has_committed();
                    if is_final || self.budget.is_spent() {
                        return Err(failure.error);
                    }
                    last_error = Some(failure.error);
                }
            }
        }
        Err(last_error.unwrap_or_else(|| Error::no_route(&plan, [])))
    }

    /// Returns a plan with a candidate, preparing a provider if only that can give it one.
    async fn route(&mut self) -> Result<(Survey, RoutePlan), Error> {
        delivery::check(&self.shared.host, &self.request, self.audio_output.as_deref()).await?;
        let mut survey = Survey::for_request(&self.shared, &self.request, self.mode).await;
        let mut plan = survey.plan();
        let mut report = prepare::Report::default();
        if plan.candidates.is_empty() {
            self.record.routed(&plan);
            Box::pin(prepare::best(&self.shared, &survey, &mut self.outbox, &mut report)).await?;
            if report.has_succeeded() {
                survey = Survey::for_request(&self.shared, &self.request, self.mode).await;
                plan = survey.plan();
            }
        } else if let (Some(first), None) = (plan.candidates.first(), self.budget.deadline()) {
            // A request with a time limit does not wait for a download that it can do without.
            prepare::update(&self.shared, &survey, first, &mut self.outbox).await?;
        }
        self.record.routed(&plan);
        self.telemetry.emit(TelemetryEventType::RouteDecided, |payload| {
            payload.provider_id.clone_from(&plan.selected_provider_id);
            payload.fallback_provider_ids = Some(plan.fallback_provider_ids.clone());
            payload.failure_code = plan.failure_code;
            payload.rejections = self.telemetry.is_debug().then(|| self.record.rejections());
        });
        if plan.candidates.is_empty() { Err(report.into_error(&plan)) } else { Ok((survey, plan)) }
    }
}

fn diagnosis(error: &Error) -> DiagnosticPayload {
    let provider_id = words::non_empty(error.provider_id().unwrap_or_default());
    DiagnosticPayload::new(provider_id, error.class())
        .with_message(words::non_empty(error.message()))
}
