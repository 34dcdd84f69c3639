//! Why a voice can't speak.

use std::io;
use std::path::PathBuf;

use nearside_audio::EspeakError;
use nearside_engine::provider::ProviderError;

/// A mistake in the list of voices that a provider was given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("voice {voice:?}: {cause}")]
pub struct VoiceError {
    pub(crate) voice: String,
    pub(crate) cause: String,
}

/// Why a voice failed. Each message follows the voice's id.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{} can't be used as a Piper voice: {cause}", path.display())]
    Invalid { path: PathBuf, cause: String },
    #[error("{0}")]
    Unsupported(String),
    #[error("the language needs espeak-ng: {0}")]
    Espeak(#[from] EspeakError),
    #[error("the files are not on this device: prepare the voice, with downloads allowed")]
    NotDownloaded,
    #[error("a part of the text has no phonemes that the model knows")]
    Unpronounceable,
    /// From checking the text, or from encoding the sound.
    #[error(transparent)]
    Provider(#[from] ProviderError),
    #[error("the model failed: {0}")]
    Inference(String),
    #[error(transparent)]
    Store(#[from] nearside_models::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    pub(crate) fn describe(&self, voice: &str) -> String {
        format!("voice {voice}: {self}")
    }

    pub(crate) fn into_provider_error(self, voice: &str) -> ProviderError {
        let message = self.describe(voice);
        match self {
            Self::Provider(error) => error,
            Self::Unpronounceable => ProviderError::mismatch(message),
            Self::Inference(_) => ProviderError::internal(message),
            Self::Store(error) => {
                ProviderError::unavailable(message).with_retryable(error.is_retryable())
            }
            Self::Invalid { .. }
            | Self::Unsupported(_)
            | Self::Espeak(_)
            | Self::NotDownloaded
            | Self::Io(_) => ProviderError::unavailable(message).with_retryable(false),
        }
    }
}
