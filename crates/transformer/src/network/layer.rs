//! One layer. A part that a family lacks is `None`.
//!
//! ```text
//! x += residual · post_norm(output(attention(rotate(head_norm(q, k)), v)))    q, k, v from norm(x)
//! x += residual · post_norm(down(activation(gate) · up))                      gate, up from norm(x)
//! ```

use rayon::prelude::*;

use super::attention::Attention;
use super::rotation::Rotation;
use crate::family::Activation;
use crate::matrix::Matrix;
use crate::{Description, Error};

pub(super) struct Layer {
    pub(super) attention_norm: Norm,
    pub(super) query: Linear,
    pub(super) key: Linear,
    pub(super) value: Linear,
    /// For the queries and for the keys.
    pub(super) head_norms: Option<[Norm; 2]>,
    pub(super) attention: Attention,
    pub(super) attention_output: Linear,
    pub(super) post_attention_norm: Option<Norm>,
    pub(super) feed_forward_norm: Norm,
    pub(super) gate: Linear,
    pub(super) up: Linear,
    pub(super) down: Linear,
    pub(super) post_feed_forward_norm: Option<Norm>,
}

impl Layer {
    /// `hidden` has a row for each token.
    pub(super) fn apply(
        &mut self,
        hidden: &mut [f32],
        rotation: Option<&Rotation>,
        model: &Description,
    ) -> Result<(), Error> {
        let residual = model.scales.residual;
        let input = self.attention_norm.apply(hidden);
        let (mut queries, mut keys) = (self.query.apply(&input)?, self.key.apply(&input)?);
        if let Some([query_norm, key_norm]) = &self.head_norms {
            (queries, keys) = (query_norm.apply(&queries), key_norm.apply(&keys));
        }
        if let Some(rotation) = rotation {
            rotation.apply(&mut queries);
            rotation.apply(&mut keys);
        }
        let attended = self.attention.apply(&queries, &keys, &self.value.apply(&input)?);
        add(hidden, self.attention_output.apply(&attended)?, &self.post_attention_norm, residual);

        let input = self.feed_forward_norm.apply(hidden);
        let mut gated = self.gate.apply(&input)?;
        let pairs = gated.par_iter_mut().zip(self.up.apply(&input)?).with_min_len(1024);
        let activation = model.family.activation;
        pairs.for_each(|(gate, up)| *gate *= up / (1.0 + (-steepened(activation, *gate)).exp()));
        add(hidden, self.down.apply(&gated)?, &self.post_feed_forward_norm, residual);
        Ok(())
    }
}

/// Both activations are `x · sigmoid(f(x))`, since `(1 + tanh y) / 2 = sigmoid(2y)`. This is `f`.
fn steepened(activation: Activation, x: f32) -> f32 {
    /// 2 · √(2/π).
    const GELU_SLOPE: f32 = 1.595_769_2;
    match activation {
        Activation::Silu => x,
        Activation::Gelu => GELU_SLOPE * (x + 0.044_715 * x * x * x),
    }
}

fn add(sums: &mut [f32], terms: Vec<f32>, norm: &Option<Norm>, scale: f32) {
    let terms = if let Some(norm) = norm { norm.apply(&terms) } else { terms };
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += scale * term);
}

pub(super) struct Linear {
    pub(super) weights: Matrix,
    pub(super) bias: Option<Vec<f32>>,
}

impl Linear {
    fn apply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        let mut outputs = self.weights.multiply(inputs)?;
        if let Some(bias) = &self.bias {
            outputs.iter_mut().zip(bias.iter().cycle()).for_each(|(output, bias)| *output += bias);
        }
        Ok(outputs)
    }
}

/// Root mean square normalization, of each run of as many numbers as it has weights.
pub(super) struct Norm {
    pub(super) weight: Vec<f32>,
    pub(super) epsilon: f32,
}

impl Norm {
    pub(super) fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let width = self.weight.len();
        let mut normalized = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(width) {
            let mean_square = row.iter().map(|x| x * x).sum::<f32>() / width as f32;
            let scale = (mean_square + self.epsilon).sqrt().recip();
            normalized.extend(row.iter().zip(&self.weight).map(|(x, weight)| x * scale * weight));
        }
        normalized
    }
}
