//! Why a recording can't be heard.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use nearside_engine::provider::ProviderError;

use super::time::MAX_DURATION;

/// Why a recording can't be heard.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordingError {
    /// It has no bytes, or no sound.
    #[error("the recording is empty: it has no sound")]
    Empty,
    /// It is in none of the formats.
    #[error(
        "the file is no recording in a known format (WAV, MP3, M4A, FLAC, Ogg or WebM), or its start is damaged"
    )]
    Unknown,
    /// Its format is known, but not its codec or a feature that it uses.
    #[error("the recording's codec is not supported ({0}); convert it to WAV, FLAC or MP3")]
    Unsupported(String),
    /// A part of it makes no sense.
    #[error("the recording is damaged: {0}")]
    Damaged(String),
    /// It has less sound than it says.
    #[error(
        "the recording is damaged or cut off: it should play for {:.1} s, and has {:.1} s",
        stated.as_secs_f64(),
        found.as_secs_f64()
    )]
    #[non_exhaustive]
    CutOff {
        /// The length in its header.
        stated: Duration,
        /// The length of its sound.
        found: Duration,
    },
    /// It is longer than [`MAX_DURATION`].
    #[error("the recording is over the limit of {} hours", MAX_DURATION.as_secs() / 3600)]
    TooLong,
    /// The file could not be read.
    #[error("the recording can't be read: {0}")]
    Io(io::Error),
}

impl From<symphonia::core::errors::Error> for RecordingError {
    fn from(error: symphonia::core::errors::Error) -> Self {
        use symphonia::core::errors::Error::{
            DecodeError, IoError, LimitError, ResetRequired, SeekError, Unsupported,
        };
        match error {
            IoError(error) if error.raw_os_error().is_some() => Self::Io(error),
            IoError(ref cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Damaged("the file ends too early".to_owned())
            }
            Unsupported(cause) if cause.contains("no suitable format") => Self::Unknown,
            // An MP4 file's index comes last, so it is what a broken transfer loses.
            Unsupported(cause) if cause.contains("missing") => Self::Damaged(cause.to_owned()),
            Unsupported(cause) => Self::Unsupported(cause.to_owned()),
            DecodeError(cause) => Self::Damaged(cause.to_owned()),
            IoError(_) | SeekError(_) | LimitError(_) | ResetRequired => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Damaged(error.to_string()),
        }
    }
}

/// None of these says anything of the provider's health.
impl From<RecordingError> for ProviderError {
    fn from(error: RecordingError) -> Self {
        let make =
            if matches!(error, RecordingError::TooLong) { Self::too_long } else { Self::mismatch };
        make(error.to_string()).with_source(error)
    }
}

/// The decoders are other people's, and a file can be anything.
pub(super) fn unless_panicked<T>(
    work: impl FnOnce() -> Result<T, RecordingError>,
) -> Result<T, RecordingError> {
    let failed = |_| Err(RecordingError::Damaged("its decoder failed".to_owned()));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(failed)
}
