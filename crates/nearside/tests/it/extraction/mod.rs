//! Extraction from many documents, with a provider that gives the answer which each holds after `=>`.

mod inputs;
mod resuming;
mod rows;
mod scoring;
mod stream;
mod support;
