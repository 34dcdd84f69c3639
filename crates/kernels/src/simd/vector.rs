//! The operations that every instruction set provides, and the macro that defines them.

use bytemuck::{Pod, cast};

pub(crate) const LANES: usize = 16;

pub(crate) type Lanes = [f32; LANES];
/// A vector as it lies in memory, in little-endian order.
pub(crate) type Words = [u8; 4 * LANES];
/// Sixteen `f16` or `bf16` numbers, likewise.
pub(crate) type Halves = [u8; 2 * LANES];

pub(crate) trait Simd: Copy {
    /// In each lane an integer, or four bytes.
    type Ints: Pod;
    type Floats: Pod;
    /// [`Halves`] in registers.
    type Narrow: Pod;

    /// How many vectors of sums fit the registers, beside what is added to them.
    const ACCUMULATORS: usize;
    /// Whether [`dot`](Self::dot) keeps two sums of 16 bits in a lane, which soon overflow.
    const HAS_SHORT_SUMS: bool;
    /// Whether [`dot`](Self::dot) takes its levels as signed. It matters only from 128 up.
    const HAS_SIGNED_LEVELS: bool;
    /// Whether [`dot_pairs`](Self::dot_pairs) is faster than four times [`dot`](Self::dot).
    const HAS_MATRIX_PRODUCTS: bool = false;
    /// Whether even weights that lie in order are prefetched explicitly. With AVX2 a group takes more
    /// registers than there are, and the compiler may load it from its end backwards, which defeats the
    /// processor's prefetcher and halves the speed. With AVX-512 it gains about a tenth.
    const PREFETCHES: bool = false;

    #[inline(always)]
    fn ints(self, words: &Words) -> Self::Ints {
        cast(*words)
    }
    fn splat_int(self, value: u32) -> Self::Ints;
    fn and(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn xor(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn add_ints(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn shift_left(self, a: Self::Ints, bits: usize) -> Self::Ints;
    fn shift_right(self, a: Self::Ints, bits: usize) -> Self::Ints;
    /// Replaces each byte, which has to be below 16, with that entry of the table.
    fn look_up(self, a: Self::Ints, table: [u8; 16]) -> Self::Ints;

    /// Adds to each lane's sum the products of its four levels with the four signed bytes of `inputs`.
    fn dot(self, sums: Self::Ints, levels: Self::Ints, inputs: i32) -> Self::Ints;
    /// Does [`dot`](Self::dot) for two runs and two tokens. `inputs` has both runs of each token, and
    /// `sums` has both tokens' in an order that only [`separate`](Self::separate) knows.
    #[inline(always)]
    fn dot_pairs(
        self,
        [first, second]: [Self::Ints; 2],
        [a, b]: [Self::Ints; 2],
        inputs: [[i32; 2]; 2],
    ) -> [Self::Ints; 2] {
        let (first, second) = (self.dot(first, a, inputs[0][0]), self.dot(second, a, inputs[1][0]));
        [self.dot(first, b, inputs[0][1]), self.dot(second, b, inputs[1][1])]
    }
    /// Each token's sums, from those of [`dot_pairs`](Self::dot_pairs).
    #[inline(always)]
    fn separate(self, sums: [Self::Ints; 2]) -> [Self::Ints; 2] {
        sums
    }
    /// The sums of [`dot`](Self::dot) as one integer a lane, times 2 to the power of `shift`.
    #[inline(always)]
    fn total(self, sums: Self::Ints, shift: usize) -> Self::Ints {
        self.shift_left(sums, shift)
    }

    #[inline(always)]
    fn floats(self, lanes: &Lanes) -> Self::Floats {
        cast(*lanes)
    }
    #[inline(always)]
    fn lanes(self, a: Self::Floats) -> Lanes {
        cast(a)
    }
    fn splat(self, value: f32) -> Self::Floats;
    fn widen_f16(self, halves: Self::Narrow) -> Self::Floats;
    fn widen_bf16(self, halves: Self::Narrow) -> Self::Floats;
    /// The values of signed integers.
    fn convert(self, a: Self::Ints) -> Self::Floats;
    fn bits(self, a: Self::Floats) -> Self::Ints;
    fn with_bits(self, a: Self::Ints) -> Self::Floats;
    fn add(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn mul(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    fn div(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// A NaN in `b` is passed on.
    fn max(self, a: Self::Floats, b: Self::Floats) -> Self::Floats;
    /// `a · b + c`.
    fn mul_add(self, a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats;

    /// Asks for the cache line of an address, which need not be valid.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}
}

/// A piece of work that can run on any instruction set.
pub(crate) trait Kernel {
    /// Has to be `#[inline(always)]`.
    fn run<S: Simd>(self, simd: S);
}

/// Defines methods of [`Simd`] that are one expression, which is applied to each of the `registers`
/// that a vector takes. In it, the vector arguments stand for one register.
macro_rules! operations {
    ($registers:tt $($name:ident($($vector:ident: $kind:ty),* $(; $scalar:ident: $type:ty)?) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($vector: $kind,)* $($scalar: $type)?) -> $output {
            $crate::simd::vector::operations!(@each $registers ($($vector)*) $body)
        }
    )*};
    (@each [$($register:literal)*] $vectors:tt $body:expr) => {
        [$($crate::simd::vector::operations!(@one $register $vectors $body)),*]
    };
    (@one $register:literal ($($vector:ident)*) $body:expr) => {{
        $(let $vector = $vector[$register];)*
        // SAFETY: `self` proves that the processor has the instructions.
        #[allow(unused_unsafe)]
        unsafe { $body }
    }};
}
pub(super) use operations;
