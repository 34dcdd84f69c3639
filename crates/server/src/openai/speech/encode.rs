//! Samples as the bytes of a reply.

use nearside_engine::AudioFormat;
use nearside_engine::host::HostError;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler, SincInterpolationParameters, WindowFunction};

/// OpenAI's `pcm` has no header, so clients take it to be this.
const PCM: AudioFormat = AudioFormat::mono(24_000);
/// How many samples are resampled at a time, and how many around each one count.
const CHUNK: usize = 1024;
const SINC_LENGTH: usize = 64;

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
    /// The samples as they are, after whatever is left of a header.
    Direct(Vec<u8>),
    Resampled(Box<Resampling>),
}

impl Encoder {
    pub(super) fn new(container: Container, format: AudioFormat) -> Result<Self, HostError> {
        Ok(match container {
            Container::Wav => Self::Direct(format.streamed_wav_header()),
            Container::Pcm if format == PCM => Self::Direct(Vec::new()),
            Container::Pcm => Self::Resampled(Box::new(Resampling::new(format)?)),
        })
    }

    pub(super) fn push(&mut self, samples: &[i16]) -> Result<Vec<u8>, HostError> {
        match self {
            Self::Direct(header) => {
                let mut bytes = std::mem::take(header);
                bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes()));
                Ok(bytes)
            }
            Self::Resampled(resampling) => resampling.push(samples),
        }
    }

    pub(super) fn finish(&mut self) -> Result<Vec<u8>, HostError> {
        match self {
            Self::Direct(header) => Ok(std::mem::take(header)),
            Self::Resampled(resampling) => resampling.finish(),
        }
    }
}

/// Mixes sound down to one channel, and brings it to the rate of [`PCM`].
pub(super) struct Resampling {
    resampler: Async<f32>,
    channels: usize,
    /// Input that does not fill a chunk yet.
    pending: Vec<f32>,
}

impl Resampling {
    fn new(format: AudioFormat) -> Result<Self, HostError> {
        let ratio = f64::from(PCM.sample_rate()) / f64::from(format.sample_rate());
        let filter = SincInterpolationParameters::new(SINC_LENGTH, WindowFunction::Blackman2);
        let resampler = Async::new_sinc(ratio, 1.0, &filter, CHUNK, 1, FixedAsync::Input)?;
        Ok(Self { resampler, channels: format.channels().into(), pending: Vec::new() })
    }

    fn push(&mut self, samples: &[i16]) -> Result<Vec<u8>, HostError> {
        let mean =
            |frame: &[i16]| frame.iter().copied().map(f32::from).sum::<f32>() / frame.len() as f32;
        self.pending.extend(samples.chunks_exact(self.channels).map(mean));
        let mut bytes = Vec::new();
        let (chunks, rest) = self.pending.as_chunks::<CHUNK>();
        for chunk in chunks {
            let output =
                self.resampler.process(&InterleavedSlice::new(&chunk[..], 1, CHUNK)?, None)?;
            bytes.extend(
                output.take_data().into_iter().flat_map(|it| (it.round() as i16).to_le_bytes()),
            );
        }
        self.pending = rest.to_vec();
        Ok(bytes)
    }

    /// Pushes silence through, until the last sample has left the filter.
    fn finish(&mut self) -> Result<Vec<u8>, HostError> {
        let needed = self.pending.len() + SINC_LENGTH;
        self.pending.resize(needed.next_multiple_of(CHUNK), 0.0);
        let surplus = (self.pending.len() - needed) as f64 * self.resampler.resample_ratio();
        let mut bytes = self.push(&[])?;
        bytes.truncate(bytes.len().saturating_sub(2 * surplus as usize));
        Ok(bytes)
    }
}
