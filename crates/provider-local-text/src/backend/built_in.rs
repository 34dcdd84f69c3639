//! The forward pass of `nearside-transformer`, as a [`Network`].

use nearside_transformer::{KvCache, Mask, Outputs, Transformer};

use super::network::{Chunk, Network, checked};
use crate::error::Error;

/// Enough for the matrices to be unpacked seldom, and few enough for a cancel, or another request's
/// next token, not to wait long.
const CHUNK_SIZE: usize = 64;

impl Network for Transformer {
    type Cache = KvCache;

    fn chunk_size(&self) -> usize {
        CHUNK_SIZE
    }

    fn is_batch_invariant(&self) -> bool {
        true
    }

    fn new_cache(&self) -> Result<KvCache, Error> {
        Ok(KvCache::default())
    }

    fn fork(&self, cache: &KvCache) -> Option<KvCache> {
        Some(cache.clone())
    }

    fn bytes(&self, caches: &[&KvCache]) -> usize {
        KvCache::bytes(caches.iter().copied())
    }

    fn rewind(&self, cache: &mut KvCache, length: usize) -> usize {
        cache.truncate(length)
    }

    fn nearest(&self, cache: &KvCache, length: usize) -> usize {
        cache.nearest(length)
    }

    fn checkpoint(&self, cache: &mut KvCache) {
        cache.checkpoint();
    }

    fn takes_drafts(&self) -> bool {
        self.description().can_rewind_freely()
    }

    fn reserve(&self, cache: &mut KvCache, length: usize) -> Result<bool, Error> {
        Ok(self.set_length(cache, length))
    }

    fn forward(&mut self, chunks: Vec<Chunk<'_, KvCache>>) -> Result<Vec<Vec<f32>>, Error> {
        let last = |it: &Chunk<'_, KvCache>| {
            Vec::from_iter(
                it.tokens.len() - it.drafted - usize::from(it.wants_logits)..it.tokens.len(),
            )
        };
        let lasts = Vec::from_iter(chunks.iter().map(last));
        let chunks = chunks.into_iter().zip(&lasts).map(|(Chunk { cache, tokens, .. }, last)| {
            let outputs = Outputs::At(last.as_slice());
            nearside_transformer::Chunk { cache, tokens, mask: Mask::Causal, outputs }
        });
        let states = Self::forward(self, &mut Vec::from_iter(chunks))?;
        checked(self.logits(&states))
    }
}
