//! How much a model takes on.

use std::num::NonZeroUsize;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    /// The context window, if one was set.
    pub(crate) window: Option<usize>,
    /// How many requests generate at once.
    pub(crate) parallel: NonZeroUsize,
    /// How many more may wait.
    pub(crate) queue: usize,
    /// For the KV caches of requests that have ended.
    pub(crate) prefix_cache_bytes: usize,
    /// Whether a pass may check a draft.
    pub(crate) drafts: bool,
}

impl Default for Capacity {
    fn default() -> Self {
        Self {
            window: None,
            parallel: NonZeroUsize::MIN.saturating_add(3),
            queue: 1024,
            prefix_cache_bytes: 1 << 30,
            drafts: true,
        }
    }
}
