//! The little that differs between runtimes. Everything else is shared.

mod built_in;
#[cfg(feature = "llama-cpp")]
pub(crate) mod llama_cpp;
mod network;

use nearside_transformer::Gguf;

pub(crate) use self::network::{Chunk, Network};
use crate::error::Error;

/// What runs the model.
///
/// A provider that is given none uses `Candle`. It uses llama.cpp only for a model that nothing else
/// can run, or where that has found a GPU. So one crate that turns the `llama-cpp` feature on changes
/// nothing for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Backend {
    /// The built-in forward pass, in pure Rust, for the model families that most people use.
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

impl Preference {
    /// Whether a backend that was asked for can work in this build and on this processor.
    pub(crate) fn check(self) -> Result<(), Error> {
        if self.backend == Some(Backend::LlamaCpp) { llama_cpp::check() } else { Ok(()) }
    }

    #[cfg(feature = "llama-cpp")]
    pub(crate) fn for_checkpoint(self, description: &nearside_transformer::Description) -> Backend {
        self.backend
            .unwrap_or_else(|| choose(description.lost_in_gguf().is_none() && self.has_gpu()))
    }

    pub(crate) fn for_gguf(self, file: &Gguf) -> Backend {
        let is_needed = || llama_cpp::check().is_ok() && file.check().is_err();
        self.backend.unwrap_or_else(|| choose(self.has_gpu() || is_needed()))
    }

    pub(crate) fn may_use_llama_cpp(self) -> bool {
        self.backend.map_or_else(|| self.has_gpu(), |backend| backend == Backend::LlamaCpp)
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
        let remedy = "llama.cpp is not in this build: turn on the llama-cpp feature";
        Err(Error::Unusable(remedy.to_owned()))
    }

    pub(super) fn has_gpu() -> bool {
        false
    }
}
