//! The sound among a provider's pieces.

use nearside_contracts::{SpeechInput, SpeechOutput, SpeechRequest};

use super::provider::SpeechPiece;
use super::voices;
use crate::attempt::{Delivery, Failure};
use crate::audio::{Audio, AudioFormat};
use crate::provider::TaskType;

pub(super) struct Sound<'a> {
    pub(super) delivery: Delivery<'a, SpeechRequest>,
    /// What spoke, if the provider has said so.
    pub(super) spoken: Option<SpeechOutput>,
}

impl Sound<'_> {
    pub(super) async fn first(&mut self) -> Result<SpeechPiece, Failure> {
        self.next().await?.ok_or_else(|| Failure::mismatch("the provider produced no sound"))
    }

    /// The next piece that has sound in it.
    pub(super) async fn next(&mut self) -> Result<Option<SpeechPiece>, Failure> {
        loop {
            match self.delivery.next().await? {
                Some(SpeechPiece::Spoken(spoken)) => self.spoken = Some(*spoken),
                Some(piece) if !SpeechRequest::is_output(&piece) => {}
                piece => return Ok(piece),
            }
        }
    }

    /// What spoke and how: as the provider says, or else as routing planned.
    pub(super) fn spoken(self, speech: &SpeechInput) -> SpeechOutput {
        let feed = self.delivery.feed;
        let mut spoken = self.spoken.unwrap_or_else(|| voices::spoken(speech, feed.voice.as_ref()));
        spoken.controls = spoken.controls.or_else(|| feed.controls.report());
        spoken
    }
}

/// The samples in a piece, which have to be in the format of those before it.
pub(super) fn samples(piece: SpeechPiece, before: Option<AudioFormat>) -> Result<Audio, Failure> {
    let SpeechPiece::Audio(audio) = piece else {
        return Err(Failure::mismatch("the provider produced encoded sound in place of samples"));
    };
    let format = audio.format();
    if !format.is_usable() || audio.samples().len() % usize::from(format.channels()) != 0 {
        return Err(Failure::mismatch(format!("the provider's samples do not fit {format:?}")));
    }
    if before.is_some_and(|before| before != format) {
        return Err(Failure::mismatch("the audio format changed within the utterance"));
    }
    Ok(audio)
}
