//! One-line forms of the common requests, for callers who want only the text or the sound.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::{Stream, StreamExt};
use nearside_contracts::{
    ArtifactDelivery, ArtifactReadRequest, ErrorCode, NonEmptyString, PlaybackDelivery,
    SpeechDelivery, SpeechInput, SpeechOutput, SpeechRequest, StreamEvent, StreamTerminalOutcome,
    TaskOutput, TextRequest, ValidationIssue, non_empty,
};

use crate::engine::Engine;
use crate::error::Error;
use crate::stream::EventStream;

/// Speech as a file in memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Speech {
    /// The file.
    pub bytes: Vec<u8>,
    /// Its format, such as `audio/wav`.
    pub media_type: String,
    /// The language and the voice that spoke.
    pub spoken: SpeechOutput,
}

/// The pieces of an answer, which add up to it. Dropping the stream cancels the run.
#[derive(Debug)]
#[must_use = "dropping a stream cancels its run"]
pub struct TextStream {
    events: EventStream,
    text: String,
    failed: bool,
}

impl Engine {
    /// Answers a prompt.
    pub async fn generate_text(&self, prompt: impl Into<String>) -> Result<String, Error> {
        let result = self.run(TextRequest::from_prompt(required("/prompt", prompt)?)).await?;
        Ok(result.text().unwrap_or_default().to_owned())
    }

    /// Answers a prompt piece by piece.
    pub async fn stream_text(&self, prompt: impl Into<String>) -> Result<TextStream, Error> {
        let events = self.stream(TextRequest::from_prompt(required("/prompt", prompt)?)).await?;
        Ok(TextStream { events, text: String::new(), failed: false })
    }

    /// Says `text` aloud in the language of `locale`, and returns when the sound has ended.
    pub async fn speak(
        &self,
        text: impl Into<String>,
        locale: &str,
    ) -> Result<SpeechOutput, Error> {
        let request = speech_request(text, locale, PlaybackDelivery::new().into())?;
        let output = self.run(request).await?.output;
        output.speech().cloned().ok_or_else(not_speech)
    }

    /// Speaks `text` into a file. Nothing is left in the engine to dispose of.
    pub async fn generate_speech(
        &self,
        text: impl Into<String>,
        locale: &str,
    ) -> Result<Speech, Error> {
        let request = speech_request(text, locale, ArtifactDelivery::new().into())?;
        let TaskOutput::Artifact(output) = self.run(request).await?.output else {
            return Err(not_speech());
        };
        let bytes = self.read_artifact(&ArtifactReadRequest::new(output.artifact.id.clone()));
        self.dispose_artifact(&output.artifact.id);
        let spoken = output.speech.ok_or_else(not_speech)?;
        Ok(Speech { bytes: bytes?, media_type: output.artifact.media_type.into(), spoken })
    }
}

impl TextStream {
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

fn required(path: &str, text: impl Into<String>) -> Result<NonEmptyString, Error> {
    NonEmptyString::new(text.into()).map_err(|_| {
        Error::invalid(vec![ValidationIssue::new(path, non_empty!("must not be empty"))])
    })
}

fn speech_request(
    text: impl Into<String>,
    locale: &str,
    delivery: SpeechDelivery,
) -> Result<SpeechRequest, Error> {
    let speech =
        SpeechInput::new(required("/speech/text", text)?, required("/speech/locale", locale)?);
    Ok(SpeechRequest::new(speech, delivery))
}

fn not_speech() -> Error {
    Error::coded(ErrorCode::OutputMismatch, "the run's output is not speech")
}
