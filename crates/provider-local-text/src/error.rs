use std::fmt::Display;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(transparent)]
    Store(#[from] nearside_models::Error),
    #[error("{0} is not on this device: prepare the provider with downloads allowed")]
    NotPrepared(String),
    #[error("{0}. Prepare the provider with downloads allowed to repair it")]
    Damaged(nearside_models::Error),
    /// The model or the backend can't work, whatever the request.
    #[error("{0}")]
    Unusable(String),
    /// The model works, but not for this request.
    #[error("{0}")]
    Refused(String),
    /// The model keeps giving an answer that does not fit its schema.
    #[error("{0}")]
    Misfit(String),
    /// The prompt leaves no room in the window.
    #[error("{0}")]
    TooLong(String),
    #[error("{0} requests are already running or waiting for this model")]
    Busy(usize),
    #[error("the model failed: {0}")]
    Failed(String),
}

impl Error {
    /// Something is wrong with one of the model's files.
    pub(crate) fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::Unusable(format!("{}: {cause}", path.display()))
    }

    /// The same failure, for another request in the same batch.
    pub(crate) fn repeated(&self) -> Self {
        if let Self::Failed(cause) = self {
            Self::failed(cause)
        } else {
            Self::Unusable(self.to_string())
        }
    }

    pub(crate) fn failed(cause: impl Display) -> Self {
        Self::Failed(cause.to_string())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<nearside_transformer::Error> for Error {
    fn from(error: nearside_transformer::Error) -> Self {
        use nearside_transformer::Error::{Failed, Io, Unusable};
        match error {
            Io(error) => error.into(),
            Failed(cause) => Self::Failed(cause),
            Unusable(cause) => Self::Unusable(cause),
            other => Self::Unusable(other.to_string()),
        }
    }
}

/// Runs heavy work off the async threads. The work runs to its end even if the future is dropped.
pub(crate) async fn unblock<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(Error::failed)?
}
