//! Lets work on another thread see that its request is gone.

use tokio_util::sync::{CancellationToken, DropGuard};

use crate::error::Error;

#[derive(Clone, Default)]
pub(crate) struct Cancel(CancellationToken);

impl Cancel {
    /// The request holds the guard, and cancels by dropping it.
    pub(crate) fn new() -> (Self, DropGuard) {
        let token = CancellationToken::new();
        (Self(token.clone()), token.drop_guard())
    }

    /// An error, which nobody is left to read, once the request is gone.
    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.0.is_cancelled() { Err(Error::failed("the request was cancelled")) } else { Ok(()) }
    }
}
