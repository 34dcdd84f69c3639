//! Products of floats: what attention is made of, and what a matrix that is not quantized needs.
//!
//! A *panel* is a series of vectors. For each row of scalars, and each panel, this computes
//!
//! ```text
//! sum += scalar[0] · vector[0] + scalar[1] · vector[1] + …
//! ```
//!
//! from left to right in `f32`. As many rows and panels as the registers hold are done at once, so
//! that each number that is loaded serves several sums.

use std::ops::Range;

use bytemuck::{Pod, cast};

use crate::simd::{Halves, Lanes, Simd, Words};

/// The most rows that are done at once.
pub(crate) const ROWS: usize = 6;

/// A type of floating-point number in memory.
pub(crate) trait Number {
    type Vector: Pod + Sync;

    fn load<S: Simd>(simd: S, vector: &Self::Vector) -> S::Floats;
}

pub(crate) struct F32;
pub(crate) struct F16;
pub(crate) struct Bf16;

impl Number for F32 {
    type Vector = Words;

    #[inline(always)]
    fn load<S: Simd>(simd: S, vector: &Words) -> S::Floats {
        simd.with_bits(simd.ints(vector))
    }
}

impl Number for F16 {
    type Vector = Halves;

    #[inline(always)]
    fn load<S: Simd>(simd: S, vector: &Halves) -> S::Floats {
        simd.widen_f16(cast(*vector))
    }
}

impl Number for Bf16 {
    type Vector = Halves;

    #[inline(always)]
    fn load<S: Simd>(simd: S, vector: &Halves) -> S::Floats {
        simd.widen_bf16(cast(*vector))
    }
}

/// Panels of one length, one after another.
pub(crate) struct Panels<'a, N: Number> {
    pub(crate) vectors: &'a [N::Vector],
    pub(crate) length: usize,
    pub(crate) count: usize,
    /// The part of each panel, and of each row of scalars, that counts.
    pub(crate) used: Range<usize>,
    /// How many bytes after each vector, modulo the address space, lies the one to prefetch.
    pub(crate) ahead: usize,
}

impl<N: Number> Panels<'_, N> {
    /// `scalars` has rows as long as a panel, and `sums` has a vector for each row and panel.
    #[inline(always)]
    pub(crate) fn accumulate<S: Simd>(&self, simd: S, mut scalars: &[f32], mut sums: &mut [Lanes]) {
        while !sums.is_empty() {
            let rows = match sums.len() / self.count {
                ROWS.. if S::ACCUMULATORS >= ROWS => self.rows::<S, ROWS>(simd, scalars, sums),
                4.. if S::ACCUMULATORS >= 4 => self.rows::<S, 4>(simd, scalars, sums),
                2.. => self.rows::<S, 2>(simd, scalars, sums),
                _ => self.rows::<S, 1>(simd, scalars, sums),
            };
            (scalars, sums) = (&scalars[rows * self.length..], &mut sums[rows * self.count..]);
        }
    }

    /// Does the first `R` rows, and returns `R`.
    #[inline(always)]
    fn rows<S: Simd, const R: usize>(&self, simd: S, scalars: &[f32], sums: &mut [Lanes]) -> usize {
        let mut first = 0;
        while first < self.count {
            first += match self.count - first {
                4.. if 4 * R <= S::ACCUMULATORS => self.tile::<S, R, 4>(simd, first, scalars, sums),
                2.. if 2 * R <= S::ACCUMULATORS => self.tile::<S, R, 2>(simd, first, scalars, sums),
                _ => self.tile::<S, R, 1>(simd, first, scalars, sums),
            };
        }
        R
    }

    /// Does `R` rows with the `P` panels from `first`, and returns `P`.
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const P: usize>(
        &self,
        simd: S,
        first: usize,
        scalars: &[f32],
        sums: &mut [Lanes],
    ) -> usize {
        let (start, steps) = (self.used.start, self.used.len());
        let (mut rows, mut panels) = ([&scalars[..0]; R], [&self.vectors[..0]; P]);
        let mut registers = [[simd.splat(0.0); P]; R];
        for row in 0..R {
            rows[row] = &scalars[row * self.length + start..][..steps];
            for panel in 0..P {
                registers[row][panel] = simd.floats(&sums[row * self.count + first + panel]);
            }
        }
        for (panel, vectors) in panels.iter_mut().enumerate() {
            *vectors = &self.vectors[(first + panel) * self.length + start..][..steps];
        }
        for step in 0..steps {
            for panel in 0..P {
                let vector = &panels[panel][step];
                simd.prefetch(std::ptr::from_ref(vector).cast::<u8>().wrapping_add(self.ahead));
                let vector = N::load(simd, vector);
                for row in 0..R {
                    let scalar = simd.splat(rows[row][step]);
                    registers[row][panel] = simd.mul_add(scalar, vector, registers[row][panel]);
                }
            }
        }
        for row in 0..R {
            for panel in 0..P {
                sums[row * self.count + first + panel] = simd.lanes(registers[row][panel]);
            }
        }
        P
    }
}
