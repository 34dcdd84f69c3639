//! One-dimensional convolution with the CPU's vector instructions.

use std::array;

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::signal::{Signal, Span};

/// Output channels that are worked on together: two of the widest vectors.
const WIDTH: usize = 32;
/// Moments that are worked on together. With two vectors each, they fit AVX2's 16 registers.
const TILE: usize = 6;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; WIDTH]);

/// The weights of `WIDTH` output channels.
struct Block {
    bias: Lanes,
    /// For each moment that is looked at, its distance from the first and a weight per input channel.
    taps: Vec<(usize, Vec<Lanes>)>,
}

/// The dimensions of a convolution that is centred on the moment it computes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    /// An odd number.
    pub(super) taps: usize,
    pub(super) dilation: usize,
    /// How many moments it makes of one.
    pub(super) upsampling: usize,
}

pub(super) struct Conv {
    pub(super) shape: Shape,
    blocks: Vec<Block>,
}

impl Conv {
    /// `weight` takes the tap, the input channel, which of the upsampled moments, and the output
    /// channel.
    pub(super) fn new(
        shape: Shape,
        bias: &[f32],
        weight: impl Fn(usize, usize, usize, usize) -> f32,
    ) -> Self {
        // Upsampling is a convolution to more channels, which are then read as further moments.
        let columns = shape.outputs * shape.upsampling;
        let block = |first: usize| {
            let lanes = |value: &dyn Fn(usize, usize) -> f32| {
                Lanes(array::from_fn(|lane| match first + lane {
                    column if column < columns => {
                        value(column / shape.outputs, column % shape.outputs)
                    }
                    _ => 0.0,
                }))
            };
            let tap = |tap| -> Vec<_> {
                (0..shape.inputs).map(|i| lanes(&|phase, o| weight(tap, i, phase, o))).collect()
            };
            let taps = (0..shape.taps)
                .map(|index| (index * shape.dilation, tap(index)))
                .filter(|(_, weights)| weights.iter().any(|lanes| lanes.0 != [0.0; WIDTH]));
            Block { bias: lanes(&|_, o| bias[o]), taps: taps.collect() }
        };
        Self { shape, blocks: (0..columns).step_by(WIDTH).map(block).collect() }
    }

    /// The part of the input that `output` depends on.
    pub(super) fn input_span(&self, output: &Span) -> Span {
        let Span { start, end } = self.tiles(output);
        let reach = (self.shape.taps / 2 * self.shape.dilation) as isize;
        start - reach..end + reach
    }

    /// At least `span` of the output.
    pub(super) fn run(&self, input: &Signal, span: &Span) -> Signal {
        let (tiles, factor) = (self.tiles(span), self.shape.upsampling as isize);
        let covered = tiles.start * factor..tiles.end * factor;
        let mut output = Signal::zeros(&covered, self.shape.outputs);
        let input = input.at(&self.input_span(span));
        Kernel { conv: self, input, output: &mut output.values }.dispatch();
        output
    }

    /// The input's moments that `output` lies at, rounded up to whole tiles.
    fn tiles(&self, output: &Span) -> Span {
        let factor = self.shape.upsampling as isize;
        let span = output.start.div_euclid(factor)..(output.end + factor - 1).div_euclid(factor);
        span.start..span.start + span.len().next_multiple_of(TILE) as isize
    }
}

struct Kernel<'a> {
    conv: &'a Conv,
    input: &'a [f32],
    output: &'a mut [f32],
}

impl SimdOp for Kernel<'_> {
    type Output = ();

    // Only what is inlined here is compiled for the instructions that `dispatch` chose.
    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Shape { inputs, outputs, upsampling, .. } = self.conv.shape;
        let columns = outputs * upsampling;
        for (block, first) in self.conv.blocks.iter().zip((0..).step_by(WIDTH)) {
            let width = WIDTH.min(columns - first);
            for (index, rows) in self.output.chunks_exact_mut(TILE * columns).enumerate() {
                let input = &self.input[index * TILE * inputs..];
                let mut sums = [Lanes([0.0; WIDTH]); TILE];
                for lane in (0..width).step_by(2 * isa.f32().len()) {
                    tile(isa, block, lane, input, &mut sums);
                }
                for (row, sum) in rows.chunks_exact_mut(columns).zip(&sums) {
                    row[first..first + width].copy_from_slice(&sum.0[..width]);
                }
            }
        }
    }
}

/// Computes two vectors of channels, from `lane` on, for `TILE` moments.
#[inline(always)]
fn tile<I: Isa>(isa: I, block: &Block, lane: usize, input: &[f32], output: &mut [Lanes; TILE]) {
    let ops = isa.f32();
    let lane = lane.min(WIDTH - 2 * ops.len());
    let mut sums = [ops.load_many::<2>(&block.bias.0[lane..]); TILE];
    for (distance, weights) in &block.taps {
        let channels = weights.len();
        let mut rows = [input; TILE];
        for (moment, row) in rows.iter_mut().enumerate() {
            *row = &input[(distance + moment) * channels..][..channels];
        }
        for channel in 0..channels {
            let [low, high] = ops.load_many::<2>(&weights[channel].0[lane..]);
            for moment in 0..TILE {
                let x = ops.splat(rows[moment][channel]);
                let [a, b] = sums[moment];
                sums[moment] = [ops.mul_add(x, low, a), ops.mul_add(x, high, b)];
            }
        }
    }
    for (row, [low, high]) in output.iter_mut().zip(sums) {
        ops.store(low, &mut row.0[lane..]);
        ops.store(high, &mut row.0[lane + ops.len()..]);
    }
}
