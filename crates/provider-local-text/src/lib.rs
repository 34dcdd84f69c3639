//! Text from a language model that runs in this process.
//!
//! ```no_run
//! use nearside_engine::Engine;
//! use nearside_provider_local_text::{LocalText, Model};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let provider = LocalText::builder("small").model(Model::smollm2_135m()).auto_download(true).build();
//! let engine = Engine::builder().provider(provider).build()?;
//! println!("{}", engine.generate_text("What is the capital of France?").await?);
//! # Ok(())
//! # }
//! ```
//!
//! It serves `text_to_text`, `chat` with tools and response schemas, and `extract`.
//! Models run on the pure Rust
//! of `nearside-transformer`. The `llama-cpp` feature adds llama.cpp, which takes any GGUF file.

mod backend;
mod builder;
mod calls;
mod cancel;
mod capacity;
mod chat;
mod conversation;
mod error;
mod extracting;
mod extraction;
mod files;
mod generation;
mod grammar;
mod lexicon;
mod load;
mod memory;
mod model;
mod provider;
mod runtime;
mod template;
#[cfg(test)]
mod testing;
mod vocabulary;

pub use backend::Backend;
pub use builder::LocalTextBuilder;
pub use model::Model;
pub use nearside_models::Store;
pub use nearside_transformer::Quantization;
pub use provider::LocalText;

/// For `examples/calibrate.rs`. Nothing here is stable.
#[doc(hidden)]
pub mod calibration {
    pub use crate::extraction::{Feature, Features, Observation};
}
