//! Changing the sample rate of sound that arrives in pieces.

use nearside_engine::AudioFormat;
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Async, FixedAsync, Resampler as _, SincInterpolationParameters, WindowFunction};

/// How many samples are resampled at a time, and how many around each one count. Those are
/// counted at the lower of the two rates.
const CHUNK: usize = 1024;
const SINC_LENGTH: usize = 64;

/// Mixes sound down to one channel, and brings it to another sample rate.
pub struct Resampler {
    /// `None` if the rate stays the same.
    filter: Option<Async<f32>>,
    channels: usize,
    /// Input that does not fill a chunk yet.
    pending: Vec<f32>,
}

impl Resampler {
    /// A resampler from `format` to mono at `sample_rate`.
    ///
    /// # Panics
    ///
    /// If either sample rate is 0.
    pub fn new(format: AudioFormat, sample_rate: u32) -> Self {
        let filter = (format.sample_rate() != sample_rate).then(|| {
            let ratio = f64::from(sample_rate) / f64::from(format.sample_rate());
            let sinc =
                SincInterpolationParameters::new(sinc_length(ratio), WindowFunction::Blackman2);
            Async::new_sinc(ratio, 1.0, &sinc, CHUNK, 1, FixedAsync::Input)
                .expect("both sample rates are positive")
        });
        Self { filter, channels: format.channels().into(), pending: Vec::new() }
    }

    /// Takes interleaved samples, and returns the output that is ready.
    pub fn push(&mut self, samples: &[i16]) -> Vec<i16> {
        let mean =
            |frame: &[i16]| frame.iter().copied().map(f32::from).sum::<f32>() / frame.len() as f32;
        let round = |sample: f32| sample.round() as i16;
        let mono = samples.chunks_exact(self.channels).map(mean);
        let Some(filter) = &mut self.filter else { return mono.map(round).collect() };
        self.pending.extend(mono);
        let (chunks, rest) = self.pending.as_chunks::<CHUNK>();
        let output = chunks.iter().flat_map(|chunk| {
            let input = InterleavedSlice::new(&chunk[..], 1, CHUNK).expect("a chunk is whole");
            filter.process(&input, None).expect("the filter takes one chunk").take_data()
        });
        let output = output.map(round).collect();
        self.pending = rest.to_vec();
        output
    }

    /// Pushes silence through, until the last sample has left the filter.
    pub fn finish(&mut self) -> Vec<i16> {
        let Some(filter) = &self.filter else { return Vec::new() };
        let needed = self.pending.len() + sinc_length(filter.resample_ratio());
        self.pending.resize(needed.next_multiple_of(CHUNK), 0.0);
        let surplus = (self.pending.len() - needed) as f64 * filter.resample_ratio();
        let mut output = self.push(&[]);
        // Rounding can make the surplus a little more than a chunk's output.
        output.truncate(output.len().saturating_sub(surplus as usize));
        output
    }
}

fn sinc_length(ratio: f64) -> usize {
    SINC_LENGTH * ratio.recip().round().max(1.0) as usize
}
