//! A stream of events, narrowed to its text.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{Stream, StreamExt};
use nearside_contracts::{ErrorCode, StreamEvent, StreamTerminalOutcome};

use crate::cancel::Cancellation;
use crate::error::Error;
use crate::stream::EventStream;

/// The pieces of an answer, which add up to it. Dropping the stream cancels the run.
#[derive(Debug)]
#[must_use = "dropping a stream cancels its run"]
pub struct TextStream {
    events: EventStream,
    text: String,
    failed: bool,
}

impl TextStream {
    pub(super) fn new(events: EventStream) -> Self {
        Self { events, text: String::new(), failed: false }
    }

    /// A token that cancels the run, from any task. The stream then ends with an error that
    /// [`is_cancelled`](Error::is_cancelled).
    pub fn cancellation(&self) -> Cancellation {
        self.events.cancellation()
    }

    /// The next piece, or the error that ended the run, or `None` at the end.
    pub async fn next(&mut self) -> Option<Result<String, Error>> {
        StreamExt::next(self).await
    }

    /// What an event adds to the text.
    fn piece(&self, event: StreamEvent) -> Result<String, Error> {
        if let StreamEvent::ContentDelta(event) = event {
            return Ok(event.payload.text);
        }
        if let StreamEvent::ContentSnapshot(event) = event {
            return event.payload.text.strip_prefix(&self.text).map(str::to_owned).ok_or_else(
                || {
                    let message = "the provider took back text; `Engine::stream` can follow that";
                    Error::coded(ErrorCode::OutputMismatch, message)
                },
            );
        }
        match event.outcome() {
            Some(StreamTerminalOutcome::Error(outcome)) => {
                Err(Error::from(outcome.error.clone()).with_run(Some(&outcome.run_id)))
            }
            Some(StreamTerminalOutcome::Cancelled(outcome)) => {
                Err(Error::cancelled(outcome.reason.as_deref().unwrap_or_default()))
            }
            Some(_) | None => Ok(String::new()),
        }
    }
}

impl Stream for TextStream {
    type Item = Result<String, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        while !self.failed
            && let Some(event) = ready!(self.events.poll_next_unpin(cx))
        {
            match self.piece(event) {
                Ok(piece) if piece.is_empty() => {}
                Ok(piece) => {
                    self.text.push_str(&piece);
                    return Poll::Ready(Some(Ok(piece)));
                }
                Err(error) => {
                    self.failed = true;
                    self.events.cancel(error.message());
                    return Poll::Ready(Some(Err(error)));
                }
            }
        }
        Poll::Ready(None)
    }
}
