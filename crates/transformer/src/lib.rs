//! Dense decoder-only transformers on the CPU. This is the tensor code of the `local-text`
//! provider, which is how applications use it; it knows nothing of requests.
//!
//! ```text
//! Checkpoint ──convert──▶ Gguf ──▶ Transformer      tokens ▶ hidden states ▶ logits
//!     └──────────┬─────────┘
//!        Settings, Tokenizer                        from either kind of file
//! ```
//!
//! The arithmetic is in `nearside-kernels`. There is one forward pass. What sets Llama apart from
//! Gemma or Phi is a row in the table of families, which together with a model's sizes makes its
//! [`Description`].

mod checkpoint;
mod description;
mod error;
mod family;
mod gguf;
mod network;
mod rope;
mod settings;
mod tokenizer;

pub use checkpoint::{Checkpoint, Quantization, files};
pub use description::Description;
pub use error::Error;
pub use gguf::Gguf;
pub use nearside_kernels::warn_if_unoptimised;
pub use network::{Chunk, HiddenStates, KvCache, Mask, Outputs, Transformer, log_sum_exp, threads};
pub use settings::{Sampling, Settings};
pub use tokenizer::{Piece, PieceKind, Tokenizer};

/// A token's id, which is its row in the embedding.
pub type Token = u32;
