//! Where a provider's `execute` runs: on a task of its own, or on the run's.
//!
//! On its own task, a provider that blocks its thread can't hold up the run's time limits or its
//! cancellation. But each piece then wakes another task, and often another thread. A provider that
//! is declared [`nonblocking`](crate::provider::Declaration::nonblocking) is spared that: the run
//! polls it, and then looks at once for what it has made.
//!
//! Either way the provider reaches the run only through its [`Pieces`], goes on while the run waits
//! for a slow reader, and is stopped when its [`Execution`] is dropped.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::Poll;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use tracing::Instrument;

use crate::provider::{AnyPiece, Attempt, Completion, ProviderError};
use crate::registry::Registered;
use crate::strings;

pub(crate) enum Execution {
    Spawned {
        _task: AbortOnDropHandle<()>,
    },
    /// `None` once it has returned.
    Inline(Option<BoxFuture<'static, ()>>),
}

/// What a provider has made. It may be read only within [`Execution::drive_with`].
pub(crate) struct Pieces {
    pieces: mpsc::Receiver<AnyPiece>,
    result: oneshot::Receiver<Result<Completion, ProviderError>>,
    is_inline: bool,
}

/// `pieces` is the other end of the attempt's channel.
pub(crate) fn start(
    tasks: &TaskTracker,
    provider: &Arc<Registered>,
    attempt: Attempt,
    pieces: mpsc::Receiver<AnyPiece>,
) -> (Execution, Pieces) {
    let (sender, result) = oneshot::channel();
    let (is_inline, provider) = (provider.is_nonblocking, Arc::clone(provider));
    let work = async move {
        let _in_use = (provider.in_use(), provider.counters.begin());
        let execute = AssertUnwindSafe(async { provider.provider.execute(&attempt).await });
        let _ = sender.send(execute.catch_unwind().await.unwrap_or_else(|panic| {
            Err(ProviderError::internal(strings::panicked("the provider", &*panic)))
        }));
    };
    let execution = if is_inline {
        Execution::Inline(Some(work.boxed()))
    } else {
        Execution::Spawned { _task: AbortOnDropHandle::new(tasks.spawn(work.in_current_span())) }
    };
    (execution, Pieces { pieces, result, is_inline })
}

impl Execution {
    /// Keeps the provider going until `reader` is done.
    pub(crate) fn drive_with<T>(
        mut self,
        mut reader: impl Future<Output = T> + Unpin,
    ) -> impl Future<Output = T> {
        poll_fn(move |cx| {
            if let Self::Inline(work) = &mut self {
                work.take_if(|work| work.poll_unpin(cx).is_ready());
            }
            reader.poll_unpin(cx)
        })
    }
}

impl Pieces {
    /// `None` once the provider has returned.
    pub(crate) async fn next(&mut self) -> Option<AnyPiece> {
        if !self.is_inline {
            return self.pieces.recv().await;
        }
        // No waker is needed, since this is polled after each poll of the provider. With one, the
        // task would wake itself, which tokio takes as a reason to wake another thread.
        poll_fn(|_| match self.pieces.try_recv() {
            Err(TryRecvError::Empty) => Poll::Pending,
            piece => Poll::Ready(piece.ok()),
        })
        .await
    }

    /// What the provider returned. To be called once, after the last piece.
    pub(crate) async fn result(&mut self) -> Result<Completion, ProviderError> {
        let stopped = |_| Err(ProviderError::internal("the provider's task was stopped"));
        (&mut self.result).await.unwrap_or_else(stopped)
    }
}
