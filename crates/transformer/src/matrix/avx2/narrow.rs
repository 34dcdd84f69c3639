//! Tiles of 4, 5 or 6 bits a weight, which hold all of GGUF's types of those widths without loss.
//!
//! A weight is an unsigned *level* `q`, and each row of a tile has two factors `a` and `b`:
//!
//! | | Weight | Dot product with inputs `x` |
//! |---|---|---|
//! | `WITH_OFFSET` | `a·q + b` | `a·Σqx + b·Σx` |
//! | `TWO_SCALES` | `a·(q − 32)`, with `b` for the second half | `a·(Σqx − 32·Σx)`, and again with `b` |
//!
//! So the integer work is the same for all, and `Σx` is taken once for each input.

use std::arch::x86_64::{__m256, __m256i};
use std::array;

use pulp::cast;
use pulp::x86::V3;

use super::{BLOCK, Block, ROWS, RUNS, Tile};

pub(super) const WITH_OFFSET: bool = true;
pub(super) const TWO_SCALES: bool = false;
/// The level that means zero with `TWO_SCALES`.
const MIDDLE: f32 = 32.0;

type Register = [[u8; 4]; ROWS];

/// One row's share of a tile.
pub(super) struct Group {
    pub(super) factors: [f32; 2],
    pub(super) levels: [u8; BLOCK],
}

/// `PLANES` is the number of bits beyond four.
#[derive(Clone)]
#[repr(align(32))]
pub(super) struct Narrow<const PLANES: usize, const OFFSET: bool> {
    factors: [[f32; ROWS]; 2],
    /// The low four bits: of an even run in the low half of each byte, of the next in the high half.
    nibbles: [Register; RUNS / 2],
    /// A further bit each. Bit `k` of a byte belongs to run `k`.
    planes: [Register; PLANES],
}

impl<const PLANES: usize, const OFFSET: bool> Narrow<PLANES, OFFSET> {
    /// The levels of a run, one in each byte.
    #[inline(always)]
    fn levels(&self, V3 { avx, avx2, sse2, .. }: V3, run: usize) -> __m256i {
        // Shifts work on 16 bits, and the masks drop what crosses from one byte into the other.
        let shifted = avx2._mm256_srl_epi16(
            cast(self.nibbles[run / 2]),
            sse2._mm_cvtsi32_si128(4 * (run % 2) as i32),
        );
        let mut levels = avx2._mm256_and_si256(shifted, avx._mm256_set1_epi8(0x0f));
        for plane in 0..PLANES {
            let (bits, place) = (cast(self.planes[plane]), 4 + plane);
            let distance = sse2._mm_cvtsi32_si128(place.abs_diff(run) as i32);
            let moved = if run < place {
                avx2._mm256_sll_epi16(bits, distance)
            } else {
                avx2._mm256_srl_epi16(bits, distance)
            };
            let bit = avx2._mm256_and_si256(moved, avx._mm256_set1_epi8(1 << place));
            levels = avx2._mm256_or_si256(levels, bit);
        }
        levels
    }

    /// `Σqx` over the runs of one half, for each token.
    #[inline(always)]
    fn dots<const N: usize>(&self, simd: V3, inputs: [&Block; N], half: usize) -> [__m256i; N] {
        let V3 { avx, avx2, .. } = simd;
        // This many runs fit 16 bits: 2 · 63 · 127 is just under half of them, and 2 · 31 · 127 a quarter.
        let together = if PLANES == 2 { 2 } else { 4 };
        let mut dots = [avx._mm256_setzero_si256(); N];
        for batch in 0..RUNS / 2 / together {
            let mut pairs = [avx._mm256_setzero_si256(); N];
            for step in 0..together {
                let run = half * RUNS / 2 + batch * together + step;
                let levels = self.levels(simd, run);
                for token in 0..N {
                    let input = avx._mm256_set1_epi32(inputs[token].runs[run]);
                    pairs[token] = avx2
                        ._mm256_add_epi16(pairs[token], avx2._mm256_maddubs_epi16(levels, input));
                }
            }
            for token in 0..N {
                let fours = avx2._mm256_madd_epi16(pairs[token], avx._mm256_set1_epi16(1));
                dots[token] = avx2._mm256_add_epi32(dots[token], fours);
            }
        }
        dots
    }
}

impl<const PLANES: usize, const OFFSET: bool> Tile for Narrow<PLANES, OFFSET> {
    type Group = Group;

    const ZERO: Self = Self {
        factors: [[0.0; ROWS]; 2],
        nibbles: [[[0; 4]; ROWS]; RUNS / 2],
        planes: [[[0; 4]; ROWS]; PLANES],
    };

    fn set(&mut self, row: usize, Group { factors, levels }: Group) {
        (self.factors[0][row], self.factors[1][row]) = factors.into();
        // Four levels at a time: no shift below carries a bit out of its byte.
        let runs: [u32; RUNS] = cast(levels);
        for (nibbles, [even, odd]) in self.nibbles.iter_mut().zip(runs.as_chunks().0) {
            nibbles[row] = cast((even & 0x0f0f_0f0f) | (odd & 0x0f0f_0f0f) << 4);
        }
        for (plane, bits) in self.planes.iter_mut().enumerate() {
            let bit = |(run, four): (usize, &u32)| (four >> (4 + plane) & 0x0101_0101) << run;
            bits[row] = cast(runs.iter().enumerate().map(bit).sum::<u32>());
        }
    }

    fn get(&self, row: usize) -> [f32; BLOCK] {
        array::from_fn(|column| {
            let (run, byte) = (column / 4, column % 4);
            let low = self.nibbles[run / 2][row][byte] >> (4 * (run % 2)) & 0x0f;
            let high =
                (0..PLANES).map(|plane| (self.planes[plane][row][byte] >> run & 1) << (4 + plane));
            let level = f32::from(low + high.sum::<u8>());
            if OFFSET {
                self.factors[0][row] * level + self.factors[1][row]
            } else {
                self.factors[2 * column / BLOCK][row] * (level - MIDDLE)
            }
        })
    }

    #[inline(always)]
    fn accumulate<const N: usize>(&self, simd: V3, inputs: [&Block; N], sums: &mut [__m256; N]) {
        let V3 { avx, avx2, fma, .. } = simd;
        let halves = [self.dots(simd, inputs, 0), self.dots(simd, inputs, 1)];
        let factors: [__m256; 2] = cast(self.factors);
        for token in 0..N {
            let (input, sum) = (inputs[token], &mut sums[token]);
            let scale = avx._mm256_set1_ps(input.scale);
            if OFFSET {
                let dot = avx
                    ._mm256_cvtepi32_ps(avx2._mm256_add_epi32(halves[0][token], halves[1][token]));
                let total = avx._mm256_set1_ps(input.sums[0] + input.sums[1]);
                *sum = fma._mm256_fmadd_ps(avx._mm256_mul_ps(dot, scale), factors[0], *sum);
                *sum = fma._mm256_fmadd_ps(total, factors[1], *sum);
            } else {
                for half in 0..2 {
                    let dot = avx._mm256_cvtepi32_ps(halves[half][token]);
                    let middle = avx._mm256_set1_ps(MIDDLE * input.sums[half]);
                    let centred = fma._mm256_fmsub_ps(dot, scale, middle);
                    *sum = fma._mm256_fmadd_ps(centred, factors[half], *sum);
                }
            }
        }
    }
}
