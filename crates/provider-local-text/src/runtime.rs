//! A model's way from the hub into memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside_models::Progress;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::capacity::Capacity;
use crate::error::{Error, unblock};
use crate::generation::Generator;
use crate::load::load;
use crate::model::Model;
use crate::shelf::{Shelf, Stock};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Absent,
    Downloading,
    OnDisk,
    Loaded,
}

#[derive(Clone)]
pub(crate) struct Loaded {
    /// The one that was asked for, or its stand-in.
    pub(crate) model: Arc<Model>,
    pub(crate) generator: Arc<Generator>,
}

pub(crate) struct Runtime {
    pub(crate) shelf: Shelf,
    stand_in: Option<Shelf>,
    capacity: Capacity,
    /// A permit for each request that may be running or waiting, be it for the model to load.
    places: Arc<Semaphore>,
    loaded: Mutex<Option<Loaded>>,
    /// Held while the model is loaded or freed.
    loading: Arc<tokio::sync::Mutex<()>>,
    /// Each download in progress holds a clone.
    downloads: Arc<()>,
    /// Only weights that this provider has fetched are its own to discard unasked.
    has_fetched: AtomicBool,
}

impl Runtime {
    pub(crate) fn new(shelf: Shelf, stand_in: Option<Shelf>, capacity: Capacity) -> Self {
        Self {
            shelf,
            stand_in,
            capacity,
            places: Arc::new(Semaphore::new(places(capacity))),
            loaded: Mutex::default(),
            loading: Arc::default(),
            downloads: Arc::default(),
            has_fetched: AtomicBool::new(false),
        }
    }

    /// A place for one request, if the queue is not full.
    pub(crate) fn admit(&self) -> Result<OwnedSemaphorePermit, Error> {
        Arc::clone(&self.places).try_acquire_owned().map_err(|_| Error::Busy(places(self.capacity)))
    }

    /// An error is the reason why the model can't work.
    pub(crate) async fn state(&self, thorough: bool) -> Result<State, Error> {
        Ok(if self.loaded().is_some() {
            State::Loaded
        } else if self.shelf.is_stocked(thorough).await? || self.stand_in(thorough).await.is_some()
        {
            State::OnDisk
        } else if Arc::strong_count(&self.downloads) > 1 {
            State::Downloading
        } else {
            State::Absent
        })
    }

    /// The model that can answer in place of this one, if it is on the device.
    pub(crate) async fn stand_in(&self, thorough: bool) -> Option<&Shelf> {
        let shelf = self.stand_in.as_ref()?;
        shelf.is_stocked(thorough).await.ok()?.then_some(shelf)
    }

    pub(crate) async fn download(&self, progress: impl FnMut(Progress<'_>)) -> Result<(), Error> {
        let _downloading = Arc::clone(&self.downloads);
        self.has_fetched.fetch_or(self.shelf.download(progress).await?, Ordering::Relaxed);
        Ok(())
    }

    /// The model's files, converted if need be. It uses no network.
    pub(crate) async fn convert(&self) -> Result<Stock, Error> {
        let stock = self.shelf.stock().await?;
        if !self.shelf.keep_original && self.has_fetched.swap(false, Ordering::Relaxed) {
            // At worst the weights stay, which is no reason to withhold an answer.
            self.shelf.discard_original().await.ok();
        }
        Ok(stock)
    }

    /// The model in memory, or else its stand-in. It uses no network.
    pub(crate) async fn load(self: &Arc<Self>) -> Result<Loaded, Error> {
        let loading = Arc::clone(&self.loading).lock_owned().await;
        let loaded = self.loaded().clone();
        if let Some(loaded) = loaded
            && (loaded.model.name == self.shelf.model.name || !self.shelf.is_stocked(false).await?)
        {
            return Ok(loaded);
        }
        self.loaded().take();
        self.shelf.backend.check()?;
        let (shelf, stock) = match self.convert().await {
            Err(absent @ Error::NotPrepared(_)) => {
                let stand_in = self.stand_in(true).await.ok_or(absent)?;
                (stand_in, stand_in.stock().await?)
            }
            stock => (&self.shelf, stock?),
        };
        let (runtime, model, backend) =
            (Arc::clone(self), Arc::new(shelf.model.clone()), shelf.backend);
        // Kept from within, so that a caller who gives up still leaves the model warm for the next.
        unblock(move || {
            let _loading = loading;
            let loaded =
                Loaded { model, generator: Arc::new(load(&stock, backend, runtime.capacity)?) };
            *runtime.loaded() = Some(loaded.clone());
            Ok(loaded)
        })
        .await
    }

    pub(crate) async fn unload(&self) {
        let _loading = self.loading.lock().await;
        self.loaded().take();
    }

    fn loaded(&self) -> MutexGuard<'_, Option<Loaded>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn places(capacity: Capacity) -> usize {
    capacity.queue.saturating_add(capacity.parallel.get()).min(Semaphore::MAX_PERMITS)
}
