//! Gemma 4's per-layer embeddings: beside its usual one, a token has a small vector for each layer.

use nearside_kernels::gate;

use super::batch::Batch;
use super::load::Loader;
use super::norm::Norm;
use crate::Error;
use crate::gguf::Table;
use crate::linear::{Linear, add};

pub(super) struct LayerEmbeddings {
    table: Table,
    projection: Linear,
    norm: Norm,
}

impl LayerEmbeddings {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let model = loader.model;
        let width = model.layer_embedding * model.layers.len();
        Ok(Self {
            table: loader.table_on_disk("per_layer_token_embd", width)?,
            projection: loader.linear("per_layer_model_proj", [width, model.hidden])?,
            norm: loader.norm("per_layer_proj_norm", model.layer_embedding)?,
        })
    }

    /// For each token, those of all layers. Half comes from a table, and half from its usual embedding.
    pub(super) fn of(&self, batch: &Batch<'_, '_>, embeddings: &[f32]) -> Result<Vec<f32>, Error> {
        let (model, mut rows) = (batch.model, self.projection.of(batch.weights, embeddings));
        let (shrink, grow) = ((model.hidden as f32).sqrt(), (model.layer_embedding as f32).sqrt());
        rows.iter_mut().for_each(|number| *number /= shrink);
        self.norm.apply(&mut rows);
        let mut own = vec![0.0; rows.len() / batch.rows.len()];
        for (token, row) in batch.tokens().zip(rows.chunks_exact_mut(own.len())) {
            self.table.row(token as usize, &mut own)?;
            for (number, own) in row.iter_mut().zip(&own) {
                *number = (*number + own * grow) * std::f32::consts::FRAC_1_SQRT_2;
            }
        }
        Ok(rows)
    }
}

/// How much of its embedding one layer takes.
pub(super) struct LayerGate {
    gate: Linear,
    projection: Linear,
    norm: Norm,
}

impl LayerGate {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let (hidden, width) = (loader.model.hidden, loader.model.layer_embedding);
        Ok(Self {
            gate: loader.linear("inp_gate", [width, hidden])?,
            projection: loader.linear("proj", [hidden, width])?,
            norm: loader.norm("post_norm", hidden)?,
        })
    }

    pub(super) fn add(&self, batch: &Batch<'_, '_>, layer: usize, all: &[f32], hidden: &mut [f32]) {
        let Batch { model, weights, .. } = *batch;
        let own = all.chunks_exact(model.layer_embedding).skip(layer).step_by(model.layers.len());
        let mut gates = self.gate.of(weights, hidden);
        gate(
            weights.processor(),
            model.family.activation,
            &mut gates,
            &Vec::from_iter(own).concat(),
        );
        let mut terms = self.projection.of(weights, &gates);
        self.norm.apply(&mut terms);
        add(hidden, &terms);
    }
}
