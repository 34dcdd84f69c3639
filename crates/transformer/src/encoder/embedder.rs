//! A text in, a vector out.

use std::path::{Path, PathBuf};

use super::config::Config;
use super::network::Network;
use super::pooling::{Pooling, Prompts};
use super::tokens::{Sequence, TextReader};
use crate::{Error, IsCancelled, Quantization};

/// An embedding model in memory.
pub struct Embedder {
    network: Network,
    pooling: Pooling,
    prompts: Prompts,
}

impl Embedder {
    /// Refuses a model that can't work, from its small files alone.
    pub fn check(folder: &Path) -> Result<(), Error> {
        settings(folder).map(drop)
    }

    /// Loads a model, whose weights are in these safetensors files.
    pub fn load(
        folder: &Path,
        shards: &[PathBuf],
        quantization: Quantization,
    ) -> Result<Self, Error> {
        let (config, pooling, prompts) = settings(folder)?;
        let (network, ()) = Network::load(folder, shards, &config, quantization, |_, _| Ok(()))?;
        Ok(Self { network, pooling, prompts })
    }

    /// What turns its texts into sequences.
    pub fn reader(&self) -> &TextReader {
        &self.network.reader
    }

    /// The prompts that its publisher gave it.
    pub fn prompts(&self) -> &Prompts {
        &self.prompts
    }

    /// A vector for each sequence.
    pub fn embed(
        &self,
        sequences: &[Sequence],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<Vec<f32>>, Error> {
        self.network.run(sequences, is_cancelled, |sequence, hidden| {
            self.pooling.apply(hidden, self.network.width(), sequence.after_prompt)
        })
    }
}

fn settings(folder: &Path) -> Result<(Config, Pooling, Prompts), Error> {
    let config = Config::read(folder)?;
    if config.labels().is_some() {
        return Err(Error::in_file(
            folder,
            "the model is a classifier or a reranker, and makes no embeddings",
        ));
    }
    Ok((config, Pooling::read(folder)?, Prompts::read(folder)?))
}
