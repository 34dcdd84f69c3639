//! Tests that span crates.
#![cfg(test)]

mod contracts;
mod imports;
mod servers;
