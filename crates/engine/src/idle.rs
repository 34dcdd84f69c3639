//! Unloading the models of a provider that nobody has used for a while.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::watch;

use crate::provider::Provider;

pub(crate) struct IdleTimer {
    limit: Duration,
    /// How many attempts and preparations are under way.
    users: watch::Sender<usize>,
    /// The timer's task starts with the first use, since an engine can be built outside a runtime.
    started: Once,
}

/// Keeps the timer from running.
pub(crate) struct InUse<'a>(&'a watch::Sender<usize>);

impl IdleTimer {
    pub(crate) fn new(limit: Duration) -> Self {
        Self { limit, users: watch::Sender::new(0), started: Once::new() }
    }

    pub(crate) fn hold(&self, provider: &Arc<dyn Provider>) -> InUse<'_> {
        self.users.send_modify(|users| *users += 1);
        self.started.call_once(|| {
            tokio::spawn(unload_when_idle(
                Arc::downgrade(provider),
                self.users.subscribe(),
                self.limit,
            ));
        });
        InUse(&self.users)
    }
}

impl Drop for InUse<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|users| *users -= 1);
    }
}

/// Ends when the timer is dropped.
async fn unload_when_idle(
    provider: Weak<dyn Provider>,
    mut users: watch::Receiver<usize>,
    limit: Duration,
) -> Option<()> {
    loop {
        users.wait_for(|&users| users == 0).await.ok()?;
        if let Ok(change) = tokio::time::timeout(limit, users.changed()).await {
            change.ok()?;
            continue;
        }
        let idle = provider.upgrade()?;
        let _ = AssertUnwindSafe(async move { idle.unload().await }).catch_unwind().await;
        users.changed().await.ok()?;
    }
}
