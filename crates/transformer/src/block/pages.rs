//! One head's keys and values, laid out for attention.

use nearside_kernels::{HeadCache, PAGE_TOKENS, Processor, Query, attend};

const CACHE_LINE: usize = 64;

pub(crate) struct Pages {
    head_size: usize,
    bytes: Vec<u8>,
    /// Where the first page begins, so that no vector straddles two cache lines.
    start: usize,
    length: usize,
}

impl Pages {
    /// With room for `capacity` positions.
    pub(crate) fn new(head_size: usize, capacity: usize) -> Self {
        let page = HeadCache::new(head_size).bytes();
        let bytes = vec![0; capacity.div_ceil(PAGE_TOKENS) * page + CACHE_LINE];
        let start = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        Self { head_size, bytes, start, length: 0 }
    }

    pub(crate) fn len(&self) -> usize {
        self.length
    }

    pub(crate) fn push(&mut self, key: &[f32], value: &[f32]) {
        let cache = HeadCache::new(self.head_size);
        let page = self.start + self.length / PAGE_TOKENS * cache.bytes();
        cache.store(
            &mut self.bytes[page..][..cache.bytes()],
            self.length % PAGE_TOKENS,
            key,
            value,
        );
        self.length += 1;
    }

    /// Replaces each query with what it attends to, on this thread.
    pub(crate) fn attend(&self, processor: Processor, queries: &mut [Query<'_>]) {
        let cache = HeadCache::new(self.head_size);
        let pages = Vec::from_iter(self.bytes[self.start..].chunks_exact(cache.bytes()));
        attend(processor, cache, &pages, (self.head_size as f32).sqrt().recip(), queries);
    }
}
