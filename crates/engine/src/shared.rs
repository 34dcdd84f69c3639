//! The state behind all clones of an engine, and the life of the tasks that work on it.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join_all;
use nearside_contracts::{Constraints, ErrorClass, ModelProfile, NonEmptyString, NonEmptyVec};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

use crate::artifacts::ArtifactStore;
use crate::cancel::Cancellation;
use crate::error::Error;
use crate::host::Host;
use crate::limits::Limits;
use crate::preparations::Preparations;
use crate::queue::Queue;
use crate::registry::Registered;
use crate::strings;

/// The profile that admits every provider.
pub(crate) const AUTO_PROFILE: &str = "auto";

#[derive(Default)]
pub(crate) struct Shared {
    pub(crate) providers: Vec<Arc<Registered>>,
    pub(crate) profiles: BTreeMap<String, ModelProfile>,
    pub(crate) host: Host,
    pub(crate) limits: Limits,
    pub(crate) floor: Constraints,
    pub(crate) defaults: Constraints,
    pub(crate) artifacts: ArtifactStore,
    pub(crate) speaker: Queue,
    pub(crate) preparations: Preparations,
    pub(crate) tasks: TaskTracker,
    pub(crate) closing: CancellationToken,
    pub(crate) closed: OnceCell<()>,
}

/// How work ended when it did not succeed.
pub(crate) enum Stop {
    Cancelled(String),
    Failed(Error),
}

impl Shared {
    pub(crate) fn ensure_open(&self) -> Result<(), Error> {
        if self.closing.is_cancelled() { Err(Error::closed()) } else { Ok(()) }
    }

    /// The profile of this name. A provider's id stands for a profile of that provider alone.
    pub(crate) fn profile(&self, name: &NonEmptyString) -> Option<ModelProfile> {
        self.profiles.get(name.as_str()).cloned().or_else(|| {
            let is_provider = name.as_str() != AUTO_PROFILE
                && self.providers.iter().any(|provider| provider.id() == name);
            is_provider.then(|| ModelProfile::new(name.clone(), NonEmptyVec::of(name.clone())))
        })
    }

    /// Starts a run's or a preparation's task, which `close` will wait for.
    pub(crate) fn spawn(
        &self,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Error> {
        // Tracked before the test, so that a concurrent `close` either refuses this or waits for it.
        let work = self.tasks.track_future(work.in_current_span());
        self.ensure_open()?;
        runtime()?.spawn(work);
        Ok(())
    }

    /// Does `work` on a thread that may block.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Error> {
        let done = self.tasks.spawn_blocking_on(work, &runtime()?).await;
        done.map_err(|stopped| Error::new(ErrorClass::Internal, stopped.to_string()))
    }

    /// Does `work` until it ends, panics or is cancelled. Closing the engine cancels a stream.
    pub(crate) async fn supervise<T>(
        &self,
        cancellation: &Cancellation,
        is_stream: bool,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Stop> {
        tokio::select! {
            biased;
            reason = cancellation.cancelled() => Err(Stop::Cancelled(reason)),
            () = self.closing.cancelled(), if is_stream => {
                Err(Stop::Cancelled("the engine was closed".to_owned()))
            }
            result = AssertUnwindSafe(work).catch_unwind() => result
                .unwrap_or_else(|panic| {
                    Err(Error::new(ErrorClass::Internal, strings::panicked("the run", &*panic)))
                })
                .map_err(Stop::Failed),
        }
    }

    pub(crate) async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
        let free = async || {
            self.artifacts.clear();
            let closing = self.providers.iter().map(|registered| {
                AssertUnwindSafe(async { registered.provider.close().await }).catch_unwind()
            });
            join_all(closing).await;
        };
        self.closed.get_or_init(free).await;
    }
}

fn runtime() -> Result<Handle, Error> {
    Handle::try_current().map_err(|_| {
        Error::new(ErrorClass::Internal, "the engine has to be called within a tokio runtime")
    })
}

/// The caller's id for a run, or a fresh one.
pub(crate) fn run_id(request_id: Option<&NonEmptyString>) -> NonEmptyString {
    request_id.cloned().unwrap_or_else(|| fresh_id("run"))
}

pub(crate) fn fresh_id(prefix: &str) -> NonEmptyString {
    strings::non_empty(format!("{prefix}_{}", uuid::Uuid::new_v4().simple()))
}
