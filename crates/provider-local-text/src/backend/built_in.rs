//! The forward pass of `nearside-transformer`, as a [`Network`].

use nearside_transformer::{KvCache, Transformer};

use super::{Network, Read};
use crate::error::Error;

/// Enough for the matrices to be unpacked seldom, and few enough for a cancel, or another request's
/// next token, not to wait long.
const SLICE: usize = 64;

impl Network for Transformer {
    type Cache = KvCache;

    fn slice(&self) -> usize {
        SLICE
    }

    fn is_invariant(&self) -> bool {
        true
    }

    fn open(&self) -> Result<KvCache, Error> {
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

    fn expect(&self, cache: &mut KvCache, length: usize) -> Result<bool, Error> {
        Ok(Self::expect(self, cache, length))
    }

    fn read(&mut self, reads: Vec<Read<'_, KvCache>>) -> Result<Vec<Vec<f32>>, Error> {
        let reads = reads.into_iter().map(|Read { cache, tokens, predict, .. }| {
            nearside_transformer::Read { cache, tokens, predict }
        });
        Ok(Self::read(self, &mut reads.collect::<Vec<_>>())?)
    }
}
