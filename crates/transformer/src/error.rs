use std::fmt::Display;
use std::path::Path;

/// Why a model could not be read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written. The message has its path.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A file is damaged, or describes something that is not supported.
    #[error("{0}")]
    Unusable(String),
    /// The arithmetic or the tokenizer failed.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Unusable(format!("{}: {cause}", path.display()))
    }

    pub(crate) fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }
}

/// The cause for refusing `what`, with the way around it.
pub(crate) fn unsupported(what: impl Display) -> String {
    format!("{what} is not supported; the llama-cpp feature may run a GGUF file of this model")
}
