//! From a tile's bits to levels and factors, for 16 rows at once.
//!
//! Every quantized type comes down to `weight = scale · level + offset`, with an unsigned level, and
//! one scale and offset for each 32 weights or each 16. This module is all that the kernels know of
//! the types. Below, `d` and `m` are a block's halves, and the lists say what its words hold.

use bytemuck::cast;

use crate::format::Format;
use crate::simd::{Halves, Simd, Words};

/// The weights of a row that are unpacked together, and the inputs that share a scale.
pub(crate) const GROUP: usize = 32;
/// A *run* is four neighbouring weights, which fill a lane.
pub(crate) const RUNS: usize = GROUP / 4;

/// 32 columns of a band.
pub(crate) struct Group<S: Simd> {
    pub(crate) levels: [S::Ints; RUNS],
    /// For the first 16 columns and for the others.
    pub(crate) factors: [Factors<S>; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Factors<S: Simd> {
    pub(crate) scale: S::Floats,
    pub(crate) offset: S::Floats,
}

/// A quantized type, as a type: each gets kernels of its own.
pub(crate) trait Quantized {
    const FORMAT: Format;
    /// The width of a level.
    const BITS: usize;
    /// Whether the two halves of a group have different factors.
    const IS_SPLIT: bool = false;

    /// The levels of a run in one of a tile's groups.
    fn levels<S: Simd>(tile: Tile<'_, S>, group: usize, run: usize) -> S::Ints;

    /// `part` counts the tile's columns in sixteens.
    fn factors<S: Simd>(tile: Tile<'_, S>, part: usize) -> Factors<S>;

    #[inline(always)]
    fn unpack<S: Simd>(simd: S, bytes: &[u8], group: usize) -> Group<S> {
        let (halves, words) = bytes.split_at(Self::FORMAT.block().halves * size_of::<Halves>());
        let tile = Tile { simd, halves: halves.as_chunks().0, words: words.as_chunks().0 };
        let mut levels = [simd.splat_int(0); RUNS];
        for (run, levels) in levels.iter_mut().enumerate() {
            *levels = Self::levels(tile, group, run);
        }
        let first = Self::factors(tile, 2 * group);
        let second = if Self::IS_SPLIT { Self::factors(tile, 2 * group + 1) } else { first };
        Group { levels, factors: [first, second] }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, S> {
    simd: S,
    halves: &'a [Halves],
    words: &'a [Words],
}

impl<S: Simd> Tile<'_, S> {
    #[inline(always)]
    fn half(self, index: usize) -> S::Floats {
        self.simd.widen_f16(cast(self.halves[index]))
    }

    /// From each of a word's four bytes, `width` bits that start at bit `from`.
    #[inline(always)]
    fn bits(self, word: usize, from: usize, width: usize) -> S::Ints {
        self.masked(word, from, ((1 << width) - 1) * 0x0101_0101)
    }

    /// The same from one byte, counted from the start of `word`.
    #[inline(always)]
    fn field(self, word: usize, byte: usize, from: usize, width: usize) -> S::Ints {
        self.masked(word + byte / 4, byte % 4 * 8 + from, (1 << width) - 1)
    }

    #[inline(always)]
    fn masked(self, word: usize, from: usize, mask: u32) -> S::Ints {
        let simd = self.simd;
        simd.and(simd.shift_right(simd.ints(&self.words[word]), from), simd.splat_int(mask))
    }

    /// Puts `high` above the `width` bits of `low`.
    #[inline(always)]
    fn join(self, low: S::Ints, width: usize, high: S::Ints) -> S::Ints {
        self.simd.xor(low, self.simd.shift_left(high, width))
    }

    /// The factors of `scale · (level − middle)`.
    #[inline(always)]
    fn centred(self, scale: S::Floats, middle: f32) -> Factors<S> {
        Factors { scale, offset: self.simd.mul(scale, self.simd.splat(-middle)) }
    }

    /// The 8-bit levels that nibbles stand for in the IQ4 types. They lie closer together near zero,
    /// where most weights are.
    #[inline(always)]
    fn non_linear(self, nibbles: S::Ints) -> S::Ints {
        const VALUES: [i8; 16] =
            [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];
        let raise = if S::HAS_SIGNED_LEVELS { 0 } else { u128::from_ne_bytes([0x80; 16]) };
        self.simd.look_up(nibbles, cast(cast::<_, u128>(VALUES) ^ raise))
    }

    /// The factors of 8-bit levels, which are raised by 128 unless the processor takes them signed.
    #[inline(always)]
    fn byte_factors(self, scale: S::Floats) -> Factors<S> {
        self.centred(scale, if S::HAS_SIGNED_LEVELS { 0.0 } else { 128.0 })
    }

    /// The factors of `d · scale · level − m · minimum`.
    #[inline(always)]
    fn with_minimum(self, scale: S::Ints, minimum: S::Ints) -> Factors<S> {
        let simd = self.simd;
        let negated = simd.mul(self.half(1), simd.splat(-1.0));
        Factors {
            scale: simd.mul(self.half(0), simd.convert(scale)),
            offset: simd.mul(negated, simd.convert(minimum)),
        }
    }

    /// `d · (scale − middle)`.
    #[inline(always)]
    fn signed_scale(self, scale: S::Ints, middle: i32) -> S::Floats {
        let simd = self.simd;
        let centred = simd.add_ints(scale, simd.splat_int((-middle).cast_unsigned()));
        simd.mul(self.half(0), simd.convert(centred))
    }

    /// The scale and the minimum of Q4_K and Q5_K, which have six bits each. Those of the first four
    /// groups fill the low bits of two words. The last four have their low bits in a third word, and
    /// their high bits in what the first two left free.
    #[inline(always)]
    fn six_bit_factors(self, group: usize) -> Factors<S> {
        if group < 4 {
            return self.with_minimum(self.field(0, group, 0, 6), self.field(1, group, 0, 6));
        }
        let byte = group % 4;
        let scale = self.join(self.field(2, byte, 0, 4), 4, self.field(0, byte, 6, 2));
        self.with_minimum(scale, self.join(self.field(2, byte, 4, 4), 4, self.field(1, byte, 6, 2)))
    }
}

macro_rules! quantized {
    ($($(#[$doc:meta])* $name:ident { bits: $bits:literal, is_split: $is_split:literal,
        levels: |$tile:ident, $group:pat_param, $run:ident| $levels:expr,
        factors: |$same:ident, $part:pat_param| $factors:expr, })*) => {
        $(
            $(#[$doc])*
            pub(crate) struct $name;

            impl Quantized for $name {
                const FORMAT: Format = Format::$name;
                const BITS: usize = $bits;
                const IS_SPLIT: bool = $is_split;

                #[inline(always)]
                fn levels<S: Simd>($tile: Tile<'_, S>, $group: usize, $run: usize) -> S::Ints {
                    $levels
                }

                #[inline(always)]
                fn factors<S: Simd>($same: Tile<'_, S>, $part: usize) -> Factors<S> {
                    $factors
                }
            }
        )*

        /// Calls what `work` does for this format.
        pub(crate) fn with_type(format: Format, work: impl ByType) {
            match format {
                $(Format::$name => work.quantized::<$name>(),)*
                Format::F32 => work.plain::<crate::panel::F32>(),
                Format::F16 => work.plain::<crate::panel::F16>(),
                Format::Bf16 => work.plain::<crate::panel::Bf16>(),
            }
        }
    };
}

/// Work that needs the format at compile time.
pub(crate) trait ByType {
    fn quantized<Q: Quantized>(self);
    fn plain<N: crate::panel::Number>(self);
}

quantized! {
    /// `nibbles[4]`: the first 16 weights are in the low halves of the bytes, the others in the high.
    Q4_0 {
        bits: 4, is_split: false,
        levels: |tile, _, run| tile.bits(run % 4, run / 4 * 4, 4),
        factors: |tile, _| tile.centred(tile.half(0), 8.0),
    }
    /// As Q4_0, and a weight is `d · level + m`.
    Q4_1 {
        bits: 4, is_split: false,
        levels: |tile, _, run| tile.bits(run % 4, run / 4 * 4, 4),
        factors: |tile, _| Factors { scale: tile.half(0), offset: tile.half(1) },
    }
    /// `fifth_bits[1] nibbles[4]`.
    Q5_0 {
        bits: 5, is_split: false,
        levels: |tile, _, run| tile.join(tile.bits(1 + run % 4, run / 4 * 4, 4), 4, tile.bits(0, run, 1)),
        factors: |tile, _| tile.centred(tile.half(0), 16.0),
    }
    /// As Q5_0, and a weight is `d · level + m`.
    Q5_1 {
        bits: 5, is_split: false,
        levels: |tile, _, run| tile.join(tile.bits(1 + run % 4, run / 4 * 4, 4), 4, tile.bits(0, run, 1)),
        factors: |tile, _| Factors { scale: tile.half(0), offset: tile.half(1) },
    }
    /// `bytes[8]`. Where the processor multiplies signed bytes, they get their signs back.
    Q8_0 {
        bits: 8, is_split: false,
        levels: |tile, _, run| {
            let flip = tile.simd.splat_int(if S::HAS_SIGNED_LEVELS { 0x8080_8080 } else { 0 });
            tile.simd.xor(tile.bits(run, 0, 8), flip)
        },
        factors: |tile, _| tile.byte_factors(tile.half(0)),
    }
    /// `factors[4] levels[16]`: a byte of scale and minimum for each 16. Four groups share 8 words.
    Q2K {
        bits: 2, is_split: true,
        levels: |tile, group, run| tile.bits(4 + group / 4 * 8 + run, group % 4 * 2, 2),
        factors: |tile, part| tile.with_minimum(tile.field(0, part, 0, 4), tile.field(0, part, 4, 4)),
    }
    /// `third_bits[8] levels[16] scales[3]`: a signed scale of six bits for each 16, low bits first.
    Q3K {
        bits: 3, is_split: true,
        levels: |tile, group, run| {
            tile.join(tile.bits(8 + group / 4 * 8 + run, group % 4 * 2, 2), 2, tile.bits(run, group, 1))
        },
        factors: |tile, part| {
            let (low, high) = (tile.field(24, part % 8, part / 8 * 4, 4), tile.field(26, part % 4, part / 4 * 2, 2));
            tile.centred(tile.signed_scale(tile.join(low, 4, high), 32), 4.0)
        },
    }
    /// `factors[3] nibbles[32]`. Two groups share 8 words, and the first has the low halves.
    Q4K {
        bits: 4, is_split: false,
        levels: |tile, group, run| tile.bits(3 + group / 2 * 8 + run, group % 2 * 4, 4),
        factors: |tile, part| tile.six_bit_factors(part / 2),
    }
    /// `factors[3] fifth_bits[8] nibbles[32]`. Bit `g` of the fifth bits belongs to group `g`.
    Q5K {
        bits: 5, is_split: false,
        levels: |tile, group, run| {
            tile.join(tile.bits(11 + group / 2 * 8 + run, group % 2 * 4, 4), 4, tile.bits(3 + run, group, 1))
        },
        factors: |tile, part| tile.six_bit_factors(part / 2),
    }
    /// `nibbles[32] high_bits[16] scales[4]`: a signed byte of scale for each 16. Four groups share 16
    /// words of nibbles and 8 of high bits.
    Q6K {
        bits: 6, is_split: true,
        levels: |tile, group, run| {
            let (four, place) = (group / 4, group % 4);
            let low = tile.bits(four * 16 + place % 2 * 8 + run, place / 2 * 4, 4);
            tile.join(low, 4, tile.bits(32 + four * 8 + run, place * 2, 2))
        },
        factors: |tile, part| {
            let raised = tile.simd.xor(tile.field(48, part, 0, 8), tile.simd.splat_int(128));
            tile.centred(tile.signed_scale(raised, 128), 32.0)
        },
    }
    /// As Q4_0, with nibbles that index a table.
    Iq4Nl {
        bits: 8, is_split: false,
        levels: |tile, _, run| tile.non_linear(tile.bits(run % 4, run / 4 * 4, 4)),
        factors: |tile, _| tile.byte_factors(tile.half(0)),
    }
    /// `scales[1] nibbles[32]`, with groups as in IQ4_NL. Each has a signed scale of six bits, whose two
    /// high bits are in the second half, which is no number.
    Iq4Xs {
        bits: 8, is_split: false,
        levels: |tile, group, run| tile.non_linear(tile.bits(1 + group * 4 + run % 4, run / 4 * 4, 4)),
        factors: |tile, part| {
            let (simd, group) = (tile.simd, part / 2);
            let second = simd.bits(simd.widen_bf16(cast(tile.halves[1])));
            let high = simd.and(simd.shift_right(second, 16 + 2 * group), simd.splat_int(3));
            let scale = tile.join(tile.field(0, group / 2, group % 2 * 4, 4), 4, high);
            tile.byte_factors(tile.signed_scale(scale, 32))
        },
    }
}
