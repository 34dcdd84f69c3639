//! Text, speech, embeddings, reranking and transcription from any server that speaks OpenAI's API:
//! OpenAI itself, OpenRouter, Ollama, llama.cpp, vLLM or LM Studio.
//!
//! ```
//! use nearside_contracts::ProviderType;
//! use nearside_engine::Engine;
//! use nearside_provider_openai::OpenAi;
//!
//! let ollama = OpenAi::builder("ollama", "http://localhost:11434", "llama3.2")
//!     .placement(ProviderType::Local)
//!     .build()?;
//! let engine = Engine::builder().provider(ollama).build()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A provider never holds a key. The engine looks one up for each attempt.

mod builder;
mod chat;
mod check;
mod http;
mod limits;
mod provider;
mod search;
mod setup_error;
mod speech;
mod transcription;

pub use builder::OpenAiBuilder;
pub use provider::OpenAi;
pub use setup_error::{Setting, SetupError};
pub use speech::InputLimit;
