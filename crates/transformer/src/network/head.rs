//! What the trunk gives, and the heads that make something of it.

use nearside_kernels::{Input, Matrix, Weights};

use super::load::Loader;
use crate::{Description, Error};

/// The trunk's result for some tokens, after the final norm.
#[derive(Clone, Debug, PartialEq)]
pub struct HiddenStates {
    pub(super) numbers: Vec<f32>,
    pub(super) width: usize,
}

impl HiddenStates {
    /// One for each token.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.numbers.chunks_exact(self.width)
    }
}

pub(super) struct LmHead(Matrix);

impl LmHead {
    /// A file without a matrix for it has tied it to the embedding.
    pub(super) fn load(loader: &mut Loader<'_>, embedding: Matrix) -> Result<Self, Error> {
        Ok(Self(if loader.has("output") { loader.table("output")? } else { embedding }))
    }

    pub(super) fn logits(
        &self,
        model: &Description,
        weights: &Weights,
        states: &HiddenStates,
    ) -> Vec<Vec<f32>> {
        let mut logits = Vec::new();
        weights.multiply(
            &self.0,
            &Input::new(weights.processor(), &states.numbers, states.width),
            &mut logits,
        );
        let scaled = |logits: &[f32]| {
            let divided = logits.iter().map(|logit| logit / model.scales.logit_divisor);
            match model.scales.logit_cap {
                Some(cap) => divided.map(|logit| cap * (logit / cap).tanh()).collect(),
                None => divided.collect(),
            }
        };
        logits.chunks(model.vocabulary).map(scaled).collect()
    }
}
