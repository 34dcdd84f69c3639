//! One generation at a time, in the whole process and first come first served. Each uses every
//! core, and two at once are several times slower than one after the other.

use std::sync::LazyLock;

use tokio::sync::{Mutex, MutexGuard, watch};

static TURN: Mutex<()> = Mutex::const_new(());
static WAITING: LazyLock<watch::Sender<usize>> = LazyLock::new(|| watch::Sender::new(0));

pub(super) struct Turn {
    _guard: MutexGuard<'static, ()>,
}

impl Turn {
    pub(super) async fn take() -> Self {
        let _waiter = Waiter::new();
        Self { _guard: TURN.lock().await }
    }

    /// Returns once somebody is waiting for a turn.
    pub(super) async fn wanted() {
        // The sender is static, so this can't fail.
        WAITING.subscribe().wait_for(|&waiting| waiting > 0).await.ok();
    }
}

struct Waiter;

impl Waiter {
    fn new() -> Self {
        WAITING.send_modify(|waiting| *waiting += 1);
        Self
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        WAITING.send_modify(|waiting| *waiting -= 1);
    }
}
