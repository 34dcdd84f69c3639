//! Q8_0 matrix products for x86 processors with AVX2.
//!
//! candle's kernel takes one row and one token at a time, and its threads wait for each other by
//! spinning, which slows to a crawl when another program wants a core. This one takes eight rows and
//! four tokens, and shares the work by stealing.

use std::array;

use pulp::x86::V3;
use pulp::{Simd, WithSimd, cast};
use rayon::prelude::*;

/// The numbers that share a scale.
const BLOCK: usize = 32;
/// A half-precision scale, and then the numbers.
const BLOCK_BYTES: usize = 2 + BLOCK;
/// The rows that share a register.
const ROWS: usize = 8;
/// The tokens that share one reading of the weights.
const TOKENS: usize = 4;
/// A thread takes at least this many tiles, so that taking them is worth the while.
const MIN_TILES: usize = 128;

/// One block from each of `ROWS` rows.
#[derive(Clone, Default)]
#[repr(align(32))]
struct Tile {
    scales: [f32; ROWS],
    /// For each run of four columns, those of every row.
    runs: [[[i8; 4]; ROWS]; BLOCK / 4],
}

/// One block of a token's input.
struct Block {
    scale: f32,
    runs: [i32; BLOCK / 4],
}

pub(super) struct Packed {
    simd: V3,
    tiles: Vec<Tile>,
    rows: usize,
    blocks_per_row: usize,
}

impl Packed {
    /// Rearranges a matrix as GGUF stores it. `None` if the processor is too old.
    pub(super) fn new(q8_0: &[u8], rows: usize, columns: usize) -> Option<Self> {
        let (simd, blocks_per_row) = (V3::try_new()?, columns / BLOCK);
        let mut tiles = vec![Tile::default(); rows.div_ceil(ROWS) * blocks_per_row];
        for (row, blocks) in q8_0.as_chunks::<BLOCK_BYTES>().0.chunks(blocks_per_row).enumerate() {
            for (tile, [low, high, numbers @ ..]) in
                tiles[row / ROWS * blocks_per_row..].iter_mut().zip(blocks)
            {
                tile.scales[row % ROWS] = half::f16::from_le_bytes([*low, *high]).to_f32();
                for (run, bytes) in tile.runs.iter_mut().zip(numbers.as_chunks::<4>().0) {
                    run[row % ROWS] = bytes.map(u8::cast_signed);
                }
            }
        }
        Some(Self { simd, tiles, rows, blocks_per_row })
    }

    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let (tiles, row) =
            (&self.tiles[row / ROWS * self.blocks_per_row..][..self.blocks_per_row], row % ROWS);
        tiles.iter().flat_map(move |tile| {
            tile.runs
                .iter()
                .flat_map(move |run| run[row].map(|number| f32::from(number) * tile.scales[row]))
        })
    }

    /// The product with each token's input, one token after another.
    pub(super) fn multiply(&self, inputs: &[f32]) -> Vec<f32> {
        let (simd, width) = (self.simd, self.blocks_per_row);
        let blocks = &Simd::vectorize(simd, Quantize { simd, inputs });
        let count = blocks.len() / width;

        let mut sums = vec![[0.0; ROWS]; self.rows.div_ceil(ROWS) * count];
        let bands = self.tiles.par_chunks(width).zip(sums.par_chunks_mut(count));
        bands.with_min_len(MIN_TILES.div_ceil(width)).for_each(|(tiles, sums)| {
            Simd::vectorize(simd, Band { simd, tiles, blocks, sums });
        });

        let mut outputs = Vec::with_capacity(self.rows * count + ROWS);
        for token in 0..count {
            sums[token..].iter().step_by(count).for_each(|band| outputs.extend_from_slice(band));
            outputs.truncate(self.rows * (token + 1));
        }
        outputs
    }
}

// Vector instructions are inlined only into a `with_simd`. Inside a closure each would be a call.

struct Quantize<'a> {
    simd: V3,
    inputs: &'a [f32],
}

