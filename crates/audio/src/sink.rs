//! A provider's samples on their way to the engine, compressed if the request asks for that.

use std::iter;

use nearside_engine::contracts::SpeechDelivery;
use nearside_engine::host::HostError;
use nearside_engine::provider::{Attempt, ProviderError};
use nearside_engine::{Audio, AudioFormat};
use nearside_planner::media_type_satisfies;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::encode::{self, Encode};

/// The artifacts on offer, each with its encoder. The engine itself makes WAV.
const FORMATS: [(&str, Option<Encode>); 3] =
    [("audio/wav", None), ("audio/mpeg", Some(encode::mp3)), ("audio/flac", Some(encode::flac))];
/// The engine's limit on an artifact sees a compressed file only when it is whole. This bounds the
/// memory until then, at the length of the longest WAV file under the default limit.
const MAX_SAMPLES: usize = 1 << 29;

/// Takes the sound of one attempt. It passes samples on as they come, unless the request asks for an
/// MP3 or FLAC artifact: that is encoded on another thread, and handed over by [`finish`](Self::finish).
pub struct Sink<'a> {
    attempt: &'a Attempt,
    media_type: &'static str,
    encode: Option<Encode>,
    encoder: Option<Encoder>,
}

/// The thread ends when the channel closes, as it does when the attempt is cancelled.
struct Encoder {
    format: AudioFormat,
    samples: usize,
    pieces: mpsc::Sender<Vec<i16>>,
    file: JoinHandle<Result<Vec<u8>, HostError>>,
}

impl<'a> Sink<'a> {
    /// The formats that a provider with a sink can declare.
    pub fn media_types() -> impl Iterator<Item = &'static str> {
        FORMATS.into_iter().map(|(media_type, _)| media_type)
    }

    /// A sink for the first of the request's formats that is on offer.
    pub fn new(attempt: &'a Attempt) -> Self {
        let mut format = FORMATS[0];
        if let Some(SpeechDelivery::Artifact(delivery)) = attempt.delivery()
            && let Some(wanted) = &delivery.media_types
        {
            let offered = |it| FORMATS.into_iter().find(|(own, _)| media_type_satisfies(own, it));
            format = wanted.iter().find_map(|it| offered(it)).expect("routing checks the format");
        }
        Self { attempt, media_type: format.0, encode: format.1, encoder: None }
    }

    /// Appends sound, in the format of what came before it.
    pub async fn write(&mut self, audio: Audio) -> Result<(), ProviderError> {
        let Some(encode) = self.encode else {
            self.attempt.audio(audio).await;
            return Ok(());
        };
        let format = audio.format();
        let encoder = self.encoder.get_or_insert_with(|| {
            let (pieces, mut receiver) = mpsc::channel(1);
            let run = move || encode(format, &mut iter::from_fn(|| receiver.blocking_recv()));
            Encoder { format, samples: 0, pieces, file: spawn_blocking(run) }
        });
        encoder.samples += audio.samples().len();
        if encoder.format != format {
            return Err(ProviderError::internal("the audio format changed within the utterance"));
        } else if encoder.samples > MAX_SAMPLES {
            let minutes = format.duration(MAX_SAMPLES).as_secs() / 60;
            let message =
                format!("the speech is over the {minutes} minutes that one file may hold");
            return Err(ProviderError::mismatch(message));
        }
        match encoder.pieces.send(audio.samples().to_vec()).await {
            Ok(()) => Ok(()),
            // The encoder stops reading only when it fails, and its result has the cause.
            Err(_) => self.finish().await,
        }
    }

    /// Hands over the compressed file, if one is being made.
    pub async fn finish(&mut self) -> Result<(), ProviderError> {
        let Some(Encoder { pieces, file, .. }) = self.encoder.take() else { return Ok(()) };
        drop(pieces);
        let bytes = file.await.map_err(HostError::from).flatten().map_err(|error| {
            ProviderError::internal(format!("encoding {} failed: {error}", self.media_type))
        })?;
        self.attempt.media(self.media_type, bytes).await;
        Ok(())
    }
}
