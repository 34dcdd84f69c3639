//! The forward pass.
//!
//! Activations are plain `f32` slices with a row for each token. On x86-64 a token's numbers do not
//! depend on the tokens that are read along with it, so a cached prefix gives the very same answer
//! as a fresh one.

mod attention;
mod layer;
mod load;
mod rotation;

use rayon::{ThreadPool, ThreadPoolBuilder};

pub(crate) use self::attention::cache_bytes;
use self::layer::{Layer, Norm};
use self::load::Loader;
use self::rotation::Rotation;
use crate::matrix::Matrix;
use crate::{Description, Error, Gguf, Token};

/// A model's weights in memory, with the KV cache of the one sequence that it is reading.
pub struct Transformer {
    description: Description,
    embedding: Matrix,
    layers: Vec<Layer>,
    output_norm: Norm,
    /// `None` where the embedding serves as both.
    output: Option<Matrix>,
    /// How many tokens are in the KV cache.
    length: usize,
    /// Whether they were rotated as LongRoPE rotates a long sequence.
    is_long: bool,
    pool: ThreadPool,
}

impl Transformer {
    /// Loads the weights. The description is the file's own, or that of the checkpoint which the
    /// file was converted from.
    pub fn load(file: &Gguf, description: &Description) -> Result<Self, Error> {
        let pool =
            ThreadPoolBuilder::new().num_threads(threads()).build().map_err(Error::failed)?;
        let mut loader = Loader::new(file, description);
        let table = [description.vocabulary, description.hidden];
        let (embedding, layers, output_norm, output) = pool.install(|| {
            let embedding = loader.matrix("token_embd", table)?;
            let layers = (0..description.layers.len()).map(|index| loader.layer(index));
            let layers = layers.collect::<Result<_, _>>()?;
            let output =
                loader.has("output").then(|| loader.matrix("output", table)).transpose()?;
            Ok::<_, Error>((embedding, layers, loader.norm("output_norm", table[1])?, output))
        })?;
        loader.finish()?;
        let description = description.clone();
        Ok(Self {
            description,
            embedding,
            layers,
            output_norm,
            output,
            length: 0,
            is_long: false,
            pool,
        })
    }

    /// Whether tokens give the very same numbers however they are grouped into calls to `read`.
    pub fn is_slice_invariant(&self) -> bool {
        // On Arm, candle has one kernel for a single token and another for several.
        cfg!(target_arch = "x86_64")
    }

    /// Forgets all but the first `length` tokens.
    pub fn rewind(&mut self, length: usize) {
        self.length = self.length.min(length);
        self.layers.iter_mut().for_each(|layer| layer.attention.truncate(self.length));
    }

    /// Says that the sequence will have `length` tokens by the next prediction. Returns whether that
    /// made it forget all it had read, as it does where LongRoPE changes its frequencies.
    pub fn expect(&mut self, length: usize) -> bool {
        let is_long = self.description.rope.is_long(length);
        let has_changed = std::mem::replace(&mut self.is_long, is_long) != is_long;
        if has_changed {
            self.rewind(0);
        }
        has_changed
    }

    /// Reads more tokens. With `predict`, returns the logits of the token that follows them.
    pub fn read(&mut self, tokens: &[Token], predict: bool) -> Result<Vec<f32>, Error> {
        let model = &self.description;
        if tokens.is_empty() || tokens.iter().any(|&token| token as usize >= model.vocabulary) {
            return Err(Error::failed("it was given no token, or one outside its vocabulary"));
        }
        let positions = self.length..self.length + tokens.len();
        self.length = positions.end;
        let rotation = |rope| Rotation::new(model, rope, self.is_long, positions.clone());
        let (usual, sliding) = (rotation(&model.rope), model.sliding_rope.as_ref().map(rotation));
        self.pool.install(|| {
            let mut hidden = self.embedding.rows(tokens)?;
            hidden.iter_mut().for_each(|number| *number *= model.scales.embedding);
            for (layer, kind) in self.layers.iter_mut().zip(&model.layers) {
                let own = sliding.as_ref().filter(|_| kind.sliding_window.is_some());
                layer.apply(&mut hidden, kind.rotated.then(|| own.unwrap_or(&usual)), model)?;
            }
            if !predict {
                return Ok(Vec::new());
            }
            let last = self.output_norm.apply(&hidden[hidden.len() - model.hidden..]);
            let mut logits = self.output.as_ref().unwrap_or(&self.embedding).multiply(&last)?;
            logits.iter_mut().for_each(|logit| *logit /= model.scales.logit_divisor);
            if let Some(cap) = model.scales.logit_cap {
                logits.iter_mut().for_each(|logit| *logit = cap * (*logit / cap).tanh());
            }
            Ok(logits)
        })
    }
}

/// How many threads a model gets: one for each physical core, or `RAYON_NUM_THREADS`, within what
/// the process is allowed.
pub fn threads() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    candle_core::utils::get_num_threads().min(allowed)
}
