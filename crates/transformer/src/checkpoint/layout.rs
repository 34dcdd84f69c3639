//! The tensors that a model has, by their names in a checkpoint and in a GGUF file.

use super::config::Config;
use super::spec::{Order, Role, TensorSpec};
use crate::family::{Fusion, Pairs, RecurrentKind};
use crate::gguf::LAYER_EMBEDDINGS;

pub(super) const EMBEDDING: &str = "model.embed_tokens.weight";
pub(super) const HEAD: &str = "lm_head.weight";

/// `has_head` says whether the output has a matrix of its own.
pub(super) fn specs(config: &Config, has_head: bool) -> Vec<TensorSpec> {
    let model = &config.description;
    let table = [model.vocabulary, model.hidden];
    let mut all = Layout { config, layer: None, specs: Vec::new() };
    all.add("embed_tokens", "token_embd", &table).role = Role::Sensitive;
    all.norm("norm", "output_norm", model.hidden);
    if has_head {
        let head = all.add("lm_head", "output", &table);
        (head.sources, head.role) = (vec![HEAD.to_owned()], Role::Sensitive);
    }
    if model.layer_embedding > 0 {
        let width = model.layer_embedding * model.layers.len();
        all.add("embed_tokens_per_layer", "", &[model.vocabulary, width]).target =
            LAYER_EMBEDDINGS.to_owned();
        all.add("per_layer_model_projection", "per_layer_model_proj", &[width, model.hidden]);
        all.norm("per_layer_projection_norm", "per_layer_proj_norm", model.layer_embedding);
    }
    (0..model.layers.len()).for_each(|index| all.add_layer(index));
    all.specs
}

/// The tensors that a checkpoint may have, though nothing reads them.
pub(super) fn unused(config: &Config) -> impl Iterator<Item = String> {
    let (count, borrowing) = (config.description.layers.len(), config.description.borrowing_layers);
    let of = |index| {
        ["k_proj", "v_proj", "k_norm"]
            .map(|it| format!("model.layers.{index}.self_attn.{it}.weight"))
    };
    (count - borrowing..count).flat_map(of).chain([HEAD.to_owned()])
}

struct Layout<'a> {
    config: &'a Config,
    layer: Option<usize>,
    specs: Vec<TensorSpec>,
}

