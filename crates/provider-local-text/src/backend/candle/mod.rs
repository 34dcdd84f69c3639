//! The Llama architecture, on candle's quantized tensors.
//!
//! candle's own Llama can't forget tokens, which prefix reuse needs, and knows neither scaled rotary
//! positions nor a free head size.

mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod matrix;

use std::io::BufReader;
use std::path::Path;

use candle_core::Device;
use candle_core::quantized::{QTensor, gguf_file};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::attention::{Attention, Rotation};
use self::matrix::Matrix;
use super::{Network, Token, threads};
use crate::checkpoint::Config;
use crate::error::Error;

pub(crate) struct Llama {
    embedding: Matrix,
    layers: Vec<Layer>,
    output_norm: Norm,
    /// `None` where the embedding serves as both.
    output: Option<Matrix>,
    frequencies: Vec<f64>,
    pool: ThreadPool,
}

struct Layer {
    attention_norm: Norm,
    query: Matrix,
    key: Matrix,
    value: Matrix,
    attention: Attention,
    attention_output: Matrix,
    feed_forward_norm: Norm,
    gate: Matrix,
    up: Matrix,
    down: Matrix,
}

impl Llama {
    /// Loads the file that [`convert`](crate::checkpoint::convert) made for `config`.
    pub(crate) fn load(gguf: &Path, config: &Config) -> Result<Self, Error> {
        let mut reader = BufReader::new(fs_err::File::open(gguf)?);
        let content = gguf_file::Content::read(&mut reader)?;
        let mut weights = Weights { content, reader, epsilon: config.rms_norm_eps };
        let layers = (0..config.num_hidden_layers).map(|index| {
            let name = |part| format!("blk.{index}.{part}");
            Ok(Layer {
                attention_norm: weights.norm(&name("attn_norm"))?,
                query: weights.matrix(&name("attn_q"))?,
                key: weights.matrix(&name("attn_k"))?,
                value: weights.matrix(&name("attn_v"))?,
                attention: Attention::new(config),
                attention_output: weights.matrix(&name("attn_output"))?,
                feed_forward_norm: weights.norm(&name("ffn_norm"))?,
                gate: weights.matrix(&name("ffn_gate"))?,
                up: weights.matrix(&name("ffn_up"))?,
                down: weights.matrix(&name("ffn_down"))?,
            })
        });
        Ok(Self {
            layers: layers.collect::<Result<_, Error>>()?,
            embedding: weights.matrix("token_embd")?,
            output_norm: weights.norm("output_norm")?,
            output: (!config.tie_word_embeddings).then(|| weights.matrix("output")).transpose()?,
            frequencies: config.rope().frequencies(config.head_size()),
            pool: ThreadPoolBuilder::new().num_threads(threads()).build().map_err(Error::failed)?,
        })
    }
}

impl Network for Llama {
    fn slice(&self) -> usize {
        32
    }

    fn is_slice_invariant(&self) -> bool {
        // On Arm, candle has one kernel for a single token and another for several.
        cfg!(target_arch = "x86_64")
    }

    fn rewind(&mut self, length: usize) -> usize {
        self.layers.iter_mut().for_each(|layer| layer.attention.truncate(length));
        length
    }

    fn read(
        &mut self,
        tokens: &[Token],
        position: usize,
        predict: bool,
    ) -> Result<Vec<f32>, Error> {
        self.pool.install(|| {
            let rotation = Rotation::new(&self.frequencies, position..position + tokens.len());
            let mut hidden = self.embedding.rows(tokens)?;
            for layer in &mut self.layers {
                layer.apply(&mut hidden, &rotation)?;
            }
            if !predict {
                return Ok(Vec::new());
            }
            let last = &hidden[hidden.len() - self.output_norm.weight.len()..];
            self.output.as_ref().unwrap_or(&self.embedding).multiply(&self.output_norm.apply(last))
        })
    }
}

impl Layer {
    /// `hidden` has a row for each token.
    fn apply(&mut self, hidden: &mut [f32], rotation: &Rotation) -> Result<(), Error> {
        let input = self.attention_norm.apply(hidden);
        let (mut queries, mut keys) = (self.query.multiply(&input)?, self.key.multiply(&input)?);
        rotation.apply(&mut queries);
        rotation.apply(&mut keys);
        let attended = self.attention.apply(&queries, &keys, &self.value.multiply(&input)?);
        add(hidden, &self.attention_output.multiply(&attended)?);

        let input = self.feed_forward_norm.apply(hidden);
        let mut gated = self.gate.multiply(&input)?;
        let pairs = gated.par_iter_mut().zip(self.up.multiply(&input)?).with_min_len(1024);
        pairs.for_each(|(gate, up)| *gate *= up / (1.0 + (-*gate).exp()));
        add(hidden, &self.down.multiply(&gated)?);
        Ok(())
    }
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Root mean square normalization.
struct Norm {
    weight: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    fn apply(&self, rows: &[f32]) -> Vec<f32> {
        let width = self.weight.len();
        let mut normalized = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(width) {
            let mean_square = row.iter().map(|x| x * x).sum::<f32>() / width as f32;
            let scale = (mean_square + self.epsilon).sqrt().recip();
            normalized.extend(row.iter().zip(&self.weight).map(|(x, weight)| x * scale * weight));
        }
        normalized
    }
}

struct Weights {
    content: gguf_file::Content,
    reader: BufReader<fs_err::File>,
    epsilon: f32,
}

impl Weights {
    fn tensor(&mut self, name: &str) -> Result<QTensor, Error> {
        Ok(self.content.tensor(&mut self.reader, &format!("{name}.weight"), &Device::Cpu)?)
    }

    fn matrix(&mut self, name: &str) -> Result<Matrix, Error> {
        Matrix::new(self.tensor(name)?)
    }

    fn norm(&mut self, name: &str) -> Result<Norm, Error> {
        Ok(Norm {
            weight: self.tensor(name)?.dequantize(&Device::Cpu)?.to_vec1()?,
            epsilon: self.epsilon,
        })
    }
}
