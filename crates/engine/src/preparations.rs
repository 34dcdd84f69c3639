//! The preparations under way, each shared by all who wait for it.

use std::sync::{Arc, Mutex, PoisonError};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, WeakShared};
use nearside_contracts::NonEmptyString;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::provider::{Preparation, Progress, ProviderError, Stage, Target};
use crate::registry::Registered;

type Work = BoxFuture<'static, Result<(), ProviderError>>;

/// The result of a preparation. When the last clone is dropped, the preparation stops.
pub(crate) type Awaited = futures_util::future::Shared<Work>;

#[derive(Default)]
pub(crate) struct Preparations(Mutex<Vec<Running>>);

struct Running {
    key: Key,
    result: Option<WeakShared<Work>>,
    stages: watch::Receiver<Stage>,
    task: AbortHandle,
}

#[derive(PartialEq)]
struct Key {
    provider_id: NonEmptyString,
    task: NonEmptyString,
    /// The voice's id, or its locale where it has none.
    voice: Option<NonEmptyString>,
}

impl Key {
    fn new(provider_id: &NonEmptyString, target: &Target) -> Self {
        let voice = target.voice.as_ref().map(|voice| voice.id.as_ref().unwrap_or(&voice.locale));
        Self { provider_id: provider_id.clone(), task: target.task.clone(), voice: voice.cloned() }
    }
}

impl Preparations {
    pub(crate) fn is_running(&self, provider_id: &NonEmptyString, target: &Target) -> bool {
        let key = Key::new(provider_id, target);
        let running = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        running.iter().any(|running| running.key == key && !running.task.is_finished())
    }

    /// Joins the preparation of this target, starting it if none is under way.
    pub(crate) fn join(
        &self,
        tasks: &TaskTracker,
        provider: &Arc<Registered>,
        target: &Target,
        may_download: bool,
        first_stage: Stage,
    ) -> (Awaited, watch::Receiver<Stage>) {
        let key = Key::new(provider.id(), target);
        let mut running = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        running.retain(|running| !running.task.is_finished());
        let joined = running.iter().filter(|running| running.key == key).find_map(|running| {
            Some((running.result.as_ref()?.upgrade()?, running.stages.clone()))
        });
        if let Some(joined) = joined {
            return joined;
        }

        let (sender, stages) = watch::channel(first_stage);
        let preparation =
            Preparation { target: target.clone(), may_download, progress: Progress(sender) };
        let provider = Arc::clone(provider);
        let task = tasks.spawn(async move {
            let _in_use = provider.in_use();
            provider.provider.prepare(&preparation).await
        });
        let abort = task.abort_handle();
        let result = AbortOnDropHandle::new(task)
            .map(|joined| joined.unwrap_or_else(|stopped| Err(ProviderError::stopped(stopped))))
            .boxed()
            .shared();
        running.push(Running {
            key,
            result: result.downgrade(),
            stages: stages.clone(),
            task: abort,
        });
        (result, stages)
    }
}
