//! Whisper's encoder: two convolutions over the spectrogram, and then the usual layers.

use nearside_kernels::{Activation, Weights, activate};
use rayon::prelude::*;

use super::config::Config;
use super::mel::{FRAMES, Mel};
use crate::Error;
use crate::block::{Attention, Block, FeedForward, LayerNorm, Loader, Residual, Stack, TILE_ROWS};
use crate::linear::{Linear, add};
use crate::threads::IsCancelled;

const TAPS: usize = 3;

pub(super) struct Encoder {
    mel: Mel,
    convolutions: [Linear; 2],
    positions: Vec<f32>,
    stack: Stack,
    norm: LayerNorm,
}

impl Encoder {
    pub(super) fn load(loader: &mut Loader<'_>, config: &Config) -> Result<Self, Error> {
        let (sizes, width) = (&config.sizes, config.sizes.d_model);
        let blocks = (0..sizes.encoder_layers).map(|index| {
            let layer = format!("model.encoder.layers.{index}");
            let attention = attention(loader, &format!("{layer}.self_attn"), width)?;
            let feed_forward = feed_forward(loader, config, &layer, sizes.encoder_ffn_dim)?;
            Ok(Block { attention, feed_forward, reach: None, rope: None })
        });
        let blocks = blocks.collect::<Result<_, Error>>()?;
        Ok(Self {
            mel: Mel::new(loader, sizes.num_mel_bins),
            convolutions: [
                loader.convolution("model.encoder.conv1", [width, sizes.num_mel_bins, TAPS])?,
                loader.convolution("model.encoder.conv2", [width, width, TAPS])?,
            ],
            positions: loader.numbers("model.encoder.embed_positions.weight", &[FRAMES, width])?,
            stack: Stack { blocks, ropes: Vec::new(), width, heads: sizes.encoder_attention_heads },
            norm: loader.norm("model.encoder.layer_norm", width)?,
        })
    }

    /// A hidden state for each frame of a whole window.
    pub(super) fn forward(
        &self,
        weights: &Weights,
        samples: &[f32],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<f32>, Error> {
        let spectra = self.mel.spectrogram(weights, samples);
        let first = convolve(weights, &self.convolutions[0], &spectra, self.mel.bins, 1);
        let mut hidden = convolve(weights, &self.convolutions[1], &first, self.stack.width, 2);
        add(&mut hidden, &self.positions);
        self.stack.forward(weights, &mut hidden, &[FRAMES], is_cancelled)?;
        self.norm.apply(weights, &mut hidden);
        Ok(hidden)
    }
}

/// Applies a convolution and its activation to every `stride`-th row, with zeros beyond both ends.
fn convolve(
    weights: &Weights,
    taps: &Linear,
    rows: &[f32],
    channels: usize,
    stride: usize,
) -> Vec<f32> {
    let zeros = vec![0.0; channels];
    let padded = [&zeros, rows, &zeros].concat();
    let inputs = Vec::from_iter(padded.windows(TAPS * channels).step_by(stride * channels));
    let tiles = inputs.par_chunks(TILE_ROWS).map(|inputs| {
        let mut output = taps.of(weights, &inputs.concat());
        activate(weights.processor(), Activation::Gelu, &mut output);
        output
    });
    tiles.collect::<Vec<_>>().concat()
}

/// The decoder's layers have the same parts, under the same names.
pub(super) fn attention(
    loader: &mut Loader<'_>,
    name: &str,
    width: usize,
) -> Result<Attention, Error> {
    let mut square = |part| loader.linear(&format!("{name}.{part}_proj"), [width, width]);
    Ok(Attention {
        inputs: [square("q")?, square("k")?, square("v")?],
        output: square("out")?,
        residual: Residual::NormBefore(loader.norm(&format!("{name}_layer_norm"), width)?),
    })
}

pub(super) fn feed_forward(
    loader: &mut Loader<'_>,
    config: &Config,
    layer: &str,
    inner: usize,
) -> Result<FeedForward, Error> {
    let width = config.sizes.d_model;
    Ok(FeedForward {
        residual: Residual::NormBefore(loader.norm(&format!("{layer}.final_layer_norm"), width)?),
        activation: config.activation,
        gate: loader.linear(&format!("{layer}.fc1"), [inner, width])?,
        up: None,
        down: loader.linear(&format!("{layer}.fc2"), [width, inner])?,
    })
}
