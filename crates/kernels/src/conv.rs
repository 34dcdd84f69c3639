//! One-dimensional convolution, of signals that have all channels of one time step side by side.

use std::array;

use crate::simd::{Kernel, LANES, Lanes, Processor, Simd};

/// The vectors of output channels in a [`Block`].
const VECTORS: usize = 2;
const WIDTH: usize = VECTORS * LANES;
const TILE: usize = Conv1d::TILE;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Channels([Lanes; VECTORS]);

/// The weights of `WIDTH` output channels.
struct Block {
    bias: Channels,
    /// For each tap that is not all zeros, its distance from the first and a weight per input channel.
    taps: Vec<(usize, Vec<Channels>)>,
}

/// A convolution with a stride of 1 and no padding.
pub struct Conv1d {
    inputs: usize,
    outputs: usize,
    blocks: Vec<Block>,
}

impl Conv1d {
    /// The time steps that are computed together. Their sums fit AVX2's 16 registers.
    pub const TILE: usize = 6;

    /// `bias` has a number for each output channel. `weight` takes the tap, the input channel and the
    /// output channel.
    pub fn new(
        inputs: usize,
        taps: usize,
        dilation: usize,
        bias: &[f32],
        weight: impl Fn(usize, usize, usize) -> f32,
    ) -> Self {
        let outputs = bias.len();
        let block = |first: usize| {
            let channels = |value: &dyn Fn(usize) -> f32| {
                let padded = |at| if first + at < outputs { value(first + at) } else { 0.0 };
                Channels(bytemuck::cast(array::from_fn::<_, WIDTH, _>(padded)))
            };
            let tap = |tap| Vec::from_iter((0..inputs).map(|i| channels(&|o| weight(tap, i, o))));
            let taps = (0..taps)
                .map(|index| (index * dilation, tap(index)))
                .filter(|(_, weights)| weights.iter().any(|it| it.0 != [[0.0; LANES]; VECTORS]));
            Block { bias: channels(&|o| bias[o]), taps: taps.collect() }
        };
        Self { inputs, outputs, blocks: (0..outputs).step_by(WIDTH).map(block).collect() }
    }

    /// Fills `output`, which has whole tiles, on this thread. `input` has as many time steps, and
    /// then those that the last tap reaches.
    pub fn apply(&self, processor: Processor, input: &[f32], output: &mut [f32]) {
        assert!(output.len().is_multiple_of(TILE * self.outputs), "the output has whole tiles");
        processor.run(Convolve { conv: self, input, output });
    }
}

struct Convolve<'a> {
    conv: &'a Conv1d,
    input: &'a [f32],
    output: &'a mut [f32],
}

impl Kernel for Convolve<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Conv1d { inputs, outputs, ref blocks } = *self.conv;
        for (block, first) in blocks.iter().zip((0..).step_by(WIDTH)) {
            let width = WIDTH.min(outputs - first);
            for (index, rows) in self.output.chunks_exact_mut(TILE * outputs).enumerate() {
                let input = &self.input[index * TILE * inputs..];
                let mut sums = [block.bias; TILE];
                if S::ACCUMULATORS >= VECTORS * TILE && width > LANES {
                    accumulate::<S, VECTORS>(simd, block, 0, input, &mut sums);
                } else {
                    for vector in 0..width.div_ceil(LANES) {
                        accumulate::<S, 1>(simd, block, vector, input, &mut sums);
                    }
                }
                for (row, sum) in rows.chunks_exact_mut(outputs).zip(&sums) {
                    row[first..first + width].copy_from_slice(&sum.0.as_flattened()[..width]);
                }
            }
        }
    }
}

/// Adds every tap to `N` vectors of a tile's channels, from vector `first` on.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "plain loops are unrolled into registers")]
fn accumulate<S: Simd, const N: usize>(
    simd: S,
    block: &Block,
    first: usize,
    input: &[f32],
    output: &mut [Channels; TILE],
) {
    let mut sums = [[simd.splat(0.0); N]; TILE];
    for vector in 0..N {
        for step in 0..TILE {
            sums[step][vector] = simd.floats(&output[step].0[first + vector]);
        }
    }
    for (distance, weights) in &block.taps {
        let (channels, mut rows) = (weights.len(), [input; TILE]);
        for (step, row) in rows.iter_mut().enumerate() {
            *row = &input[(distance + step) * channels..][..channels];
        }
        for channel in 0..channels {
            for vector in 0..N {
                let weight = simd.floats(&weights[channel].0[first + vector]);
                for step in 0..TILE {
                    let x = simd.splat(rows[step][channel]);
                    sums[step][vector] = simd.mul_add(x, weight, sums[step][vector]);
                }
            }
        }
    }
    for vector in 0..N {
        for step in 0..TILE {
            output[step].0[first + vector] = simd.lanes(sums[step][vector]);
        }
    }
}
