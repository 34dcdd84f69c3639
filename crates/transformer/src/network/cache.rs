//! The KV cache of one sequence, in pages that sequences with the same prefix share.
//!
//! ```text
//! chat A:  [system prompt…] [system prompt…] [A's turn]
//!                 │                │
//! chat B:  [     same     ] [     same     ] [B's turn] [B's turn]
//! ```
//!
//! A page holds 64 positions of every head of attention. One that is shared is copied before it is
//! written to. What slides out of a sliding window stays, so that any prefix can be returned to.

use std::collections::HashSet;
use std::sync::Arc;

use nearside_kernels::{HeadCache, Memory, PAGE_TOKENS};

use super::states::States;
use crate::{Description, Error};

/// The keys and values of a sequence's tokens, and the state of its recurrent layers. A clone takes no
/// memory of its own until the two diverge.
#[derive(Clone, Debug, Default)]
pub struct KvCache {
    pages: Vec<Arc<Memory>>,
    states: States,
    pub(super) length: usize,
    /// Whether its keys are rotated as LongRoPE rotates a long sequence.
    pub(super) is_long: bool,
}

impl KvCache {
    /// Forgets all but the first `length` tokens, or more, as [`nearest`](Self::nearest) says. Returns how
    /// many remain.
    pub fn truncate(&mut self, length: usize) -> usize {
        if length < self.length {
            self.length = self.nearest(length);
            self.states.restore(self.length);
        }
        self.pages.truncate(self.length.div_ceil(PAGE_TOKENS));
        self.length
    }

    /// The most tokens, up to `length`, that it can return to. With recurrent layers, that is where it
    /// has a [checkpoint](Self::checkpoint).
    pub fn nearest(&self, length: usize) -> usize {
        if length < self.length && self.states.current.is_some() {
            return self.states.nearest(length);
        }
        length.min(self.length)
    }

    /// Lets it return to its present length later, unless newer checkpoints crowd this one out. It does
    /// nothing for a model without recurrent layers.
    pub fn checkpoint(&mut self) {
        self.states.keep(self.length);
    }

    /// The memory that some caches take together.
    pub fn bytes<'a>(caches: impl IntoIterator<Item = &'a Self>) -> usize {
        let mut seen = HashSet::new();
        let pages =
            caches.into_iter().flat_map(|cache| cache.pages.iter().chain(cache.states.all()));
        pages.filter(|page| seen.insert(Arc::as_ptr(page))).map(|page| page.len()).sum()
    }

    /// Allocates for `more` tokens, in memory that no other cache has.
    pub(super) fn reserve(&mut self, model: &Description, more: usize) -> Result<(), Error> {
        let layers = model.layers.len();
        self.truncate(self.length);
        self.pages.get_mut(self.length / PAGE_TOKENS).map_or(Ok(()), unshare)?;
        while self.pages.len() * PAGE_TOKENS < self.length + more {
            self.pages.push(allocate(model.page_bytes(layers))?.into());
        }
        if model.is_recurrent() && self.states.current.is_none() {
            self.states.current =
                Some(allocate(model.state_size(layers) * size_of::<f32>())?.into());
        }
        self.states.current.as_mut().map_or(Ok(()), unshare)
    }

    /// A recurrent layer's state: the last inputs of its convolution, and that of its heads.
    pub(super) fn state(&mut self, model: &Description, layer: usize) -> [&mut [f32]; 2] {
        let all = self.states.current.as_mut().and_then(Arc::get_mut);
        let all: &mut [f32] =
            bytemuck::cast_slice_mut(all.expect("`reserve` has made it the cache's own"));
        let sizes = model.recurrence();
        let (history, heads) = all[model.state_size(layer)..].split_at_mut(sizes.state_sizes()[0]);
        [&mut history[..(sizes.taps - 1) * sizes.channels()], &mut heads[..sizes.state_sizes()[1]]]
    }

    /// Writes the keys and values of one layer, for the tokens that were [reserved](Self::reserve).
    pub(super) fn store(
        &mut self,
        model: &Description,
        layer: usize,
        keys: &[f32],
        values: &[f32],
    ) {
        let (size, [_, width]) = (model.head_size_of(layer), model.attention_widths(layer));
        let (head, start) = (HeadCache::new(size), model.page_bytes(layer));
        for (position, (keys, values)) in
            (self.length..).zip(keys.chunks(width).zip(values.chunks(width)))
        {
            let page = Arc::get_mut(&mut self.pages[position / PAGE_TOKENS]);
            let page = page.expect("`reserve` has copied the pages that were shared");
            let parts = page[start..].chunks_mut(head.bytes());
            for (part, (key, value)) in parts.zip(keys.chunks(size).zip(values.chunks(size))) {
                head.store(part, position % PAGE_TOKENS, key, value);
            }
        }
    }

    /// One head's part of each page.
    pub(super) fn head(&self, model: &Description, layer: usize, head: usize) -> Vec<&[u8]> {
        let bytes = HeadCache::new(model.head_size_of(layer)).bytes();
        let start = model.page_bytes(layer) + head * bytes;
        self.pages.iter().map(|page| &page[start..][..bytes]).collect()
    }
}

fn allocate(bytes: usize) -> Result<Memory, Error> {
    Memory::new(bytes.max(size_of::<f32>()))
        .map_err(|error| Error::failed(format!("the KV cache could not be allocated: {error}")))
}

/// Replaces memory that another cache, or a checkpoint, has too with a copy.
fn unshare(memory: &mut Arc<Memory>) -> Result<(), Error> {
    if Arc::get_mut(memory).is_none() {
        let mut copy = allocate(memory.len())?;
        copy.copy_from_slice(memory);
        *memory = copy.into();
    }
    Ok(())
}
