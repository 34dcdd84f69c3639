//! Turning WAV files or bare samples into sound as the bytes arrive.
//!
//! A server that speaks sentence by sentence may send a whole file for each, with true sizes or
//! without. So the samples are watched for the start of another file.

use std::num::NonZeroU16;

use mime::Mime;
use nearside_engine::provider::ProviderError;
use nearside_engine::{Audio, AudioFormat};

use super::layout::{Encoding, Layout, cut_short};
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

impl Decoder {
    pub(super) fn wav() -> Self {
        Self { is_wav: true, layout: None, pending: Vec::new() }
    }

    /// For a content type such as `audio/pcm;rate=22050;channels=1`.
    pub(super) fn pcm(content_type: &Mime) -> Self {
        let parameter = |name: &str| Some(content_type.get_param(name)?.as_str());
        let rate = parameter("rate").and_then(|rate| rate.parse().ok());
        let channels = parameter("channels").and_then(|count| count.parse().ok());
        let format = AudioFormat::new(
            rate.unwrap_or(DEFAULT_FORMAT.sample_rate()),
            channels.map_or(DEFAULT_FORMAT.channels(), NonZeroU16::get),
        );
        let layout = Layout { format, encoding: Encoding::Integer(2), left: usize::MAX, due: 0 };
        Self { is_wav: false, layout: Some(layout), pending: Vec::new() }
    }

    /// Takes the next bytes, and returns the frames that they complete.
    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<Vec<Audio>, ProviderError> {
        self.pending.extend_from_slice(bytes);
        let mut sounds = Vec::new();
        loop {
            let Some(layout) = &mut self.layout else {
                let Some((length, layout)) = wav::read_header(&self.pending)? else {
                    return WAV_HEADER.check(self.pending.len()).map(|()| sounds);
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
            let is_whole = self.pending.is_empty();
            return is_whole.then(Vec::new).ok_or_else(|| cut_short("within its header"));
        };
        let audio = layout.take(&self.pending).0;
        layout.check_whole().map(|()| Vec::from_iter(audio))
    }
}
