//! Matrices that are not quantized. Sums are taken in `f32`, since Gemma's activations overflow `f16`.

use candle_core::quantized::GgmlDType;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Kernel;
use crate::{Error, Token};

/// How many sums are kept side by side, in vector registers.
const LANES: usize = 32;
/// A thread takes at least this many weights, so that taking them is worth the while.
const MIN_WEIGHTS: usize = 1 << 15;

pub(super) struct Floats {
    numbers: Numbers,
    rows: usize,
    columns: usize,
}

enum Numbers {
    F32(Vec<f32>),
    F16(Vec<f16>),
    Bf16(Vec<bf16>),
}

impl Floats {
    /// `None` for a quantized type.
    pub(super) fn new(kind: GgmlDType, bytes: &[u8], columns: usize) -> Option<Self> {
        fn read<T, const N: usize>(bytes: &[u8], number: fn([u8; N]) -> T) -> Vec<T> {
            bytes.as_chunks().0.iter().copied().map(number).collect()
        }
        let numbers = if kind == GgmlDType::F32 {
            Numbers::F32(read(bytes, f32::from_le_bytes))
        } else if kind == GgmlDType::F16 {
            Numbers::F16(read(bytes, f16::from_le_bytes))
        } else if kind == GgmlDType::BF16 {
            Numbers::Bf16(read(bytes, bf16::from_le_bytes))
        } else {
            return None;
        };
        Some(Self { numbers, rows: bytes.len() / kind.type_size() / columns, columns })
    }

    fn widen(&self, row: usize, into: &mut [f32]) {
        let range = row * self.columns..(row + 1) * self.columns;
        match &self.numbers {
            Numbers::F32(numbers) => into.copy_from_slice(&numbers[range]),
            Numbers::F16(numbers) => numbers[range].convert_to_f32_slice(into),
            Numbers::Bf16(numbers) => numbers[range].convert_to_f32_slice(into),
        }
    }
}

impl Kernel for Floats {
    fn rows(&self, rows: &[Token]) -> Result<Vec<f32>, Error> {
        let mut numbers = vec![0.0; rows.len() * self.columns];
        for (&row, into) in rows.iter().zip(numbers.chunks_exact_mut(self.columns)) {
            self.widen(row as usize, into);
        }
        Ok(numbers)
    }

    fn multiply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        let (tokens, processor) = (inputs.len() / self.columns, pulp::Arch::new());
        let mut sums = vec![0.0; self.rows * tokens];
        let jobs = sums
            .par_chunks_mut(tokens)
            .enumerate()
            .with_min_len(MIN_WEIGHTS.div_ceil(self.columns));
        jobs.for_each_init(
            || vec![0.0; self.columns],
            |weights, (row, sums)| {
                self.widen(row, weights);
                processor.dispatch(Row { weights, inputs, sums });
            },
        );
        Ok((0..tokens).flat_map(|token| sums[token..].iter().step_by(tokens).copied()).collect())
    }
}

/// One row times every token's input.
struct Row<'a> {
    weights: &'a [f32],
    inputs: &'a [f32],
    sums: &'a mut [f32],
}

impl WithSimd for Row<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let (weights, last_weights) = self.weights.as_chunks::<LANES>();
        for (sum, input) in self.sums.iter_mut().zip(self.inputs.chunks_exact(self.weights.len())) {
            let (input, last_inputs) = input.as_chunks::<LANES>();
            let mut lanes = [0.0; LANES];
            for (weights, input) in weights.iter().zip(input) {
                for lane in 0..LANES {
                    lanes[lane] += weights[lane] * input[lane];
                }
            }
            let rest = last_weights.iter().zip(last_inputs).map(|(weight, input)| weight * input);
            *sum = lanes.into_iter().chain(rest).sum();
        }
    }
}
