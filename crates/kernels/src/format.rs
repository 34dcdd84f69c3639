//! GGUF's types of weights, and how a matrix of them is laid out for the kernels.
//!
//! A quantized row is a series of *blocks* of 32 or 256 weights. Each block has one or two `f16`
//! factors, and otherwise whole 32-bit words. On loading, a matrix is cut into *bands* of 16 rows,
//! and the 16 blocks that lie above each other in a band are transposed into one *tile*:
//!
//! ```text
//! file:   row 0: d w0 w1 …    row 1: d w0 w1 …    …    row 15: d w0 w1 …
//! tile:   d of rows 0–15      w0 of rows 0–15     w1 of rows 0–15     …
//! ```
//!
//! So a tile is as large as its blocks were, and one load gives a word of each row in a lane of its
//! own. For a type that is not quantized, a block is one number.

use crate::simd::LANES;

/// A type of tensor, by GGUF's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are GGUF's")]
pub enum Format {
    F32,
    F16,
    Bf16,
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q8_0,
    Q2K,
    Q3K,
    Q4K,
    Q5K,
    Q6K,
    Iq4Nl,
    Iq4Xs,
}

/// What one block holds.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) weights: usize,
    pub(crate) halves: usize,
    pub(crate) words: usize,
    /// Whether the file has the halves after the words.
    ends_in_halves: bool,
}

impl Format {
    /// Every type, with its number in a GGUF file.
    pub const ALL: [(Self, u32); 15] = [
        (Self::F32, 0),
        (Self::F16, 1),
        (Self::Q4_0, 2),
        (Self::Q4_1, 3),
        (Self::Q5_0, 6),
        (Self::Q5_1, 7),
        (Self::Q8_0, 8),
        (Self::Q2K, 10),
        (Self::Q3K, 11),
        (Self::Q4K, 12),
        (Self::Q5K, 13),
        (Self::Q6K, 14),
        (Self::Bf16, 30),
        (Self::Iq4Nl, 20),
        (Self::Iq4Xs, 23),
    ];

    /// How many weights are quantized together. A row has to have a multiple of it.
    pub const fn block_weights(self) -> usize {
        self.block().weights
    }

    /// The bytes that this many weights take, if they are whole blocks. It saturates.
    pub const fn bytes(self, weights: usize) -> usize {
        let Block { weights: per_block, halves, words, .. } = self.block();
        (weights / per_block).saturating_mul(2 * halves + 4 * words)
    }

    pub(crate) const fn block(self) -> Block {
        let (weights, halves, words, ends_in_halves) = match self {
            Self::F32 => (1, 0, 1, false),
            Self::F16 | Self::Bf16 => (1, 1, 0, false),
            Self::Q4_0 | Self::Iq4Nl => (32, 1, 4, false),
            Self::Q4_1 => (32, 2, 4, false),
            Self::Q5_0 => (32, 1, 5, false),
            Self::Q5_1 => (32, 2, 5, false),
            Self::Q8_0 => (32, 1, 8, false),
            Self::Q2K => (256, 2, 20, true),
            Self::Q3K => (256, 1, 27, true),
            Self::Q4K => (256, 2, 35, false),
            Self::Q5K => (256, 2, 43, false),
            Self::Q6K => (256, 1, 52, true),
            Self::Iq4Xs => (256, 2, 33, false),
        };
        Block { weights, halves, words, ends_in_halves }
    }

    /// Transposes at most 16 rows, each of `row_bytes`, into a band.
    pub(crate) fn pack(self, rows: &[u8], row_bytes: usize, band: &mut [u8]) {
        let Block { weights, halves, words, ends_in_halves } = self.block();
        let size = self.bytes(weights);
        let (halves_at, words_at) = if ends_in_halves { (4 * words, 0) } else { (0, 2 * halves) };
        // Levels are unsigned, so Q8_0's are raised by 128.
        let flip = if self == Self::Q8_0 { 0x8080_8080 } else { 0 };
        for (column, tile) in band.chunks_exact_mut(size * LANES).enumerate() {
            let (tile_halves, tile_words) = tile.split_at_mut(2 * halves * LANES);
            let tile_halves = tile_halves.as_chunks_mut::<2>().0.as_chunks_mut::<LANES>().0;
            let tile_words = tile_words.as_chunks_mut::<4>().0.as_chunks_mut::<LANES>().0;
            for (lane, row) in (0..LANES).zip(rows.chunks_exact(row_bytes)) {
                let block = &row[column * size..][..size];
                for (vector, half) in tile_halves.iter_mut().zip(block[halves_at..].as_chunks().0) {
                    vector[lane] = *half;
                }
                for (vector, word) in tile_words.iter_mut().zip(block[words_at..].as_chunks().0) {
                    vector[lane] = (u32::from_le_bytes(*word) ^ flip).to_le_bytes();
                }
            }
            if matches!(self, Self::Q5_0 | Self::Q5_1) {
                tile_words[0].iter_mut().for_each(|word| *word = spread(*word));
            }
        }
    }
}

/// The file has the fifth bit of weight `4k + b` in bit `4k + b` of a word. This moves it to bit `k`
/// of byte `b`, where one shift and one mask give it for four weights.
fn spread(word: [u8; 4]) -> [u8; 4] {
    let bits = u32::from_le_bytes(word);
    [0, 1, 2, 3].map(|byte| {
        // Each step closes half of the gaps.
        let singles = bits >> byte & 0x1111_1111;
        let pairs = (singles | singles >> 3) & 0x0303_0303;
        let fours = (pairs | pairs >> 6) & 0x000f_000f;
        (fours | fours >> 12) as u8
    })
}
