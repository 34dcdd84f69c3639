//! The forward pass of `nearside-transformer`, as a [`Network`].

use nearside_transformer::{KvCache, Transformer};

use super::{Chunk, Network};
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
        cache.truncate(length);
        length
    }

    fn reserve(&self, cache: &mut KvCache, length: usize) -> Result<bool, Error> {
        Ok(Self::expect(self, cache, length))
    }

    fn forward(&mut self, chunks: Vec<Chunk<'_, KvCache>>) -> Result<Vec<Vec<f32>>, Error> {
        let chunks = chunks.into_iter().map(|Chunk { cache, tokens, wants_logits, .. }| {
            nearside_transformer::Read { cache, tokens, predict: wants_logits }
        });
        Ok(Self::read(self, &mut chunks.collect::<Vec<_>>())?)
    }
}
