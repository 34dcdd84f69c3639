//! One provider's turn: the last privacy check, its key, its output and what that teaches.

use std::sync::Arc;

use nearside_contracts::{
    ErrorClass, ErrorCode, LifecycleEvent, LifecyclePayload, LifecyclePhase, NonEmptyString,
    ProviderReadiness, ProviderType, ProviderVoice, TaskOutput, TelemetryEventType,
};
use nearside_planner::{Offer, Query, locality};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::departure;
use super::state::Run;
use crate::attempt::{Effect, Failure, Feed};
use crate::clock;
use crate::controls::Controls;
use crate::error::Error;
use crate::health::Caller;
use crate::provider::{Attempt, Completion};
use crate::registry::{CheckMode, Registered};
use crate::routing::ProviderState;

/// An attempt whose output has reached its destination.
pub(super) struct Success {
    pub(super) provider_id: NonEmptyString,
    pub(super) first_output: Option<Instant>,
    pub(super) output: TaskOutput,
    pub(super) completion: Completion,
}

impl Run {
    pub(super) async fn attempt(
        &mut self,
        query: &Query,
        candidate: &ProviderState,
        voice: Option<&ProviderVoice>,
    ) -> Result<Success, Failure> {
        let provider = &candidate.provider;
        let selected = LifecyclePayload::new(LifecyclePhase::ProviderSelected);
        let sent = self
            .state
            .outbox
            .send(LifecycleEvent::new, selected.with_provider_id(provider.id().clone()));
        self.state.budget.bound(sent).await.map_err(Failure::fatal)?;
        self.state
            .record
            .begin(&provider.descriptor, locality(&provider.descriptor, &query.task.kind, voice));
        self.report(TelemetryEventType::StreamAttemptStarted, provider, None);
        let result = self.execute(query, candidate, voice).await;
        let (auth_context, timeout_ms) =
            (self.admitted.request.auth_context_ref(), query.constraints.timeout_ms);
        let caller = Caller { auth_context, timeout_ms };
        match result {
            Ok(success) => {
                provider.health().succeeded(caller);
                success.completion.usage.iter().for_each(|it| provider.counters.answered(it));
                self.state.record.succeeded(success.completion.model.clone());
                self.report(TelemetryEventType::StreamAttemptSucceeded, provider, None);
                Ok(success)
            }
            Err(Failure { error, effect }) => {
                if let Effect::Unhealthy(scope) = effect {
                    provider.health().failed(scope, caller, error.retry_after());
                }
                self.state.budget.resume();
                self.state.record.failed(&error);
                self.report(TelemetryEventType::StreamAttemptFailed, provider, Some(error.class()));
                Err(Failure { error: error.with_provider(provider.id()), effect })
            }
        }
    }

    async fn execute(
        &mut self,
        query: &Query,
        candidate: &ProviderState,
        planned_voice: Option<&ProviderVoice>,
    ) -> Result<Success, Failure> {
        let (provider, task) = (&candidate.provider, query.task.kind.as_str());
        let permitted = self.state.budget.bound(async {
            let voice = self.recheck(query, provider, planned_voice).await?;
            let context = self.admitted.request.auth_context_ref().map(NonEmptyString::as_str);
            Ok((voice, provider.keys(&self.state.shared.host, context).await?))
        });
        let (voice, keys) = permitted.await.map_err(Failure::fatal)?.map_err(Failure::fall_back)?;
        let locality = locality(&provider.descriptor, task, voice.as_ref());
        self.state.record.relocate(locality);
        let (expanded, transfers) =
            (self.admitted.for_providers(), self.transfers(provider, locality));
        if let Some(transfers) = transfers.as_ref().filter(|_| provider.transfers_to.is_none()) {
            let bytes =
                departure::size(&expanded, &self.admitted.inputs, self.admitted.has_attachment);
            let passed = self.state.budget.bound(transfers.pass(bytes)).await;
            passed.map_err(Failure::fatal)?.map_err(|it| Failure::fall_back(it.into_error()))?;
        }

        let (sender, pieces) = mpsc::channel(self.admitted.lookahead);
        let attempt = Attempt {
            request: Arc::clone(&self.admitted.request),
            expanded,
            inputs: Arc::clone(&self.admitted.inputs),
            kind: Arc::clone(&self.admitted.state),
            warnings: Arc::default(),
            voice,
            keys,
            controls: Controls::new(&query.task, candidate.offer(task)),
            deadline: self.state.budget.deadline(),
            transfers,
            pieces: sender,
        };
        let (mut feed, execution) =
            Feed::start(&self.state.shared.tasks, provider, attempt, pieces);
        let output = self.admitted.kind.deliver(&mut self.state, &mut feed);
        let output = execution.drive_with(output).await;
        // The wait for a cold provider includes loading its model, and says nothing of later runs.
        if let Some(first_output) = feed.first_output
            && candidate.readiness(task, planned_voice) == ProviderReadiness::Ready
        {
            provider.health().measured(first_output - feed.started);
        }
        Ok(Success {
            provider_id: provider.id().clone(),
            first_output: feed.first_output,
            output: output?,
            completion: feed.completion.expect("a kind reads the pieces to their end"),
        })
    }

    /// Checks the constraints again, against the connection and the voice as they are now, and
    /// returns that voice.
    async fn recheck(
        &self,
        query: &Query,
        provider: &Registered,
        planned_voice: Option<&ProviderVoice>,
    ) -> Result<Option<ProviderVoice>, Error> {
        let mut voice = planned_voice.cloned();
        // Only on a local provider does the voice decide whether data leaves the device.
        if let Some(voice) = &mut voice
            && provider.descriptor.type_ == ProviderType::Local
        {
            let mode =
                CheckMode::Routing { auth_context: self.admitted.request.auth_context_ref() };
            let found = provider.check(&self.state.shared.host, mode).await;
            let offer = Offer::of(&provider.descriptor, &found, &query.task.kind);
            let listed = offer.and_then(|offer| offer.voices()).unwrap_or_default();
            let same = |other: &&ProviderVoice| match &voice.id {
                Some(_) => other.id == voice.id,
                None => (&other.name, &other.locale) == (&voice.name, &voice.locale),
            };
            // Nothing is known any more of a voice that has left the catalog.
            let now =
                listed.iter().find(|other| *other == voice).or_else(|| listed.iter().find(same));
            voice.network_required = now.map_or(Some(true), |now| now.network_required);
        }
        let mut query = query.clone();
        query.constraints.network_online = Some(self.state.shared.host.is_online());
        if query.permits(&provider.descriptor, voice.as_ref()) {
            return Ok(voice);
        }
        let message = "since routing, the provider, its voice or the connection has changed, and \
                       the request's constraints no longer allow it";
        Err(Error::coded(ErrorCode::PrivacyRecheckFailed, message))
    }

    fn report(&self, type_: TelemetryEventType, provider: &Registered, class: Option<ErrorClass>) {
        self.telemetry.debug(type_, |payload| {
            payload.provider_id = Some(provider.id().clone());
            payload.service.clone_from(&provider.service);
            payload.configured_model.clone_from(&provider.descriptor.model);
            payload.error_class = class;
            payload.total_ms = Some(clock::millis(self.state.budget.started.elapsed()));
        });
    }
}
