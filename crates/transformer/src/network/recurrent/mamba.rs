//! Mamba-2. A token's time step says both how much of a head's state fades and how much is written.
//! Its `x`, `B` and `C` are the value, the key and the query of a [`Step`].

use nearside_kernels::{Activation, Input, Step, activate, gate};

use super::convolution::Convolution;
use super::state::{advance, decay, softplus};
use crate::Error;
use crate::linear::Linear;
use crate::network::batch::Batch;
use crate::network::load::Loader;
use crate::network::norm::Norm;

pub(in crate::network) struct Mamba {
    /// For the gate, for what is convolved, and for the time steps.
    inputs: [Linear; 3],
    convolution: Convolution,
    /// These three have a number for each head.
    step_bias: Vec<f32>,
    rates: Vec<f32>,
    skips: Vec<f32>,
    norm: Norm,
}

impl Mamba {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let (model, sizes) = (loader.model, loader.model.recurrence());
        let heights = [sizes.values(), sizes.channels(), sizes.heads];
        let weight =
            loader.weights_of("ssm_norm", &[sizes.groups, sizes.values() / sizes.groups])?;
        Ok(Self {
            inputs: loader.stacked("ssm_in", heights, model.hidden)?,
            convolution: Convolution::load(loader, "ssm_conv1d")?,
            step_bias: loader.numbers("ssm_dt.bias", &[sizes.heads])?,
            rates: loader.numbers("ssm_a", &[sizes.heads, 1])?,
            skips: loader.numbers("ssm_d", &[sizes.heads, 1])?,
            norm: Norm { weight, epsilon: model.epsilon },
        })
    }

    pub(super) fn apply(
        &self,
        batch: &mut Batch<'_, '_>,
        layer: usize,
        input: &Input<'_>,
    ) -> Vec<f32> {
        let (sizes, processor) = (batch.model.recurrence(), batch.weights.processor());
        let [mut gates, mut mixed, steps] = Linear::all(&self.inputs, batch.weights, input);
        self.convolution.apply(batch, layer, &mut mixed);
        activate(processor, Activation::Silu, &mut mixed);
        let mut output = Vec::new();
        advance(batch, layer, &mut output, |row, head, output| {
            let (values, keys) = mixed[row * sizes.channels()..].split_at(sizes.values());
            let keys = &keys[head / (sizes.heads / sizes.groups) * sizes.key_size..];
            let strength = softplus(steps[row * sizes.heads + head] + self.step_bias[head]);
            Step {
                query: &keys[sizes.keys()..][..sizes.key_size],
                key: &keys[..sizes.key_size],
                value: &values[head * sizes.value_size..][..sizes.value_size],
                decay: decay(strength * self.rates[head]),
                strength,
                output,
            }
        });
        for (row, values) in output.chunks_mut(sizes.values()).zip(mixed.chunks(sizes.channels())) {
            let heads = row.chunks_mut(sizes.value_size).zip(values.chunks(sizes.value_size));
            for ((sums, values), skip) in heads.zip(&self.skips) {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += skip * value);
            }
        }
        gate(processor, Activation::Silu, &mut gates, &output);
        self.norm.apply(&mut gates);
        gates
    }
}
