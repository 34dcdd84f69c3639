//! Transformers on the CPU: language models, text [encoders](encoder) and [Whisper](whisper). This is
//! the tensor code of the local providers, which is how applications use it; it knows nothing of requests.
//!
//! ```text
//! Checkpoint ──convert──▶ Gguf ──▶ Transformer      tokens ▶ hidden states ▶ logits
//!     └──────────┬─────────┘
//!        Settings, Tokenizer                        from either kind of file
//! ```
//!
//! The arithmetic is in `nearside-kernels`. Language models have one forward pass. What sets Llama apart from
//! Gemma or Phi is a row in the table of families, which together with a model's sizes makes its
//! [`Description`].

mod block;
mod checkpoint;
mod description;
pub mod encoder;
mod error;
mod family;
mod gguf;
mod linear;
mod logits;
mod network;
mod rope;
mod rotation;
mod settings;
mod threads;
mod tokenizer;
pub mod whisper;

pub use checkpoint::{Checkpoint, Quantization, files};
pub use description::Description;
pub use error::Error;
pub use gguf::Gguf;
pub use logits::{highest_logit, log_sum_exp};
pub use nearside_kernels::warn_if_unoptimised;
pub use network::{Chunk, HiddenStates, KvCache, Mask, Outputs, Transformer};
pub use settings::{Sampling, Settings};
pub use threads::{IsCancelled, threads};
pub use tokenizer::{Piece, PieceKind, Tokenizer};

/// A token's id, which is its row in the embedding.
pub type Token = u32;
