//! Reading one reply, and passing it on to the attempt.

use bytes::Bytes;
use nearside_engine::provider::{Attempt, ProviderError};
use reqwest::StatusCode;
use tokio::time::Instant;

use super::answer::{Answer, Finished, ReadError};
use super::dialect::Quirk;
use super::events::{Event, Events};
use super::text::Output;
use crate::http::{ErrorReply, Reply, Session, before};
use crate::limits::{ERROR_BODY_BYTES, TOOL_CALLS, VALUES};

/// Why a reply was not read to its end.
pub(super) enum Interruption {
    /// The server said no before it began to answer, so the request can be put another way.
    Rejected(Box<ErrorReply>),
    /// The server turns out to be Ollama, which may have cut the prompt. Nothing was passed on.
    Ollama,
    Failed(ProviderError),
}

impl From<ProviderError> for Interruption {
    fn from(error: ProviderError) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Reader<'a> {
    pub(super) session: &'a Session<'a>,
    pub(super) attempt: &'a Attempt,
    pub(super) status: StatusCode,
    pub(super) answer: Answer,
    /// Where the output is kept, for a reply that another may yet replace.
    pub(super) held: Option<Output>,
    /// Whether to stop at Ollama's fingerprint, until the first chunk has shown whose it is.
    pub(super) watches_for_ollama: bool,
}

impl Reader<'_> {
    pub(super) async fn read(mut self, mut reply: Reply<'_>) -> Result<Finished, Interruption> {
        // Content types are too often wrong to go by, and no event stream starts with one of these.
        match reply.skip_padding().await? {
            Some(b'{' | b'[') => self.read_document(reply).await?,
            Some(b'<') => return Err(reply.into_error().await.into()),
            _ => self.read_stream(reply).await?,
        }
        let mut finished = self.answer.finish(self.session)?;
        if let Some(mut held) = self.held {
            held.extend(finished.output);
            finished.output = held;
        }
        Ok(finished)
    }

    /// Some servers ignore `stream`.
    async fn read_document(&mut self, reply: Reply<'_>) -> Result<(), Interruption> {
        let body = reply.document().await?;
        let output = self.answer.take_whole(&body).map_err(|error| self.error(error, &body))?;
        self.pass_on(output).await
    }

    async fn read_stream(&mut self, mut reply: Reply<'_>) -> Result<(), Interruption> {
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
                Err(error) => Err(error.into()),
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
    ) -> Result<bool, Interruption> {
        while let Some(event) = events.next(&mut bytes)? {
            match event {
                Event::Done => return Ok(true),
                Event::Error(data) => {
                    return Err(self.error(ReadError::ErrorReply, data.as_bytes()));
                }
                Event::Data(data) => {
                    let output = self.answer.take_chunk(&data);
                    self.pass_on(output.map_err(|error| self.error(error, data.as_bytes()))?)
                        .await?;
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

    async fn pass_on(&mut self, output: Output) -> Result<(), Interruption> {
        if std::mem::take(&mut self.watches_for_ollama) && self.answer.quirks().has(Quirk::Ollama) {
            return Err(Interruption::Ollama);
        }
        let Some(held) = &mut self.held else {
            output.send(self.attempt).await;
            return Ok(());
        };
        if held.text.is_empty() && !output.text.is_empty() {
            // The limits on the wait for the first content have been met.
            self.attempt.calling().await;
        }
        held.extend(output);
        Ok(())
    }

    /// A server may leave out the blank line after its last event.
    async fn read_last_event(&mut self, events: &mut Events) -> Result<(), Interruption> {
        let done = self.read_events(events, Bytes::from_static(b"\n\n")).await;
        if self.answer.ended_well() || done? || self.answer.has_finish_reason() {
            return Ok(());
        }
        let address = self.session.address();
        let message = format!("the stream from {address} ended before the answer did");
        Err(ProviderError::unavailable(message).into())
    }

    fn error(&self, error: ReadError, data: &[u8]) -> Interruption {
        Interruption::Failed(match error {
            ReadError::ErrorReply => {
                let reply = ErrorReply::new(self.status, data, None);
                if !self.answer.has_output() {
                    return Interruption::Rejected(Box::new(reply));
                }
                reply.into_error(self.session)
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
        })
    }
}
