//! One provider's turn: the last privacy check, its key, its output and what that teaches.

use std::pin::pin;

use nearside_contracts::{
    ErrorClass, ErrorCode, NonEmptyString, ProviderReadiness, ProviderType, ProviderVoice,
    SpeechDelivery, TaskOutput, TaskRequest, TelemetryEventType,
};
use nearside_planner::{Offer, Query, locality};
use tokio::time::Instant;

use super::feed::Feed;
use super::{Run, artifact, chat, playback, text};
use crate::artifacts::Claim;
use crate::clock;
use crate::controls::Controls;
use crate::error::Error;
use crate::health::{Caller, Scope};
use crate::provider::Completion;
use crate::registry::{Occasion, Registered};
use crate::survey::Entry;

/// How many pieces of text, and of sound, a provider may be ahead of the run.
const TEXT_LOOKAHEAD: usize = 16;
const SOUND_LOOKAHEAD: usize = 2;

pub(super) struct Success {
    pub(super) provider_id: NonEmptyString,
    pub(super) first_content: Option<Instant>,
    pub(super) delivered: Delivered,
}

/// Output that has reached its destination.
pub(super) struct Delivered {
    pub(super) output: TaskOutput,
    pub(super) completion: Completion,
    pub(super) claim: Option<Claim>,
}

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) blame: Blame,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blame {
    /// The next provider is tried, and this one's health suffers for such requests.
    Provider(Scope),
    /// The next provider is tried, and this one is as healthy as before.
    Nobody,
    /// Another provider would fare no better, so the run ends.
    Host,
}

impl Failure {
    pub(super) fn nobody(error: Error) -> Self {
        Self { error, blame: Blame::Nobody }
    }

    pub(super) fn host(error: Error) -> Self {
        Self { error, blame: Blame::Host }
    }

    pub(super) fn mismatch(message: impl Into<String>) -> Self {
        Self::nobody(Error::coded(ErrorCode::OutputMismatch, message))
    }
}

impl Run {
    pub(super) async fn attempt(
        &mut self,
        query: &Query,
        entry: &Entry,
        voice: Option<&ProviderVoice>,
    ) -> Result<Success, Failure> {
        let provider = &entry.provider;
        self.budget.bound(self.outbox.selected(provider.id())).await.map_err(Failure::host)?;
        self.record
            .begin(&provider.descriptor, locality(&provider.descriptor, &query.task.kind, voice));
        self.report(TelemetryEventType::StreamAttemptStarted, provider, None);
        let result = self.execute(query, entry, voice).await;
        let (auth_context, timeout_ms) =
            (self.request.auth_context_ref(), query.constraints.timeout_ms);
        let caller = Caller { auth_context, timeout_ms };
        match result {
            Ok(success) => {
                provider.health().succeeded(caller);
                self.record.succeeded(success.delivered.completion.model.clone());
                self.report(TelemetryEventType::StreamAttemptSucceeded, provider, None);
                Ok(success)
            }
            Err(Failure { error, blame }) => {
                if let Blame::Provider(scope) = blame {
                    provider.health().failed(scope, caller, error.retry_after());
                }
                self.budget.resume();
                self.record.failed(&error);
                self.report(TelemetryEventType::StreamAttemptFailed, provider, Some(error.class()));
                Err(Failure { error: error.with_provider(provider.id()), blame })
            }
        }
    }

    /// From here on the caller may have seen or heard output: no fallback, and no time limit.
    pub(super) fn commit(&mut self) {
        self.outbox.announce(|| self.record.responder());
        self.record.commit();
        self.budget.stop();
    }

    async fn execute(
        &mut self,
        query: &Query,
        entry: &Entry,
        planned_voice: Option<&ProviderVoice>,
    ) -> Result<Success, Failure> {
        let (provider, task) = (&entry.provider, query.task.kind.as_str());
        let admitted = self.budget.bound(async {
            let voice = self.recheck(query, provider, planned_voice).await?;
            let context = self.request.auth_context_ref().map(NonEmptyString::as_str);
            Ok((voice, provider.keys(&self.shared.host, context).await?))
        });
        let (voice, keys) = admitted.await.map_err(Failure::host)?.map_err(Failure::nobody)?;
        self.record.relocate(locality(&provider.descriptor, task, voice.as_ref()));

        let is_speech = matches!(*self.request, TaskRequest::TextToSpeech(_));
        let lookahead = if is_speech { SOUND_LOOKAHEAD } else { TEXT_LOOKAHEAD };
        let controls = Controls::new(&query.task, entry.offer(task));
        let (mut feed, execution) =
            Feed::start(self, provider, voice.clone(), keys, controls, lookahead);
        let delivered = execution.beside(pin!(self.deliver(&mut feed, voice.as_ref()))).await;
        // The wait for a cold provider includes loading its model, and says nothing of later runs.
        if let Some(wait) = feed.wait()
            && entry.readiness(task, planned_voice) == ProviderReadiness::Ready
        {
            provider.health().measured(wait);
        }
        let (provider_id, first_content) = (provider.id().clone(), feed.first_piece);
        Ok(Success { provider_id, first_content, delivered: delivered? })
    }

    async fn deliver(
        &mut self,
        feed: &mut Feed,
        voice: Option<&ProviderVoice>,
    ) -> Result<Delivered, Failure> {
        match &*std::sync::Arc::clone(&self.request) {
            TaskRequest::TextToText(_) => text::deliver(self, feed).await,
            TaskRequest::Chat(request) => Box::pin(chat::deliver(self, feed, &request.chat)).await,
            TaskRequest::TextToSpeech(request) => {
                let spoken = crate::voices::spoken(&request.speech, voice);
                match &request.delivery {
                    SpeechDelivery::Playback(_) => {
                        Box::pin(playback::deliver(self, feed, spoken)).await
                    }
                    SpeechDelivery::Artifact(delivery) => {
                        Box::pin(artifact::deliver(self, feed, delivery, spoken)).await
                    }
                    _ => Err(Failure::host(Error::unimplemented("delivery"))),
                }
            }
            _ => Err(Failure::host(Error::unimplemented("task"))),
        }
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
            let occasion = Occasion::Routing { auth_context: self.request.auth_context_ref() };
            let found = provider.check(&self.shared.host, occasion).await;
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
        query.constraints.network_online = Some(self.shared.host.is_online());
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
            payload.total_ms = Some(clock::millis(self.started.elapsed()));
        });
    }
}
