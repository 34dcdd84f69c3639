//! An encoder's embedding and trunk, by the names of each family's tensors.

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};

use nearside_kernels::Weights;
use rayon::ThreadPool;
use rayon::prelude::*;

use super::config::{Config, Family};
use super::tokens::{Sequence, TextReader};
use crate::block::{Attention, Block, FeedForward, LayerNorm, Loader, Residual, Stack};
use crate::checkpoint::weights::Table;
use crate::linear::add;
use crate::rope::Rope;
use crate::threads::{self, IsCancelled};
use crate::{Error, Quantization};

/// A thread takes sequences of about this many tokens through all layers by itself.
const GROUP_TOKENS: usize = 256;

pub(super) struct Network {
    pub(super) reader: TextReader,
    pub(super) weights: Weights,
    trunk: Trunk,
    pool: ThreadPool,
}

struct Trunk {
    tokens: Table,
    /// A row for each position and for each of a pair's texts. ModernBERT has neither.
    positions: Vec<f32>,
    types: Vec<f32>,
    first_norm: LayerNorm,
    stack: Stack,
    last_norm: Option<LayerNorm>,
}

impl Network {
    /// `head` loads what follows the trunk, and is told what the trunk's names begin with.
    pub(super) fn load<H: Send>(
        folder: &Path,
        shards: &[PathBuf],
        config: &Config,
        quantization: Quantization,
        head: impl FnOnce(&mut Loader<'_>, &str) -> Result<H, Error> + Send,
    ) -> Result<(Self, H), Error> {
        let pool = threads::pool()?;
        let mut loader = Loader::new(folder, shards, quantization, config.epsilon())?;
        // A large tokenizer takes longer to build than the weights to load.
        let (reader, loaded) = std::thread::scope(|scope| {
            let reader = std::thread::Builder::new()
                .spawn_scoped(scope, || TextReader::load(folder, config))?;
            let loaded = pool.install(|| {
                let (trunk, prefix) = Trunk::load(&mut loader, config)?;
                Ok::<_, Error>((trunk, head(&mut loader, prefix)?))
            });
            Ok::<_, Error>((reader.join().unwrap_or_else(|panic| resume_unwind(panic))?, loaded?))
        })?;
        let (trunk, head) = loaded;
        Ok((Self { reader, weights: loader.finish(), trunk, pool }, head))
    }

    pub(super) fn width(&self) -> usize {
        self.trunk.stack.width
    }

    /// What `head` makes of each sequence's hidden states.
    pub(super) fn run<T: Send>(
        &self,
        sequences: &[Sequence],
        is_cancelled: IsCancelled<'_>,
        head: impl Fn(&Sequence, &[f32]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut tokens = 0;
        let groups = sequences.split_inclusive(|sequence| {
            tokens += sequence.tokens.len();
            tokens >= GROUP_TOKENS && std::mem::take(&mut tokens) > 0
        });
        let run = |group: &[Sequence]| {
            let hidden = self.trunk.forward(&self.weights, group, is_cancelled)?;
            let mut rest = hidden.as_slice();
            let results = group.iter().map(|sequence| {
                let own = rest.split_off(..sequence.tokens.len() * self.width());
                head(sequence, own.expect("each token has a hidden state"))
            });
            Ok(results.collect::<Vec<_>>())
        };
        let groups = Vec::from_iter(groups);
        let results: Result<Vec<_>, Error> =
            self.pool.install(|| groups.into_par_iter().with_max_len(1).map(run).collect());
        Ok(results?.into_iter().flatten().collect())
    }
}

impl Trunk {
    fn load(loader: &mut Loader<'_>, config: &Config) -> Result<(Self, &'static str), Error> {
        let (fields, is_modern) = (&config.fields, config.family == Family::ModernBert);
        let (width, heads) = (fields.hidden_size, fields.num_attention_heads);
        let table = if is_modern { "tok_embeddings" } else { "word_embeddings" };
        // A model with a head has its trunk under a name of its own.
        let has_trunk =
            |prefix: &&str| loader.tensors.has(&format!("{prefix}embeddings.{table}.weight"));
        let prefix = ["bert.", "roberta.", "model."].into_iter().find(has_trunk).unwrap_or("");
        let name = |part: &str| format!("{prefix}embeddings.{part}");

        let block = if is_modern { modern_block } else { bert_block };
        let blocks =
            (0..fields.num_hidden_layers).map(|index| block(loader, config, prefix, index));
        let blocks = blocks.collect::<Result<_, _>>()?;
        let thetas = fields.thetas().into_iter().filter(|_| is_modern);
        let ropes = thetas.map(|theta| Rope::plain(theta, width / heads)).collect();
        let rows = |part: &str, rows| {
            if is_modern { Ok(Vec::new()) } else { loader.numbers(&name(part), &[rows, width]) }
        };
        let mut positions = rows("position_embeddings.weight", fields.max_position_embeddings)?;
        positions.drain(..fields.first_position(config.family) * width);
        let trunk = Self {
            tokens: loader
                .tensors
                .table(&name(&format!("{table}.weight")), [fields.vocab_size, width])?,
            positions,
            types: rows("token_type_embeddings.weight", fields.type_vocab_size.unwrap_or(2))?,
            first_norm: loader.norm(&name(if is_modern { "norm" } else { "LayerNorm" }), width)?,
            stack: Stack { blocks, ropes, width, heads },
            last_norm: is_modern
                .then(|| loader.norm(&format!("{prefix}final_norm"), width))
                .transpose()?,
        };
        Ok((trunk, prefix))
    }

    fn forward(
        &self,
        weights: &Weights,
        sequences: &[Sequence],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<f32>, Error> {
        let width = self.stack.width;
        let tokens = sequences.iter().flat_map(|sequence| &sequence.tokens);
        let mut hidden = self.tokens.rows(tokens.map(|&token| token as usize))?;
        let places =
            sequences.iter().flat_map(|it| (0..it.tokens.len()).map(|at| (at, at >= it.second)));
        for (row, (position, is_second)) in hidden.chunks_exact_mut(width).zip(places) {
            let kind = usize::from(is_second && self.types.len() > width);
            for (table, index) in [(&self.types, kind), (&self.positions, position)] {
                add(row, table.get(index * width..).unwrap_or_default());
            }
        }
        self.first_norm.apply(weights, &mut hidden);
        let lengths = Vec::from_iter(sequences.iter().map(|sequence| sequence.tokens.len()));
        self.stack.forward(weights, &mut hidden, &lengths, is_cancelled)?;
        self.last_norm.iter().for_each(|norm| norm.apply(weights, &mut hidden));
        Ok(hidden)
    }
}

fn bert_block(
    loader: &mut Loader<'_>,
    config: &Config,
    prefix: &str,
    index: usize,
) -> Result<Block, Error> {
    let (width, inner) = (config.fields.hidden_size, config.fields.intermediate_size);
    let name = |part: &str| format!("{prefix}encoder.layer.{index}.{part}");
    let mut square = |part| loader.linear(&name(&format!("attention.{part}")), [width, width]);
    let attention = Attention {
        inputs: [square("self.query")?, square("self.key")?, square("self.value")?],
        output: square("output.dense")?,
        residual: Residual::NormAfter(loader.norm(&name("attention.output.LayerNorm"), width)?),
    };
    let feed_forward = FeedForward {
        residual: Residual::NormAfter(loader.norm(&name("output.LayerNorm"), width)?),
        activation: config.activation,
        gate: loader.linear(&name("intermediate.dense"), [inner, width])?,
        up: None,
        down: loader.linear(&name("output.dense"), [width, inner])?,
    };
    Ok(Block { attention, feed_forward, reach: None, rope: None })
}

fn modern_block(
    loader: &mut Loader<'_>,
    config: &Config,
    prefix: &str,
    index: usize,
) -> Result<Block, Error> {
    let (width, inner) = (config.fields.hidden_size, config.fields.intermediate_size);
    let name = |part: &str| format!("{prefix}layers.{index}.{part}");
    // The embedding's norm serves the first layer.
    let norm = (index > 0).then(|| loader.norm(&name("attn_norm"), width)).transpose()?;
    let attention = Attention {
        residual: norm.map_or(Residual::Bare, Residual::NormBefore),
        inputs: loader.stacked(&name("attn.Wqkv"), [width, width])?,
        output: loader.linear(&name("attn.Wo"), [width, width])?,
    };
    let [gate, up] = loader.stacked(&name("mlp.Wi"), [inner, width])?;
    let feed_forward = FeedForward {
        residual: Residual::NormBefore(loader.norm(&name("mlp_norm"), width)?),
        activation: config.activation,
        gate,
        up: Some(up),
        down: loader.linear(&name("mlp.Wo"), [width, inner])?,
    };
    let reach = config.fields.reach(index);
    Ok(Block { attention, feed_forward, reach, rope: Some(reach.is_some().into()) })
}
