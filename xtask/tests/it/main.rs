//! The generator and its commands, from the outside.
#![cfg(test)]

mod codegen;
mod compat;
mod compat_contracts;
mod random;
mod refusals;
mod standalone;
mod suite;
mod support;
