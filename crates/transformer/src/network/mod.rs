//! The forward pass, for a batch of sequences.
//!
//! ```text
//! tokens ─▶ embedding ─▶ trunk ─▶ hidden states ─▶ head ─▶ logits
//! ```
//!
//! [`Transformer::forward`] ends at the [`HiddenStates`] of the positions that were asked for. A head
//! is a function of those alone, so a new one leaves the pass as it is.
//!
//! The tokens of all sequences are rows of one set of activations, so the weights are read from memory
//! once for all of them. Only attention and recurrence tell them apart. A token's numbers do not depend on the rest
//! of the batch, so a cached prefix, or another sequence, never changes an answer.

mod activations;
mod attention;
mod batch;
mod cache;
mod experts;
mod feed_forward;
mod head;
mod layer;
mod layer_embedding;
mod load;
mod norm;
mod recurrent;
mod states;
mod trunk;

use nearside_kernels::{Matrix, Processor, Weights};
use rayon::ThreadPool;

use self::activations::Activations;
use self::batch::Batch;
pub use self::batch::{Chunk, Mask, Outputs};
pub use self::cache::KvCache;
pub use self::head::HiddenStates;
use self::head::LmHead;
use self::load::Loader;
use self::trunk::Trunk;
use crate::{Description, Error, Gguf, threads};

/// A model's weights in memory.
pub struct Transformer {
    description: Description,
    weights: Weights,
    embedding: Matrix,
    trunk: Trunk,
    lm_head: LmHead,
    activations: Activations,
    pool: ThreadPool,
}

impl Transformer {
    /// Loads the weights. The description is the file's own, or that of the checkpoint which the
    /// file was converted from.
    pub fn load(file: &Gguf, description: &Description) -> Result<Self, Error> {
        let pool = threads::pool()?;
        let mut loader = Loader::new(file, description, Processor::best())?;
        let (embedding, trunk, lm_head) = pool.install(|| {
            let embedding = loader.table("token_embd")?;
            Ok::<_, Error>((
                embedding,
                Trunk::load(&mut loader)?,
                LmHead::load(&mut loader, embedding)?,
            ))
        })?;
        let (weights, description) = (loader.finish()?, description.clone());
        Ok(Self {
            description,
            weights,
            embedding,
            trunk,
            lm_head,
            activations: Activations::default(),
            pool,
        })
    }

    /// Its hyperparameters.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Says that a sequence will have `length` tokens by its next output. Returns whether that
    /// emptied its cache, as it does where LongRoPE changes its frequencies.
    pub fn set_length(&self, cache: &mut KvCache, length: usize) -> bool {
        let is_long = self.description.rope.is_long(length);
        let has_changed = std::mem::replace(&mut cache.is_long, is_long) != is_long;
        if has_changed {
            cache.truncate(0);
        }
        has_changed
    }

    /// Runs the embedding and the trunk over all chunks at once, and adds each to its KV cache.
    /// Returns the hidden states of their [`Outputs`], in their order.
    pub fn forward(&mut self, chunks: &mut [Chunk<'_>]) -> Result<HiddenStates, Error> {
        let Self { description: model, weights, embedding, trunk, activations, pool, .. } = self;
        let mut batch = Batch::new(model, weights, chunks)?;
        activations.hidden.clear();
        if !batch.rows.is_empty() {
            pool.install(|| {
                embed(&batch, embedding, &mut activations.hidden);
                trunk.forward(&mut batch, activations)
            })?;
        }
        chunks.iter_mut().for_each(|chunk| chunk.cache.length += chunk.tokens.len());
        Ok(HiddenStates { numbers: activations.hidden.clone(), width: model.hidden })
    }

    /// The language-model head: for each hidden state, the logits of the token that follows.
    pub fn logits(&self, states: &HiddenStates) -> Vec<Vec<f32>> {
        let Self { description, weights, lm_head, pool, .. } = self;
        pool.install(|| lm_head.logits(description, weights, states))
    }
}

/// Fills `hidden` with each token's row of the embedding.
fn embed(batch: &Batch<'_, '_>, embedding: &Matrix, hidden: &mut Vec<f32>) {
    let Batch { model, weights, .. } = *batch;
    hidden.resize(batch.rows.len() * model.hidden, 0.0);
    for (token, row) in batch.tokens().zip(hidden.chunks_exact_mut(model.hidden)) {
        weights.row(embedding, token as usize, row);
    }
    hidden.iter_mut().for_each(|number| *number *= model.scales.embedding);
}
