//! The layers and the final norm: embeddings in, hidden states out.

use super::batch::{Batch, Row};
use super::layer::{Activations, Layer, Norm};
use super::load::Loader;
use crate::Error;
use crate::rotation::Rotation;

pub(super) struct Trunk {
    layers: Vec<Layer>,
    norm: Norm,
}

impl Trunk {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let layers = (0..loader.model.layers.len()).map(|index| loader.layer(index));
        let layers = layers.collect::<Result<_, _>>()?;
        Ok(Self { layers, norm: loader.norm("output_norm", loader.model.hidden)? })
    }

    /// Replaces the embeddings in `activations.hidden` with the hidden states of the output rows.
    pub(super) fn forward(&self, batch: &mut Batch<'_, '_>, activations: &mut Activations) {
        let model = batch.model;
        let positions =
            batch.rows.iter().map(|it| (it.position, batch.chunks[it.chunk].cache.is_long));
        let rotation =
            |rope| Rotation::new(model.family.pairs, model.head_size, rope, positions.clone());
        let (usual, sliding) = (rotation(&model.rope), model.sliding_rope.as_ref().map(rotation));
        for (index, (layer, kind)) in self.layers.iter().zip(&model.layers).enumerate() {
            let own = sliding.as_ref().filter(|_| kind.sliding_window.is_some());
            layer.project(batch, index, kind.rotated.then(|| own.unwrap_or(&usual)), activations);
            if index + 1 == self.layers.len() {
                // The KV caches are complete, so from here on a row matters only as an output.
                keep_outputs(&batch.rows, &mut activations.hidden);
                keep_outputs(&batch.rows, &mut activations.queries);
                batch.rows.retain(|row| row.is_output);
            }
            layer.transform(batch, index, activations);
        }
        self.norm.apply(&mut activations.hidden);
    }
}

fn keep_outputs(rows: &[Row], numbers: &mut Vec<f32>) {
    let (width, mut kept) = (numbers.len() / rows.len(), 0);
    for row in (0..rows.len()).filter(|&row| rows[row].is_output) {
        numbers.copy_within(row * width..(row + 1) * width, kept);
        kept += width;
    }
    numbers.truncate(kept);
}
