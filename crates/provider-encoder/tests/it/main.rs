//! The three providers with real models, which are downloaded once into the usual cache.
#![cfg(test)]

mod recordings;
mod reference;
mod search;
mod support;
mod transcription;
