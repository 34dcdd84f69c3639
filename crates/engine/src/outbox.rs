//! The writing end of a run: it numbers the events and keeps the text that they add up to.

use std::sync::{Arc, OnceLock};

use nearside_contracts::{
    ContentDeltaEvent, ContentPayload, ContentSnapshotEvent, NonEmptyString, NonNegative,
    PreparationProgress, PreparationProgressEvent, RunWarning, StreamEvent, StreamRunHandle,
    StreamTerminalOutcome, TerminalEvent,
};
use tokio::sync::{mpsc, oneshot};

use crate::artifacts::ArtifactGuard;
use crate::cancel::{CancelOnDrop, Cancellation};
use crate::clock;
use crate::error::Error;
use crate::stream::{EventStream, Responder};

/// How many events may wait for a reader before the run does.
const BACKLOG: usize = 16;

pub(crate) struct Outbox {
    pub(crate) run_id: NonEmptyString,
    /// The text that the content so far amounts to.
    pub(crate) text: String,
    /// `None` in a `run`, whose events nobody reads.
    channels: Option<Channels>,
}

struct Channels {
    sequence: u64,
    /// `Some` as long as the `stream` call is waiting to return.
    opening: Option<oneshot::Sender<Result<Option<NonEmptyString>, Error>>>,
    events: mpsc::Sender<Box<StreamEvent>>,
    terminal: oneshot::Sender<(Box<StreamEvent>, Option<ArtifactGuard>)>,
    responder: Arc<OnceLock<(Responder, Vec<RunWarning>)>>,
}

/// A stream that is not handed out until its request has proved routable.
pub(crate) struct Opening {
    opened: oneshot::Receiver<Result<Option<NonEmptyString>, Error>>,
    stream: EventStream,
}

impl Opening {
    pub(crate) fn cancellation(&self) -> Cancellation {
        self.stream.cancellation()
    }

    pub(crate) async fn wait(mut self) -> Result<EventStream, Error> {
        self.stream.handle.provider_id = self.opened.await.map_err(|_| Error::closed())??;
        Ok(self.stream)
    }
}

impl Outbox {
    pub(crate) fn muted(run_id: NonEmptyString) -> Self {
        Self { run_id, text: String::new(), channels: None }
    }

    pub(crate) fn streaming(run_id: NonEmptyString) -> (Self, Opening) {
        let (opening, opened) = oneshot::channel();
        let (events, event_receiver) = mpsc::channel(BACKLOG);
        let (terminal, terminal_receiver) = oneshot::channel();
        let stream = EventStream {
            handle: StreamRunHandle::new(run_id.clone(), clock::timestamp()),
            events: event_receiver,
            terminal: Some(terminal_receiver),
            cancellation: CancelOnDrop::default(),
            responder: Arc::default(),
        };
        let responder = Arc::clone(&stream.responder);
        let channels =
            Channels { sequence: 0, opening: Some(opening), events, terminal, responder };
        (Self { channels: Some(channels), ..Self::muted(run_id) }, Opening { opened, stream })
    }

    pub(crate) fn is_stream(&self) -> bool {
        self.channels.is_some()
    }

    /// Lets the `stream` call return. From here on a failure is a terminal event.
    pub(crate) fn open(&mut self, provider_id: Option<&NonEmptyString>) {
        if let Some(opening) = self.channels.as_mut().and_then(|channels| channels.opening.take()) {
            let _ = opening.send(Ok(provider_id.cloned()));
        }
    }

    /// Tells a stream who answers and with what warnings so far, unless it knows.
    pub(crate) fn announce(&self, responder: impl FnOnce() -> (Responder, Vec<RunWarning>)) {
        if let Some(channels) = &self.channels {
            channels.responder.get_or_init(responder);
        }
    }

    /// Fails the `stream` call if it has not returned yet, and says whether it did.
    pub(crate) fn refuse(&mut self, error: &Error) -> bool {
        let opening = self.channels.as_mut().and_then(|channels| channels.opening.take());
        opening.map(|opening| opening.send(Err(error.clone()))).is_some()
    }

    pub(crate) async fn delta(&mut self, delta: ContentPayload) {
        let slot = slot(&mut self.channels, &self.run_id).await;
        self.text.push_str(&delta.text);
        if let Some(slot) = slot {
            slot.send(ContentDeltaEvent::new, delta);
        }
    }

    pub(crate) async fn snapshot(&mut self, whole: ContentPayload) {
        let slot = slot(&mut self.channels, &self.run_id).await;
        self.text.clone_from(&whole.text);
        if let Some(slot) = slot {
            slot.send(ContentSnapshotEvent::new, whole);
        }
    }

    /// Sends the event that `event`, its type's `new`, makes of `payload`.
    pub(crate) async fn send<P, E: Into<StreamEvent>>(
        &mut self,
        event: impl FnOnce(NonEmptyString, u64, NonNegative, P) -> E,
        payload: P,
    ) {
        if let Some(slot) = slot(&mut self.channels, &self.run_id).await {
            slot.send(event, payload);
        }
    }

    pub(crate) async fn progress(&mut self, progress: PreparationProgress) {
        self.open(Some(&progress.provider_id));
        self.send(PreparationProgressEvent::new, progress).await;
    }

    /// Ends the stream. Taking `self` is what makes the terminal the last event, and the only one.
    pub(crate) fn finish(mut self, outcome: StreamTerminalOutcome, guard: Option<ArtifactGuard>) {
        self.open(None);
        if let Some(Channels { sequence, terminal, .. }) = self.channels {
            let event = TerminalEvent::new(self.run_id, sequence, clock::timestamp(), outcome);
            let _ = terminal.send((Box::new(event.into()), guard));
        }
    }
}

/// Room for one event. Nothing is counted until it is used, so a cancel during the wait for it
/// leaves no gap in the numbers or in the text.
struct Slot<'a> {
    run_id: &'a NonEmptyString,
    sequence: &'a mut u64,
    permit: mpsc::Permit<'a, Box<StreamEvent>>,
}

async fn slot<'a>(
    channels: &'a mut Option<Channels>,
    run_id: &'a NonEmptyString,
) -> Option<Slot<'a>> {
    let Channels { sequence, events, .. } = channels.as_mut()?;
    Some(Slot { run_id, sequence, permit: events.reserve().await.ok()? })
}

impl Slot<'_> {
    fn send<P, E: Into<StreamEvent>>(
        self,
        event: impl FnOnce(NonEmptyString, u64, NonNegative, P) -> E,
        payload: P,
    ) {
        let event = event(self.run_id.clone(), *self.sequence, clock::timestamp(), payload);
        self.permit.send(Box::new(event.into()));
        *self.sequence += 1;
    }
}
