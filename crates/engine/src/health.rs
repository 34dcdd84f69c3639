//! What runs teach the engine about a provider.

use std::time::Duration;

use nearside_contracts::ProviderObservations;
use tokio::time::Instant;

use crate::clock;

/// The weight of the newest measurement in the moving average.
const SMOOTHING: f64 = 0.3;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);
const FAILURES_BEFORE_REST: u32 = 3;
const REST: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(crate) struct Health {
    first_content: Option<Duration>,
    failures_in_a_row: u32,
    resting_until: Option<Instant>,
    /// Apart from `resting_until`, because another run's success does not lift a rate limit.
    retry_at: Option<Instant>,
}

impl Health {
    pub(crate) fn measured(&mut self, wait: Duration) {
        let average = self.first_content.unwrap_or(wait);
        self.first_content = Some(average.mul_f64(1.0 - SMOOTHING) + wait.mul_f64(SMOOTHING));
    }

    pub(crate) fn succeeded(&mut self) {
        self.failures_in_a_row = 0;
        self.resting_until = None;
    }

    pub(crate) fn failed(&mut self, retry_after: Option<Duration>) {
        let now = Instant::now();
        self.failures_in_a_row = self.failures_in_a_row.saturating_add(1);
        if let Some(delay) = retry_after {
            self.retry_at = self.retry_at.max(Some(now + delay.min(MAX_RETRY_AFTER)));
        }
        if self.failures_in_a_row >= FAILURES_BEFORE_REST {
            self.resting_until = Some(now + REST);
        }
    }

    pub(crate) fn observations(&self) -> ProviderObservations {
        let until = self.retry_at.max(self.resting_until);
        let mut observed = ProviderObservations::default();
        observed.first_content_ms = self.first_content.map(clock::millis);
        observed.cooling_down = Some(until.is_some_and(|until| Instant::now() < until));
        observed
    }
}
