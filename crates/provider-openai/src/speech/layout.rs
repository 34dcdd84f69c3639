//! How samples are laid out in a file, and how many of them are to come.

use nearside_engine::provider::ProviderError;
use nearside_engine::{Audio, AudioFormat};

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) format: AudioFormat,
    pub(super) encoding: Encoding,
    /// How many more bytes are samples, at most.
    pub(super) left: usize,
    /// How many more have to come, or the file was cut short.
    pub(super) due: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Encoding {
    /// Signed, little-endian and this many bytes wide.
    Integer(usize),
    Float,
}

impl Layout {
    /// The whole frames in `bytes`, and how many of the bytes are done with.
    pub(super) fn take(&mut self, bytes: &[u8]) -> (Option<Audio>, usize) {
        let (width, length) = (self.encoding.width(), bytes.len().min(self.left));
        let whole = length - length % (width * usize::from(self.format.channels()));
        let samples = bytes[..whole].chunks_exact(width).map(|it| self.encoding.decode(it));
        let audio = (whole > 0).then(|| Audio::new(self.format, samples.collect()));
        let is_over = length == self.left;
        self.left = if is_over { 0 } else { self.left - whole };
        self.due = self.due.saturating_sub(whole);
        (audio, if is_over { bytes.len() } else { whole })
    }

    pub(super) fn check_whole(&self) -> Result<(), ProviderError> {
        if self.due == 0 { Ok(()) } else { Err(cut_short("before the length that it declares")) }
    }
}

pub(super) fn cut_short(position: &str) -> ProviderError {
    ProviderError::unavailable(format!("the server's WAV file ends {position}"))
}

impl Encoding {
    fn width(self) -> usize {
        match self {
            Self::Integer(bytes) => bytes,
            Self::Float => 4,
        }
    }

    fn decode(self, sample: &[u8]) -> i16 {
        match (self, sample) {
            (Self::Float, &[a, b, c, d]) => (f32::from_le_bytes([a, b, c, d]) * 32_768.0) as i16,
            (_, &[.., low, high]) => i16::from_le_bytes([low, high]),
            _ => unreachable!("a sample is at least two bytes wide"),
        }
    }
}
