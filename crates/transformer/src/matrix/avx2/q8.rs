//! Tiles of Q8_0: signed bytes, with a scale for each row.

use std::arch::x86_64::__m256;
use std::array;

use pulp::cast;
use pulp::x86::V3;

use super::formats::half;
use super::{BLOCK, Block, ROWS, RUNS, Tile};

#[derive(Clone)]
#[repr(align(32))]
pub(super) struct Q8 {
    scales: [f32; ROWS],
    runs: [[[i8; 4]; ROWS]; RUNS],
}

/// A block is a half-precision scale, and then the numbers.
pub(super) fn group(block: &[u8]) -> (f32, [i8; BLOCK]) {
    let numbers = &block[2..][..BLOCK];
    (half(block, 0), array::from_fn(|index| numbers[index].cast_signed()))
}

impl Tile for Q8 {
    type Group = (f32, [i8; BLOCK]);

    const ZERO: Self = Self { scales: [0.0; ROWS], runs: [[[0; 4]; ROWS]; RUNS] };

    fn set(&mut self, row: usize, (scale, numbers): Self::Group) {
        self.scales[row] = scale;
        self.runs.iter_mut().zip(numbers.as_chunks().0).for_each(|(run, four)| run[row] = *four);
    }

    fn get(&self, row: usize) -> [f32; BLOCK] {
        array::from_fn(|column| {
            f32::from(self.runs[column / 4][row][column % 4]) * self.scales[row]
        })
    }

    #[inline(always)]
    fn accumulate<const N: usize>(
        &self,
        V3 { avx, avx2, fma, .. }: V3,
        inputs: [&Block; N],
        sums: &mut [__m256; N],
    ) {
        let ones = avx._mm256_set1_epi16(1);
        let mut dots = [avx._mm256_setzero_si256(); N];
        for (run, weights) in self.runs.iter().enumerate() {
            // The multiplication wants one side unsigned, so the weights hand their signs over.
            let magnitudes = avx2._mm256_abs_epi8(cast(*weights));
            for token in 0..N {
                let input = avx._mm256_set1_epi32(inputs[token].runs[run]);
                let pairs = avx2
                    ._mm256_maddubs_epi16(magnitudes, avx2._mm256_sign_epi8(input, cast(*weights)));
                dots[token] =
                    avx2._mm256_add_epi32(dots[token], avx2._mm256_madd_epi16(pairs, ones));
            }
        }
        for token in 0..N {
            let scales =
                avx._mm256_mul_ps(cast(self.scales), avx._mm256_set1_ps(inputs[token].scale));
            sums[token] =
                fma._mm256_fmadd_ps(avx._mm256_cvtepi32_ps(dots[token]), scales, sums[token]);
        }
    }
}
