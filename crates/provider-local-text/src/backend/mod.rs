//! The little that differs between runtimes. Everything else is shared.

mod candle;
#[cfg(feature = "llama-cpp")]
pub(crate) mod llama_cpp;

use nearside_transformer::Token;

use crate::error::Error;

/// What runs the model. The default is llama.cpp where the `llama-cpp` feature is on, else candle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Backend {
    /// Pure Rust, for the dense model families that most people use.
    #[cfg_attr(not(feature = "llama-cpp"), default)]
    Candle,
    /// For those, and a GGUF file of any architecture. Without the `llama-cpp` feature the provider is unavailable.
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

    /// Gets ready to hold `length` tokens. Returns whether that made it forget all it had read.
    fn expect(&mut self, length: usize) -> Result<bool, Error>;

    /// Reads at most a slice of tokens that come after `position` others. With `predict`, returns
    /// the logits of the token that follows them.
    fn read(&mut self, tokens: &[Token], position: usize, predict: bool)
    -> Result<Vec<f32>, Error>;
}

impl Backend {
    /// Whether it can work in this build and on this processor.
    pub(crate) fn check(self) -> Result<(), Error> {
        match self {
            Self::Candle => Ok(()),
            #[cfg(feature = "llama-cpp")]
            Self::LlamaCpp => llama_cpp::check_processor(),
            #[cfg(not(feature = "llama-cpp"))]
            Self::LlamaCpp => Err(Error::Unusable(
                "this build has no llama.cpp backend: turn on the llama-cpp feature".to_owned(),
            )),
        }
    }
}
