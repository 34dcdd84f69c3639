//! AVX2, where a vector is two registers, and AVX-512, where it is one.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::vector::{Kernel, Simd, operations};

/// Defines the proof that the processor has some features.
macro_rules! instruction_set {
    ($name:ident: $($feature:tt),*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) struct $name(());

        impl $name {
            pub(super) fn detect() -> Option<Self> {
                ($(is_x86_feature_detected!($feature))&&*).then_some(Self(()))
            }

            pub(super) fn run(self, kernel: impl Kernel) {
                $(#[target_feature(enable = $feature)])*
                fn enabled(simd: $name, kernel: impl Kernel) {
                    kernel.run(simd);
                }
                // SAFETY: `detect` has found these very features.
                unsafe { enabled(self, kernel) }
            }
        }
    };
}

instruction_set!(Avx2: "avx2", "fma", "f16c");
instruction_set!(Avx512: "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni");

impl Simd for Avx2 {
    type Ints = [__m256i; 2];
    type Floats = [__m256; 2];
    type Narrow = [__m128i; 2];

    const ACCUMULATORS: usize = 6;
    const HAS_SHORT_SUMS: bool = true;
    const PREFETCHES: bool = true;
    const HAS_SIGNED_LEVELS: bool = false;

    operations! {
        [0 1]
        splat_int(; value: u32) -> Self::Ints = _mm256_set1_epi32(value.cast_signed());
        and(a: Self::Ints, b: Self::Ints) -> Self::Ints = _mm256_and_si256(a, b);
        xor(a: Self::Ints, b: Self::Ints) -> Self::Ints = _mm256_xor_si256(a, b);
        add_ints(a: Self::Ints, b: Self::Ints) -> Self::Ints = _mm256_add_epi32(a, b);
        shift_left(a: Self::Ints; bits: usize) -> Self::Ints = _mm256_sll_epi32(a, _mm_cvtsi32_si128(bits as i32));
        shift_right(a: Self::Ints; bits: usize) -> Self::Ints = _mm256_srl_epi32(a, _mm_cvtsi32_si128(bits as i32));
        dot(sums: Self::Ints, levels: Self::Ints; inputs: i32) -> Self::Ints =
            in_order(_mm256_add_epi16(sums, _mm256_maddubs_epi16(levels, _mm256_set1_epi32(inputs))));
        total(sums: Self::Ints; shift: usize) -> Self::Ints = _mm256_madd_epi16(sums, _mm256_set1_epi16(1 << shift));
        look_up(a: Self::Ints; table: [u8; 16]) -> Self::Ints = _mm256_shuffle_epi8(cast([table; 2]), a);
        splat(; value: f32) -> Self::Floats = _mm256_set1_ps(value);
        convert(a: Self::Ints) -> Self::Floats = _mm256_cvtepi32_ps(a);
        bits(a: Self::Floats) -> Self::Ints = _mm256_castps_si256(a);
        with_bits(a: Self::Ints) -> Self::Floats = _mm256_castsi256_ps(a);
        add(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm256_add_ps(a, b);
        mul(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm256_mul_ps(a, b);
        div(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm256_div_ps(a, b);
        max(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm256_max_ps(a, b);
        mul_add(a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats = _mm256_fmadd_ps(a, b, c);
        widen_f16(halves: Self::Narrow) -> Self::Floats = _mm256_cvtph_ps(halves);
        widen_bf16(halves: Self::Narrow) -> Self::Floats = _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(halves)));
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: every x86-64 processor has it, and it does nothing on an invalid address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}

/// Does nothing, where the compiler can't see it. Otherwise it regroups a chain of additions into a
/// tree, whose branches do not fit the 16 registers.
#[inline]
#[target_feature(enable = "avx")]
fn in_order(mut sums: __m256i) -> __m256i {
    // SAFETY: it is no instruction at all.
    unsafe {
        std::arch::asm!("/* {0} */", inout(ymm_reg) sums, options(nomem, nostack, preserves_flags))
    };
    sums
}

impl Simd for Avx512 {
    type Ints = [__m512i; 1];
    type Floats = [__m512; 1];
    type Narrow = [__m256i; 1];

    const ACCUMULATORS: usize = 24;
    const HAS_SHORT_SUMS: bool = false;
    const PREFETCHES: bool = true;
    const HAS_SIGNED_LEVELS: bool = false;

    operations! {
        [0]
        splat_int(; value: u32) -> Self::Ints = _mm512_set1_epi32(value.cast_signed());
        and(a: Self::Ints, b: Self::Ints) -> Self::Ints = _mm512_and_si512(a, b);
        xor(a: Self::Ints, b: Self::Ints) -> Self::Ints = _mm512_xor_si512(a, b);
        add_ints(a: Self::Ints, b: Self::Ints) -> Self::Ints = _mm512_add_epi32(a, b);
        shift_left(a: Self::Ints; bits: usize) -> Self::Ints = _mm512_sll_epi32(a, _mm_cvtsi32_si128(bits as i32));
        shift_right(a: Self::Ints; bits: usize) -> Self::Ints = _mm512_srl_epi32(a, _mm_cvtsi32_si128(bits as i32));
        dot(sums: Self::Ints, levels: Self::Ints; inputs: i32) -> Self::Ints =
            _mm512_dpbusd_epi32(sums, levels, _mm512_set1_epi32(inputs));
        look_up(a: Self::Ints; table: [u8; 16]) -> Self::Ints = _mm512_shuffle_epi8(cast([table; 4]), a);
        splat(; value: f32) -> Self::Floats = _mm512_set1_ps(value);
        convert(a: Self::Ints) -> Self::Floats = _mm512_cvtepi32_ps(a);
        bits(a: Self::Floats) -> Self::Ints = _mm512_castps_si512(a);
        with_bits(a: Self::Ints) -> Self::Floats = _mm512_castsi512_ps(a);
        add(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm512_add_ps(a, b);
        mul(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm512_mul_ps(a, b);
        div(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm512_div_ps(a, b);
        max(a: Self::Floats, b: Self::Floats) -> Self::Floats = _mm512_max_ps(a, b);
        mul_add(a: Self::Floats, b: Self::Floats, c: Self::Floats) -> Self::Floats = _mm512_fmadd_ps(a, b, c);
        widen_f16(halves: Self::Narrow) -> Self::Floats = _mm512_cvtph_ps(halves);
        widen_bf16(halves: Self::Narrow) -> Self::Floats = _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(halves)));
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: every x86-64 processor has it, and it does nothing on an invalid address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
