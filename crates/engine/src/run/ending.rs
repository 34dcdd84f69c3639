//! How a run ended, told to telemetry and then as a result or as a terminal event.

use nearside_contracts::{
    CancelledOutcome, CompletedOutcome, ErrorOutcome, OutcomeTelemetry, ResultTelemetry,
    StreamTerminalOutcome, TaskOutput, TaskRequest, TaskResult, TelemetryEventType,
    TelemetryPayload,
};

use super::Run;
use super::attempt::{Delivered, Success};
use crate::artifacts::Claim;
use crate::clock;
use crate::error::Error;
use crate::shared::Stop;

pub(super) enum Ending {
    Completed(Box<TaskResult>, Option<Claim>),
    Failed(Error),
    Cancelled(String),
}

impl Run {
    pub(super) fn conclude(&mut self, result: Result<Success, Stop>) -> Ending {
        use TelemetryEventType as Type;
        let is_stream = self.outbox.is_stream();
        match result {
            Ok(Success { provider_id, first_content, delivered }) => {
                let Delivered { output, completion, claim } = delivered;
                let type_ = if is_stream { Type::StreamCompleted } else { Type::AttemptSucceeded };
                self.report_outcome(type_, |payload| {
                    payload.finish_reason = Some(completion.finish_reason);
                    payload.usage.clone_from(&completion.usage);
                    payload.first_content_ms =
                        first_content.map(|at| clock::millis(at - self.started));
                });
                let mut telemetry =
                    ResultTelemetry::new(provider_id, clock::millis(self.started.elapsed()));
                telemetry.reported_model = completion.model;
                let run_id = self.outbox.run_id.clone();
                let mut result =
                    TaskResult::new(run_id, output, completion.finish_reason, telemetry);
                result.usage = completion.usage;
                result.warnings = Some(completion.warnings).filter(|all| !all.is_empty());
                result.provenance = Some(self.record.provenance());
                Ending::Completed(Box::new(result), claim)
            }
            Err(Stop::Failed(error)) => {
                self.record.failed(&error);
                let type_ = if is_stream { Type::StreamFailed } else { Type::AttemptFailed };
                self.report_outcome(type_, |payload| payload.error_class = Some(error.class()));
                Ending::Failed(self.sign(error))
            }
            Err(Stop::Cancelled(reason)) => {
                self.record.cancelled();
                self.report_outcome(Type::StreamCancelled, |_| {});
                Ending::Cancelled(reason)
            }
        }
    }

    fn sign(&self, error: Error) -> Error {
        self.record.explain(error).with_run(Some(&self.outbox.run_id))
    }

    fn report_outcome(&self, type_: TelemetryEventType, fill: impl FnOnce(&mut TelemetryPayload)) {
        self.telemetry.emit(type_, |payload| {
            let provenance = self.record.provenance();
            payload.provider_id = provenance.attempts.last().map(|last| last.provider_id.clone());
            let provider = self
                .shared
                .providers
                .iter()
                .find(|it| Some(it.id()) == payload.provider_id.as_ref());
            payload.service = provider.and_then(|provider| provider.service.clone());
            payload.locality = Some(provenance.locality);
            payload.configured_model = provenance.configured_model;
            payload.reported_model = provenance.reported_model;
            payload.attempt_count = Some(provenance.attempt_count);
            payload.total_ms = Some(clock::millis(self.started.elapsed()));
            fill(payload);
        });
    }
}

impl Ending {
    pub(super) fn into_result(self, run: &Run) -> Result<(TaskResult, Option<Claim>), Error> {
        match self {
            Self::Completed(result, claim) => Ok((*result, claim)),
            Self::Failed(error) => Err(error),
            Self::Cancelled(reason) => Err(run.sign(Error::cancelled(&reason))),
        }
    }

    /// Sends the terminal event, or fails the `stream` call if that is still waiting.
    pub(super) fn send(self, mut run: Run) {
        let run_id = run.outbox.run_id.clone();
        let is_text = matches!(*run.request, TaskRequest::TextToText(_) | TaskRequest::Chat(_));
        let partial_text = is_text.then(|| std::mem::take(&mut run.outbox.text));
        let (outcome, claim) = match self {
            Self::Completed(result, claim) => (completed(*result), claim),
            Self::Failed(error) if run.outbox.refuse(&error) => return,
            Self::Failed(error) => {
                let mut outcome = ErrorOutcome::new(run_id, error.to_outcome());
                outcome.partial_text = partial_text;
                (outcome.with_provenance(run.record.provenance()).into(), None)
            }
            Self::Cancelled(reason) => {
                let mut outcome = CancelledOutcome::new(run_id).with_reason(reason);
                outcome.partial_text = partial_text;
                (outcome.with_provenance(run.record.provenance()).into(), None)
            }
        };
        run.outbox.finish(outcome, claim);
    }
}

fn completed(result: TaskResult) -> StreamTerminalOutcome {
    let mut outcome = if let TaskOutput::Text(output) = result.output {
        CompletedOutcome::from_final_text(result.run_id, output.text)
    } else {
        let text = result.output.text().cloned();
        let mut outcome = CompletedOutcome::from_output(result.run_id, result.output);
        outcome.final_text = text;
        outcome
    };
    let ResultTelemetry { provider_used, total_ms, .. } = result.telemetry;
    outcome.telemetry = Some(OutcomeTelemetry::new(provider_used, total_ms));
    outcome.finish_reason = Some(result.finish_reason);
    outcome.usage = result.usage;
    outcome.warnings = result.warnings;
    outcome.provenance = result.provenance;
    outcome.into()
}
