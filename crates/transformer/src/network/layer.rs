//! One layer. A part that a family lacks is `None`.
//!
//! ```text
//! x += residual · post_norm(output(mixer(norm(x))))       attention, or a recurrence
//! x += residual · post_norm(feed_forward(norm(x)))        one network, experts, or both
//! x += the layer's own embedding of the token
//! ```

use nearside_kernels::Input;

use super::activations::Activations;
use super::attention::Attention;
use super::batch::Batch;
use super::experts::Experts;
use super::feed_forward::FeedForward;
use super::layer_embedding::LayerGate;
use super::load::Loader;
use super::norm::Norm;
use super::recurrent::Recurrent;
use crate::Error;
use crate::linear::Linear;
use crate::rotation::Rotation;

pub(super) struct Layer {
    index: usize,
    mixer_norm: Norm,
    mixer: Mixer,
    mixer_output: Linear,
    post_mixer_norm: Option<Norm>,
    feed_forward_norm: Norm,
    feed_forward: Option<FeedForward>,
    experts: Option<Experts>,
    post_feed_forward_norm: Option<Norm>,
    embedding_gate: Option<LayerGate>,
    output_scale: Option<f32>,
}

/// What lets a token see those before it.
enum Mixer {
    Attention(Box<Attention>),
    Recurrent(Recurrent),
}

impl Layer {
    pub(super) fn load(loader: &mut Loader<'_>, index: usize) -> Result<Self, Error> {
        loader.enter(Some(index));
        let model = loader.model;
        let (kind, hidden) = (model.layers[index], model.hidden);
        let (mixer, mixer_output) = if kind.is_recurrent {
            let (mixer, output) = Recurrent::load(loader)?;
            (Mixer::Recurrent(mixer), output)
        } else {
            let (mixer, output) = Attention::load(loader, index)?;
            (Mixer::Attention(Box::new(mixer)), output)
        };
        let mut post_norm =
            |name| model.family.post_norms.then(|| loader.norm(name, hidden)).transpose();
        let (post_mixer_norm, post_feed_forward_norm) =
            (post_norm("post_attention_norm")?, post_norm("post_ffw_norm")?);
        let scale = "layer_output_scale";
        let output_scale = loader.has(scale).then(|| loader.weights_of(scale, &[1]));
        Ok(Self {
            index,
            mixer_norm: loader.norm("attn_norm", hidden)?,
            mixer,
            mixer_output,
            post_mixer_norm,
            feed_forward_norm: loader.norm("ffn_norm", hidden)?,
            feed_forward: (kind.feed_forward > 0)
                .then(|| FeedForward::load(loader, kind))
                .transpose()?,
            experts: kind.has_experts.then(|| Experts::load(loader)).transpose()?,
            post_feed_forward_norm,
            embedding_gate: (model.layer_embedding > 0)
                .then(|| LayerGate::load(loader))
                .transpose()?,
            output_scale: output_scale.transpose()?.map(|numbers| numbers[0]),
        })
    }

    /// Does all that later tokens need of these: their keys and values, or the recurrent state.
    pub(super) fn remember(
        &self,
        batch: &mut Batch<'_, '_>,
        rotation: Option<&Rotation>,
        activations: &mut Activations,
    ) {
        let mut normed = std::mem::take(&mut activations.scratch);
        normed.clone_from(&activations.hidden);
        self.mixer_norm.apply(&mut normed);
        let input = &Input::new(batch.weights.processor(), &normed, batch.model.hidden);
        match &self.mixer {
            Mixer::Attention(attention) => attention.project(batch, input, rotation, activations),
            Mixer::Recurrent(recurrent) => {
                activations.mixed = recurrent.apply(batch, self.index, input);
            }
        }
        activations.scratch = normed;
    }

    /// Adds the layer's results to the residual stream.
    pub(super) fn transform(&self, batch: &Batch<'_, '_>, activations: &mut Activations) {
        let (model, weights) = (batch.model, batch.weights);
        if let Mixer::Attention(attention) = &self.mixer {
            attention.attend(batch, activations);
        }
        let Activations { hidden, mixed, inner, scratch, layer_embeddings, .. } = activations;
        let add = |hidden: &mut [f32], terms: &mut [f32], norm: &Option<Norm>| {
            norm.iter().for_each(|norm| norm.apply(terms));
            let residual = model.scales.residual;
            hidden.iter_mut().zip(terms).for_each(|(sum, term)| *sum += residual * *term);
        };
        self.mixer_output.apply(weights, &self.mixer_output.input(weights, mixed), scratch);
        add(hidden, scratch, &self.post_mixer_norm);

        scratch.clone_from(hidden);
        self.feed_forward_norm.apply(scratch);
        let (input, output) = (&Input::new(weights.processor(), scratch, model.hidden), mixed);
        match &self.feed_forward {
            Some(network) => network.apply(model, weights, input, inner, output),
            None => *output = vec![0.0; hidden.len()],
        }
        self.experts.iter().for_each(|it| it.add(model, weights, (scratch, input), output));
        add(hidden, output, &self.post_feed_forward_norm);

        if let Some(gate) = &self.embedding_gate {
            gate.add(batch, self.index, layer_embeddings, hidden);
        }
        if let Some(scale) = self.output_scale {
            hidden.iter_mut().for_each(|number| *number *= scale);
        }
    }
}