impl WithSimd for Quantize<'_> {
    type Output = Vec<Block>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<Block> {
        let mut blocks = Vec::with_capacity(self.inputs.len() / BLOCK);
        for numbers in self.inputs.as_chunks().0 {
            blocks.push(quantize(self.simd, numbers));
        }
        blocks
    }
}

/// `ROWS` rows times every token's input.
struct Band<'a> {
    simd: V3,
    tiles: &'a [Tile],
    blocks: &'a [Block],
    sums: &'a mut [[f32; ROWS]],
}

impl WithSimd for Band<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { simd, tiles, blocks, sums } = self;
        let (groups, rest) = sums.as_chunks_mut::<TOKENS>();
        let (grouped, single) = blocks.split_at(groups.len() * TOKENS * tiles.len());
        for (sums, blocks) in groups.iter_mut().zip(grouped.chunks(TOKENS * tiles.len())) {
            *sums = products(simd, tiles, blocks);
        }
        for (sum, blocks) in rest.iter_mut().zip(single.chunks(tiles.len())) {
            [*sum] = products(simd, tiles, blocks);
        }
    }
}

#[inline(always)]
fn quantize(V3 { avx, avx2, .. }: V3, numbers: &[f32; BLOCK]) -> Block {
    // Without their signs, floats are ordered like their bits.
    let largest = f32::from_bits(
        numbers.iter().fold(0, |largest, number| largest.max(number.abs().to_bits())),
    );
    let factor = avx._mm256_set1_ps(127.0 / largest.max(1e-30));
    let mut rounded = [avx._mm256_setzero_si256(); 4];
    for (rounded, numbers) in rounded.iter_mut().zip(numbers.as_chunks::<8>().0) {
        *rounded = avx._mm256_cvtps_epi32(avx._mm256_mul_ps(cast(*numbers), factor));
    }
    let [a, b, c, d] = rounded;
    let bytes =
        avx2._mm256_packs_epi16(avx2._mm256_packs_epi32(a, b), avx2._mm256_packs_epi32(c, d));
    // Packing works on each half of a register, which shuffles the runs.
    let runs = avx2._mm256_permutevar8x32_epi32(bytes, cast([0, 4, 1, 5, 2, 6, 3, 7]));
    Block { scale: largest / 127.0, runs: cast(runs) }
}

/// A band of rows times the inputs of `N` tokens. A token's arithmetic is the same for every `N`.
#[inline(always)]
fn products<const N: usize>(
    V3 { avx, avx2, fma, .. }: V3,
    tiles: &[Tile],
    blocks: &[Block],
) -> [[f32; ROWS]; N] {
    let inputs: [_; N] = array::from_fn(|token| &blocks[token * tiles.len()..][..tiles.len()]);
    let ones = avx._mm256_set1_epi16(1);
    let mut sums = [avx._mm256_setzero_ps(); N];
    for (column, tile) in tiles.iter().enumerate() {
        let mut dots = [avx._mm256_setzero_si256(); N];
        for (run, weights) in tile.runs.iter().enumerate() {
            // The multiplication wants one side unsigned, so the weights hand their signs over.
            let magnitudes = avx2._mm256_abs_epi8(cast(*weights));
            for token in 0..N {
                let input = avx._mm256_set1_epi32(inputs[token][column].runs[run]);
                let pairs = avx2
                    ._mm256_maddubs_epi16(magnitudes, avx2._mm256_sign_epi8(input, cast(*weights)));
                dots[token] =
                    avx2._mm256_add_epi32(dots[token], avx2._mm256_madd_epi16(pairs, ones));
            }
        }
        for token in 0..N {
            let scales = avx
                ._mm256_mul_ps(cast(tile.scales), avx._mm256_set1_ps(inputs[token][column].scale));
            sums[token] =
                fma._mm256_fmadd_ps(avx._mm256_cvtepi32_ps(dots[token]), scales, sums[token]);
        }
    }
    sums.map(cast)
}
