//! The little that differs between runtimes. Everything else is shared.

pub(crate) mod candle;
#[cfg(feature = "llama-cpp")]
pub(crate) mod llama_cpp;

use crate::error::Error;

pub(crate) type Token = u32;

/// What runs the model. The default is llama.cpp where the `llama-cpp` feature is on, else candle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Backend {
    /// Pure Rust, for Llama-architecture models in safetensors files.
    #[cfg_attr(not(feature = "llama-cpp"), default)]
    Candle,
    /// For those and any GGUF file. Without the `llama-cpp` feature the provider is unavailable.
    #[cfg_attr(feature = "llama-cpp", default)]
    LlamaCpp,
}

/// A model's weights, with its memory of the tokens that it has read.
pub(crate) trait Network: Send {
    /// How many tokens of a prompt to read at a time.
    fn slice(&self) -> usize;

    /// Whether tokens give the very same numbers however they are grouped into calls to `read`.
    fn is_slice_invariant(&self) -> bool;

    /// Forgets all but the first `length` tokens. Returns how many remain, which is 0 for a model
    /// that can only start over.
    fn rewind(&mut self, length: usize) -> usize;

    /// Reads at most a slice of tokens that come after `position` others. With `predict`, returns
    /// the logits of the token that follows them.
    fn read(&mut self, tokens: &[Token], position: usize, predict: bool)
    -> Result<Vec<f32>, Error>;
}

/// A model's tokens.
pub(crate) trait Vocabulary: Send + Sync {
    /// Tokenizes `text`, in which the spelling of a control token means that token.
    fn encode(&self, text: &str) -> Result<Vec<Token>, Error>;

    /// The text of `tokens` without control tokens, and with U+FFFD for a broken character.
    fn decode(&self, tokens: &[Token]) -> Result<String, Error>;

    /// Whether the token ends an answer.
    fn is_end(&self, token: Token) -> bool;

    /// How the tokens that structure a chat are spelled.
    fn control_tokens(&self) -> Vec<String>;

    /// No token stands for more bytes than this.
    fn longest_token(&self) -> usize;

    /// A token that must open every prompt, if the chat template can't be relied on to write it.
    fn opening_token(&self) -> Option<Token> {
        None
    }
}

/// Some vocabularies don't mark their turn delimiters, such as `<｜User｜>`, as special.
pub(crate) fn looks_like_control(added_token: &str) -> bool {
    ["<|", "<｜"].iter().any(|opening| added_token.starts_with(opening))
}

/// One for each physical core, or `RAYON_NUM_THREADS`, within what the process is allowed.
fn threads() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    candle_core::utils::get_num_threads().min(allowed)
}
