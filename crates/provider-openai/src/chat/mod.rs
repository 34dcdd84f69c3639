//! Text, JSON and tool calls, through streamed Chat Completions.

mod answer;
mod calls;
mod chunk;
mod events;
mod finish;
mod request;
mod text;
mod tools;

use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use nearside_engine::provider::{Attempt, Completion, ProviderError};
use reqwest::StatusCode;
use tokio::time::Instant;

use self::answer::{Answer, ReadError};
use self::events::{Event, Events};
use self::request::{ChatRequest, Dialect};
use self::text::{Change, Text};
use crate::http::{Endpoint, ErrorReply, Reply, Session, before};
use crate::limits::{ERROR_BODY_BYTES, TOOL_CALLS, VALUES};

#[derive(Debug)]
pub(crate) struct Chat {
    starts_in_reasoning: bool,
    /// The way of asking that the server last accepted.
    dialect: Mutex<Dialect>,
}

impl Chat {
    pub(crate) fn new(starts_in_reasoning: bool) -> Self {
        Self { starts_in_reasoning, dialect: Mutex::default() }
    }

    pub(crate) async fn answer(
        &self,
        session: &Session<'_>,
        attempt: &Attempt,
    ) -> Result<Completion, ProviderError> {
        let mut reply = self.ask(session, attempt).await?;
        let stop = attempt.generation().filter(|_| session.server.options.body.omits("stop"));
        let stop = stop.and_then(|options| options.stop.clone()).unwrap_or_default();
        let answer =
            Answer::new(attempt.chat().is_some(), Text::new(self.starts_in_reasoning, stop));
        let mut reader = Reader { session, attempt, status: reply.status(), answer };
        // Content types are too often wrong to go by, and no event stream starts with one of these.
        match reply.skip_padding().await? {
            Some(b'{' | b'[') => reader.read_document(reply).await?,
            Some(b'<') => return Err(reply.into_error().await),
            _ => reader.read_stream(reply).await?,
        }
        let (rest, completion) = reader.answer.finish(session)?;
        attempt.text(rest).await;
        Ok(completion)
    }

    async fn ask<'a>(
        &self,
        session: &'a Session<'_>,
        attempt: &Attempt,
    ) -> Result<Reply<'a>, ProviderError> {
        let known = *self.dialect.lock().unwrap_or_else(PoisonError::into_inner);
        let mut dialect = known;
        loop {
            let request = ChatRequest::new(&session.server.model, attempt, dialect);
            let reply = session.post(Endpoint::Chat, &request).await?;
            if reply.status().is_success() {
                if dialect != known {
                    *self.dialect.lock().unwrap_or_else(PoisonError::into_inner) = dialect;
                }
                return Ok(reply);
            }
            let rejection = reply.read_error().await;
            dialect = request.adapt(&rejection).ok_or_else(|| rejection.into_error(session))?;
        }
    }
}

/// Passes a successful reply on to the attempt.
struct Reader<'a> {
    session: &'a Session<'a>,
    attempt: &'a Attempt,
    status: StatusCode,
    answer: Answer,
}

impl Reader<'_> {
    /// Some servers ignore `stream`.
    async fn read_document(&mut self, reply: Reply<'_>) -> Result<(), ProviderError> {
        let body = reply.document().await?;
        let change = self.answer.take_whole(&body).map_err(|error| self.error(error, &body))?;
        self.pass_on(change).await;
        Ok(())
    }

    async fn read_stream(&mut self, mut reply: Reply<'_>) -> Result<(), ProviderError> {
        let mut events = Events::new();
        let mut deadline = None;
        loop {
            if self.answer.has_progressed() {
                reply.progressed();
                deadline = None;
            }
            let next = match self.answer.trailer_wait() {
                // The answer is whole. Only its usage may follow, and nothing is lost if that never comes.
                Some(wait) => {
                    let deadline = *deadline.get_or_insert_with(|| Instant::now() + wait);
                    before(deadline, reply.next_without_progress()).await.unwrap_or(Ok(None))
                }
                None => reply.next_without_progress().await,
            };
            let done = match next {
                Ok(Some(bytes)) => self.read_events(&mut events, bytes).await,
                Ok(None) => return self.read_last_event(&mut events).await,
                Err(error) => Err(error),
            };
            match done {
                Ok(false) => {}
                // Hanging up stops the model.
                Ok(true) if self.answer.is_stopped() => return Ok(()),
                Ok(true) => break,
                Err(_) if self.answer.ended_well() => return Ok(()),
                Err(error) => return Err(error),
            }
        }
        reply.drain().await;
        Ok(())
    }

    /// Returns whether `[DONE]`, or a stop sequence, was among them.
    async fn read_events(
        &mut self,
        events: &mut Events,
        mut bytes: Bytes,
    ) -> Result<bool, ProviderError> {
        while let Some(event) = events.next(&mut bytes)? {
            match event {
                Event::Done => return Ok(true),
                Event::Error(data) => {
                    return Err(self.error(ReadError::ErrorReply, data.as_bytes()));
                }
                Event::Data(data) => {
                    let change = self.answer.take_chunk(&data);
                    self.pass_on(change.map_err(|error| self.error(error, data.as_bytes()))?).await;
                    if self.answer.is_stopped() {
                        return Ok(true);
                    }
                    if self.answer.has_just_begun_calling() {
                        self.attempt.calling().await;
                    }
                }
            }
        }
        Ok(false)
    }

    async fn pass_on(&self, change: Change) {
        match change {
            Change::Append(text) => self.attempt.text(text).await,
            Change::Replace(text) => self.attempt.snapshot(text).await,
        }
    }

    /// A server may leave out the blank line after its last event.
    async fn read_last_event(&mut self, events: &mut Events) -> Result<(), ProviderError> {
        let done = self.read_events(events, Bytes::from_static(b"\n\n")).await;
        if self.answer.ended_well() || done? || self.answer.has_finish_reason() {
            return Ok(());
        }
        let address = self.session.address();
        Err(ProviderError::unavailable(format!(
            "the stream from {address} ended before the answer did"
        )))
    }

    fn error(&self, error: ReadError, data: &[u8]) -> ProviderError {
        match error {
            ReadError::ErrorReply => {
                ErrorReply::new(self.status, data, None).into_error(self.session)
            }
            ReadError::TooManyCalls => ProviderError::internal(format!(
                "the server passed the limit of {TOOL_CALLS} tool calls in one answer"
            )),
            ReadError::TooManyValues => ProviderError::internal(format!(
                "the server passed the limit of {VALUES} JSON values in one reply or event: {}",
                self.session
                    .quote(&String::from_utf8_lossy(&data[..data.len().min(ERROR_BODY_BYTES)]))
            )),
            ReadError::Garbled(cause) => ProviderError::unavailable(format!(
                "{} sent a completion that can't be read: {}",
                self.session.address(),
                self.session.quote(&cause.to_string())
            )),
        }
    }
}
