//! The two ends that a task kind's module joins: a provider's pieces, and the caller.

use std::marker::PhantomData;
use std::sync::Arc;

use nearside_contracts::RunWarning;
use tokio::time::Instant;

use super::budget::Budget;
use super::failure::Failure;
use super::feed::Feed;
use super::record::Record;
use crate::artifacts::ArtifactGuard;
use crate::host::AudioOutput;
use crate::outbox::Outbox;
use crate::provider::{Completion, TaskType};
use crate::shared::Shared;

/// The state of a run that its attempts share, and that outlives them if it is cancelled.
pub(crate) struct RunState {
    pub(crate) shared: Arc<Shared>,

    pub(crate) budget: Budget,
    pub(crate) outbox: Outbox,
    pub(crate) record: Record,
    /// The request's own audio output, which replaces the host's.
    pub(crate) audio_output: Option<Arc<dyn AudioOutput>>,
    /// An artifact that the run has stored, and whose id has not reached the caller yet.
    pub(crate) artifact: Option<ArtifactGuard>,
}

/// One attempt at a request of type `R`.
pub(crate) struct Delivery<'a, R> {
    pub(crate) run: &'a mut RunState,
    pub(crate) feed: &'a mut Feed,
    request: PhantomData<fn() -> R>,
}

impl<'a, R: TaskType> Delivery<'a, R> {
    pub(crate) fn new(run: &'a mut RunState, feed: &'a mut Feed) -> Self {
        Self { run, feed, request: PhantomData }
    }

    /// The provider's next piece. It is `None` once the output is complete.
    pub(crate) async fn next(&mut self) -> Result<Option<R::Piece>, Failure> {
        let Some(piece) = self.feed.next(self.run.budget).await? else { return Ok(None) };
        let piece = R::piece(piece).ok_or_else(|| {
            Failure::mismatch("the provider produced the output of another kind of task")
        })?;
        // What comes only with the completion says nothing of how soon a provider begins.
        if R::is_output(&piece) && self.feed.completion.is_none() {
            self.feed.first_output.get_or_insert_with(Instant::now);
        }
        Ok(Some(piece))
    }

    /// What the provider reported at the end of its pieces.
    pub(crate) fn completion(&self) -> &Completion {
        self.feed.completion.as_ref().expect("the pieces have been read to their end")
    }

    /// Adds to the warnings of the [`completion`](Self::completion).
    pub(crate) fn warn(&mut self, warning: Option<RunWarning>) {
        let completion =
            self.feed.completion.as_mut().expect("the pieces have been read to their end");
        completion.warnings.extend(warning);
    }

    /// To be called before output reaches the caller. From then on there is no fallback and no time
    /// limit. A kind that only returns its output need not call it.
    pub(crate) fn commit(&mut self) {
        let RunState { outbox, record, budget, .. } = self.run;
        outbox.announce(|| (record.responder(), self.feed.warnings()));
        record.commit();
        budget.stop();
        self.feed.own_limit = None;
    }

    /// To be called before a piece is sent as an event. A stream commits. In a `run` the piece reaches
    /// nobody yet, so only the clock stops, since output that has begun is never cut off.
    pub(crate) fn begin_output(&mut self) {
        if self.run.outbox.is_stream() { self.commit() } else { self.run.budget.stop() }
    }
}
