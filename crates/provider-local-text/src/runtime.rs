//! A model's life cycle: download, conversion, loading and unloading.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside_models::Progress;
use nearside_transformer::warn_if_unoptimised;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::capacity::Capacity;
use crate::error::{Error, unblock};
use crate::files::{Loadable, ModelFiles};
use crate::generation::Generator;
use crate::load::load;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Absent,
    Downloading,
    OnDisk,
    Loaded,
}

pub(crate) struct Runtime {
    pub(crate) files: ModelFiles,
    capacity: Capacity,
    /// A permit for each request that may be running or waiting, be it for the model to load.
    permits: Arc<Semaphore>,
    loaded: Mutex<Option<Arc<Generator>>>,
    /// Held while the model is loaded or freed.
    loading: Arc<tokio::sync::Mutex<()>>,
    /// Each download in progress holds a clone.
    downloads: Arc<()>,
    /// Only weights that this provider has fetched are its own to discard unasked.
    has_fetched: AtomicBool,
}

impl Runtime {
    pub(crate) fn new(files: ModelFiles, capacity: Capacity) -> Self {
        Self {
            files,
            capacity,
            permits: Arc::new(Semaphore::new(permits(capacity))),
            loaded: Mutex::default(),
            loading: Arc::default(),
            downloads: Arc::default(),
            has_fetched: AtomicBool::new(false),
        }
    }

    /// A permit for one request, if the queue is not full.
    pub(crate) fn admit(&self) -> Result<OwnedSemaphorePermit, Error> {
        Arc::clone(&self.permits)
            .try_acquire_owned()
            .map_err(|_| Error::Busy(permits(self.capacity)))
    }

    /// How many more requests have a permit than can generate at once.
    pub(crate) fn queued(&self) -> usize {
        let admitted = permits(self.capacity) - self.permits.available_permits();
        admitted.saturating_sub(self.capacity.parallel.get())
    }

    /// An error is the reason why the model can't work.
    pub(crate) async fn state(&self, thorough: bool) -> Result<State, Error> {
        Ok(if self.loaded().is_some() {
            State::Loaded
        } else if self.files.is_present(thorough).await? {
            State::OnDisk
        } else if Arc::strong_count(&self.downloads) > 1 {
            State::Downloading
        } else {
            State::Absent
        })
    }

    pub(crate) async fn download(&self, progress: impl FnMut(Progress<'_>)) -> Result<(), Error> {
        warn_if_unoptimised();
        let _downloading = Arc::clone(&self.downloads);
        self.has_fetched.fetch_or(self.files.download(progress).await?, Ordering::Relaxed);
        Ok(())
    }

    /// The model's files, converted if need be. It uses no network.
    pub(crate) async fn convert(&self) -> Result<Loadable, Error> {
        warn_if_unoptimised();
        let loadable = self.files.loadable().await?;
        if !self.files.keep_original && self.has_fetched.swap(false, Ordering::Relaxed) {
            // At worst the weights stay, which is no reason to withhold an answer.
            self.files.discard_original().await.ok();
        }
        Ok(loadable)
    }

    /// The model in memory. It uses no network.
    pub(crate) async fn load(self: &Arc<Self>) -> Result<Arc<Generator>, Error> {
        let loading = Arc::clone(&self.loading).lock_owned().await;
        if let Some(generator) = self.loaded().clone() {
            return Ok(generator);
        }
        self.files.backend.check()?;
        let (loadable, runtime) = (self.convert().await?, Arc::clone(self));
        // Kept from within, so that a caller who gives up still leaves the model warm for the next.
        unblock(move || {
            let _loading = loading;
            let generator = Arc::new(load(&loadable, runtime.files.backend, runtime.capacity)?);
            *runtime.loaded() = Some(Arc::clone(&generator));
            Ok(generator)
        })
        .await
    }

    pub(crate) async fn unload(&self) {
        let _loading = self.loading.lock().await;
        self.loaded().take();
    }

    fn loaded(&self) -> MutexGuard<'_, Option<Arc<Generator>>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn permits(capacity: Capacity) -> usize {
    capacity.queue.saturating_add(capacity.parallel.get()).min(Semaphore::MAX_PERMITS)
}
