//! Vectors of 16 lanes of 32 bits, on each instruction set.
//!
//! This module has all of the project's `unsafe` code. An instruction that the processor lacks is
//! undefined behaviour, so Rust lets only a `#[target_feature]` function use it safely, and such a
//! function can't implement a trait. Instead, each instruction set has a type whose value is proof:
//! only its `detect` makes one, after asking the processor. No intrinsic here touches memory. Loads
//! and stores are safe casts of arrays, and a prefetch can't fault.
//!
//! Instructions are inlined only into a [`Kernel::run`], through `#[inline(always)]` functions. In a
//! closure each would be a call, which is why the kernels are written with plain loops.
#![allow(unsafe_code)]

#[cfg(target_arch = "aarch64")]
mod arm;
mod scalar;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::fmt;

pub(crate) const LANES: usize = 16;

pub(crate) type Lanes = [f32; LANES];
/// A vector as it lies in memory, in little-endian order.
pub(crate) type Words = [u8; 4 * LANES];
/// Sixteen `f16` or `bf16` numbers, likewise.
pub(crate) type Halves = [u8; 2 * LANES];

pub(crate) trait Simd: Copy {
    /// In each lane an integer, or four bytes.
    type Ints: Copy;
    type Floats: Copy;

    /// How many vectors of sums fit the registers, beside what is added to them.
    const ACCUMULATORS: usize;
    /// Whether [`dot`](Self::dot) keeps two sums of 16 bits in a lane, which soon overflow.
    const HAS_SHORT_SUMS: bool;
    /// Whether [`dot`](Self::dot) takes its levels as signed. It matters only from 128 up.
    const HAS_SIGNED_LEVELS: bool;

    fn ints(self, words: &Words) -> Self::Ints;
    fn splat_int(self, value: u32) -> Self::Ints;
    fn and(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn xor(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn add_ints(self, a: Self::Ints, b: Self::Ints) -> Self::Ints;
    fn shift_left(self, a: Self::Ints, bits: usize) -> Self::Ints;
    fn shift_right(self, a: Self::Ints, bits: usize) -> Self::Ints;

    /// Adds to each lane's sum the products of its four levels with the four signed bytes of `inputs`.
    fn dot(self, sums: Self::Ints, levels: Self::Ints, inputs: i32) -> Self::Ints;
    /// The sums of [`dot`](Self::dot) as one integer a lane, times 2 to the power of `shift`.
    #[inline(always)]
    fn total(self, sums: Self::Ints, shift: usize) -> Self::Ints {
        self.shift_left(sums, shift)
    }

    fn floats(self, lanes: &Lanes) -> Self::Floats;
    fn lanes(self, a: Self::Floats) -> Lanes;
    fn splat(self, value: f32) -> Self::Floats;
    fn widen_f16(self, halves: &Halves) -> Self::Floats;
    fn widen_bf16(self, halves: &Halves) -> Self::Floats;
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

/// An instruction set that this machine has. `Display` names it.
#[derive(Clone, Copy, Debug)]
pub struct Processor(Choice);

#[derive(Clone, Copy, Debug)]
enum Choice {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "aarch64")]
    NeonDot(arm::Neon<true>),
    #[cfg(target_arch = "aarch64")]
    Neon(arm::Neon<false>),
    Scalar,
}

impl Processor {
    /// Plain Rust, which runs anywhere and is what the others are tested against.
    pub const SCALAR: Self = Self(Choice::Scalar);

    /// The fastest.
    pub fn best() -> Self {
        Self::all().next().unwrap_or(Self::SCALAR)
    }

    /// All that this machine has, the fastest first.
    pub fn all() -> impl Iterator<Item = Self> {
        let found = [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Choice::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Choice::Avx2),
            #[cfg(target_arch = "aarch64")]
            arm::Neon::detect().map(Choice::NeonDot),
            #[cfg(target_arch = "aarch64")]
            arm::Neon::detect().map(Choice::Neon),
            Some(Choice::Scalar),
        ];
        found.into_iter().flatten().map(Self)
    }

    /// Runs a kernel without compiling it for the other instruction sets.
    pub(crate) fn run_scalar(kernel: impl Kernel) {
        kernel.run(scalar::Scalar);
    }

    pub(crate) fn run(self, kernel: impl Kernel) {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512(simd) => simd.run(kernel),
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2(simd) => simd.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Choice::NeonDot(simd) => simd.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Choice::Neon(simd) => kernel.run(simd),
            Choice::Scalar => kernel.run(scalar::Scalar),
        }
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            #[cfg(target_arch = "x86_64")]
            Choice::Avx512(_) => "AVX-512 with VNNI",
            #[cfg(target_arch = "x86_64")]
            Choice::Avx2(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Choice::NeonDot(_) => "NEON with dot products",
            #[cfg(target_arch = "aarch64")]
            Choice::Neon(_) => "NEON",
            Choice::Scalar => "scalar",
        })
    }
}

/// Defines methods of [`Simd`] that are one expression, which is applied to each of the `registers`
/// that a vector takes. In it, the vector arguments stand for one register.
macro_rules! operations {
    ($registers:tt $($name:ident($($vector:ident: $kind:ty),* $(; $scalar:ident: $type:ty)?) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($vector: $kind,)* $($scalar: $type)?) -> $output {
            $crate::simd::operations!(@each $registers ($($vector)*) $body)
        }
    )*};
    (@each [$($register:literal)*] $vectors:tt $body:expr) => {
        [$($crate::simd::operations!(@one $register $vectors $body)),*]
    };
    (@one $register:literal ($($vector:ident)*) $body:expr) => {{
        $(let $vector = $vector[$register];)*
        // SAFETY: `self` proves that the processor has the instructions.
        #[allow(unused_unsafe)]
        unsafe { $body }
    }};
}
use operations;

/// Defines the loads and the store of a [`Simd`] whose vectors are arrays of registers. `$narrow` is
/// [`Halves`] as such an array, and the two expressions widen one register of `f16` and of `bf16`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! memory_operations {
    ($registers:tt $narrow:ty, |$halves:ident| $f16:expr, $bf16:expr) => {
        #[inline(always)]
        fn ints(self, words: &Words) -> Self::Ints {
            bytemuck::cast(*words)
        }

        #[inline(always)]
        fn floats(self, lanes: &Lanes) -> Self::Floats {
            bytemuck::cast(*lanes)
        }

        #[inline(always)]
        fn lanes(self, a: Self::Floats) -> Lanes {
            bytemuck::cast(a)
        }

        #[inline(always)]
        fn widen_f16(self, halves: &Halves) -> Self::Floats {
            let $halves: $narrow = bytemuck::cast(*halves);
            operations!(@each $registers ($halves) $f16)
        }

        #[inline(always)]
        fn widen_bf16(self, halves: &Halves) -> Self::Floats {
            let $halves: $narrow = bytemuck::cast(*halves);
            operations!(@each $registers ($halves) $bf16)
        }
    };
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use memory_operations;
