//! Quantized matrix products for x86 processors with AVX2.
//!
//! candle's kernels take one row and one token at a time, and their threads wait for each other by
//! spinning, which slows to a crawl when another program wants a core. These take eight rows and
//! four tokens, and share the work by stealing.
//!
//! On loading, a matrix is cut into *tiles* of 8 rows by 32 columns. Within a tile, four
//! neighbouring columns of all eight rows make a *run*, which fills one register:
//!
//! ```text
//! run k:   r0[4k..4k+4]  r1[4k..4k+4]  …  r7[4k..4k+4]
//! input:    x[4k..4k+4]   x[4k..4k+4]  …   x[4k..4k+4]     one i32, broadcast
//! ```
//!
//! Multiplying bytes and adding neighbours then leaves a sum for each row in a lane of its own, so
//! nothing is ever added across lanes. Inputs are rounded to 8 bits, 32 at a time.

mod formats;
mod narrow;
mod q8;

use std::arch::x86_64::__m256;
use std::array;

use candle_core::quantized::GgmlDType;
use pulp::x86::V3;
use pulp::{Simd, WithSimd, cast};
use rayon::prelude::*;

use self::narrow::{Narrow, TWO_SCALES, WITH_OFFSET};
use super::Kernel;
use crate::{Error, Token};

/// The columns of a tile, and the inputs that share a scale.
const BLOCK: usize = 32;
/// The rows that share a register.
const ROWS: usize = 8;
const RUNS: usize = BLOCK / 4;
/// The tokens that share one reading of the weights.
const TOKENS: usize = 4;
/// A thread takes at least this many tiles, so that taking them is worth the while.
const MIN_TILES: usize = 128;

/// `BLOCK` columns of `ROWS` rows.
trait Tile: Clone + Send + Sync + 'static {
    /// One row's share of a tile.
    type Group;

    const ZERO: Self;

    fn set(&mut self, row: usize, group: Self::Group);

    fn get(&self, row: usize) -> [f32; BLOCK];

    /// Adds its products with `N` tokens' inputs to their sums. A token's arithmetic has to be the
    /// same for every `N`.
    fn accumulate<const N: usize>(&self, simd: V3, inputs: [&Block; N], sums: &mut [__m256; N]);
}

/// `BLOCK` of a token's inputs.
struct Block {
    scale: f32,
    runs: [i32; RUNS],
    /// The sums of the first and of the second half, as they are after rounding.
    sums: [f32; 2],
}

/// Rearranges a matrix as GGUF stores it. `None` for another type, or if the processor is too old.
pub(super) fn pack(
    kind: GgmlDType,
    bytes: &[u8],
    rows: usize,
    columns: usize,
) -> Option<Box<dyn Kernel>> {
    let source = Source { simd: V3::try_new()?, kind, bytes, rows, columns };
    Some(match kind {
        GgmlDType::Q8_0 => source.pack::<q8::Q8>(|block, _| q8::group(block)),
        GgmlDType::Q4_0 => source.pack::<Narrow<0, WITH_OFFSET>>(formats::q4_0),
        GgmlDType::Q4_1 => source.pack::<Narrow<0, WITH_OFFSET>>(formats::q4_1),
        GgmlDType::Q4K => source.pack::<Narrow<0, WITH_OFFSET>>(formats::q4_k),
        GgmlDType::Q5_0 => source.pack::<Narrow<1, WITH_OFFSET>>(formats::q5_0),
        GgmlDType::Q5_1 => source.pack::<Narrow<1, WITH_OFFSET>>(formats::q5_1),
        GgmlDType::Q5K => source.pack::<Narrow<1, WITH_OFFSET>>(formats::q5_k),
        GgmlDType::Q6K => source.pack::<Narrow<2, TWO_SCALES>>(formats::q6_k),
        GgmlDType::F32
        | GgmlDType::F16
        | GgmlDType::BF16
        | GgmlDType::Q8_1
        | GgmlDType::Q2K
        | GgmlDType::Q3K
        | GgmlDType::Q8K => return None,
    })
}

struct Source<'a> {
    simd: V3,
    kind: GgmlDType,
    bytes: &'a [u8],
    rows: usize,
    columns: usize,
}

impl Source<'_> {
    /// `decode` takes one of the type's blocks, and which group of `BLOCK` numbers in it is wanted.
    fn pack<T: Tile>(&self, decode: fn(&[u8], usize) -> T::Group) -> Box<dyn Kernel> {
        let (width, row_bytes) = (self.columns / BLOCK, self.bytes.len() / self.rows);
        let groups = self.kind.block_size() / BLOCK;
        let mut tiles = vec![T::ZERO; self.rows.div_ceil(ROWS) * width];
        let bands = tiles.par_chunks_mut(width).zip(self.bytes.par_chunks(ROWS * row_bytes));
        bands.for_each(|(tiles, bytes)| {
            for (row, bytes) in bytes.chunks_exact(row_bytes).enumerate() {
                let blocks = bytes.chunks_exact(self.kind.type_size());
                for (tiles, block) in tiles.chunks_exact_mut(groups).zip(blocks) {
                    for (group, tile) in tiles.iter_mut().enumerate() {
                        tile.set(row, decode(block, group));
                    }
                }
            }
        });
        Box::new(Packed { simd: self.simd, tiles, rows: self.rows, width })
    }
}

struct Packed<T> {
    simd: V3,
    /// The first band of `ROWS` rows from left to right, then the next.
    tiles: Vec<T>,
    rows: usize,
    /// The tiles in a band.
    width: usize,
}

impl<T: Tile> Kernel for Packed<T> {
    fn rows(&self, rows: &[Token]) -> Result<Vec<f32>, Error> {
        let numbers = rows.iter().map(|&row| row as usize).flat_map(|row| {
            let band = &self.tiles[row / ROWS * self.width..][..self.width];
            band.iter().flat_map(move |tile| tile.get(row % ROWS))
        });
        Ok(numbers.collect())
    }

    fn multiply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        let (simd, width) = (self.simd, self.width);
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
        Ok(outputs)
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
struct Band<'a, T> {
    simd: V3,
    tiles: &'a [T],
    blocks: &'a [Block],
    sums: &'a mut [[f32; ROWS]],
}

impl<T: Tile> WithSimd for Band<'_, T> {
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
    let scale = largest / 127.0;
    let halves: [[i32; BLOCK / 2]; 2] = cast(rounded);
    let sum =
        |half: &[i32]| half.iter().fold(0, |sum: i32, &it| sum.wrapping_add(it)) as f32 * scale;
    Block { scale, runs: cast(runs), sums: [sum(&halves[0]), sum(&halves[1])] }
}

/// A band of rows times the inputs of `N` tokens.
#[inline(always)]
fn products<T: Tile, const N: usize>(simd: V3, tiles: &[T], blocks: &[Block]) -> [[f32; ROWS]; N] {
    let inputs: [_; N] = array::from_fn(|token| &blocks[token * tiles.len()..][..tiles.len()]);
    let mut sums = [simd.avx._mm256_setzero_ps(); N];
    for (column, tile) in tiles.iter().enumerate() {
        tile.accumulate(simd, array::from_fn(|token| &inputs[token][column]), &mut sums);
    }
    sums.map(cast)
}
