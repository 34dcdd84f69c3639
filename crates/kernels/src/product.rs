//! Bands of quantized weights times the inputs of any number of tokens.
//!
//! With `weight = scale · level + offset` and `input = s · byte`, a group adds this to a row's sum:
//!
//! ```text
//! scale · s · Σ level · byte  +  offset · Σ input
//! ```
//!
//! The first sum is exact, in integers, and the second was taken when the input was rounded. A group
//! is unpacked once and then used for every token, so decoding one token is bound by the speed of
//! memory, and prefill by that of the multiplications.

use std::hint::black_box;
use std::marker::PhantomData;

use crate::format::Format;
use crate::input::Rounded;
use crate::simd::{Kernel, LANES, Lanes, Simd};
use crate::unpack::{Factors, GROUP, Group, Quantized, RUNS};

const CACHE_LINE: usize = 64;
/// How far ahead weights are prefetched. It is more than the largest tile, and one tile alone is too
/// little to cover the memory's latency.
const PREFETCH_BYTES: usize = 3584;

/// The most bands that are read side by side. A core's own prefetcher gets more from memory when it follows
/// several streams. But with four, an AMD EPYC with AVX-512 reads a third less than with two.
pub(crate) const MAX_STREAMS: usize = 2;

/// The groups of a larger tile jump about in it, which the processor can't foresee. Such tiles are
/// always prefetched explicitly, and the others only [where that gains](Simd::PREFETCHES).
const fn is_read_in_order(format: Format) -> bool {
    format.block_weights() <= GROUP
}

/// `TOKEN_COUNT` is the number of tokens, or 0 for any. Knowing it spares a trip through memory.
pub(crate) struct Bands<'a, Q, const TOKEN_COUNT: usize> {
    pub(crate) bands: &'a [&'a [u8]],
    pub(crate) inputs: &'a [Rounded],
    pub(crate) tokens: usize,
    /// One for each band and token, to add to.
    pub(crate) sums: &'a mut [Lanes],
    pub(crate) format: PhantomData<Q>,
}

impl<Q: Quantized, const TOKEN_COUNT: usize> Kernel for Bands<'_, Q, TOKEN_COUNT> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let tokens = if TOKEN_COUNT == 0 { self.tokens } else { TOKEN_COUNT };
        let groups = Q::FORMAT.block_weights() / GROUP;
        let tile_bytes = Q::FORMAT.bytes(Q::FORMAT.block_weights()) * LANES;
        for (column, inputs) in self.inputs.chunks_exact(tokens).enumerate() {
            for (stream, band) in self.bands.iter().enumerate() {
                let tile = &band[column / groups * tile_bytes..][..tile_bytes];
                add_group::<S, Q>(
                    simd,
                    tile,
                    column % groups,
                    inputs,
                    &mut self.sums[stream * tokens..][..tokens],
                );
            }
        }
    }
}

/// A [`Group`] as it is multiplied. Where [nibbles are summed apart](takes_nibbles), `levels` has the low ones.
struct Operands<S: Simd> {
    levels: [S::Ints; RUNS],
    high_nibbles: [S::Ints; RUNS],
    factors: [Factors<S>; 2],
}

/// Adds one of a tile's groups to the sums of all tokens.
#[inline(always)]
fn add_group<S: Simd, Q: Quantized>(
    simd: S,
    tile: &[u8],
    index: usize,
    inputs: &[Rounded],
    sums: &mut [Lanes],
) {
    if const { !is_read_in_order(Q::FORMAT) || S::PREFETCHES } {
        let share = tile.len() * GROUP / Q::FORMAT.block_weights();
        let ahead = tile.as_ptr().wrapping_add(PREFETCH_BYTES + index * share);
        for line in 0..share.div_ceil(CACHE_LINE) {
            simd.prefetch(ahead.wrapping_add(line * CACHE_LINE));
        }
    }
    let Group { levels, factors } = Q::unpack(simd, tile, index);
    let mut group = Operands { levels, high_nibbles: levels, factors };
    // As many tokens at a time as the registers have sums for.
    if const { takes_nibbles::<S, Q>() } {
        let nibble = simd.splat_int(0x0f0f_0f0f);
        for (low, high) in group.levels.iter_mut().zip(&mut group.high_nibbles) {
            (*low, *high) = (simd.and(*low, nibble), simd.and(simd.shift_right(*low, 4), nibble));
        }
        // Otherwise the compiler takes the levels apart again for each two tokens.
        let group = if inputs.len() > 2 { black_box(&group) } else { &group };
        add_tokens::<S, Q, 2>(simd, group, inputs, sums);
    } else {
        add_tokens::<S, Q, 4>(simd, &group, inputs, sums);
    }
}

/// A run adds up to 2 · 127 · level to a short sum, so that holds 8 runs of 4 bits, 4 of 5 or 2 of 6.
/// It does not hold even one of 8 bits, and then the two nibbles of a level are summed apart.
const fn takes_nibbles<S: Simd, Q: Quantized>() -> bool {
    S::HAS_SHORT_SUMS && Q::BITS == 8
}

const fn takes_pairs<S: Simd, const N: usize>() -> bool {
    S::HAS_MATRIX_PRODUCTS && N.is_multiple_of(2)
}

