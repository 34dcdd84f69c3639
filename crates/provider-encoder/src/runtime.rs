//! One model's files, the model in memory, and the turns that requests take at it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside_engine::provider::ProviderError;
use nearside_models::{Bundle, Store};
use nearside_transformer::{Error, IsCancelled, Quantization, warn_if_unoptimised};
use tokio_util::sync::CancellationToken;

use crate::error::{of_model, of_store};

pub(crate) const WEIGHTS: &str = "model.safetensors";

pub(crate) type Load<M> = fn(&Path, &[PathBuf], Quantization) -> Result<M, Error>;

/// A model of type `M`, which is loaded when it is first needed.
pub struct Runtime<M> {
    pub(crate) name: String,
    pub(crate) bundle: Bundle,
    /// The small files, which tell whether the weights are worth downloading. A pinned model needs none.
    pub(crate) settings: Option<Bundle>,
    pub(crate) store: Store,
    pub(crate) quantization: Quantization,
    load: Load<M>,
    loaded: Arc<Mutex<Option<Arc<M>>>>,
    /// Held for each step of a request. It is fair, so a short request does not wait for all of a long one.
    turn: Arc<tokio::sync::Mutex<()>>,
}

impl<M: Send + Sync + 'static> Runtime<M> {
    pub(crate) fn new(name: String, bundle: Bundle, load: Load<M>) -> Self {
        let (store, (quantization, loaded, turn)) = (Store::from_env(), Default::default());
        Self { name, bundle, settings: None, store, quantization, load, loaded, turn }
    }

    pub(crate) fn is_loaded(&self) -> bool {
        lock(&self.loaded).is_some()
    }

    pub(crate) async fn unload(&self) {
        let _turn = self.turn.lock().await;
        lock(&self.loaded).take();
    }

    /// Does one step of a request on a thread, once the model is loaded and free. It uses no network.
    /// The step is told when this future has been dropped.
    pub(crate) async fn step<T: Send + 'static>(
        &self,
        work: impl FnOnce(&M, IsCancelled<'_>) -> Result<T, ProviderError> + Send + 'static,
    ) -> Result<T, ProviderError> {
        let turn = Arc::clone(&self.turn).lock_owned().await;
        let files = if self.is_loaded() {
            None
        } else {
            warn_if_unoptimised();
            Some(
                self.store
                    .open(&self.bundle)
                    .await
                    .map_err(of_store)?
                    .ok_or_else(|| self.absence())?,
            )
        };
        let (loaded, load, quantization) = (Arc::clone(&self.loaded), self.load, self.quantization);
        let cancellation = CancellationToken::new();
        let _on_drop = cancellation.clone().drop_guard();
        unblock(move || {
            let _turn = turn;
            if let Some(files) = files {
                let model =
                    load(files.dir(), files.shards(WEIGHTS), quantization).map_err(of_model)?;
                *lock(&loaded) = Some(Arc::new(model));
            }
            let model = lock(&loaded).clone().expect("a model is unloaded only between turns");
            work(&model, &|| cancellation.is_cancelled())
        })
        .await
    }

    /// The file whose damage keeps the model from being loaded, if that is why.
    pub(crate) fn damage(&self) -> Option<nearside_models::Error> {
        self.store.damage(&self.bundle).ok()?.into_iter().next()
    }

    fn absence(&self) -> ProviderError {
        let cause = self
            .damage()
            .map_or_else(|| format!("{} is not on this device", self.name), |it| it.to_string());
        ProviderError::unavailable(format!("{cause}: prepare the provider with downloads allowed"))
            .with_retryable(false)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs work off the async threads. A panic in it goes on here, where the engine reports it.
pub(crate) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ProviderError> + Send + 'static,
) -> Result<T, ProviderError> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(stopped) => Err(ProviderError::internal(stopped.to_string())),
    })
}
