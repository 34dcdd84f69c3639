use std::{io, panic};

/// Runs disk work off the async threads. The work runs to its end even if the future is dropped.
pub(crate) async fn unblock<T, E>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Result<T, E>
where
    T: Send + 'static,
    E: From<crate::Error> + Send + 'static,
{
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => panic::resume_unwind(error.into_panic()),
        Err(shutdown) => Err(crate::Error::Io(io::Error::other(shutdown)).into()),
    }
}
