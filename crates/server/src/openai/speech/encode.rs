//! Samples as the bytes of a streamed reply.

use nearside_audio::Resampler;
use nearside_engine::AudioFormat;

/// OpenAI's `pcm` has no header, so clients take it to be mono at this rate.
const PCM_RATE: u32 = 24_000;

#[derive(Clone, Copy)]
pub(super) enum Container {
    Wav,
    Pcm,
}

impl Container {
    pub(super) fn media_type(self) -> &'static str {
        match self {
            Self::Wav => "audio/wav",
            Self::Pcm => "audio/pcm",
        }
    }
}

pub(super) enum Encoder {
    /// The header, until it has been sent.
    Wav(Vec<u8>),
    Pcm(Box<Resampler>),
}

impl Encoder {
    pub(super) fn new(container: Container, format: AudioFormat) -> Self {
        match container {
            Container::Wav => Self::Wav(format.streamed_wav_header()),
            Container::Pcm => Self::Pcm(Box::new(Resampler::new(format, PCM_RATE))),
        }
    }

    pub(super) fn push(&mut self, samples: &[i16]) -> Vec<u8> {
        match self {
            Self::Wav(header) => [std::mem::take(header), bytes(samples)].concat(),
            Self::Pcm(resampler) => bytes(&resampler.push(samples)),
        }
    }

    pub(super) fn finish(&mut self) -> Vec<u8> {
        match self {
            Self::Wav(header) => std::mem::take(header),
            Self::Pcm(resampler) => bytes(&resampler.finish()),
        }
    }
}

fn bytes(samples: &[i16]) -> Vec<u8> {
    samples.iter().flat_map(|sample| sample.to_le_bytes()).collect()
}
