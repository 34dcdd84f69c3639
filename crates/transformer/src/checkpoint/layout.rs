//! The tensors that a model has, by their names in a checkpoint and in a GGUF file.

use super::config::Config;
use crate::family::{Fusion, Pairs};

pub(super) const EMBEDDING: &str = "model.embed_tokens.weight";
pub(super) const HEAD: &str = "lm_head.weight";

/// One tensor of the checkpoint.
pub(super) struct TensorSpec {
    pub(super) source: String,
    /// Several targets share its rows evenly.
    pub(super) targets: Vec<String>,
    pub(super) shape: Vec<usize>,
    pub(super) role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Norm,
    /// Its rows are reordered, so that dimensions which rotate together are neighbours.
    Interleaved,
    /// Rounding hurts most here, so it keeps more bits when the others get four.
    Sensitive,
}

/// `has_head` says whether the output has a matrix of its own.
pub(super) fn specs(config: &Config, has_head: bool) -> Vec<TensorSpec> {
    let model = &config.description;
    let outer = |source: &str, target: &str, shape: &[usize], role| TensorSpec {
        source: source.to_owned(),
        targets: vec![target.to_owned()],
        shape: shape.to_vec(),
        role,
    };
    let table = [model.vocabulary, model.hidden];
    let mut specs = vec![
        outer(EMBEDDING, "token_embd.weight", &table, Role::Sensitive),
        outer("model.norm.weight", "output_norm.weight", &[model.hidden], Role::Norm),
    ];
    specs.extend(has_head.then(|| outer(HEAD, "output.weight", &table, Role::Sensitive)));
    for index in 0..model.layers.len() {
        Layer { config, index, specs: &mut specs }.add_all();
    }
    specs
}

struct Layer<'a> {
    config: &'a Config,
    index: usize,
    specs: &'a mut Vec<TensorSpec>,
}

impl Layer<'_> {
    fn add_all(&mut self) {
        let model = &self.config.description;
        let (family, hidden) = (model.family, model.hidden);
        self.norm("input_layernorm", "attn_norm", hidden);
        if family.post_norms {
            self.norm("post_attention_layernorm", "post_attention_norm", hidden);
            self.norm("pre_feedforward_layernorm", "ffn_norm", hidden);
            self.norm("post_feedforward_layernorm", "post_ffw_norm", hidden);
        } else {
            self.norm("post_attention_layernorm", "ffn_norm", hidden);
        }
        if family.head_norms {
            self.norm("self_attn.q_norm", "attn_q_norm", model.head_size);
            self.norm("self_attn.k_norm", "attn_k_norm", model.head_size);
        }
        self.add_attention();
        self.add_feed_forward();
    }

    fn add_attention(&mut self) {
        let model = &self.config.description;
        let (family, hidden, [queries, keys]) =
            (model.family, model.hidden, model.attention_widths());
        let bias = family.qkv_bias || self.config.attention_bias;
        if family.fusion == Fusion::Everything {
            let shape = [queries + 2 * keys, hidden];
            self.add("self_attn.qkv_proj", &["attn_qkv"], &shape, Role::Plain, bias);
        } else {
            let role = if family.pairs == Pairs::Halves { Role::Plain } else { Role::Interleaved };
            self.add("self_attn.q_proj", &["attn_q"], &[queries, hidden], role, bias);
            self.add("self_attn.k_proj", &["attn_k"], &[keys, hidden], role, bias);
            self.add("self_attn.v_proj", &["attn_v"], &[keys, hidden], Role::Sensitive, bias);
        }
        let bias = bias && !family.qkv_bias;
        self.add("self_attn.o_proj", &["attn_output"], &[hidden, queries], Role::Plain, bias);
    }

    fn add_feed_forward(&mut self) {
        let model = &self.config.description;
        let (hidden, inner, bias) = (model.hidden, model.feed_forward, self.config.mlp_bias);
        let (inputs, down): (&[(&str, &[&str], usize)], _) = match model.family.fusion {
            Fusion::None => (
                &[("mlp.gate_proj", &["ffn_gate"], 1), ("mlp.up_proj", &["ffn_up"], 1)],
                "mlp.down_proj",
            ),
            Fusion::Everything => (&[("mlp.gate_up_proj", &["ffn_up"], 2)], "mlp.down_proj"),
            Fusion::SharedMlp => (
                &[("shared_mlp.input_linear", &["ffn_gate", "ffn_up"], 2)],
                "shared_mlp.output_linear",
            ),
        };
        for (source, targets, stacked) in inputs {
            self.add(source, targets, &[stacked * inner, hidden], Role::Plain, bias);
        }
        // The first and last layers are more sensitive to rounding than those in between.
        let (index, edge) = (self.index, model.layers.len() / 8);
        let is_outer = index < edge || index >= model.layers.len() - edge;
        let role = if is_outer { Role::Sensitive } else { Role::Plain };
        self.add(down, &["ffn_down"], &[hidden, inner], role, bias);
    }

    fn norm(&mut self, source: &str, target: &str, size: usize) {
        self.add(source, &[target], &[size], Role::Norm, false);
    }

    /// Adds a weight, and perhaps a bias for each of its rows.
    fn add(&mut self, source: &str, targets: &[&str], shape: &[usize], role: Role, bias: bool) {
        let index = self.index;
        for (suffix, shape) in
            [("weight", shape)].into_iter().chain(bias.then(|| ("bias", &shape[..1])))
        {
            self.specs.push(TensorSpec {
                source: format!("model.layers.{index}.{source}.{suffix}"),
                targets: targets.iter().map(|it| format!("blk.{index}.{it}.{suffix}")).collect(),
                shape: shape.to_vec(),
                role,
            });
        }
    }
}
