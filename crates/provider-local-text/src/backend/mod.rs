//! The little that differs between runtimes. Everything else is shared.

mod built_in;
#[cfg(feature = "llama-cpp")]
pub(crate) mod llama_cpp;

use nearside_transformer::{Description, Gguf, Token};

use crate::error::Error;

/// What runs the model.
///
/// A provider that is given none uses `Candle`. It uses llama.cpp only for a model that nothing else
/// can run, or where that has found a GPU. So one crate that turns the `llama-cpp` feature on changes
/// nothing for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Backend {
    /// The built-in forward pass, in pure Rust, for the dense model families that most people use.
    #[default]
    Candle,
    /// For those, and a GGUF file of any architecture. Without the `llama-cpp` feature the provider is unavailable.
    LlamaCpp,
}

/// What a provider was told about its backend.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Preference {
    pub(crate) backend: Option<Backend>,
    /// `None` is all of them.
    pub(crate) gpu_layers: Option<u32>,
}

/// A model's weights. Each sequence has a KV cache of its own.
pub(crate) trait Network: Send + 'static {
    type Cache: Send;

    /// How many tokens of a prompt to read at a time.
    fn chunk_size(&self) -> usize;

    /// Whether tokens give the very same numbers however they are grouped, and whatever else is read
    /// with them. Only then do requests share a forward pass.
    fn is_batch_invariant(&self) -> bool;

    /// An empty cache.
    fn new_cache(&self) -> Result<Self::Cache, Error>;

    /// A copy of a cache, if that is nearly free.
    fn fork(&self, cache: &Self::Cache) -> Option<Self::Cache>;

    /// The memory that some caches take together.
    fn bytes(&self, caches: &[&Self::Cache]) -> usize;

    /// Forgets all but the first `length` tokens. Returns how many remain, which is 0 for a model
    /// that can only start over.
    fn rewind(&self, cache: &mut Self::Cache, length: usize) -> usize;

    /// Gets a cache ready to hold `length` tokens. Returns whether that emptied it.
    fn reserve(&self, cache: &mut Self::Cache, length: usize) -> Result<bool, Error>;

    /// One pass over the chunks. Returns the logits of each that wants them, in their order.
    fn forward(&mut self, chunks: Vec<Chunk<'_, Self::Cache>>) -> Result<Vec<Vec<f32>>, Error>;
}

/// At most a slice of tokens, for one sequence.
pub(crate) struct Chunk<'a, C> {
    pub(crate) cache: &'a mut C,
    pub(crate) tokens: &'a [Token],
    /// How many tokens the cache has.
    #[cfg_attr(not(any(test, feature = "llama-cpp")), expect(dead_code))]
    pub(crate) position: usize,
    /// Whether the logits of the token that follows are wanted.
    pub(crate) wants_logits: bool,
}

impl Preference {
    /// Whether a backend that was asked for can work in this build and on this processor.
    pub(crate) fn check(self) -> Result<(), Error> {
        if self.backend == Some(Backend::LlamaCpp) { llama_cpp::check() } else { Ok(()) }
    }

    pub(crate) fn for_checkpoint(self, description: &Description) -> Backend {
        self.backend
            .unwrap_or_else(|| choose(description.lost_in_gguf().is_none() && self.has_gpu()))
    }

    pub(crate) fn for_gguf(self, file: &Gguf) -> Backend {
        let is_needed = || llama_cpp::check().is_ok() && file.check().is_err();
        self.backend.unwrap_or_else(|| choose(self.has_gpu() || is_needed()))
    }

    fn has_gpu(self) -> bool {
        self.gpu_layers != Some(0) && llama_cpp::has_gpu()
    }
}

fn choose(is_llama_cpp: bool) -> Backend {
    if is_llama_cpp { Backend::LlamaCpp } else { Backend::Candle }
}

#[cfg(not(feature = "llama-cpp"))]
mod llama_cpp {
    use crate::error::Error;

    pub(super) fn check() -> Result<(), Error> {
        let remedy = "this build has no llama.cpp backend: turn on the llama-cpp feature";
        Err(Error::Unusable(remedy.to_owned()))
    }

    pub(super) fn has_gpu() -> bool {
        false
    }
}
