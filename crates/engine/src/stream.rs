//! The reading end of a streamed run.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use futures_util::{FutureExt, Stream, StreamExt};
use nearside_contracts::{Locality, NonEmptyString, RunWarning, StreamEvent, StreamRunHandle};
use tokio::sync::{mpsc, oneshot};

use crate::artifacts::ArtifactGuard;
use crate::cancel::{CancelOnDrop, Cancellation};

/// The events of one run or preparation. The last is its one `terminal`.
///
/// The work waits when a few events are unread. Dropping the stream cancels it.
#[must_use = "dropping a stream cancels its run"]
pub struct EventStream {
    pub(crate) handle: StreamRunHandle,
    /// Boxed, since a channel sets aside room for 32 items at a time.
    pub(crate) events: mpsc::Receiver<Box<StreamEvent>>,
    /// The terminal has a channel of its own, so that a run can end while its reader is behind.
    pub(crate) terminal: Option<oneshot::Receiver<(Box<StreamEvent>, Option<ArtifactGuard>)>>,
    pub(crate) cancellation: CancelOnDrop,
    pub(crate) responder: Arc<OnceLock<(Responder, Vec<RunWarning>)>>,
}

/// The provider whose output a stream carries.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Responder {
    /// Its id.
    pub provider_id: NonEmptyString,
    /// Where it does the work.
    pub locality: Locality,
}

impl EventStream {
    /// The next event, or `None` after the terminal. No event is lost if this future is dropped.
    pub async fn next(&mut self) -> Option<StreamEvent> {
        StreamExt::next(self).await
    }

    /// The run's id, its start and the provider that is tried first.
    pub fn handle(&self) -> &StreamRunHandle {
        &self.handle
    }

    /// Who answers. It is known before the first output, and from then on there is no fallback.
    pub fn responder(&self) -> Option<&Responder> {
        self.responder.get().map(|(responder, _)| responder)
    }

    /// The warnings that the [responder](Self::responder) gave before its output. The terminal has all.
    pub fn warnings(&self) -> &[RunWarning] {
        self.responder.get().map_or(&[], |(_, warnings)| warnings)
    }

    /// Stops the work. A `cancelled` terminal follows the events that were already sent, unless the
    /// run had ended before.
    pub fn cancel(&self, reason: impl Into<String>) {
        self.cancellation.0.cancel(reason);
    }

    /// A token that cancels this stream from another task.
    pub fn cancellation(&self) -> Cancellation {
        self.cancellation.0.clone()
    }
}

impl Stream for EventStream {
    type Item = StreamEvent;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<StreamEvent>> {
        if let Some(event) = ready!(self.events.poll_recv(cx)) {
            return Poll::Ready(Some(*event));
        }
        let Some(terminal) = &mut self.terminal else { return Poll::Ready(None) };
        let terminal = ready!(terminal.poll_unpin(cx));
        self.terminal = None;
        Poll::Ready(terminal.ok().map(|(event, guard)| {
            if let Some(guard) = guard {
                guard.keep();
            }
            *event
        }))
    }
}

impl fmt::Debug for EventStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventStream").field("handle", &self.handle).finish_non_exhaustive()
    }
}
