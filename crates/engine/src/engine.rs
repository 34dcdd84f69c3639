//! The operations of an engine.

use std::fmt;
use std::sync::Arc;

use futures_util::future::join_all;
use nearside_contracts::{
    ArtifactReadRequest, InteractionMode, LocaleMatch, ModelProfile, PrepareRequest,
    ProviderCapabilitySnapshot, ProviderDescriptor, ProviderType, TaskResult, VoiceListing,
};

use crate::activity::Activity;
use crate::attempt::Budget;
use crate::cancel::{CancelOnDrop, Cancellation};
use crate::counting::{self, TokenCount};
use crate::error::Error;
use crate::host::AudioOutput;
use crate::kind::Admitted;
use crate::prepare::Downloads;
use crate::registry::CheckMode;
use crate::routing::{Explanation, Routing};
use crate::shared::Shared;
use crate::stream::EventStream;
use crate::submission::Submission;
use crate::tasks::speech::voices;
use crate::{prepare, provider, run, tasks, validation};

/// Routes requests among a set of providers and runs them.
///
/// Clones are cheap and share everything: loaded models, artifacts, the queue for the speaker and
/// what has been learned about each provider. Its methods need a tokio runtime with time enabled.
#[derive(Clone)]
pub struct Engine {
    shared: Arc<Shared>,
    downloads: Downloads,
}

impl Engine {
    pub(crate) fn new(shared: Shared) -> Self {
        Self { shared: Arc::new(shared), downloads: Downloads::Awaited }
    }

    /// This engine, but a run that has a candidate never waits for a better provider's download. It
    /// starts that for later runs, as a server should. Other clones stay as they are.
    #[must_use]
    pub fn with_background_downloads(self) -> Self {
        Self { downloads: Downloads::Background, ..self }
    }

    /// Runs a request and returns its whole result. Dropping the future cancels the run.
    ///
    /// Since text reaches the caller only at the end, a provider that fails halfway through it is
    /// still followed by the next.
    pub async fn run(&self, request: impl Into<Submission>) -> Result<TaskResult, Error> {
        self.run_until(request, &Cancellation::new()).await
    }

    /// Like [`run`](Self::run), but `cancellation` ends it with an error that has its provenance.
    pub async fn run_until(
        &self,
        request: impl Into<Submission>,
        cancellation: &Cancellation,
    ) -> Result<TaskResult, Error> {
        // The run gets a token of its own, as the caller's may serve other runs too.
        let own = CancelOnDrop::default();
        tokio::select! {
            biased;
            never = async {
                own.0.cancel(cancellation.cancelled().await);
                std::future::pending().await
            } => never,
            result = run::whole(&self.shared, self.downloads, request.into(), own.0.clone()) => result,
        }
    }

    /// Starts a request and returns its events.
    ///
    /// A request that is invalid or has no route fails here. Any later failure is the stream's
    /// terminal event.
    pub async fn stream(&self, request: impl Into<Submission>) -> Result<EventStream, Error> {
        run::streamed(&self.shared, self.downloads, request.into(), None).await
    }

    /// Like [`stream`](Self::stream), but speech is played into `output` and not the host's. It does
    /// not wait for other playbacks, so each caller of a server can get its own sound as it is made.
    pub async fn stream_into(
        &self,
        request: impl Into<Submission>,
        output: impl AudioOutput,
    ) -> Result<EventStream, Error> {
        run::streamed(&self.shared, self.downloads, request.into(), Some(Arc::new(output))).await
    }

    /// What each provider declares, in the order in which they were added. None is checked.
    pub fn descriptors(&self) -> impl Iterator<Item = &ProviderDescriptor> {
        self.shared.providers.iter().map(|registered| &registered.descriptor)
    }

    /// The profiles that were defined, by name.
    pub fn profiles(&self) -> impl Iterator<Item = &ModelProfile> {
        self.shared.profiles.values()
    }

    /// What each provider is doing and has done, in the order in which they were added.
    pub fn activity(&self) -> impl Iterator<Item = Activity> {
        let providers = self.shared.providers.iter();
        providers.map(|it| it.counters.read(it.id().clone(), it.provider.queued()))
    }

    /// Counts the tokens of a request's prompt, and sends it nowhere.
    ///
    /// The count is exact if the provider that would answer is on the device and can tell, for which
    /// it may load its model. Otherwise it is an estimate.
    pub async fn count_tokens(&self, request: impl Into<Submission>) -> Result<TokenCount, Error> {
        Ok(counting::count(&self.shared, &self.admit(request.into()).await?).await)
    }

    /// Plans a request as [`run`](Self::run) would, and runs nothing.
    pub async fn explain(&self, request: impl Into<Submission>) -> Result<Explanation, Error> {
        let request = self.admit(request.into()).await?;
        let routing = Routing::for_request(&self.shared, &request, InteractionMode::Run).await;
        let plan = routing.plan();
        let awaited = match plan.candidates.first().filter(|_| self.downloads == Downloads::Awaited)
        {
            Some(first) => prepare::improver(&self.shared, &routing, first).await,
            None => None,
        };
        Ok(routing.explain(plan, awaited))
    }

