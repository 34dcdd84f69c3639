//! The layers and the final norm: embeddings in, hidden states out.

use super::activations::Activations;
use super::batch::Batch;
use super::layer::Layer;
use super::layer_embedding::LayerEmbeddings;
use super::load::Loader;
use super::norm::Norm;
use crate::Error;
use crate::rotation::Rotation;

pub(super) struct Trunk {
    layer_embeddings: Option<LayerEmbeddings>,
    layers: Vec<Layer>,
    norm: Norm,
}

impl Trunk {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let model = loader.model;
        let layers = (0..model.layers.len()).map(|index| Layer::load(loader, index));
        let layers = layers.collect::<Result<_, _>>()?;
        loader.enter(None);
        let layer_embeddings = (model.layer_embedding > 0).then(|| LayerEmbeddings::load(loader));
        let layer_embeddings = layer_embeddings.transpose()?;
        Ok(Self { layer_embeddings, layers, norm: loader.norm("output_norm", model.hidden)? })
    }

    /// Replaces the embeddings in `activations.hidden` with the hidden states of the output rows.
    pub(super) fn forward(
        &self,
        batch: &mut Batch<'_, '_>,
        activations: &mut Activations,
    ) -> Result<(), Error> {
        let model = batch.model;
        if let Some(embeddings) = &self.layer_embeddings {
            activations.layer_embeddings = embeddings.of(batch, &activations.hidden)?;
        }
        let mut rotations = rotations_of(batch);
        for (index, (layer, kind)) in self.layers.iter().zip(&model.layers).enumerate() {
            let (usual, sliding) = &rotations;
            let own = sliding.as_ref().filter(|_| kind.sliding_window.is_some());
            layer.remember(batch, kind.rotated.then(|| own.unwrap_or(usual)), activations);
            if index + 1 == self.layers.len() - model.borrowing_layers {
                // The caches are complete, so from here on a row matters only as an output.
                activations.keep_outputs(&mut batch.rows);
                if batch.rows.is_empty() {
                    break;
                } else if model.borrowing_layers > 0 {
                    rotations = rotations_of(batch);
                }
            }
            layer.transform(batch, activations);
        }
        self.norm.apply(&mut activations.hidden);
        Ok(())
    }
}

/// That of most layers, and that of the sliding ones if they have their own.
fn rotations_of(batch: &Batch<'_, '_>) -> (Rotation, Option<Rotation>) {
    let model = batch.model;
    let positions = batch.rows.iter().map(|it| (it.position, batch.chunks[it.chunk].cache.is_long));
    let rotation = |size, rope| Rotation::new(model.family.pairs, size, rope, positions.clone());
    let sliding = model.sliding_rope.as_ref().map(|rope| rotation(model.sliding_head_size, rope));
    (rotation(model.head_size, &model.rope), sliding)
}