impl Layout<'_> {
    fn add_layer(&mut self, index: usize) {
        self.layer = Some(index);
        let model = &self.config.description;
        let (kind, hidden) = (model.layers[index], model.hidden);
        self.norm("input_layernorm", "attn_norm", hidden);
        if model.family.post_norms {
            self.norm("post_attention_layernorm", "post_attention_norm", hidden);
            self.norm("pre_feedforward_layernorm", "ffn_norm", hidden);
            self.norm("post_feedforward_layernorm", "post_ffw_norm", hidden);
        } else {
            self.norm("post_attention_layernorm", "ffn_norm", hidden);
        }
        match model.recurrence.filter(|_| kind.is_recurrent).map(|sizes| sizes.kind) {
            None => self.add_attention(index),
            Some(RecurrentKind::ShortConv) => self.add_short_conv(),
            Some(RecurrentKind::Mamba) => self.add_mamba(),
            Some(RecurrentKind::DeltaNet) => self.add_delta_net(),
        }
        if kind.feed_forward > 0 {
            self.add_feed_forward(index);
        }
        if kind.has_experts {
            self.add_experts();
        }
        if model.layer_embedding > 0 {
            self.add("per_layer_input_gate", "inp_gate", &[model.layer_embedding, hidden]);
            self.add("per_layer_projection", "proj", &[hidden, model.layer_embedding]);
            self.norm("post_per_layer_input_norm", "post_norm", hidden);
        }
        if model.family.scales_layers {
            self.add_named("layer_scalar", "layer_output_scale.weight", &[1]);
        }
    }

    fn add_attention(&mut self, index: usize) {
        let model = &self.config.description;
        let (family, hidden, size) = (model.family, model.hidden, model.head_size_of(index));
        let ([queries, keys], has_keys) =
            (model.attention_widths(index), model.keys_of(index) == index);
        if family.head_norms {
            self.norm("self_attn.q_norm", "attn_q_norm", size);
        }
        if family.head_norms && has_keys {
            self.norm("self_attn.k_norm", "attn_k_norm", size);
        }
        let bias = family.qkv_bias || self.config.attention_bias;
        if family.fusion == Fusion::Everything {
            self.add("self_attn.qkv_proj", "attn_qkv", &[queries + 2 * keys, hidden]);
            self.add_bias(bias);
        } else {
            let order =
                if family.pairs == Pairs::Halves { Order::Same } else { Order::Pairs { size } };
            let with_gates = if family.gates_attention { 2 * queries } else { queries };
            self.add("self_attn.q_proj", "attn_q", &[with_gates, hidden]).rows = order;
            self.add_bias(bias);
            if has_keys {
                self.add("self_attn.k_proj", "attn_k", &[keys, hidden]).rows = order;
                self.add_bias(bias);
                self.add("self_attn.v_proj", "attn_v", &[keys, hidden]).role = Role::Sensitive;
                self.add_bias(bias);
            }
        }
        self.add("self_attn.o_proj", "attn_output", &[hidden, queries]);
        self.add_bias(bias && !family.qkv_bias);
    }

    fn add_short_conv(&mut self) {
        let (hidden, bias) = (self.config.description.hidden, self.config.recurrent_bias);
        self.add("conv.in_proj", "shortconv.in_proj", &[3 * hidden, hidden]);
        self.add_bias(bias);
        self.add_convolution("conv.conv", "shortconv.conv", Order::Same);
        self.add("conv.out_proj", "shortconv.out_proj", &[hidden, hidden]);
        self.add_bias(bias);
    }

    fn add_mamba(&mut self) {
        let (model, bias) = (&self.config.description, self.config.recurrent_bias);
        let sizes = model.recurrence();
        let (heads, values) = (sizes.heads, sizes.values());
        self.add("mamba.in_proj", "ssm_in", &[values + sizes.channels() + heads, model.hidden]);
        self.add_bias(bias);
        self.add_convolution("mamba.conv1d", "ssm_conv1d", Order::Same);
        self.add_named("mamba.dt_bias", "ssm_dt.bias", &[heads]);
        self.add_named("mamba.A_log", "ssm_a", &[heads]).reshape(&[heads, 1]).role = Role::Rate;
        self.add_named("mamba.D", "ssm_d", &[heads]).reshape(&[heads, 1]).role = Role::Exact;
        let grouped = [sizes.groups, values / sizes.groups];
        self.add("mamba.norm", "ssm_norm", &[values]).reshape(&grouped).role = Role::Exact;
        self.add("mamba.out_proj", "ssm_out", &[model.hidden, values]);
        self.add_bias(bias);
    }

    fn add_delta_net(&mut self) {
        let (hidden, sizes) =
            (self.config.description.hidden, self.config.description.recurrence());
        let (heads, values) = (sizes.heads, sizes.values());
        let tiled = |first, size| Order::Tiled { first, size, heads, groups: sizes.groups };
        let (mixed, by_head) = (tiled(2 * sizes.keys(), sizes.value_size), tiled(0, 1));
        self.add("linear_attn.in_proj_qkv", "attn_qkv", &[sizes.channels(), hidden]).rows = mixed;
        self.add("linear_attn.in_proj_z", "attn_gate", &[values, hidden]).rows =
            tiled(0, sizes.value_size);
        for (source, target) in
            [("linear_attn.in_proj_b", "ssm_beta"), ("linear_attn.in_proj_a", "ssm_alpha")]
        {
            let spec = self.add(source, target, &[heads, hidden]);
            (spec.rows, spec.role) = (by_head, Role::Exact);
        }
        self.add_convolution("linear_attn.conv1d", "ssm_conv1d", mixed);
        self.add_named("linear_attn.dt_bias", "ssm_dt.bias", &[heads]).rows = by_head;
        let rates = self.add_named("linear_attn.A_log", "ssm_a", &[heads]);
        (rates.rows, rates.role) = (by_head, Role::Rate);
        self.add("linear_attn.norm", "ssm_norm", &[sizes.value_size]);
        let output = self.add("linear_attn.out_proj", "ssm_out", &[hidden, values]);
        (output.columns, output.role) = (tiled(0, sizes.value_size), Role::Sensitive);
    }

    fn add_convolution(&mut self, source: &str, target: &str, order: Order) {
        let sizes = self.config.description.recurrence();
        let spec = self.add(source, target, &[sizes.channels(), 1, sizes.taps]);
        spec.reshape(&[sizes.channels(), sizes.taps]);
        (spec.rows, spec.role) = (order, Role::Exact);
        self.add_bias(self.config.convolution_bias);
    }

    fn add_feed_forward(&mut self, index: usize) {
        let (model, bias) = (&self.config.description, self.config.mlp_bias);
        let (hidden, inner) = (model.hidden, model.layers[index].feed_forward);
        let [gate, up, down] = model.layers[index].feed_forward_names();
        let source = match model.family.fusion {
            Fusion::None => {
                for (source, target) in [("mlp.gate_proj", gate), ("mlp.up_proj", up)] {
                    self.add(source, target, &[inner, hidden]);
                    self.add_bias(bias);
                }
                "mlp.down_proj"
            }
            Fusion::Everything => {
                self.add("mlp.gate_up_proj", up, &[2 * inner, hidden]);
                self.add_bias(bias);
                "mlp.down_proj"
            }
            Fusion::SharedMlp => {
                for (half, target) in [gate, up].into_iter().enumerate() {
                    self.add("shared_mlp.input_linear", target, &[2 * inner, hidden]).halve(half);
                }
                "shared_mlp.output_linear"
            }
        };
        // The first and last layers are more sensitive to rounding than those in between.
        let edge = model.layers.len() / 8;
        let is_outer = index < edge || index >= model.layers.len() - edge;
        self.add(source, down, &[hidden, inner]).role =
            if is_outer { Role::Sensitive } else { Role::Plain };
        self.add_bias(bias);
    }

    /// GGUF has the matrices of all experts in one tensor, as Granite's checkpoints do and Qwen's don't.
    fn add_experts(&mut self) {
        let model = &self.config.description;
        let mixture = model.mixture.expect("a model with experts says how many");
        let (count, width, hidden) = (mixture.experts, mixture.width, model.hidden);
        if model.family.fusion == Fusion::SharedMlp {
            self.add("block_sparse_moe.router.layer", "ffn_gate_inp", &[count, hidden]).role =
                Role::Exact;
            for (half, target) in ["ffn_gate_exps", "ffn_up_exps"].into_iter().enumerate() {
                self.add("block_sparse_moe.input_linear", target, &[count, 2 * width, hidden])
                    .halve(half);
            }
            self.add("block_sparse_moe.output_linear", "ffn_down_exps", &[count, hidden, width]);
            return;
        }
        self.add("mlp.gate", "ffn_gate_inp", &[count, hidden]).role = Role::Exact;
        for (part, [rows, columns]) in
            [("gate", [width, hidden]), ("up", [width, hidden]), ("down", [hidden, width])]
        {
            let spec = self.add(
                &format!("mlp.experts.#.{part}_proj"),
                &format!("ffn_{part}_exps"),
                &[rows, columns],
            );
            spec.sources =
                (0..count).map(|at| spec.sources[0].replace('#', &at.to_string())).collect();
            spec.reshape(&[count, rows, columns]);
        }
    }

    fn norm(&mut self, source: &str, target: &str, size: usize) {
        self.add(source, target, &[size]).role = Role::Norm;
    }

    fn add(&mut self, source: &str, target: &str, shape: &[usize]) -> &mut TensorSpec {
        let family = self.config.description.family;
        let [source, target] = [source, target].map(|it| format!("{}.weight", family.name(it)));
        self.add_named(&source, &target, shape)
    }

    /// For a tensor whose names don't both end in `.weight`.
    fn add_named(&mut self, source: &str, target: &str, shape: &[usize]) -> &mut TensorSpec {
        let (source, target) = match self.layer {
            Some(index) => {
                (format!("model.layers.{index}.{source}"), format!("blk.{index}.{target}"))
            }
            None => (format!("model.{source}"), target.to_owned()),
        };
        self.specs.push(TensorSpec::new(source, target, shape));
        self.specs.last_mut().expect("one has just been added")
    }

    /// Adds a bias to the last tensor.
    fn add_bias(&mut self, is_wanted: bool) {
        let bias = self.specs.last().filter(|_| is_wanted).map(TensorSpec::bias);
        self.specs.extend(bias);
    }
}
