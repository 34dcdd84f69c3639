//! Vectors of 16 lanes of 32 bits, on each instruction set.
//!
//! Portable libraries such as `rten-simd`, `pulp` and `wide` lack what quantized products live on:
//! dot products of bytes (`vpdpbusd`, `vpmaddubsw`, `sdot`). Their vectors are also as wide as the
//! processor's, while a fixed width gives the weights one layout on every machine.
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
mod processor;
mod scalar;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use self::processor::Processor;
pub(crate) use self::vector::{Halves, Kernel, LANES, Lanes, Simd, Words};
