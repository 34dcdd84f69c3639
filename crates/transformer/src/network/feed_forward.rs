//! The gated feed-forward network, `down(activation(gate(x)) · up(x))`.

use nearside_kernels::{Input, Weights, gate};

use super::load::Loader;
use crate::description::LayerKind;
use crate::linear::Linear;
use crate::{Description, Error};

pub(super) struct FeedForward {
    pub(super) gate: Linear,
    pub(super) up: Linear,
    pub(super) down: Linear,
}

impl FeedForward {
    /// Beside experts, it is the one that all tokens share.
    pub(super) fn load(loader: &mut Loader<'_>, kind: LayerKind) -> Result<Self, Error> {
        let (hidden, inner) = (loader.model.hidden, kind.feed_forward);
        let [gate, up, down] = kind.feed_forward_names();
        let [gate, up] = loader.apart_or_stacked([gate, up], up, [inner, inner])?;
        Ok(Self { gate, up, down: loader.linear(down, [hidden, inner])? })
    }

    pub(super) fn apply(
        &self,
        model: &Description,
        weights: &Weights,
        input: &Input<'_>,
        [gates, ups]: &mut [Vec<f32>; 2],
        output: &mut Vec<f32>,
    ) {
        rayon::join(
            || self.gate.apply(weights, input, gates),
            || self.up.apply(weights, input, ups),
        );
        gate(weights.processor(), model.family.activation, gates, ups);
        self.down.apply(weights, &self.down.input(weights, gates), output);
    }
}
