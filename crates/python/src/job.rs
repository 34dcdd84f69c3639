//! Work that runs on the engine's threads, while Python waits for it in its own way.
//!
//! None of those threads ever enters Python, which would crash or hang an interpreter that is ending.
//! A finished job goes into a queue instead, and one thread of Python's takes it from there.

use std::panic::AssertUnwindSafe;
use std::sync::{LazyLock, Mutex, PoisonError, mpsc};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use nearside::Cancellation;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::failure::Failure;

/// Makes a job's result, on a thread of Python's.
type Finish = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;
/// A job's token, and its result unless it was cancelled.
type Finished = (Py<PyAny>, Option<Finish>);

/// Models work on threads of their own, so these two only pass messages.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build();
    runtime.expect("the system gives two threads")
});
static FINISHED: LazyLock<(mpsc::Sender<Finished>, Mutex<mpsc::Receiver<Finished>>)> =
    LazyLock::new(|| {
        let (sender, receiver) = mpsc::channel();
        (sender, Mutex::new(receiver))
    });

/// Work that has yet to be started.
#[pyclass(frozen, generic, module = "nearside._native")]
pub(crate) struct Job {
    work: Mutex<Option<BoxFuture<'static, Finish>>>,
    cancellation: Cancellation,
}

impl Job {
    pub(crate) fn new<T>(work: impl Future<Output = Result<T, Failure>> + Send + 'static) -> Self
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let work = AssertUnwindSafe(work).catch_unwind().map(|result| -> Finish {
            let result = result.unwrap_or(Err(Failure::Panic));
            Box::new(move |py| result?.into_py_any(py))
        });
        Self { work: Mutex::new(Some(work.boxed())), cancellation: Cancellation::new() }
    }
}

#[pymethods]
impl Job {
    /// Starts it. `next_finished` gives `token` back when it has ended.
    fn start(&self, token: Py<PyAny>) {
        let work = self.work.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (work, cancellation) =
            (work.expect("a job is started once"), self.cancellation.clone());
        RUNTIME.spawn(async move {
            let finish = tokio::select! {
                biased;
                _ = cancellation.cancelled() => None,
                finish = work => Some(finish),
            };
            FINISHED.0.send((token, finish)).expect("the receiver is static");
        });
    }

    /// Drops the work, which ends its run.
    fn cancel(&self) {
        self.cancellation.cancel("the caller has left");
    }
}

/// Waits for a job to end, and returns its token, its value and its exception.
#[pyfunction]
pub(crate) fn next_finished(py: Python<'_>) -> (Py<PyAny>, Option<Py<PyAny>>, Option<Py<PyAny>>) {
    let next = py.detach(|| FINISHED.1.lock().unwrap_or_else(PoisonError::into_inner).recv());
    let (token, finish) = next.expect("the sender is static");
    match finish.map(|finish| finish(py)).transpose() {
        Ok(value) => (token, value, None),
        Err(error) => (token, None, Some(error.into_value(py).into_any())),
    }
}
