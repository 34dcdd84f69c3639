//! A query and a text in, a score out.

use std::path::{Path, PathBuf};

use nearside_kernels::{Activation, activate};

use super::config::{Config, Family};
use super::network::Network;
use super::pooling::Pooling;
use super::tokens::{Sequence, TextReader};
use crate::block::{LayerNorm, Loader, activation};
use crate::linear::Linear;
use crate::{Error, IsCancelled, Quantization};

/// A reranking model in memory.
pub struct CrossEncoder {
    network: Network,
    head: Classifier,
}

struct Classifier {
    /// Whether it reads the mean of all tokens, in place of the first.
    takes_mean: bool,
    dense: Linear,
    /// ModernBERT has these where the others have `tanh`.
    modern: Option<(Activation, LayerNorm)>,
    output: Linear,
}

impl CrossEncoder {
    /// Refuses a model that can't work, from its small files alone.
    pub fn check(folder: &Path) -> Result<(), Error> {
        config(folder).map(drop)
    }

    /// Loads a model, whose weights are in these safetensors files.
    pub fn load(
        folder: &Path,
        shards: &[PathBuf],
        quantization: Quantization,
    ) -> Result<Self, Error> {
        let config = config(folder)?;
        let head =
            |loader: &mut Loader<'_>, prefix: &str| Classifier::load(loader, &config, prefix);
        let (network, head) = Network::load(folder, shards, &config, quantization, head)?;
        Ok(Self { network, head })
    }

    /// What turns its pairs into sequences.
    pub fn reader(&self) -> &TextReader {
        &self.network.reader
    }

    /// A logit for each pair: the higher, the more relevant its text.
    pub fn score(
        &self,
        pairs: &[Sequence],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<f32>, Error> {
        let (Classifier { takes_mean, dense, modern, output }, weights) =
            (&self.head, &self.network.weights);
        self.network.run(pairs, is_cancelled, |_, hidden| {
            let width = self.network.width();
            let rows = if *takes_mean { hidden } else { &hidden[..width] };
            let mut row = dense.of(weights, &Pooling::mean().apply(rows, width, 0));
            if let Some((activation, norm)) = modern {
                activate(weights.processor(), *activation, &mut row);
                norm.apply(weights, &mut row);
            } else {
                row.iter_mut().for_each(|x| *x = x.tanh());
            }
            output.of(weights, &row)[0]
        })
    }
}

impl Classifier {
    fn load(loader: &mut Loader<'_>, config: &Config, prefix: &str) -> Result<Self, Error> {
        let (fields, width) = (&config.fields, config.fields.hidden_size);
        let (dense, output) = match config.family {
            Family::Bert => (format!("{prefix}pooler.dense"), "classifier"),
            Family::Roberta => ("classifier.dense".to_owned(), "classifier.out_proj"),
            Family::ModernBert => ("head.dense".to_owned(), "classifier"),
        };
        let modern = (config.family == Family::ModernBert).then(|| {
            let activation = activation(fields.classifier_activation.as_deref().unwrap_or("gelu"));
            Ok::<_, Error>((activation.map_err(Error::Unusable)?, loader.norm("head.norm", width)?))
        });
        let modern = modern.transpose()?;
        // The head sees one row of each pair, so rounding it would save nothing.
        loader.quantization = Quantization::F32;
        Ok(Self {
            takes_mean: modern.is_some() && fields.classifier_pooling.as_deref() == Some("mean"),
            dense: loader.linear(&dense, [width, width])?,
            modern,
            output: loader.linear(output, [1, width])?,
        })
    }
}

fn config(folder: &Path) -> Result<Config, Error> {
    let config = Config::read(folder)?;
    match config.labels() {
        Some(1) => Ok(config),
        Some(labels) => Err(Error::in_file(
            folder,
            format!("the model scores {labels} classes, and a reranker has one"),
        )),
        None => Err(Error::in_file(folder, "the model is no cross-encoder, so it can't rerank")),
    }
}