    /// Checks all providers at once, and returns their states in the order in which they were added.
    /// A provider is reported unavailable, and not contacted, if it lacks its key, if the floor rules
    /// it out, or if it is in the cloud while the host is offline.
    pub async fn check_capabilities(&self) -> Result<Vec<ProviderCapabilitySnapshot>, Error> {
        self.shared.ensure_open()?;
        let host = &self.shared.host;
        let online = host.is_online();
        let snapshots = self.shared.providers.iter().map(|registered| async move {
            let descriptor = registered.descriptor.clone();
            let capabilities = if !online && descriptor.type_ == ProviderType::Cloud {
                provider::unavailable("the host is offline")
            } else if let Some(floor) = self.ruled_out(&descriptor) {
                provider::unavailable(floor)
            } else if let Err(error) = registered.keys(host, None).await {
                provider::unavailable(error.message())
            } else {
                registered.check(host, CheckMode::Live).await
            };
            ProviderCapabilitySnapshot::new(descriptor.id.clone(), descriptor, capabilities)
        });
        Ok(join_all(snapshots).await)
    }

    /// Lists the voices that can speak now or once prepared, all of them or those of a language.
    pub async fn list_voices(&self, language: Option<&str>) -> Result<Vec<VoiceListing>, Error> {
        match language {
            Some(tag) => self.list_voices_matching(tag, LocaleMatch::Language).await,
            None => {
                self.shared.ensure_open()?;
                Ok(voices::list(&self.shared, None).await)
            }
        }
    }

    /// Lists the voices that a speech request with this locale and `localeMatch` could get.
    pub async fn list_voices_matching(
        &self,
        locale: &str,
        how: LocaleMatch,
    ) -> Result<Vec<VoiceListing>, Error> {
        self.shared.ensure_open()?;
        validation::locale(locale)?;
        Ok(voices::list(&self.shared, Some((locale, how))).await)
    }

    /// Downloads and loads what the providers need for the request's tasks.
    ///
    /// The stream reports progress, and completes with one item for each provider and task.
    pub async fn prepare(&self, request: PrepareRequest) -> Result<EventStream, Error> {
        self.shared.ensure_open()?;
        validation::prepare_request(&request)
            .map_err(|e| e.with_run(request.request_id.as_ref()))?;
        prepare::all(&self.shared, request).await
    }

    /// Prepares the one provider and voice that would serve `request` if all that may be downloaded
    /// were here, and moves on to the next only if that fails. The request's time limit does not
    /// apply.
    pub async fn prepare_for(&self, request: impl Into<Submission>) -> Result<EventStream, Error> {
        prepare::for_request(&self.shared, self.admit(request.into()).await?).await
    }

    /// Reads a range of an artifact that the engine holds. A range past the end is cut short.
    pub fn read_artifact(&self, request: &ArtifactReadRequest) -> Result<Vec<u8>, Error> {
        self.shared.ensure_open()?;
        self.shared.artifacts.read(request)
    }

    /// Frees an artifact. It is no error if there is none of this id.
    pub fn dispose_artifact(&self, id: &str) {
        self.shared.artifacts.remove(id);
    }

    /// Frees the memory of a provider's models, once the runs that use them have ended. The next
    /// request loads them again. Returns whether there is a provider with this id.
    pub async fn unload(&self, provider_id: &str) -> bool {
        let mut providers = self.shared.providers.iter();
        let Some(found) = providers.find(|it| it.id().as_str() == provider_id) else {
            return false;
        };
        found.provider.unload().await;
        true
    }

    /// Cancels streams and preparations, waits for runs, and frees models and artifacts. Once it
    /// has started, every clone refuses further calls.
    pub async fn close(&self) {
        self.shared.close().await;
    }

    /// Names the floor, if that leaves the provider none of its tasks.
    fn ruled_out(&self, descriptor: &ProviderDescriptor) -> Option<String> {
        let mut reason = None;
        for task in &descriptor.tasks {
            let mut query = tasks::preparation(&PrepareRequest::default(), task);
            let was_eligible = query.could_serve(descriptor);
            let _ = query.apply_floor(&self.shared.floor);
            if query.could_serve(descriptor) || descriptor.type_ == ProviderType::Local {
                return None;
            }
            reason = reason.or(was_eligible.then(|| query.configured().join(" ")));
        }
        reason
    }

    /// For the operations that a request's time limit does not apply to.
    async fn admit(&self, request: Submission) -> Result<Admitted, Error> {
        run::admit(&self.shared, request, Budget::new(None)).await
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<_> = self.shared.providers.iter().map(|provider| provider.id()).collect();
        f.debug_struct("Engine").field("providers", &ids).finish_non_exhaustive()
    }
}
