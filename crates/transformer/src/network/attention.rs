//! Shares out one layer's attention: the queries that read the same keys go to a thread together.

use nearside_kernels::{HeadCache, Query, attend};
use rayon::prelude::*;

use super::Pass;

/// The most queries that go through the cache together. Their sums have to stay in the first-level
/// cache, beside one page.
const MAX_QUERIES: usize = 24;

/// Replaces each query with what it attends to. `queries` has a row for each of the pass's `tokens`.
pub(super) fn apply(pass: &Pass<'_, '_>, layer: usize, queries: &mut [f32]) {
    let model = pass.model;
    let (size, sharing) = (model.head_size, model.heads / model.key_value_heads);
    let window = model.layers[layer].sliding_window.unwrap_or(usize::MAX);

    // For each sequence, and each of its heads of keys and values.
    let mut groups = Vec::new();
    groups.resize_with(pass.reads.len() * model.key_value_heads, Vec::new);
    for (token, row) in pass.tokens.iter().zip(queries.chunks_exact_mut(size * model.heads)) {
        let end = token.position + 1;
        for (head, numbers) in row.chunks_exact_mut(size).enumerate() {
            let query = Query { numbers, visible: end.saturating_sub(window)..end };
            groups[token.sequence * model.key_value_heads + head / sharing].push(query);
        }
    }

    // Where there are more threads than groups, as in decoding, the groups are cut smaller.
    let share = (pass.tokens.len() * model.heads)
        .div_ceil(rayon::current_num_threads())
        .clamp(1, MAX_QUERIES);
    groups.par_iter_mut().enumerate().with_max_len(1).for_each(|(index, group)| {
        let (sequence, head) = (index / model.key_value_heads, index % model.key_value_heads);
        let pages = pass.reads[sequence].cache.head(model, layer, head);
        group.par_chunks_mut(share).with_max_len(1).for_each(|queries| {
            attend(pass.processor, HeadCache::new(size), &pages, model.scales.attention, queries);
        });
    });
}
