//! Activation functions and normalization.

use rayon::prelude::*;

use crate::input::ROUNDER;
use crate::simd::{Kernel, LANES, Processor, Simd};

/// A thread takes this many numbers at a time, which outweighs the cost of scheduling.
const CHUNK: usize = 1 << 14;

/// What a feed-forward layer's gate goes through.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    /// `x · sigmoid(x)`.
    Silu,
    /// GELU, in its approximation by `tanh`.
    Gelu,
}

/// Replaces each of `gates` with its activation times the same one of `ups`.
pub fn gate(processor: Processor, activation: Activation, gates: &mut [f32], ups: &[f32]) {
    let chunks = gates.par_chunks_mut(CHUNK).zip(ups.par_chunks(CHUNK));
    chunks.for_each(|(gates, ups)| processor.run(Gate { activation, gates, ups }));
}

/// Replaces each number with its activation.
pub fn activate(processor: Processor, activation: Activation, numbers: &mut [f32]) {
    numbers
        .par_chunks_mut(CHUNK)
        .for_each(|gates| processor.run(Gate { activation, gates, ups: &[] }));
}

struct Gate<'a> {
    activation: Activation,
    gates: &'a mut [f32],
    /// Those that are missing count as 1.
    ups: &'a [f32],
}

impl Kernel for Gate<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        // Both are `x · sigmoid(x · (a + b·x²))`, since `(1 + tanh y) / 2 = sigmoid(2y)`.
        const GELU_SLOPE: f32 = 1.595_769_2;
        let (linear, cubic) = match self.activation {
            Activation::Silu => (1.0, 0.0),
            Activation::Gelu => (GELU_SLOPE, GELU_SLOPE * 0.044_715),
        };
        let ((gates, last_gates), (ups, last_ups)) =
            (self.gates.as_chunks_mut(), self.ups.as_chunks());
        let (mut padded_gates, mut padded_ups) = ([0.0; LANES], [1.0; LANES]);
        padded_gates[..last_gates.len()].copy_from_slice(last_gates);
        padded_ups[..last_ups.len()].copy_from_slice(last_ups);
        for (index, gate) in gates.iter_mut().chain([&mut padded_gates]).enumerate() {
            let (x, up) = (simd.floats(gate), simd.floats(ups.get(index).unwrap_or(&padded_ups)));
            let slope = simd.mul_add(simd.mul(x, simd.splat(-cubic)), x, simd.splat(-linear));
            let divisor = simd.add(exp(simd, simd.mul(x, slope)), simd.splat(1.0));
            *gate = simd.lanes(simd.div(simd.mul(x, up), divisor));
        }
        last_gates.copy_from_slice(&padded_gates[..last_gates.len()]);
    }
}

/// `eˣ`, to about 2 parts in 10 million. `x` is held within ±50, so that no product with the result
/// is subnormal, which some processors take a hundred times as long over.
///
/// With `x = n · ln 2 + r`, it is `2ⁿ · eʳ`: `n` goes into the exponent, and `r` is small enough for
/// a short Taylor series.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::Floats) -> S::Floats {
    /// `ln 2` in two parts, the first of which multiplies without rounding.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let (bound, minus) = (simd.splat(-50.0), simd.splat(-1.0));
    let x = simd.max(bound, simd.mul(simd.max(bound, simd.mul(x, minus)), minus));
    let raised = simd.mul_add(x, simd.splat(std::f32::consts::LOG2_E), simd.splat(ROUNDER));
    let n = simd.add(raised, simd.splat(-ROUNDER));
    let r = simd.mul_add(n, simd.splat(-LN_2[1]), simd.mul_add(n, simd.splat(-LN_2[0]), x));
    let mut series = simd.splat(1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = simd.mul_add(series, r, simd.splat(coefficient));
    }
    let exponent =
        simd.add_ints(simd.shift_left(simd.bits(raised), 23), simd.bits(simd.splat(1.0)));
    simd.mul(series, simd.with_bits(exponent))
}

/// Divides each run of as many numbers as there are `weights` by its root mean square, and multiplies
/// it with them.
pub fn rms_norm(numbers: &mut [f32], weights: &[f32], epsilon: f32) {
    let rows =
        numbers.par_chunks_exact_mut(weights.len()).with_min_len(CHUNK.div_ceil(weights.len()));
    rows.for_each(|row| {
        let (vectors, rest) = row.as_chunks::<LANES>();
        let mut squares = [0.0; LANES];
        for vector in vectors {
            squares.iter_mut().zip(vector).for_each(|(sum, x)| *sum += x * x);
        }
        let sum: f32 = squares.into_iter().chain(rest.iter().map(|x| x * x)).sum();
        let scale = (sum / weights.len() as f32 + epsilon).sqrt().recip();
        row.iter_mut().zip(weights).for_each(|(x, weight)| *x = *x * scale * weight);
    });
}

/// Gives each run of as many numbers as there are `weights` a mean of 0 and a variance of 1, then
/// multiplies it with them and adds `biases`. It works on this thread.
pub fn layer_norm(
    processor: Processor,
    numbers: &mut [f32],
    [weights, biases]: [&[f32]; 2],
    epsilon: f32,
) {
    processor.run(LayerNorm { numbers, weights, biases, epsilon });
}

struct LayerNorm<'a> {
    numbers: &'a mut [f32],
    weights: &'a [f32],
    biases: &'a [f32],
    epsilon: f32,
}

impl Kernel for LayerNorm<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let width = self.weights.len();
        for row in self.numbers.chunks_exact_mut(width) {
            let mean = moment::<S, 1>(simd, row, 0.0);
            let scale = (moment::<S, 2>(simd, row, mean) + self.epsilon).sqrt().recip();
            for ((x, weight), bias) in row.iter_mut().zip(self.weights).zip(self.biases) {
                *x = (*x - mean) * scale * weight + bias;
            }
        }
    }
}

/// The mean of the numbers' distances from `centre`, each to the power of 1 or 2.
#[inline(always)]
fn moment<S: Simd, const POWER: i32>(simd: S, numbers: &[f32], centre: f32) -> f32 {
    let (vectors, rest) = numbers.as_chunks();
    let mut sums = simd.splat(0.0);
    for vector in vectors {
        let x = simd.add(simd.floats(vector), simd.splat(-centre));
        sums = if POWER == 1 { simd.add(sums, x) } else { simd.mul_add(x, x, sums) };
    }
    let rest = rest.iter().map(|x| (x - centre).powi(POWER));
    simd.lanes(sums).into_iter().chain(rest).sum::<f32>() / numbers.len() as f32
}
