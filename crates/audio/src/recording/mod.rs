//! Sound files as people have them, decoded a little at a time and cut where nobody speaks.
//!
//! ```text
//! file ─▶ packets ─▶ codec ─▶ mono at 16 kHz ─▶ voice detection ─▶ clips
//! ```
//!
//! The formats are WAV, AIFF, CAF, FLAC, MP3, AAC, MP4, Ogg, Matroska and WebM. The content says
//! which a file is, and not its name. Of a video, the sound is taken.

mod clip;
mod clips;
mod codec;
mod error;
mod packets;
mod samples;
mod time;

use std::time::Duration;

use nearside_engine::provider::Media;

pub use self::clip::Clip;
pub use self::clips::Clips;
use self::codec::Codec;
pub use self::error::RecordingError;
use self::error::unless_panicked;
use self::packets::Packets;
use self::samples::Samples;
pub use self::time::{MAX_DURATION, SAMPLE_RATE, duration};

/// A sound file that has been found whole and readable.
#[derive(Debug, Clone)]
pub struct Recording {
    media: Media,
    duration: Duration,
    extension: &'static str,
}

impl Recording {
    /// Reads through the file without decoding it, which takes about a second for a gigabyte. So a
    /// file that is cut off or too long is refused before any work is spent on its start.
    pub fn open(media: &Media) -> Result<Self, RecordingError> {
        if media.size() == 0 {
            return Err(RecordingError::Empty);
        }
        unless_panicked(|| {
            let packets = Packets::open(media)?;
            let extension = packets.extension();
            Codec::new(&packets.parameters)?;
            Ok(Self { duration: packets.measure(media.size())?, media: media.clone(), extension })
        })
    }

    /// How long it plays.
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// What a file of its format is usually named with, such as `m4a`.
    pub fn extension(&self) -> &'static str {
        self.extension
    }

    /// The stretches in which somebody may speak, none longer than `longest`.
    pub fn clips(&self, longest: Duration) -> Result<Clips, RecordingError> {
        Ok(Clips::new(unless_panicked(|| Samples::open(&self.media))?, longest))
    }
}
