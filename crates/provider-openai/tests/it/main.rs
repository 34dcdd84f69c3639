//! The provider, driven by a real engine against scripted servers on 127.0.0.1.
#![cfg(test)]

mod checks;
mod dialects;
mod endings;
mod errors;
mod fallback;
mod limits;
mod logprobs;
mod ollama;
mod privacy;
mod quirks;
mod requests;
mod search;
mod server;
mod setup;
mod speech;
mod streams;
mod support;
mod tools;
mod transcription;
mod wav;
