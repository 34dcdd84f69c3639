//! The provider, through an engine. The tests run on the default backend, so on llama.cpp where its
//! feature is on.
#![cfg(test)]

mod cache;
mod checkpoints;
mod gguf;
mod harness;
mod readiness;
mod real;
mod tiny;
mod work;
