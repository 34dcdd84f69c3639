//! A stream's events, one job at a time.

use std::sync::Arc;

use nearside::{Cancellation, EventStream};
use pyo3::prelude::*;
use tokio::sync::Mutex;

use crate::failure::encode;
use crate::job::Job;

#[pyclass(frozen, module = "nearside._native")]
pub(crate) struct Events {
    cancellation: Cancellation,
    stream: Arc<Mutex<EventStream>>,
}

impl From<EventStream> for Events {
    fn from(stream: EventStream) -> Self {
        Self { cancellation: stream.cancellation(), stream: Arc::new(Mutex::new(stream)) }
    }
}

#[pymethods]
impl Events {
    /// The next event, or `None` after the terminal.
    fn next(&self) -> Job {
        let stream = Arc::clone(&self.stream);
        Job::new(async move { Ok(stream.lock().await.next().await.as_ref().map(encode)) })
    }

    /// Ends the run.
    fn cancel(&self) {
        self.cancellation.cancel("the caller has left");
    }
}
