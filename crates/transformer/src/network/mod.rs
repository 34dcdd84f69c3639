//! The forward pass, for a batch of sequences.
//!
//! The tokens of all sequences are rows of one set of activations, so the weights are read from memory
//! once for all of them. Only attention tells them apart. A token's numbers do not depend on what is
//! read along with it, so a cached prefix, or a neighbour in the batch, never changes an answer.

mod attention;
mod cache;
mod layer;
mod load;
mod rotation;

use nearside_kernels::{Input, Matrix, Processor, Weights};
use rayon::{ThreadPool, ThreadPoolBuilder};

pub use self::cache::KvCache;
pub(crate) use self::cache::page_bytes;
use self::layer::{Activations, Layer, Norm};
use self::load::Loader;
use self::rotation::Rotation;
use crate::{Description, Error, Gguf, Token};

/// A model's weights in memory.
pub struct Transformer {
    model: Model,
    activations: Activations,
    pool: ThreadPool,
}

struct Model {
    description: Description,
    processor: Processor,
    weights: Weights,
    embedding: Matrix,
    layers: Vec<Layer>,
    output_norm: Norm,
    /// The embedding again, where it serves as both.
    output: Matrix,
}

/// More tokens of one sequence: a slice of its prompt in prefill, or one token in decoding.
#[derive(Debug)]
pub struct Read<'a> {
    /// What has been read of it before, which these tokens are added to.
    pub cache: &'a mut KvCache,
    /// At least one.
    pub tokens: &'a [Token],
    /// Whether the logits of the token that follows are wanted.
    pub predict: bool,
}

/// What the layers of one forward pass share.
struct Pass<'a, 'b> {
    model: &'a Description,
    weights: &'a Weights,
    processor: Processor,
    reads: &'a mut [Read<'b>],
    /// One for each row of the activations.
    tokens: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The index of its [`Read`].
    sequence: usize,
    position: usize,
    predicts: bool,
}

impl Transformer {
    /// Loads the weights. The description is the file's own, or that of the checkpoint which the
    /// file was converted from.
    pub fn load(file: &Gguf, description: &Description) -> Result<Self, Error> {
        let pool =
            ThreadPoolBuilder::new().num_threads(threads()).build().map_err(Error::failed)?;
        let processor = Processor::best();
        let mut loader = Loader::new(file, description, processor)?;
        let table = [description.vocabulary, description.hidden];
        let model = pool.install(|| {
            let embedding = loader.matrix("token_embd", table)?;
            let layers = (0..description.layers.len()).map(|index| loader.layer(index));
            Ok::<_, Error>(Model {
                layers: layers.collect::<Result<_, _>>()?,
                output: if loader.has("output") {
                    loader.matrix("output", table)?
                } else {
                    embedding
                },
                output_norm: loader.norm("output_norm", description.hidden)?,
                weights: loader.finish()?,
                description: description.clone(),
                processor,
                embedding,
            })
        })?;
        Ok(Self { model, activations: Activations::default(), pool })
    }

    /// Says that a sequence will have `length` tokens by its next prediction. Returns whether that
    /// emptied its cache, as it does where LongRoPE changes its frequencies.
    pub fn expect(&self, cache: &mut KvCache, length: usize) -> bool {
        let is_long = self.model.description.rope.is_long(length);
        let has_changed = std::mem::replace(&mut cache.is_long, is_long) != is_long;
        if has_changed {
            cache.truncate(0);
        }
        has_changed
    }

    /// Does all reads in one pass, and returns the logits of each that predicts, in their order.
    pub fn read(&mut self, reads: &mut [Read<'_>]) -> Result<Vec<Vec<f32>>, Error> {
        let Self { model, activations, pool } = self;
        for read in &mut *reads {
            let vocabulary = model.description.vocabulary;
            if read.tokens.is_empty() || read.tokens.iter().any(|&it| it as usize >= vocabulary) {
                return Err(Error::failed("it was given no token, or one outside its vocabulary"));
            }
            read.cache.reserve(&model.description, read.tokens.len())?;
        }
        if reads.is_empty() {
            return Ok(Vec::new());
        }
        let logits = pool.install(|| model.forward(reads, activations));
        reads.iter_mut().for_each(|read| read.cache.length += read.tokens.len());
        Ok(logits)
    }
}

impl Model {
    fn forward(&self, reads: &mut [Read<'_>], now: &mut Activations) -> Vec<Vec<f32>> {
        let Self { description: model, weights, processor, .. } = self;
        let mut tokens = Vec::new();
        now.hidden.clear();
        for (sequence, read) in reads.iter().enumerate() {
            for (index, &token) in read.tokens.iter().enumerate() {
                let predicts = read.predict && index + 1 == read.tokens.len();
                tokens.push(Place { sequence, position: read.cache.length + index, predicts });
                let start = now.hidden.len();
                now.hidden.resize(start + model.hidden, 0.0);
                weights.row(&self.embedding, token as usize, &mut now.hidden[start..]);
            }
        }
        now.hidden.iter_mut().for_each(|number| *number *= model.scales.embedding);

        let positions = tokens.iter().map(|it| (it.position, reads[it.sequence].cache.is_long));
        let rotation = |rope| Rotation::new(model, rope, positions.clone());
        let (usual, sliding) = (rotation(&model.rope), model.sliding_rope.as_ref().map(rotation));
        let mut pass = Pass { model, weights, processor: *processor, reads, tokens };
        for (index, (layer, kind)) in self.layers.iter().zip(&model.layers).enumerate() {
            let own = sliding.as_ref().filter(|_| kind.sliding_window.is_some());
            layer.project(&mut pass, index, kind.rotated.then(|| own.unwrap_or(&usual)), now);
            if index + 1 == self.layers.len() {
                // From here on, only the logits depend on a token.
                keep_predicting(&pass.tokens, &mut now.hidden);
                keep_predicting(&pass.tokens, &mut now.queries);
                pass.tokens.retain(|token| token.predicts);
            }
            layer.transform(&pass, index, now);
        }

        self.output_norm.apply(&mut now.hidden);
        let mut logits = Vec::new();
        weights.multiply(
            &self.output,
            &Input::new(*processor, &now.hidden, model.hidden),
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

/// Drops the rows of the tokens whose logits are not wanted.
fn keep_predicting(tokens: &[Place], rows: &mut Vec<f32>) {
    let (width, mut kept) = (rows.len() / tokens.len(), 0);
    for row in (0..tokens.len()).filter(|&row| tokens[row].predicts) {
        rows.copy_within(row * width..(row + 1) * width, kept);
        kept += width;
    }
    rows.truncate(kept);
}

/// How many threads a model gets: one for each physical core, or `RAYON_NUM_THREADS`, within what
/// the process is allowed. They share work by stealing it, and wait at no barrier, so one that loses
/// its core to another program holds up only the piece that it has taken.
pub fn threads() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    let set = std::env::var("RAYON_NUM_THREADS").ok().and_then(|it| it.parse().ok());
    set.filter(|&threads| threads > 0).unwrap_or_else(num_cpus::get_physical).min(allowed)
}
