//! Divides one layer's attention among threads: the queries that read the same keys go to a thread together.

use nearside_kernels::{HeadCache, Query, attend};
use rayon::prelude::*;

use super::batch::Batch;

/// The most queries that go through the cache together. Their sums have to stay in the first-level
/// cache, beside one page.
const MAX_QUERIES: usize = 24;

/// Replaces each query with what it attends to. `queries` has a row for each of the batch's rows.
pub(super) fn apply(batch: &Batch<'_, '_>, layer: usize, queries: &mut [f32]) {
    let model = batch.model;
    let (size, sharing) = (model.head_size, model.heads / model.key_value_heads);
    let (window, processor) = (model.layers[layer].sliding_window, batch.weights.processor());

    // For each sequence, and each of its heads of keys and values.
    let mut groups = Vec::new();
    groups.resize_with(batch.chunks.len() * model.key_value_heads, Vec::new);
    for (token, row) in batch.rows.iter().zip(queries.chunks_exact_mut(size * model.heads)) {
        for (head, numbers) in row.chunks_exact_mut(size).enumerate() {
            let query = Query { numbers, visible: token.visible(window) };
            groups[token.chunk * model.key_value_heads + head / sharing].push(query);
        }
    }

    // Where there are more threads than groups, as in decoding, the groups are cut smaller.
    let step = (batch.rows.len() * model.heads)
        .div_ceil(rayon::current_num_threads())
        .clamp(1, MAX_QUERIES);
    groups.par_iter_mut().enumerate().with_max_len(1).for_each(|(index, group)| {
        let (sequence, head) = (index / model.key_value_heads, index % model.key_value_heads);
        let pages = batch.chunks[sequence].cache.head(model, layer, head);
        group.par_chunks_mut(step).with_max_len(1).for_each(|queries| {
            attend(processor, HeadCache::new(size), &pages, model.scales.attention, queries);
        });
    });
}
