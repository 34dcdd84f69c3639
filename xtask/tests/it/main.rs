//! The generator on this repository's own schemas.

#![cfg(test)]

mod compat;
mod files;
