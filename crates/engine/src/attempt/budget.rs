//! A request's `timeoutMs`, which covers everything up to the commit.

use std::num::NonZeroU64;
use std::time::Duration;

use nearside_contracts::ErrorClass;
use tokio::time::{Instant, timeout_at};

use crate::error::Error;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// When the call was made.
    pub(crate) started: Instant,
    limit_ms: u64,
    /// `None` without a limit, or with one too large for the clock.
    deadline: Option<Instant>,
    stopped_at: Option<Instant>,
}

impl Budget {
    pub(crate) fn new(limit_ms: Option<NonZeroU64>) -> Self {
        let limit_ms = limit_ms.map(NonZeroU64::get);
        let started = Instant::now();
        let deadline = limit_ms.and_then(|ms| started.checked_add(Duration::from_millis(ms)));
        Self { started, limit_ms: limit_ms.unwrap_or_default(), deadline, stopped_at: None }
    }

    /// When the budget runs out, if its clock is running.
    pub(crate) fn deadline(self) -> Option<Instant> {
        self.deadline.filter(|_| self.stopped_at.is_none())
    }

    pub(crate) fn is_spent(self) -> bool {
        self.deadline().is_some_and(|deadline| deadline <= Instant::now())
    }

    pub(crate) fn stop(&mut self) {
        self.stopped_at.get_or_insert_with(Instant::now);
    }

    pub(crate) fn resume(&mut self) {
        if let Some(stopped_at) = self.stopped_at.take() {
            self.deadline = self.deadline.and_then(|at| at.checked_add(stopped_at.elapsed()));
        }
    }

    /// Does `work`, unless the budget is spent or runs out first.
    pub(crate) async fn bound<T>(self, work: impl Future<Output = T>) -> Result<T, Error> {
        match self.deadline() {
            None => Ok(work.await),
            Some(_) if self.is_spent() => Err(self.error()),
            Some(deadline) => timeout_at(deadline, work).await.map_err(|_| self.error()),
        }
    }

    fn error(self) -> Error {
        let message = format!("no output was ready within the request's {} ms", self.limit_ms);
        Error::new(ErrorClass::Timeout, message)
    }
}
