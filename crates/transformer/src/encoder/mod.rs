//! Text encoders of the families BERT, RoBERTa, XLM-R and ModernBERT, from a folder as
//! sentence-transformers saves it.
//!
//! ```text
//! text ─▶ Sequence ─▶ embedding ─▶ trunk ─┬▶ pooling ─▶ a vector          Embedder
//!                                         ╰▶ classifier ─▶ a score        CrossEncoder
//! ```
//!
//! A result does not depend on the sequences that are computed with it.

mod config;
mod cross;
mod embedder;
mod network;
mod pooling;
mod tokens;

pub use self::cross::CrossEncoder;
pub use self::embedder::Embedder;
pub use self::pooling::Prompts;
pub use self::tokens::{Sequence, TextReader};
