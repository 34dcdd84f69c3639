//! How a run ended, told to telemetry and then as a result or as a terminal event.

use nearside_contracts::{
    CancelledOutcome, CompletedOutcome, ErrorOutcome, OutcomeTelemetry, ResultTelemetry,
    StreamTerminalOutcome, TaskOutput, TaskResult, TelemetryEventType, TelemetryPayload,
};

use super::attempt::Success;
use super::state::Run;
use crate::artifacts::ArtifactGuard;
use crate::clock;
use crate::error::Error;
use crate::shared::Stop;

pub(super) enum Outcome {
    Completed(Box<TaskResult>, Option<ArtifactGuard>),
    Failed(Error),
    Cancelled(String),
}

impl Run {
    pub(super) fn conclude(&mut self, result: Result<Success, Stop>) -> Outcome {
        use TelemetryEventType as Type;
        let is_stream = self.state.outbox.is_stream();
        match result {
            Ok(Success { provider_id, first_output, output, completion }) => {
                let type_ = if is_stream { Type::StreamCompleted } else { Type::AttemptSucceeded };
                self.report_outcome(type_, |payload| {
                    payload.finish_reason = Some(completion.finish_reason);
                    payload.usage.clone_from(&completion.usage);
                    payload.first_content_ms =
                        first_output.map(|at| clock::millis(at - self.state.budget.started));
                });
                let mut telemetry = ResultTelemetry::new(
                    provider_id,
                    clock::millis(self.state.budget.started.elapsed()),
                );
                telemetry.reported_model = completion.model;
                let run_id = self.state.outbox.run_id.clone();
                let mut result =
                    TaskResult::new(run_id, output, completion.finish_reason, telemetry);
                result.usage = completion.usage;
                result.warnings = Some(completion.warnings).filter(|all| !all.is_empty());
                result.provenance = Some(self.state.record.provenance());
                Outcome::Completed(Box::new(result), self.state.artifact.take())
            }
            Err(Stop::Failed(error)) => {
                self.state.record.failed(&error);
                let type_ = if is_stream { Type::StreamFailed } else { Type::AttemptFailed };
                self.report_outcome(type_, |payload| payload.error_class = Some(error.class()));
                Outcome::Failed(self.with_history(error))
            }
            Err(Stop::Cancelled(reason)) => {
                self.state.record.cancelled();
                self.report_outcome(Type::StreamCancelled, |_| {});
                Outcome::Cancelled(reason)
            }
        }
    }

    fn with_history(&self, error: Error) -> Error {
        self.state.record.explain(error).with_run(Some(&self.state.outbox.run_id))
    }

    fn report_outcome(&self, type_: TelemetryEventType, fill: impl FnOnce(&mut TelemetryPayload)) {
        self.telemetry.emit(type_, |payload| {
            let provenance = self.state.record.provenance();
            payload.provider_id = provenance.attempts.last().map(|last| last.provider_id.clone());
            let provider = self
                .state
                .shared
                .providers
                .iter()
                .find(|it| Some(it.id()) == payload.provider_id.as_ref());
            payload.service = provider.and_then(|provider| provider.service.clone());
            payload.locality = provenance
                .attempts
                .last()
                .and_then(|last| last.locality)
                .or(Some(provenance.locality));
            payload.configured_model = provenance.configured_model;
            payload.reported_model = provenance.reported_model;
            payload.attempt_count = Some(provenance.attempt_count);
            payload.total_ms = Some(clock::millis(self.state.budget.started.elapsed()));
            fill(payload);
        });
    }
}

impl Outcome {
    pub(super) fn into_result(
        self,
        run: &Run,
    ) -> Result<(TaskResult, Option<ArtifactGuard>), Error> {
        match self {
            Self::Completed(result, guard) => Ok((*result, guard)),
            Self::Failed(error) => Err(error),
            Self::Cancelled(reason) => Err(run.with_history(Error::cancelled(&reason))),
        }
    }

    /// Sends the terminal event, or fails the `stream` call if that is still waiting.
    pub(super) fn send(self, mut run: Run) {
        let run_id = run.state.outbox.run_id.clone();
        let partial_text =
            run.admitted.streams_text.then(|| std::mem::take(&mut run.state.outbox.text));
        let (outcome, guard) = match self {
            Self::Completed(result, guard) => (completed(*result), guard),
            Self::Failed(error) if run.state.outbox.refuse(&error) => return,
            Self::Failed(error) => {
                let mut outcome = ErrorOutcome::new(run_id, error.to_outcome());
                outcome.partial_text = partial_text;
                (outcome.with_provenance(run.state.record.provenance()).into(), None)
            }
            Self::Cancelled(reason) => {
                let mut outcome = CancelledOutcome::new(run_id).with_reason(reason);
                outcome.partial_text = partial_text;
                (outcome.with_provenance(run.state.record.provenance()).into(), None)
            }
        };
        run.state.outbox.finish(outcome, guard);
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
