//! Causal attention over a KV cache that grows with use, and can be cut back.
//!
//! Each token's sums are taken in one fixed order, so its result does not depend on the tokens that
//! are read along with it, or on the number of threads.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::Description;

/// How many sums are kept side by side, in vector registers.
const LANES: usize = 64;
type Lanes = [f32; LANES];

/// The bytes that one head's key and value take in the cache.
pub(crate) fn cache_bytes(head_size: usize) -> usize {
    (head_size + head_size.next_multiple_of(LANES)) * size_of::<f32>()
}

pub(super) struct Attention {
    heads: usize,
    head_size: usize,
    /// What the scores are multiplied by.
    scale: f32,
    /// What has slid out of the window stays in the cache, so that any prefix can be returned to.
    sliding_window: Option<usize>,
    /// One for each group of heads that share keys and values.
    caches: Vec<KvCache>,
    length: usize,
}

#[derive(Clone)]
struct KvCache {
    /// For each block of `LANES` positions, a row for each dimension.
    keys: Vec<Lanes>,
    /// For each block of `LANES` dimensions, a row for each position.
    values: Vec<Vec<Lanes>>,
}

impl Attention {
    pub(super) fn new(model: &Description, sliding_window: Option<usize>) -> Self {
        let head_size = model.head_size;
        let cache =
            KvCache { keys: Vec::new(), values: vec![Vec::new(); head_size.div_ceil(LANES)] };
        Self {
            heads: model.heads,
            head_size,
            scale: model.scales.attention,
            sliding_window,
            caches: vec![cache; model.key_value_heads],
            length: 0,
        }
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.length = length;
        self.caches
            .iter_mut()
            .flat_map(|cache| &mut cache.values)
            .for_each(|rows| rows.truncate(length));
    }

    /// Remembers the keys and values of some more tokens, and returns what their queries attend to.
    pub(super) fn apply(&mut self, queries: &[f32], keys: &[f32], values: &[f32]) -> Vec<f32> {
        let (size, start) = (self.head_size, self.length);
        let width = size * self.caches.len();
        for (keys, values) in keys.chunks_exact(width).zip(values.chunks_exact(width)) {
            let heads = keys.chunks_exact(size).zip(values.chunks_exact(size));
            for (cache, (key, value)) in self.caches.iter_mut().zip(heads) {
                cache.push(self.length, key, value);
            }
            self.length += 1;
        }

        let mut output = vec![0.0; queries.len()];
        let mut jobs: Vec<_> =
            queries.chunks_exact(size).zip(output.chunks_exact_mut(size)).enumerate().collect();
        let group = |job: usize| job % self.heads / (self.heads / self.caches.len());
        // Working on one at a time keeps it close to the processor.
        jobs.sort_by_key(|&(job, _)| group(job));
        let processor = pulp::Arch::new();
        jobs.into_par_iter().for_each_init(Vec::new, |scores, (job, (query, output))| {
            let end = start + job / self.heads + 1;
            processor.dispatch(Head {
                cache: &self.caches[group(job)],
                visible: end.saturating_sub(self.sliding_window.unwrap_or(end))..end,
                scale: self.scale,
                query,
                scores,
                output,
            });
        });
        output
    }
}

impl KvCache {
    fn push(&mut self, position: usize, key: &[f32], value: &[f32]) {
        let block = position / LANES * key.len();
        self.keys.resize(block + key.len(), [0.0; LANES]);
        for (row, &number) in self.keys[block..].iter_mut().zip(key) {
            row[position % LANES] = number;
        }
        for (rows, part) in self.values.iter_mut().zip(value.chunks(LANES)) {
            let mut row = [0.0; LANES];
            row[..part.len()].copy_from_slice(part);
            rows.push(row);
        }
    }
}

/// One head's attention for one token.
struct Head<'a> {
    cache: &'a KvCache,
    /// The positions that the token sees.
    visible: Range<usize>,
    scale: f32,
    query: &'a [f32],
    /// Room to work in.
    scores: &'a mut Vec<f32>,
    output: &'a mut [f32],
}

impl WithSimd for Head<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { cache, visible, scale, query, scores, output } = self;
        scores.clear();
        let blocks = cache.keys.chunks_exact(query.len()).take(visible.end.div_ceil(LANES));
        for block in blocks.skip(visible.start / LANES) {
            scores.extend_from_slice(&weighted_sum(query, block));
        }
        let scores = &mut scores[visible.start % LANES..][..visible.len()];

        let highest = scores.iter().copied().fold(f32::MIN, f32::max);
        let mut total = 0.0;
        for score in scores.iter_mut() {
            *score = ((*score - highest) * scale).exp();
            total += *score;
        }

        for (part, rows) in output.chunks_mut(LANES).zip(&cache.values) {
            for (number, sum) in part.iter_mut().zip(weighted_sum(scores, &rows[visible.start..])) {
                *number = sum / total;
            }
        }
    }
}

#[inline(always)]
fn weighted_sum(weights: &[f32], rows: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (weight, row) in weights.iter().zip(rows) {
        for lane in 0..LANES {
            sums[lane] += weight * row[lane];
        }
    }
    sums
}
