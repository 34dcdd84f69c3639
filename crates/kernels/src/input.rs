//! The activations that a matrix is multiplied with, quantized to 8 bits for the quantized types.

use bytemuck::cast;
use rayon::prelude::*;

use crate::simd::{Kernel, LANES, Processor, Simd};
use crate::unpack::{GROUP, RUNS};

/// A thread rounds at least this many groups, which outweighs the cost of scheduling.
const MIN_GROUPS: usize = 512;

/// One row of numbers for each token.
pub struct Input<'a> {
    pub(crate) numbers: &'a [f32],
    pub(crate) columns: usize,
    /// The first group of every token, then the second: the order in which a band needs them.
    pub(crate) rounded: Vec<Rounded>,
}

/// 32 of a token's inputs, each of which is `scale` times a signed byte.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rounded {
    pub(crate) runs: [i32; RUNS],
    pub(crate) scale: f32,
    /// Their sum after rounding, which is what a weight's offset is multiplied with.
    pub(crate) sum: f32,
    /// The same for the first 16 and for the others.
    pub(crate) half_sums: [f32; 2],
}

impl<'a> Input<'a> {
    /// `numbers` has whole rows of `columns`.
    pub fn new(processor: Processor, numbers: &'a [f32], columns: usize) -> Self {
        assert!(numbers.len().is_multiple_of(columns), "the input has whole rows");
        // No quantized matrix has rows of any other length.
        let groups = if columns.is_multiple_of(GROUP) { columns / GROUP } else { 0 };
        let tokens = (numbers.len() / columns).max(1);
        let mut rounded = vec![Rounded::default(); groups * tokens];
        let step = MIN_GROUPS.div_ceil(tokens);
        rounded.par_chunks_mut(step * tokens).enumerate().for_each(|(index, rounded)| {
            processor.run(Round { numbers, columns, first_group: index * step, rounded });
        });
        Self { numbers, columns, rounded }
    }

    pub(crate) fn tokens(&self) -> usize {
        self.numbers.len() / self.columns
    }
}

struct Round<'a> {
    numbers: &'a [f32],
    columns: usize,
    first_group: usize,
    rounded: &'a mut [Rounded],
}

impl Kernel for Round<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let tokens = self.numbers.len() / self.columns;
        for (token, row) in self.numbers.chunks_exact(self.columns).enumerate() {
            let groups = &row.as_chunks::<GROUP>().0[self.first_group..];
            for (rounded, numbers) in self.rounded.chunks_exact_mut(tokens).zip(groups) {
                rounded[token] = round(simd, numbers);
            }
        }
    }
}

/// Adding this to a small number leaves it, rounded, in the low bits of the sum.
pub(crate) const ROUNDER: f32 = (3 << 22) as f32;

#[inline(always)]
fn round<S: Simd>(simd: S, numbers: &[f32; GROUP]) -> Rounded {
    // Without their signs, floats are ordered like their bits.
    let mut largest = 0;
    for number in numbers {
        largest = number.abs().to_bits().max(largest);
    }
    let largest = f32::from_bits(largest);
    let (scale, inverse) = (largest / 127.0, simd.splat(127.0 / largest.max(1e-30)));
    let (mut bytes, mut sums) = ([[0; LANES]; 2], [0; 2]);
    for (half, numbers) in numbers.as_chunks().0.iter().enumerate() {
        let raised = simd.lanes(simd.mul_add(simd.floats(numbers), inverse, simd.splat(ROUNDER)));
        for (byte, raised) in bytes[half].iter_mut().zip(raised) {
            *byte = raised.to_bits() as i8;
            sums[half] += i32::from(*byte);
        }
    }
    Rounded {
        runs: cast::<_, [[u8; 4]; RUNS]>(bytes).map(i32::from_le_bytes),
        scale,
        sum: (sums[0] + sums[1]) as f32 * scale,
        half_sums: [sums[0] as f32 * scale, sums[1] as f32 * scale],
    }
}
