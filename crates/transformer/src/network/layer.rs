//! One layer. A part that a family lacks is `None`.
//!
//! ```text
//! x += residual · post_norm(output(attention(rotate(head_norm(q, k)), v)))    q, k, v from norm(x)
//! x += residual · post_norm(down(activation(gate) · up))                      gate, up from norm(x)
//! ```

use nearside_kernels::{Input, gate, rms_norm};

use super::attention;
use super::batch::Batch;
use crate::linear::Linear;
use crate::rotation::Rotation;

pub(super) struct Layer {
    pub(super) attention_norm: Norm,
    pub(super) query: Linear,
    pub(super) key: Linear,
    pub(super) value: Linear,
    /// For the queries and for the keys.
    pub(super) head_norms: Option<[Norm; 2]>,
    pub(super) attention_output: Linear,
    pub(super) post_attention_norm: Option<Norm>,
    pub(super) feed_forward_norm: Norm,
    pub(super) gate: Linear,
    pub(super) up: Linear,
    pub(super) down: Linear,
    pub(super) post_feed_forward_norm: Option<Norm>,
}

/// What a layer works on, each with a row for each token. They are kept from one pass to the next.
#[derive(Default)]
pub(super) struct Activations {
    /// The residual stream, `x`.
    pub(super) hidden: Vec<f32>,
    pub(super) queries: Vec<f32>,
    keys: Vec<f32>,
    values: Vec<f32>,
    gates: Vec<f32>,
    ups: Vec<f32>,
    /// `norm(x)`, and then what is added to `x`.
    scratch: Vec<f32>,
}

impl Layer {
    /// Makes the queries, and puts the keys and values into the caches.
    pub(super) fn project(
        &self,
        batch: &mut Batch<'_, '_>,
        index: usize,
        rotation: Option<&Rotation>,
        activations: &mut Activations,
    ) {
        let (model, weights) = (batch.model, batch.weights);
        let Activations { hidden, queries, keys, values, scratch, .. } = activations;
        scratch.clone_from(hidden);
        self.attention_norm.apply(scratch);
        let input = &Input::new(weights.processor(), scratch, model.hidden);
        let rotated = |linear: &Linear, norm: usize, output: &mut Vec<f32>| {
            linear.apply(weights, input, output);
            self.head_norms.iter().for_each(|norms| norms[norm].apply(output));
            rotation.into_iter().for_each(|rotation| rotation.apply(output));
        };
        let keys_and_values = || {
            rayon::join(
                || rotated(&self.key, 1, keys),
                || self.value.apply(weights, input, values),
            );
            let (mut start, [_, width]) = (0, model.attention_widths());
            for chunk in &mut *batch.chunks {
                let own = start..start + chunk.tokens.len() * width;
                start = own.end;
                chunk.cache.store(model, index, &keys[own.clone()], &values[own]);
            }
        };
        rayon::join(keys_and_values, || rotated(&self.query, 0, queries));
    }

    /// Adds attention and the feed-forward network to the residual stream.
    pub(super) fn transform(
        &self,
        batch: &Batch<'_, '_>,
        index: usize,
        activations: &mut Activations,
    ) {
        let (model, weights, processor) = (batch.model, batch.weights, batch.weights.processor());
        let Activations { hidden, queries, gates, ups, scratch, .. } = activations;
        let add = |hidden: &mut [f32], terms: &mut [f32], norm: &Option<Norm>| {
            norm.iter().for_each(|norm| norm.apply(terms));
            hidden
                .iter_mut()
                .zip(terms)
                .for_each(|(sum, term)| *sum += model.scales.residual * *term);
        };

        attention::apply(batch, index, queries);
        let attended = Input::new(processor, queries, model.attention_widths()[0]);
        self.attention_output.apply(weights, &attended, scratch);
        add(hidden, scratch, &self.post_attention_norm);

        scratch.clone_from(hidden);
        self.feed_forward_norm.apply(scratch);
        let input = &Input::new(processor, scratch, model.hidden);
        rayon::join(
            || self.gate.apply(weights, input, gates),
            || self.up.apply(weights, input, ups),
        );
        gate(processor, model.family.activation, gates, ups);
        self.down.apply(weights, &Input::new(processor, gates, model.feed_forward), scratch);
        add(hidden, scratch, &self.post_feed_forward_norm);
    }
}

/// Root mean square normalization, of each run of as many numbers as it has weights.
pub(super) struct Norm {
    pub(super) weight: Vec<f32>,
    pub(super) epsilon: f32,
}

impl Norm {
    pub(super) fn apply(&self, rows: &mut [f32]) {
        rms_norm(rows, &self.weight, self.epsilon);
    }
}
