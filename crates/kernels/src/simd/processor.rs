//! Chooses the instruction set at run time.

use std::fmt;

#[cfg(target_arch = "aarch64")]
use super::arm;
use super::scalar;
use super::vector::Kernel;
#[cfg(target_arch = "x86_64")]
use super::x86;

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
    NeonMatrix(arm::Neon<true, true>),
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
        Self::all().next().expect("the scalar kernels run anywhere")
    }

    /// All that this machine has, the fastest first.
    pub fn all() -> impl Iterator<Item = Self> {
        let found = [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Choice::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Choice::Avx2),
            #[cfg(target_arch = "aarch64")]
            arm::Neon::detect().map(Choice::NeonMatrix),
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
            Choice::NeonMatrix(simd) => simd.run(kernel),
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
            Choice::NeonMatrix(_) => "NEON with i8mm",
            #[cfg(target_arch = "aarch64")]
            Choice::NeonDot(_) => "NEON with dot products",
            #[cfg(target_arch = "aarch64")]
            Choice::Neon(_) => "NEON",
            Choice::Scalar => "scalar",
        })
    }
}
