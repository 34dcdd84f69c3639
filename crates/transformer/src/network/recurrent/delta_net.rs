//! Gated DeltaNet. A head's state maps keys to values, and a token moves its key's entry towards its value.

use nearside_kernels::{Activation, Input, Step, activate, gate};
use rayon::prelude::*;

use super::convolution::Convolution;
use super::state::{advance, decay, softplus};
use crate::Error;
use crate::linear::Linear;
use crate::network::batch::Batch;
use crate::network::load::Loader;
use crate::network::norm::Norm;

/// Added to the squared length of a query or a key.
const EPSILON: f32 = 1e-6;

pub(in crate::network) struct DeltaNet {
    /// For what is convolved (queries, keys and values), the gate, the strengths and the time steps.
    inputs: [Linear; 4],
    convolution: Convolution,
    /// These two have a number for each head.
    step_bias: Vec<f32>,
    rates: Vec<f32>,
    /// They give a key a length of 1, and a query that divided by the root of its size.
    unit_norms: [Norm; 2],
    norm: Norm,
}

impl DeltaNet {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let sizes = loader.model.recurrence();
        let widths = [sizes.channels(), sizes.values()];
        let [mixed, gate] =
            loader.apart_or_stacked(["attn_qkv", "attn_gate"], "attn_qkv_gate", widths)?;
        let [strengths, steps] = loader.apart_or_stacked(
            ["ssm_beta", "ssm_alpha"],
            "ssm_beta_alpha",
            [sizes.heads; 2],
        )?;
        let size = sizes.key_size as f32;
        let unit = |divisor: f32| Norm {
            weight: vec![divisor.recip(); sizes.key_size],
            epsilon: EPSILON / size,
        };
        Ok(Self {
            inputs: [mixed, gate, strengths, steps],
            convolution: Convolution::load(loader, "ssm_conv1d")?,
            step_bias: loader.numbers("ssm_dt.bias", &[sizes.heads])?,
            rates: loader.numbers("ssm_a", &[sizes.heads])?,
            unit_norms: [unit(size), unit(size.sqrt())],
            norm: loader.norm("ssm_norm", sizes.value_size)?,
        })
    }

    pub(super) fn apply(
        &self,
        batch: &mut Batch<'_, '_>,
        layer: usize,
        input: &Input<'_>,
    ) -> Vec<f32> {
        let (sizes, processor) = (batch.model.recurrence(), batch.weights.processor());
        let [mut mixed, mut gates, strengths, steps] =
            Linear::all(&self.inputs, batch.weights, input);
        self.convolution.apply(batch, layer, &mut mixed);
        mixed.par_chunks_mut(sizes.channels()).for_each(|row| {
            activate(processor, Activation::Silu, row);
            row.chunks_mut(sizes.keys())
                .zip(&self.unit_norms)
                .for_each(|(it, norm)| norm.apply(it));
        });
        let mut output = Vec::new();
        advance(batch, layer, &mut output, |row, head, output| {
            let (queries, values) = mixed[row * sizes.channels()..].split_at(2 * sizes.keys());
            // In a GGUF file, the heads that share a key are not neighbours.
            let queries = &queries[head % sizes.groups * sizes.key_size..];
            let at = row * sizes.heads + head;
            Step {
                query: &queries[..sizes.key_size],
                key: &queries[sizes.keys()..][..sizes.key_size],
                value: &values[head * sizes.value_size..][..sizes.value_size],
                decay: decay(softplus(steps[at] + self.step_bias[head]) * self.rates[head]),
                strength: (1.0 + (-strengths[at]).exp()).recip(),
                output,
            }
        });
        self.norm.apply(&mut output);
        gate(processor, Activation::Silu, &mut gates, &output);
        gates
    }
}
