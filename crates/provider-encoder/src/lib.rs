//! Embeddings, reranking and transcription, from models that run in this process.
//!
//! ```no_run
//! use nearside_engine::Engine;
//! use nearside_provider_encoder::{LocalEmbed, LocalTranscribe, Model};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let engine = Engine::builder()
//!     .provider(LocalEmbed::new("vectors").auto_download(true))
//!     .provider(LocalTranscribe::new("ears").model(Model::named("openai/whisper-base")).auto_download(true))
//!     .build()?;
//! let transcript = engine.transcribe("meeting.m4a").await?;
//! let vectors = engine.embed([transcript.text]).await?;
//! # Ok(())
//! # }
//! ```
//!
//! The three share their life cycle, which is [`Local`], and differ in their [`Task`].

mod error;
mod model;
mod provider;
mod runtime;
mod search;
mod task;
mod transcription;

pub use nearside_transformer::Quantization;

pub use self::model::Model;
pub use self::provider::Local;
pub use self::search::{Embed, Rerank};
pub use self::task::Task;
pub use self::transcription::Transcribe;

/// A provider of `embed`: a BERT, RoBERTa, XLM-R or ModernBERT model, as sentence-transformers saves it.
pub type LocalEmbed = Local<Embed>;
/// A provider of `rerank`: a cross-encoder of the same families.
pub type LocalRerank = Local<Rerank>;
/// A provider of `transcribe`: a Whisper model, as `transformers` saves it.
pub type LocalTranscribe = Local<Transcribe>;

impl LocalEmbed {
    /// Puts this before each query, in place of the model's own prompt. E5 wants `query: `.
    pub fn query_prompt(mut self, prompt: impl Into<String>) -> Self {
        self.task.query_prompt = Some(prompt.into());
        self
    }

    /// Puts this before each document, in place of the model's own prompt. E5 wants `passage: `.
    pub fn document_prompt(mut self, prompt: impl Into<String>) -> Self {
        self.task.document_prompt = Some(prompt.into());
        self
    }
}
