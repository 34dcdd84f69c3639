//! Speech, through `/audio/speech`.

mod format;
mod layout;
mod limit;
mod samples;
mod wav;

use std::ops::RangeInclusive;

use nearside_audio::{is_silent, passages, passages_measured};
use nearside_contracts::{ControlId, SpeechDelivery};
use nearside_engine::Audio;
use nearside_engine::provider::{Attempt, Completion, ProviderError};
use serde::Serialize;

use self::format::{Format, OFFERED, SIGNATURE_BYTES};
pub use self::limit::InputLimit;
use self::samples::{DEFAULT_FORMAT, Decoder};
use crate::http::{Endpoint, Reply, Session};

/// The values of `speed` in OpenAI's API.
pub(crate) const SPEEDS: RangeInclusive<f64> = 0.25..=4.0;
/// Playback asks for less at a time. Then it starts early on a server that does not stream, and no
/// connection is held open for minutes while its sound waits to be heard.
const PLAYBACK_CHARS: usize = 400;
/// A quarter of a second, for text with nothing to say.
const SILENT_SAMPLES: usize = DEFAULT_FORMAT.sample_rate() as usize / 4;

/// The media types in which artifacts are offered.
pub(crate) fn media_types() -> impl Iterator<Item = &'static str> {
    OFFERED.into_iter().map(|(media_type, _)| media_type)
}

pub(crate) async fn speak(
    session: &Session<'_>,
    attempt: &Attempt,
    limit: InputLimit,
) -> Result<Completion, ProviderError> {
    let (speech, delivery) = attempt.speech().zip(attempt.delivery()).expect("the task is speech");
    let voice = attempt.voice().and_then(|voice| voice.id.as_deref());
    let voice = voice.expect("routing binds one of the configured voices, which all have ids");
    let playback = !matches!(delivery, SpeechDelivery::Artifact(_));
    let passages = passages(&speech.text, if playback { PLAYBACK_CHARS } else { usize::MAX })
        .flat_map(|passage| passages_measured(passage, limit.size(), limit.measure()));
    let passages: Vec<_> = passages.filter(|passage| !is_silent(passage)).collect();
    let joined = passages.len() > 1;
    let format = Format::wanted(delivery)
        .into_iter()
        .find(|format| !joined || format.joins())
        .ok_or_else(|| unjoinable(limit))?;
    let decodes_pcm = playback || format == Format::Wav;
    let speaker = Speaker { session, attempt, voice, format, limit, joined, decodes_pcm };

    if !passages.is_empty() {
        speaker.speak(&passages).await?;
    } else if speaker.decodes_pcm {
        attempt.audio(Audio::new(DEFAULT_FORMAT, vec![0; SILENT_SAMPLES])).await;
    } else {
        // Only the server can encode this format.
        speaker.speak(&["."]).await?;
    }
    Ok(Completion::default())
}

fn unjoinable(limit: InputLimit) -> ProviderError {
    ProviderError::mismatch(format!(
        "text over {limit} takes several requests, whose Opus or FLAC files can't be joined; \
         accept audio/wav, audio/mpeg or audio/aac"
    ))
}

#[derive(Serialize)]
struct SpeechRequest<'a> {
    model: &'a str,
    input: &'a str,
    voice: &'a str,
    response_format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<f64>,
}

struct Speaker<'a> {
    session: &'a Session<'a>,
    attempt: &'a Attempt,
    voice: &'a str,
    format: Format,
    limit: InputLimit,
    /// Whether the audio comes in more than one reply.
    joined: bool,
    /// Whether bare samples become sound for the engine, or are themselves the artifact.
    decodes_pcm: bool,
}

impl<'a> Speaker<'a> {
    /// Asks for each passage while the one before is still being passed on, so that no pause falls between them.
    async fn speak(&self, passages: &[&str]) -> Result<(), ProviderError> {
        let (first, rest) = passages.split_first().expect("there is a passage to speak");
        let (mut reply, format) = self.ask(first, self.format).await?;
        for passage in rest {
            // What has arrived is played to its end, even if the next request fails.
            let next = async { Ok(self.ask(passage, format).await) };
            let ((), next) = tokio::try_join!(self.pass_on(reply, format), next)?;
            (reply, _) = next?;
        }
        self.pass_on(reply, format).await
    }

    /// Returns the reply with the format that the server agreed to.
    async fn ask(
        &self,
        input: &str,
        mut format: Format,
    ) -> Result<(Reply<'a>, Format), ProviderError> {
        loop {
            let model = &self.session.server.model;
            let speed = self.attempt.control(ControlId::SpeechSpeakingRate);
            let request =
                SpeechRequest { model, input, voice: self.voice, response_format: format, speed };
            let reply = self.session.post(Endpoint::Speech, &request).await?;
            if reply.status().is_success() {
                return Ok((reply, format));
            }
            let rejection = reply.read_error().await;
            // Not every server has both WAV and PCM (OpenRouter has no WAV), and either will do for the other.
            if !(self.decodes_pcm
                && format == self.format
                && rejection.rejects_field("response_format"))
            {
                return Err(rejection.into_error(self.session));
            }
            format = if format == Format::Wav { Format::Pcm } else { Format::Wav };
        }
    }

    /// Hands the reply to the engine as what it really is. The engine refuses a format that was not asked for.
    async fn pass_on(&self, mut reply: Reply<'_>, asked: Format) -> Result<(), ProviderError> {
        let content_type = reply.content_type();
        let Some(format) =
            Format::identify(reply.peek(SIGNATURE_BYTES).await?, &content_type, asked)
        else {
            return Err(reply.into_error().await);
        };
        let has_audio = match format {
            Format::Wav => self.decode(reply, Decoder::wav()).await?,
            Format::Pcm if self.decodes_pcm => {
                self.decode(reply, Decoder::pcm(&content_type)).await?
            }
            Format::Opus | Format::Flac if self.joined => return Err(unjoinable(self.limit)),
            Format::Mp3 | Format::Opus | Format::Aac | Format::Flac | Format::Pcm => {
                self.copy(reply, format).await?
            }
        };
        if has_audio {
            Ok(())
        } else {
            Err(ProviderError::unavailable(format!("{} sent no audio", self.session.address())))
        }
    }

    /// Returns whether there was any sound.
    async fn decode(
        &self,
        mut reply: Reply<'_>,
        mut decoder: Decoder,
    ) -> Result<bool, ProviderError> {
        let mut has_audio = false;
        while let Some(bytes) = reply.next().await? {
            for audio in decoder.push(&bytes)? {
                has_audio = true;
                self.attempt.audio(audio).await;
            }
        }
        for audio in decoder.finish()? {
            has_audio = true;
            self.attempt.audio(audio).await;
        }
        Ok(has_audio)
    }

    /// Returns whether there were any bytes.
    async fn copy(&self, mut reply: Reply<'_>, format: Format) -> Result<bool, ProviderError> {
        let accepted = format.media_types().find(|media_type| self.attempt.accepts(media_type));
        let media_type = accepted.or(format.media_types().next()).expect("every format is offered");
        let mut has_audio = false;
        while let Some(bytes) = reply.next().await? {
            has_audio |= !bytes.is_empty();
            self.attempt.media(media_type, bytes).await;
        }
        Ok(has_audio)
    }
}
