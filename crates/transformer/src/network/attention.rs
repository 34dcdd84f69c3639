//! A layer's attention.

use nearside_kernels::{HeadCache, Input, Query, attend};
use rayon::prelude::*;

use super::activations::Activations;
use super::batch::Batch;
use super::load::Loader;
use super::norm::Norm;
use crate::Error;
use crate::linear::Linear;
use crate::rotation::Rotation;

/// The most queries that go through the cache together. Their sums have to stay in the first-level
/// cache, beside one page.
const MAX_QUERIES: usize = 24;

pub(super) struct Attention {
    layer: usize,
    query: Normed,
    /// A layer that reads another's has none.
    key_and_value: Option<[Normed; 2]>,
}

/// A projection, of which each head may be normalized.
struct Normed(Linear, Option<Norm>);

impl Attention {
    /// Also returns the projection of its result.
    pub(super) fn load(loader: &mut Loader<'_>, layer: usize) -> Result<(Self, Linear), Error> {
        let model = loader.model;
        let (family, size) = (model.family, model.head_size_of(layer));
        let [queries, keys] = model.attention_widths(layer);
        let with_gates = if family.gates_attention { 2 * queries } else { queries };
        let norm = |loader: &mut Loader<'_>, name| {
            family.head_norms.then(|| loader.norm(name, size)).transpose()
        };
        let (query, key_and_value) = if model.keys_of(layer) == layer {
            let names = ["attn_q", "attn_k", "attn_v"];
            let [query, key, value] =
                loader.apart_or_stacked(names, "attn_qkv", [with_gates, keys, keys])?;
            let value_norm = Norm { weight: vec![1.0; size], epsilon: model.epsilon };
            let value = Normed(value, family.value_norm.then_some(value_norm));
            (query, Some([Normed(key, norm(loader, "attn_k_norm")?), value]))
        } else {
            ["attn_k", "attn_v", "attn_k_norm"].into_iter().for_each(|name| loader.pass_over(name));
            (loader.linear("attn_q", [with_gates, model.hidden])?, None)
        };
        let query = Normed(query, norm(loader, "attn_q_norm")?);
        let output = loader.linear("attn_output", [model.hidden, queries])?;
        Ok((Self { layer, query, key_and_value }, output))
    }

    /// Makes the queries, and puts the keys and values into the caches.
    pub(super) fn project(
        &self,
        batch: &mut Batch<'_, '_>,
        input: &Input<'_>,
        rotation: Option<&Rotation>,
        activations: &mut Activations,
    ) {
        let (model, weights) = (batch.model, batch.weights);
        let Activations { mixed: queries, attention_gates, keys, values, .. } = activations;
        let finish = |Normed(_, norm): &Normed, rotation: Option<&Rotation>, rows: &mut [f32]| {
            norm.iter().for_each(|norm| norm.apply(rows));
            rotation.into_iter().for_each(|rotation| rotation.apply(rows));
        };
        let keys_and_values = || {
            let Some([key, value]) = &self.key_and_value else { return };
            let make = |part: &Normed, rotation, rows: &mut Vec<f32>| {
                part.0.apply(weights, input, rows);
                finish(part, rotation, rows);
            };
            rayon::join(|| make(key, rotation, keys), || make(value, None, values));
            let (mut start, [_, width]) = (0, model.attention_widths(self.layer));
            for chunk in &mut *batch.chunks {
                let own = start..start + chunk.tokens.len() * width;
                start = own.end;
                chunk.cache.store(model, self.layer, &keys[own.clone()], &values[own]);
            }
        };
        rayon::join(keys_and_values, || {
            self.query.0.apply(weights, input, queries);
            if model.family.gates_attention {
                // Each head's query is followed by its gate.
                let heads = queries.chunks_exact(model.head_size_of(self.layer));
                let every_other =
                    |first| Vec::from_iter(heads.clone().skip(first).step_by(2)).concat();
                (*queries, *attention_gates) = (every_other(0), every_other(1));
            }
            finish(&self.query, rotation, queries);
        });
    }

    /// Replaces each query with what it attends to. Those that read the same keys go to a thread together.
    pub(super) fn attend(&self, batch: &Batch<'_, '_>, activations: &mut Activations) {
        let (model, Activations { mixed: queries, attention_gates, .. }) =
            (batch.model, activations);
        let (size, sharing) = (model.head_size_of(self.layer), model.heads / model.key_value_heads);
        let (window, processor) =
            (model.layers[self.layer].sliding_window, batch.weights.processor());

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
        let owner = model.keys_of(self.layer);
        groups.par_iter_mut().enumerate().with_max_len(1).for_each(|(index, group)| {
            let (sequence, head) = (index / model.key_value_heads, index % model.key_value_heads);
            let pages = batch.chunks[sequence].cache.head(model, owner, head);
            group.par_chunks_mut(step).with_max_len(1).for_each(|queries| {
                attend(processor, HeadCache::new(size), &pages, model.scales.attention, queries);
            });
        });
        let gates = attention_gates.drain(..);
        queries.iter_mut().zip(gates).for_each(|(number, gate)| *number /= 1.0 + (-gate).exp());
    }
}
