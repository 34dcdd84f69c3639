//! Values that take long to load, and work that has to leave the async threads.

use std::sync::Arc;

use tokio::sync::RwLock;

use crate::error::Error;

/// A value that is loaded once, however many ask for it.
pub(crate) struct Lazy<T>(Arc<RwLock<Option<Arc<T>>>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Send + Sync + 'static> Lazy<T> {
    /// The value, if it has been loaded.
    pub(crate) fn get(&self) -> Option<Arc<T>> {
        self.0.try_read().ok()?.clone()
    }

    /// Runs `load` if need be. Its result is kept even if the caller has stopped waiting, so the
    /// request after one that timed out need not load again.
    pub(crate) async fn get_or_load(
        &self,
        load: impl FnOnce() -> Result<T, Error> + Send + 'static,
    ) -> Result<Arc<T>, Error> {
        if let Some(value) = &*self.0.read().await {
            return Ok(Arc::clone(value));
        }
        let mut slot = Arc::clone(&self.0).write_owned().await;
        run_blocking(move || match &*slot {
            Some(value) => Ok(Arc::clone(value)),
            None => Ok(Arc::clone(slot.insert(Arc::new(load()?)))),
        })
        .await
    }

    pub(crate) async fn clear(&self) {
        self.0.write().await.take();
    }
}

/// Runs `work` on a thread where it may block. A panic there fails only the caller's request.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Inference(error.to_string()))?
}
