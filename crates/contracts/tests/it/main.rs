//! The contract types as an importer meets them.
#![cfg(test)]

mod building;
mod decoding;
mod text;
