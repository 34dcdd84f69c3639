//! The memory that all running requests may take together.

use std::sync::{Arc, Mutex, PoisonError};

use nearside_engine::contracts::{MAX_VALUES, has_more_values};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::ApiError;
use crate::limits::{ALL_REQUESTS_BYTES, VALUE_BYTES};

/// A permit for each byte that is free.
pub(crate) struct Budget(Arc<Semaphore>);

/// One request's share of the budget, which is given back when this is dropped.
pub(crate) struct Reservation(Mutex<OwnedSemaphorePermit>);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Semaphore::new(ALL_REQUESTS_BYTES)))
    }

    pub(crate) fn reservation(&self) -> Reservation {
        let permit = Arc::clone(&self.0).try_acquire_many_owned(0);
        Reservation(Mutex::new(permit.expect("the semaphore is never closed")))
    }
}

impl Reservation {
    pub(crate) fn add_bytes(&self, bytes: usize) -> Result<(), ApiError> {
        let bytes = bytes.try_into().expect("a request's limits are far below 4 GiB");
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let more = Arc::clone(held.semaphore()).try_acquire_many_owned(bytes).map_err(|_| {
            let limit = ALL_REQUESTS_BYTES >> 20;
            ApiError::busy(format!("the server holds its limit of {limit} MiB of requests"))
        })?;
        held.merge(more);
        Ok(())
    }

    /// Reserves what `json` will take once it is parsed, which can be 30 times its size. The count of
    /// its values is rounded up, by a factor of 4 at most.
    pub(crate) fn add_values(&self, json: &[u8]) -> Result<(), ApiError> {
        let mut values = 256;
        while values < MAX_VALUES && has_more_values(json, values) {
            values *= 4;
        }
        self.add_bytes(values.min(json.len() / 2).min(MAX_VALUES) * VALUE_BYTES)
    }
}