#[inline(always)]
fn add_tokens<S: Simd, Q: Quantized, const N: usize>(
    simd: S,
    group: &Operands<S>,
    inputs: &[Rounded],
    sums: &mut [Lanes],
) {
    let ((sum_sets, last_sums), (sets, last)) = (sums.as_chunks_mut(), inputs.as_chunks());
    for (sums, inputs) in sum_sets.iter_mut().zip(sets) {
        accumulate::<S, Q, N>(simd, group, inputs, sums);
    }
    for (sum, input) in last_sums.iter_mut().zip(last) {
        accumulate::<S, Q, 1>(simd, group, std::array::from_ref(input), std::array::from_mut(sum));
    }
}

#[inline(always)]
fn accumulate<S: Simd, Q: Quantized, const N: usize>(
    simd: S,
    group: &Operands<S>,
    inputs: &[Rounded; N],
    sums: &mut [Lanes; N],
) {
    add_part::<S, Q, N>(simd, group, 0, inputs, sums);
    if Q::IS_SPLIT {
        add_part::<S, Q, N>(simd, group, 1, inputs, sums);
    }
}

/// Adds the runs that share their factors: one half of the group, or all of it.
#[inline(always)]
fn add_part<S: Simd, Q: Quantized, const N: usize>(
    simd: S,
    group: &Operands<S>,
    half: usize,
    inputs: &[Rounded; N],
    sums: &mut [Lanes; N],
) {
    let mut dots = Dots::<S, N>::new(simd);
    dots.add_four_runs::<Q>(group, 4 * half, inputs);
    if !Q::IS_SPLIT {
        dots.add_four_runs::<Q>(group, 4, inputs);
    }
    dots.flush::<Q>();
    let factors = group.factors[half];
    for token in 0..N {
        let input = &inputs[token];
        let input_sum = if Q::IS_SPLIT { input.half_sums[half] } else { input.sum };
        let dot = simd.mul(simd.convert(dots.totals[token]), simd.splat(input.scale));
        let sum = simd.mul_add(factors.offset, simd.splat(input_sum), simd.floats(&sums[token]));
        sums[token] = simd.lanes(simd.mul_add(factors.scale, dot, sum));
    }
}

/// `Σ level · byte` for `N` tokens.
struct Dots<S: Simd, const N: usize> {
    simd: S,
    totals: [S::Ints; N],
    /// What has not been added to the totals yet: of the levels, or of their low and high nibbles.
    partial: [[S::Ints; 2]; N],
}

impl<S: Simd, const N: usize> Dots<S, N> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = simd.splat_int(0);
        Self { simd, totals: [zero; N], partial: [[zero; 2]; N] }
    }

    /// The compiler would not unroll a loop this long, and then would keep the levels in memory.
    #[inline(always)]
    fn add_four_runs<Q: Quantized>(
        &mut self,
        group: &Operands<S>,
        first: usize,
        inputs: &[Rounded; N],
    ) {
        if const { takes_pairs::<S, N>() } {
            self.add_two_runs(group, first, inputs);
            return self.add_two_runs(group, first + 2, inputs);
        }
        self.add_run::<Q>(group, first, inputs);
        self.add_run::<Q>(group, first + 1, inputs);
        if const { S::HAS_SHORT_SUMS && Q::BITS == 6 } {
            self.flush::<Q>();
        }
        self.add_run::<Q>(group, first + 2, inputs);
        self.add_run::<Q>(group, first + 3, inputs);
        if const { S::HAS_SHORT_SUMS && Q::BITS == 5 } {
            self.flush::<Q>();
        }
    }

    #[inline(always)]
    fn add_run<Q: Quantized>(&mut self, group: &Operands<S>, run: usize, inputs: &[Rounded; N]) {
        let (simd, levels) = (self.simd, group.levels[run]);
        for ([low, high], input) in self.partial.iter_mut().zip(inputs) {
            let input = input.runs[run];
            *low = simd.dot(*low, levels, input);
            if const { takes_nibbles::<S, Q>() } {
                *high = simd.dot(*high, group.high_nibbles[run], input);
            }
        }
    }

    /// The first of each two tokens holds the partial sums of both.
    #[inline(always)]
    fn add_two_runs(&mut self, group: &Operands<S>, run: usize, inputs: &[Rounded; N]) {
        let levels = [group.levels[run], group.levels[run + 1]];
        for pair in 0..N / 2 {
            let (one, other) = (&inputs[2 * pair].runs, &inputs[2 * pair + 1].runs);
            let inputs = [[one[run], one[run + 1]], [other[run], other[run + 1]]];
            self.partial[2 * pair] = self.simd.dot_pairs(self.partial[2 * pair], levels, inputs);
        }
    }

    #[inline(always)]
    fn flush<Q: Quantized>(&mut self) {
        let simd = self.simd;
        if const { takes_pairs::<S, N>() } {
            for pair in 0..N / 2 {
                [self.partial[2 * pair][0], self.partial[2 * pair + 1][0]] =
                    simd.separate(self.partial[2 * pair]);
            }
        }
        for token in 0..N {
            let [low, high] = std::mem::replace(&mut self.partial[token], [simd.splat_int(0); 2]);
            self.totals[token] = simd.add_ints(self.totals[token], simd.total(low, 0));
            if const { takes_nibbles::<S, Q>() } {
                self.totals[token] = simd.add_ints(self.totals[token], simd.total(high, 4));
            }
        }
    }
}
