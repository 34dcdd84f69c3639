//! Time limits that cost nothing while a server keeps up.
//!
//! The connection's task hands over a body a piece at a time, so each read is pending at first, even
//! if its bytes have long arrived. `tokio::time::timeout` would set a timer for each, which takes the
//! runtime's lock and can wake another thread. Here the other tasks get their turn before one is set.

use std::time::Duration;

use tokio::task::yield_now;
use tokio::time::{Instant, sleep};

/// The result of `work`, unless it takes longer than `limit`. With no time at all, it is not started.
pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    if limit.is_zero() {
        return None;
    }
    let timer = async {
        yield_now().await;
        sleep(limit).await;
    };
    tokio::select! {
        biased;
        result = work => Some(result),
        () = timer => None,
    }
}

/// Like [`within`], for one of several steps that share a deadline.
pub(crate) async fn before<T>(deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
    within(deadline.saturating_duration_since(Instant::now()), work).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn work_gets_its_limit_and_no_more() {
        for (limit, work, is_done, took) in [(5, 3, true, 3), (5, 9, false, 5), (0, 0, false, 0)] {
            let ([limit, work, took], started) =
                ([limit, work, took].map(Duration::from_secs), Instant::now());
            assert_eq!(within(limit, sleep(work)).await.is_some(), is_done, "{limit:?}");
            assert_eq!(started.elapsed(), took);
        }
    }
}
