//! Stopping a run from outside.

use std::sync::{Arc, OnceLock};

use tokio_util::sync::CancellationToken;

/// A token that cancels a run. Its clones share its state, and work from any thread.
#[derive(Clone, Debug, Default)]
pub struct Cancellation {
    token: CancellationToken,
    reason: Arc<OnceLock<String>>,
}

impl Cancellation {
    /// A token that is not yet cancelled.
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

    /// Waits until it is cancelled, and returns the reason.
    pub async fn cancelled(&self) -> String {
        self.token.cancelled().await;
        self.reason.get().cloned().expect("the reason is set before the token is cancelled")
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
