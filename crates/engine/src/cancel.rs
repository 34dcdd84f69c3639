//! Stopping a run from outside.

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

/// A switch that cancels a run. Clones work the same switch, from any thread.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    token: CancellationToken,
    reason: Arc<OnceLock<String>>,
}

impl Cancellation {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels. Only the first call has an effect, and its reason is the one reported.
    pub fn cancel(&self, reason: impl Into<String>) {
        self.reason.get_or_init(|| reason.into());
        self.token.cancel();
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.token.is_cancelled()
    }

    /// Waits for the switch, and returns the reason.
    pub async fn cancelled(&self) -> String {
        self.token.cancelled().await;
        self.reason.get().cloned().unwrap_or_default()
    }
}

/// Cancels a run whose caller has gone away.
#[derive(Debug, Default)]
pub(crate) struct CancelOnDrop(pub(crate) Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel("the caller stopped listening");
    }
}
