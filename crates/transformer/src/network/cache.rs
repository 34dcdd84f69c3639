//! The KV cache of one sequence, in pages that sequences with the same prefix share.
//!
//! ```text
//! chat A:  [system prompt…] [system prompt…] [A's turn]
//!                 │                │
//! chat B:  [     same     ] [     same     ] [B's turn] [B's turn]
//! ```
//!
//! A page holds 64 positions of every layer and head. One that is shared is copied before it is
//! written to. What slides out of a sliding window stays, so that any prefix can be returned to.

use std::collections::HashSet;
use std::sync::Arc;

use nearside_kernels::{HeadCache, Memory, PAGE_TOKENS};

use crate::{Description, Error};

/// The keys and values of a sequence's tokens. A clone takes no memory of its own until the two
/// diverge.
#[derive(Clone, Debug, Default)]
pub struct KvCache {
    pages: Vec<Arc<Memory>>,
    pub(super) length: usize,
    /// Whether its keys are rotated as LongRoPE rotates a long sequence.
    pub(super) is_long: bool,
}

impl KvCache {
    /// Forgets all but the first `length` tokens.
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
        self.pages.truncate(self.length.div_ceil(PAGE_TOKENS));
    }

    /// The memory that some caches take together.
    pub fn bytes<'a>(caches: impl IntoIterator<Item = &'a Self>) -> usize {
        let mut seen = HashSet::new();
        let pages = caches.into_iter().flat_map(|cache| &cache.pages);
        pages.filter(|page| seen.insert(Arc::as_ptr(page))).map(|page| page.len()).sum()
    }

    /// Allocates for `more` tokens, in pages that no other cache has.
    pub(super) fn reserve(&mut self, model: &Description, more: usize) -> Result<(), Error> {
        let fresh = || {
            let memory = Memory::new(model.cache_bytes_per_token() * PAGE_TOKENS);
            memory.map_err(|error| {
                Error::failed(format!("the KV cache could not be allocated: {error}"))
            })
        };
        self.truncate(self.length);
        if let Some(last) = self.pages.get_mut(self.length / PAGE_TOKENS)
            && Arc::get_mut(last).is_none()
        {
            let mut copy = fresh()?;
            copy.copy_from_slice(last);
            *last = Arc::new(copy);
        }
        while self.pages.len() * PAGE_TOKENS < self.length + more {
            self.pages.push(Arc::new(fresh()?));
        }
        Ok(())
    }

    /// Writes the keys and values of one layer, for the tokens that were [reserved](Self::reserve).
    pub(super) fn store(
        &mut self,
        model: &Description,
        layer: usize,
        keys: &[f32],
        values: &[f32],
    ) {
        let (size, [_, width]) = (model.head_size, model.attention_widths());
        let head = HeadCache::new(size);
        for (position, (keys, values)) in
            (self.length..).zip(keys.chunks(width).zip(values.chunks(width)))
        {
            let page = Arc::get_mut(&mut self.pages[position / PAGE_TOKENS]);
            let page = page.expect("`reserve` has copied the pages that were shared");
            let parts = page.chunks_mut(head.bytes()).skip(layer * model.key_value_heads);
            for (part, (key, value)) in parts.zip(keys.chunks(size).zip(values.chunks(size))) {
                head.store(part, position % PAGE_TOKENS, key, value);
            }
        }
    }

    /// One head's part of each page.
    pub(super) fn head(&self, model: &Description, layer: usize, head: usize) -> Vec<&[u8]> {
        let bytes = HeadCache::new(model.head_size).bytes();
        let start = (layer * model.key_value_heads + head) * bytes;
        self.pages.iter().map(|page| &page[start..][..bytes]).collect()
    }
}
