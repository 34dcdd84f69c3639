//! Takes a model's tensors from its GGUF file, and checks each against the description.

use std::collections::BTreeSet;

use nearside_kernels::{Matrix, Processor, Weights};

use super::layer::{Layer, Norm};
use crate::gguf::write::{ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT};
use crate::linear::Linear;
use crate::{Description, Error, Gguf};

pub(super) struct Loader<'a> {
    file: &'a Gguf,
    pub(super) model: &'a Description,
    /// The tensors that have not been taken yet.
    left: BTreeSet<&'a str>,
    weights: Weights,
}

impl<'a> Loader<'a> {
    pub(super) fn new(
        file: &'a Gguf,
        model: &'a Description,
        processor: Processor,
    ) -> Result<Self, Error> {
        let described = [ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT];
        let left = file.names().filter(|name| !described.contains(name)).collect();
        let weights = Weights::new(processor, file.memory_bytes(3)?.max(1));
        let weights = weights
            .map_err(|error| file.error(format!("the weights do not fit in memory: {error}")))?;
        Ok(Self { file, model, left, weights })
    }

    pub(super) fn layer(&mut self, index: usize) -> Result<Layer, Error> {
        let model = self.model;
        let (hidden, inner, [queries, keys]) =
            (model.hidden, model.feed_forward, model.attention_widths());
        let name = |part: &str| format!("blk.{index}.{part}");

        // Whether matrices are stacked is up to the file: llama.cpp takes both forms too.
        let [query, key, value] = if self.has(&name("attn_qkv")) {
            self.stacked(&name("attn_qkv"), [queries, keys, keys], hidden)?
        } else {
            let mut single = |part, rows| self.linear(&name(part), [rows, hidden]);
            [single("attn_q", queries)?, single("attn_k", keys)?, single("attn_v", keys)?]
        };
        let [gate, up] = if self.has(&name("ffn_gate")) {
            let mut single = |part| self.linear(&name(part), [inner, hidden]);
            [single("ffn_gate")?, single("ffn_up")?]
        } else {
            self.stacked(&name("ffn_up"), [inner, inner], hidden)?
        };
        let mut norm =
            |wanted: bool, part, size| wanted.then(|| self.norm(&name(part), size)).transpose();
        let family = model.family;
        let query_norm = norm(family.head_norms, "attn_q_norm", model.head_size)?;
        let key_norm = norm(family.head_norms, "attn_k_norm", model.head_size)?;
        Ok(Layer {
            post_attention_norm: norm(family.post_norms, "post_attention_norm", hidden)?,
            post_feed_forward_norm: norm(family.post_norms, "post_ffw_norm", hidden)?,
            attention_norm: self.norm(&name("attn_norm"), hidden)?,
            query,
            key,
            value,
            head_norms: query_norm.zip(key_norm).map(Into::into),
            attention_output: self.linear(&name("attn_output"), [hidden, queries])?,
            feed_forward_norm: self.norm(&name("ffn_norm"), hidden)?,
            gate,
            up,
            down: self.linear(&name("ffn_down"), [hidden, inner])?,
        })
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.left.contains(format!("{name}.weight").as_str())
    }

    /// A matrix with a row for each token.
    pub(super) fn table(&mut self, name: &str) -> Result<Matrix, Error> {
        let shape = [self.model.vocabulary, self.model.hidden];
        let Linear { matrix, bias: None } = self.linear(name, shape)? else {
            return Err(self.unexpected(&format!("{name}.bias")));
        };
        Ok(matrix)
    }

    pub(super) fn norm(&mut self, name: &str, size: usize) -> Result<Norm, Error> {
        Ok(Norm {
            weight: self.vector(&format!("{name}.weight"), size)?,
            epsilon: self.model.epsilon,
        })
    }

    /// Tensors that are left over belong to arithmetic that would be left out.
    pub(super) fn finish(self) -> Result<Weights, Error> {
        match self.left.first() {
            Some(name) => Err(self.unexpected(name)),
            None => Ok(self.weights),
        }
    }

    fn linear(&mut self, name: &str, [rows, columns]: [usize; 2]) -> Result<Linear, Error> {
        self.stacked(name, [rows], columns).map(|[linear]| linear)
    }

    /// Cuts one tensor, and its bias if it has one, into matrices of these heights.
    fn stacked<const N: usize>(
        &mut self,
        name: &str,
        heights: [usize; N],
        columns: usize,
    ) -> Result<[Linear; N], Error> {
        let (weight, bias, rows) =
            (format!("{name}.weight"), format!("{name}.bias"), heights.iter().sum());
        self.left.remove(weight.as_str());
        let stored = self.file.locate(&weight, &[rows, columns])?;
        let bias =
            self.left.contains(bias.as_str()).then(|| self.vector(&bias, rows)).transpose()?;
        let (mut parts, mut start) = (Vec::new(), 0);
        for height in heights {
            parts.push(Linear {
                matrix: stored.load(&mut self.weights, start, height)?,
                bias: bias.as_ref().map(|bias| bias[start..][..height].to_vec()),
            });
            start += height;
        }
        Ok(parts.try_into().unwrap_or_else(|_| unreachable!("there is a part for each height")))
    }

    fn vector(&mut self, name: &str, size: usize) -> Result<Vec<f32>, Error> {
        self.left.remove(name);
        self.file.vector(name, size)
    }

    fn unexpected(&self, name: &str) -> Error {
        let architecture = self.model.family.architecture;
        self.file
            .error(format!("{name} is no part of the {architecture} model that the file describes"))
    }
}
