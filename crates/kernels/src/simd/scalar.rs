//! Plain Rust: the meaning of each operation, and what runs where there is nothing better.

use bytemuck::cast;

use super::vector::{LANES, Lanes, Simd, Words, operations};

#[derive(Clone, Copy)]
pub(super) struct Scalar;

impl Simd for Scalar {
    type Ints = [u32; LANES];
    type Floats = Lanes;
    type Narrow = [[u8; 2]; LANES];

    const ACCUMULATORS: usize = 2;
    const HAS_SHORT_SUMS: bool = false;
    const HAS_SIGNED_LEVELS: bool = false;

    operations! {
        [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]
        splat_int(; value: u32) -> Self::Ints = value;
        and(a: Self::Ints, b: Self::Ints) -> Self::Ints = a & b;
        xor(a: Self::Ints, b: Self::Ints) -> Self::Ints = a ^ b;
        add_ints(a: Self::Ints, b: Self::Ints) -> Self::Ints = a.wrapping_add(b);
        shift_left(a: Self::Ints; bits: usize) -> Self::Ints = a << bits;
        shift_right(a: Self::Ints; bits: usize) -> Self::Ints = a >> bits;
        look_up(a: Self::Ints; table: [u8; 16]) -> Self::Ints =
            u32::from_le_bytes(a.to_le_bytes().map(|at| table[usize::from(at)]));
        splat(; value: f32) -> Lanes = value;
        widen_f16(a: Self::Narrow) -> Lanes = half::f16::from_le_bytes(a).to_f32_const();
        widen_bf16(a: Self::Narrow) -> Lanes = f32::from_bits(u32::from(u16::from_le_bytes(a)) << 16);
        convert(a: Self::Ints) -> Lanes = a.cast_signed() as f32;
        bits(a: Lanes) -> Self::Ints = a.to_bits();
        with_bits(a: Self::Ints) -> Lanes = f32::from_bits(a);
        add(a: Lanes, b: Lanes) -> Lanes = a + b;
        mul(a: Lanes, b: Lanes) -> Lanes = a * b;
        div(a: Lanes, b: Lanes) -> Lanes = a / b;
        max(a: Lanes, b: Lanes) -> Lanes = if a > b { a } else { b };
        // Not fused: a processor that needs this would have to do that in software.
        mul_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes = a * b + c;
    }

    #[inline]
    fn dot(self, mut sums: Self::Ints, levels: Self::Ints, inputs: i32) -> Self::Ints {
        for (byte, input) in inputs.to_le_bytes().into_iter().enumerate() {
            for (sum, levels) in sums.iter_mut().zip(levels) {
                // It fits 16 bits, at which old processors multiply faster.
                let product = (levels >> (8 * byte) & 0xff) as i16 * i16::from(input.cast_signed());
                *sum = sum.wrapping_add_signed(product.into());
            }
        }
        sums
    }

    #[inline]
    fn ints(self, words: &Words) -> Self::Ints {
        cast::<_, [[u8; 4]; LANES]>(*words).map(u32::from_le_bytes)
    }
}
