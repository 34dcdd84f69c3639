//! A convolution of each channel over its last few tokens.

use nearside_kernels::convolve;

use crate::Error;
use crate::network::batch::Batch;
use crate::network::load::Loader;

pub(super) struct Convolution {
    /// A row for each tap, where the file has one for each channel.
    taps: Vec<f32>,
    bias: Vec<f32>,
}

impl Convolution {
    pub(super) fn load(loader: &mut Loader<'_>, name: &str) -> Result<Self, Error> {
        let sizes = loader.model.recurrence();
        let (channels, count) = (sizes.channels(), sizes.taps);
        let stored = loader.weights_of(name, &[channels, count])?;
        let taps =
            (0..count).flat_map(|tap| stored.iter().skip(tap).step_by(count)).copied().collect();
        Ok(Self { taps, bias: loader.bias(name, channels)?.unwrap_or(vec![0.0; channels]) })
    }

    pub(super) fn apply(&self, batch: &mut Batch<'_, '_>, layer: usize, mut rows: &mut [f32]) {
        for chunk in &mut *batch.chunks {
            let own;
            (own, rows) = rows.split_at_mut(chunk.tokens.len() * self.bias.len());
            let [history, _] = chunk.cache.state(batch.model, layer);
            convolve(batch.weights.processor(), [&self.taps, &self.bias], history, own);
        }
    }
}
