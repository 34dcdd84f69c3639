//! Turning WAV files or bare samples into sound as the bytes arrive.
//!
//! A server that speaks sentence by sentence may send a whole file for each, with true sizes or
//! without. So the samples are watched for the start of another file.

use nearside_engine::provider::ProviderError;
use nearside_engine::{Audio, AudioFormat};

use super::wav;
use crate::limits::WAV_HEADER;

/// What OpenAI's `pcm` is, unless the content type says otherwise.
pub(super) const DEFAULT_FORMAT: AudioFormat = AudioFormat::mono(24_000);

#[derive(Debug)]
pub(super) struct Decoder {
    is_wav: bool,
    /// Unknown until a WAV header has been read.
    layout: Option<Layout>,
    /// The header so far, or the start of a frame.
    pending: Vec<u8>,
}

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
    /// Signed, little-endian and at least two bytes wide.
    Integer {
        bytes: usize,
    },
    Float,
}

impl Decoder {
    pub(super) fn wav() -> Self {
        Self { is_wav: true, layout: None, pending: Vec::new() }
    }

    /// For a content type such as `audio/pcm;rate=22050;channels=1`.
    pub(super) fn pcm(content_type: &str) -> Self {
        let parameter =
            |name: &str| content_type.split(';').find_map(|part| part.trim().strip_prefix(name));
        let rate = parameter("rate=")
            .and_then(|rate| rate.parse().ok())
            .unwrap_or(DEFAULT_FORMAT.sample_rate());
        let channels =
            parameter("channels=").and_then(|count| count.parse().ok()).filter(|count| *count > 0);
        let format = AudioFormat::new(rate, channels.unwrap_or(DEFAULT_FORMAT.channels()));
        let layout =
            Layout { format, encoding: Encoding::Integer { bytes: 2 }, left: usize::MAX, due: 0 };
        Self { is_wav: false, layout: Some(layout), pending: Vec::new() }
    }

    /// Takes the next bytes, and returns the frames that they complete.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<Vec<Audio>, ProviderError> {
        self.pending.extend_from_slice(bytes);
        let mut sounds = Vec::new();
        loop {
            let Some(layout) = &mut self.layout else {
                let Some((length, layout)) = wav::read_header(&self.pending)? else {
                    return WAV_HEADER.admit(self.pending.len()).map(|()| sounds);
                };
                self.pending.drain(..length);
                self.layout = Some(layout);
                continue;
            };
            let next = self.is_wav.then(|| wav::find_start(&self.pending)).flatten();
            let (end, is_next) = next.unwrap_or((self.pending.len(), false));
            let (audio, taken) = layout.take(&self.pending[..end]);
            sounds.extend(audio);
            if !is_next {
                self.pending.drain(..taken);
                return Ok(sounds);
            }
            layout.check_whole()?;
            self.pending.drain(..end);
            self.layout = None;
        }
    }

    /// Returns the frames that were held back, or says that the file was cut short.
    pub(super) fn finish(mut self) -> Result<Vec<Audio>, ProviderError> {
        let Some(layout) = &mut self.layout else {
            return if self.pending.is_empty() {
                Ok(Vec::new())
            } else {
                Err(cut_short("within its header"))
            };
        };
        let audio = layout.take(&self.pending).0;
        layout.check_whole().map(|()| Vec::from_iter(audio))
    }
}

impl Layout {
    /// The whole frames in `bytes`, and how many of the bytes are done with.
    fn take(&mut self, bytes: &[u8]) -> (Option<Audio>, usize) {
        let (width, length) = (self.encoding.width(), bytes.len().min(self.left));
        let whole = length - length % (width * usize::from(self.format.channels()));
        let samples = bytes[..whole].chunks_exact(width).map(|it| self.encoding.decode(it));
        let audio = (whole > 0).then(|| Audio::new(self.format, samples.collect()));
        let is_over = length == self.left;
        self.left = if is_over { 0 } else { self.left - whole };
        self.due = self.due.saturating_sub(whole);
        (audio, if is_over { bytes.len() } else { whole })
    }

    fn check_whole(&self) -> Result<(), ProviderError> {
        if self.due == 0 { Ok(()) } else { Err(cut_short("before the length that it declares")) }
    }
}

fn cut_short(place: &str) -> ProviderError {
    ProviderError::unavailable(format!("the server's WAV file ends {place}"))
}

impl Encoding {
    fn width(self) -> usize {
        match self {
            Self::Integer { bytes } => bytes,
            Self::Float => 4,
        }
    }

    fn decode(self, sample: &[u8]) -> i16 {
        match (self, sample) {
            (Self::Float, &[a, b, c, d]) => (f32::from_le_bytes([a, b, c, d]) * 32_768.0) as i16,
            (_, &[.., low, high]) => i16::from_le_bytes([low, high]),
            _ => 0,
        }
    }
}
