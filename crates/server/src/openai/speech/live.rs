//! Speech that is sent as it is made: to the engine, the client is a loudspeaker.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{SpeechRequest, StreamEvent};
use nearside_engine::host::{AudioOutput, HostError, Playback};
use nearside_engine::provider::async_trait;
use nearside_engine::{AudioFormat, EventStream};
use tokio::sync::mpsc;

use super::encode::{Container, Encoder};
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::answer::completed;
use crate::log::RequestLog;

pub(super) async fn speak(
    context: &Context,
    request: SpeechRequest,
    container: Container,
) -> Result<Response, ApiError> {
    // With room for one piece, a client that reads slowly holds the voice back.
    let (sender, pieces) = mpsc::channel(1);
    let events = context.shared.engine.stream_into(request, Client { sender, container }).await?;
    context.watch(&events);
    let mut reader = Reader { pieces, events, log: Arc::clone(&context.log) };
    let first = reader.next().await?.ok_or_else(ApiError::shutting_down)?;
    context.log.streaming(reader.events.responder());
    context.log.warn(reader.events.warnings());
    let rest = stream::try_unfold(reader, async |mut reader| match reader.next().await {
        Ok(piece) => Ok(piece.map(|piece| (piece, reader))),
        // Sound has no place for an error. This breaks the connection off, which no client takes for an end.
        Err(error) => {
            reader.log.failed(&error);
            Err(error.code())
        }
    });
    let body = Body::from_stream(stream::iter([Ok(first)]).chain(rest));
    Ok(([(CONTENT_TYPE, container.media_type())], body).into_response())
}

struct Reader {
    pieces: mpsc::Receiver<Vec<u8>>,
    events: EventStream,
    log: Arc<RequestLog>,
}

impl Reader {
    /// The next bytes, or `None` at the end.
    async fn next(&mut self) -> Result<Option<Vec<u8>>, ApiError> {
        loop {
            let event = tokio::select! {
                biased;
                Some(piece) = self.pieces.recv() => return Ok(Some(piece)),
                event = self.events.next() => event.expect("a stream ends with its terminal event"),
            };
            if let StreamEvent::Terminal(terminal) = event {
                let end = completed(terminal.payload)?;
                self.log.completed(end.provenance.as_ref(), None);
                self.log.warn(end.warnings.iter().flatten());
                return Ok(None);
            }
        }
    }
}

struct Client {
    sender: mpsc::Sender<Vec<u8>>,
    container: Container,
}

#[async_trait]
impl AudioOutput for Client {
    async fn open(&self, format: AudioFormat) -> Result<Box<dyn Playback>, HostError> {
        let encoder = Encoder::new(self.container, format);
        Ok(Box::new(ClientPlayback { sender: self.sender.clone(), encoder }))
    }
}

struct ClientPlayback {
    sender: mpsc::Sender<Vec<u8>>,
    encoder: Encoder,
}

#[async_trait]
impl Playback for ClientPlayback {
    async fn write(&mut self, samples: &[i16]) -> Result<(), HostError> {
        let bytes = self.encoder.push(samples);
        Ok(self.sender.send(bytes).await?)
    }

    /// Waits until the last piece has been taken, so that the terminal event can't overtake it.
    async fn finish(&mut self) -> Result<(), HostError> {
        let bytes = self.encoder.finish();
        self.sender.send(bytes).await?;
        Ok(self.sender.reserve().await.map(drop)?)
    }
}
