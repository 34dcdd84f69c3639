//! Takes a model's tensors from its GGUF file, and checks each against the description.

use std::collections::BTreeSet;

use super::attention::Attention;
use super::layer::{Layer, Linear, Norm};
use crate::gguf::write::{ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT};
use crate::matrix::{Matrix, dequantize};
use crate::{Description, Error, Gguf};

pub(super) struct Loader<'a> {
    file: &'a Gguf,
    model: &'a Description,
    /// The tensors that have not been taken yet.
    left: BTreeSet<&'a str>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(file: &'a Gguf, model: &'a Description) -> Self {
        let described = [ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT];
        Self { file, model, left: file.names().filter(|name| !described.contains(name)).collect() }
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
            attention: Attention::new(model, model.layers[index].sliding_window),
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

    pub(super) fn matrix(
        &mut self,
        name: &str,
        [rows, columns]: [usize; 2],
    ) -> Result<Matrix, Error> {
        let [Linear { weights, bias: None }] = self.stacked(name, [rows], columns)? else {
            return Err(self.misplaced(&format!("{name}.bias")));
        };
        Ok(weights)
    }

    pub(super) fn norm(&mut self, name: &str, size: usize) -> Result<Norm, Error> {
        Ok(Norm {
            weight: self.vector(&format!("{name}.weight"), size)?,
            epsilon: self.model.epsilon,
        })
    }

    /// Tensors that are left over belong to arithmetic that would be left out.
    pub(super) fn finish(self) -> Result<(), Error> {
        self.left.first().map_or(Ok(()), |name| Err(self.misplaced(name)))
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
        let stored = self.file.read(&weight, &[rows, columns])?;
        let bias =
            self.left.contains(bias.as_str()).then(|| self.vector(&bias, rows)).transpose()?;
        let (row_bytes, mut start) = (stored.bytes.len() / rows, 0);
        let mut parts = Vec::new();
        for height in heights {
            let bytes = &stored.bytes[start * row_bytes..][..height * row_bytes];
            parts.push(Linear {
                weights: Matrix::new(stored.kind, bytes, height, columns)?,
                bias: bias.as_ref().map(|bias| bias[start..][..height].to_vec()),
            });
            start += height;
        }
        parts.try_into().map_err(|_| Error::failed("a matrix went missing"))
    }

    fn vector(&mut self, name: &str, size: usize) -> Result<Vec<f32>, Error> {
        self.left.remove(name);
        dequantize(&self.file.read(name, &[size])?, size)
    }

    fn misplaced(&self, name: &str) -> Error {
        let architecture = self.model.family.architecture;
        self.file
            .fault(format!("{name} has no place in the {architecture} model that it describes"))
    }
}
