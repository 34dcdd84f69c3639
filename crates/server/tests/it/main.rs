//! The server as its clients see it, in front of scripted providers.
#![cfg(test)]

mod access;
mod aliases;
mod answers;
mod anthropic;
mod chat;
mod connections;
mod errors;
mod extraction;
mod logprobs;
mod metrics;
mod native;
mod ollama;
mod privacy;
mod responses;
mod search;
mod speech;
mod support;
mod tools;
mod transcription;
