//! NEON, where a vector is four registers.

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use super::vector::{Kernel, Simd, operations};

/// `DOT` is whether it has the dot-product instructions, as processors since about 2018 do, and `I8MM`
/// whether it also has products of matrices of bytes, as those since about 2021 do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Neon<const DOT: bool, const I8MM: bool = false>(());

impl<const DOT: bool, const I8MM: bool> Neon<DOT, I8MM> {
    pub(super) fn detect() -> Option<Self> {
        let has_all = is_aarch64_feature_detected!("neon")
            && (!DOT || is_aarch64_feature_detected!("dotprod"))
            && (!I8MM || is_aarch64_feature_detected!("i8mm"));
        has_all.then_some(Self(()))
    }
}

impl Neon<true> {
    pub(super) fn run(self, kernel: impl Kernel) {
        #[target_feature(enable = "dotprod")]
        fn enabled(simd: Neon<true>, kernel: impl Kernel) {
            kernel.run(simd);
        }
        // SAFETY: `detect` has found this feature.
        unsafe { enabled(self, kernel) }
    }
}

impl Neon<true, true> {
    pub(super) fn run(self, kernel: impl Kernel) {
        #[target_feature(enable = "dotprod,i8mm")]
        fn enabled(simd: Neon<true, true>, kernel: impl Kernel) {
            kernel.run(simd);
        }
        // SAFETY: `detect` has found these features.
        unsafe { enabled(self, kernel) }
    }
}

impl<const DOT: bool, const I8MM: bool> Simd for Neon<DOT, I8MM> {
    type Ints = [uint32x4_t; 4];
    type Floats = [float32x4_t; 4];
    type Narrow = [uint16x4_t; 4];

    const ACCUMULATORS: usize = 6;
    const HAS_SHORT_SUMS: bool = false;
    const HAS_SIGNED_LEVELS: bool = true;
    const HAS_MATRIX_PRODUCTS: bool = I8MM;

    /// `smmla` multiplies two rows of 8 bytes with two tokens' 8. A register of levels has 4 bytes of
    /// four rows, so two runs are zipped into its first two rows and its last two.
    #[inline(always)]
    fn dot_pairs(
        self,
        [mut low, mut high]: [Self::Ints; 2],
        [a, b]: [Self::Ints; 2],
        inputs: [[i32; 2]; 2],
    ) -> [Self::Ints; 2] {
        assert!(I8MM, "only a processor with matrix products is asked for them");
        for at in 0..4 {
            // SAFETY: `self` proves that the processor has the instructions.
            unsafe {
                low[at] = smmla(low[at], bytemuck::cast(inputs), vzip1q_u32(a[at], b[at]));
                high[at] = smmla(high[at], bytemuck::cast(inputs), vzip2q_u32(a[at], b[at]));
            }
        }
        [low, high]
    }

    /// Each register has two rows of the first token, and then the same two of the second.
    #[inline(always)]
    fn separate(self, [low, high]: [Self::Ints; 2]) -> [Self::Ints; 2] {
        let (mut first, mut second) = (low, high);
        for at in 0..4 {
            // SAFETY: `self` proves that the processor has the instructions.
            unsafe {
                first[at] = vcombine_u32(vget_low_u32(low[at]), vget_low_u32(high[at]));
                second[at] = vcombine_u32(vget_high_u32(low[at]), vget_high_u32(high[at]));
            }
        }
        [first, second]
    }

    operations! {
        [0 1 2 3]
        splat_int(; value: u32) -> Self::Ints = vdupq_n_u32(value);
        and(a: Self::Ints, b: Self::Ints) -> Self::Ints = vandq_u32(a, b);
        xor(a: Self::Ints, b: Self::Ints) -> Self::Ints = veorq_u32(a, b);
        add_ints(a: Self::Ints, b: Self::Ints) -> Self::Ints = vaddq_u32(a, b);
        shift_left(a: Self::Ints; bits: usize) -> Self::Ints = vshlq_u32(a, vdupq_n_s32(bits as i32));
        shift_right(a: Self::Ints; bits: usize) -> Self::Ints = vshlq_u32(a, vdupq_n_s32(-(bits as i32)));
        dot(sums: Self::Ints, levels: Self::Ints; inputs: i32) -> Self::Ints = {
            let (levels, inputs) = (vreinterpretq_s8_u32(levels), vreinterpretq_s8_s32(vdupq_n_s32(inputs)));
            if DOT { sdot(sums, levels, inputs) } else { long_dot(sums, levels, inputs) }
        };
        look_up(a: Self::Ints; table: [u8; 16]) -> Self::Ints =
            vreinterpretq_u32_u8(vqtbl1q_u8(bytemuck::cast(table), vreinterpretq_u8_u32(a)));
        splat(; value: f32) -> Self::Floats = vdupq_n_f32(value);
        convert(a: Self::Ints) -> Self::Floats = vcvtq_f32_s32(vreinterpretq_s32_u32(a));
        bits(a: Self::Floats) -> Self::Ints = vreinterpretq_u32_f32(a);
        with_bits(a: Self::Ints) -> Self::Floats = vreinterpretq_f32_u32(a);
        add(a: Self::Floats, b: Self::Floats) -> Self::Floats = vaddq_f32(a, b);
        mul(a: Self::Floats, b: Self::Floats) -> Self::Floats = vmulq_f32(a, b);
        div(a: Self::Floats, b: Self::Floats) -> Self::Floats = vdivq_f32(a, b);
        max(a: Self::Floats, b: Self::Floats) -> Self::Floats = vmaxq_f32(a, b);
        mul_add(a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats = vfmaq_f32(c, a, b);
        widen_f16(halves: Self::Narrow) -> Self::Floats = fcvtl(halves);
        widen_bf16(halves: Self::Narrow) -> Self::Floats = vreinterpretq_f32_u32(vshll_n_u16::<16>(halves));
    }
}

// Stable Rust has no intrinsics for these three instructions.

#[inline]
#[target_feature(enable = "i8mm")]
fn smmla(mut sums: uint32x4_t, a: uint32x4_t, b: uint32x4_t) -> uint32x4_t {
    // SAFETY: it reads and writes only these registers.
    unsafe {
        asm!("smmla {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) sums, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags));
    }
    sums
}

#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: uint32x4_t, a: int8x16_t, b: int8x16_t) -> uint32x4_t {
    // SAFETY: it reads and writes only these registers.
    unsafe {
        asm!("sdot {0:v}.4s, {1:v}.16b, {2:v}.16b", inout(vreg) sums, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags));
    }
    sums
}

#[inline]
#[target_feature(enable = "neon")]
fn fcvtl(halves: uint16x4_t) -> float32x4_t {
    let floats;
    // SAFETY: it reads and writes only these registers.
    unsafe {
        asm!("fcvtl {0:v}.4s, {1:v}.4h", lateout(vreg) floats, in(vreg) halves,
            options(pure, nomem, nostack, preserves_flags));
    }
    floats
}

/// What `sdot` does, by widening products and pairwise sums.
#[inline]
#[target_feature(enable = "neon")]
fn long_dot(sums: uint32x4_t, a: int8x16_t, b: int8x16_t) -> uint32x4_t {
    // Inputs are never -128, so two products fit 16 bits.
    let pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
    vreinterpretq_u32_s32(vpadalq_s16(vreinterpretq_s32_u32(sums), pairs))
}
