//! The provider, through an engine. The tests run on llama.cpp where its feature is on.
#![cfg(test)]

mod cache;
mod callers;
mod calling;
mod checkpoints;
mod extraction;
mod gguf;
mod harness;
mod memory;
mod readiness;
mod real;
mod tiny;
mod work;
