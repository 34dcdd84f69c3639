//! Speech as its providers see it.

use std::ops::RangeInclusive;

use nearside_contracts::{
    ArtifactDelivery, ControlId, OutputDelivery, ProviderType, SpeechDelivery, SpeechInput,
    SpeechOutput, SpeechRequest, TaskKind, TaskRequest,
};
use nearside_planner::media_type_satisfies;

use crate::audio::Audio;
use crate::provider::{Attempt, Completion, Declaration, TaskType};
use crate::wav;

/// A part of an utterance. An attempt gives either `Audio` in one format, or `Media` of one type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SpeechPiece {
    /// Samples, which the engine plays or packs into a WAV file.
    Audio(Audio),
    /// Bytes of an artifact that is already encoded.
    Media {
        /// Its format, such as `audio/mpeg`.
        media_type: String,
        /// The bytes to append.
        bytes: Vec<u8>,
    },
    /// The voice and language that spoke. Without it, the engine reports the bound voice.
    Spoken(Box<SpeechOutput>),
}

impl TaskType for SpeechRequest {
    const KIND: TaskKind = TaskKind::TextToSpeech;
    const LOOKAHEAD: usize = 2;

    type Piece = SpeechPiece;

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::TextToSpeech(request) = request { Some(request) } else { None }
    }

    fn is_output(piece: &SpeechPiece) -> bool {
        match piece {
            SpeechPiece::Audio(audio) => !audio.samples().is_empty(),
            SpeechPiece::Media { bytes, .. } => !bytes.is_empty(),
            SpeechPiece::Spoken(_) => false,
        }
    }
}

/// For `text_to_speech`.
impl Attempt {
    /// What the request wants spoken.
    pub fn speech(&self) -> Option<&SpeechInput> {
        self.request().speech()
    }

    /// Whether the speech will be played, which needs [`audio`](Self::audio), or kept as a file.
    pub fn delivery(&self) -> Option<&SpeechDelivery> {
        Some(&SpeechRequest::of(self.request())?.delivery)
    }

    /// Whether the request wants an artifact and would take one of this type.
    pub fn accepts(&self, media_type: &str) -> bool {
        matches!(self.delivery(), Some(SpeechDelivery::Artifact(it)) if accepts(it, media_type))
    }

    /// Appends sound, which the engine plays or packs into a WAV file. All pieces of an attempt must
    /// have one format.
    pub async fn audio(&self, audio: Audio) {
        self.send::<SpeechRequest>(SpeechPiece::Audio(audio)).await;
    }

    /// Appends bytes to an artifact that is already encoded, such as `audio/mpeg`. An attempt uses
    /// either this, with one media type, or [`audio`](Self::audio).
    pub async fn media(&self, media_type: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        let (media_type, bytes) = (media_type.into(), bytes.into());
        self.send::<SpeechRequest>(SpeechPiece::Media { media_type, bytes }).await;
    }
}

/// For `text_to_speech`.
impl Completion {
    /// Reports the voice and language that spoke. Without it, the engine reports the bound voice.
    pub fn with_speech(self, speech: SpeechOutput) -> Self {
        self.with_piece::<SpeechRequest>(SpeechPiece::Spoken(Box::new(speech)))
    }
}

/// For `text_to_speech`.
impl Declaration {
    /// Declares a provider of speech, which can be played or kept as `audio/wav`.
    pub fn speech(id: impl Into<String>, placement: ProviderType) -> Self {
        let outputs = [OutputDelivery::Playback, OutputDelivery::Artifact];
        Self::new(id.into(), placement, SpeechRequest::KIND, SpeechRequest::INPUTS, &outputs)
            .media_types([wav::MEDIA_TYPE])
    }

    /// Says that a provider of speech applies a control, for these values. [`Attempt::control`] gives
    /// the one to apply. The engine sees to the volume of playback itself.
    pub fn control(self, id: ControlId, values: RangeInclusive<f64>) -> Self {
        self.with_control(id, values, |task| *task.kind == *SpeechRequest::KIND.as_str())
    }
}

/// Whether a delivery takes an artifact of this type.
pub(super) fn accepts(delivery: &ArtifactDelivery, media_type: &str) -> bool {
    let wanted = delivery.media_types.as_ref();
    wanted.is_none_or(|all| all.iter().any(|wanted| media_type_satisfies(media_type, wanted)))
}
