//! The error behind an error, in a form that lets the outer one be cloned and compared.

use std::error::Error;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// All causes count as equal: an error is what its document says.
#[derive(Clone, Default)]
pub(crate) struct Cause(Option<Arc<dyn Error + Send + Sync>>);

impl Cause {
    pub(crate) fn new(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self(Some(error.into().into()))
    }

    pub(crate) fn get(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.as_deref()?)
    }

    /// Itself and each error behind it, as both `Display` and `Debug` show them.
    pub(crate) fn texts(&self) -> impl Iterator<Item = String> {
        std::iter::successors(self.get(), |&error| error.source())
            .map(|error| format!("{error} {error:?}"))
    }
}

impl PartialEq for Cause {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Cause {}

// A cause is only ever read.
impl UnwindSafe for Cause {}
impl RefUnwindSafe for Cause {}

/// Left out, since the message of the outer error has what matters.
impl fmt::Debug for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Some(..)" } else { "None" })
    }
}
