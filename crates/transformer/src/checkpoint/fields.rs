//! From the fields of `config.json` to a model's description. A setting that would change the model's
//! arithmetic is followed or refused.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::hybrid::HybridFields;
use super::rope::RopeFields;
use super::settings::TokenIds;
use crate::Description;
use crate::description::{LayerKind, MAX_LAYERS, Scales};
use crate::family::{
    Activation, Family, Fusion, GRANITE4_HYBRID, RecurrentKind, Scaling, Sliding, ends_period,
};

/// The fields of all families, as written.
#[derive(Deserialize)]
pub(super) struct Fields {
    vocab_size: Option<u32>,
    hidden_size: u32,
    intermediate_size: Option<u32>,
    shared_intermediate_size: Option<u32>,
    num_hidden_layers: u32,
    num_attention_heads: Option<u32>,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: Option<u32>,
    rms_norm_eps: Option<f32>,
    pub(super) tie_word_embeddings: Option<bool>,
    pub(super) attention_bias: Option<bool>,
    pub(super) mlp_bias: Option<bool>,
    hidden_act: Option<String>,
    hidden_activation: Option<String>,
    pub(super) eos_token_id: Option<TokenIds>,

    layer_types: Option<Vec<String>>,
    /// `null` switches it off, while leaving it out gives the family's default.
    #[serde(default, deserialize_with = "present")]
    sliding_window: Option<Option<u32>>,
    use_sliding_window: Option<bool>,
    max_window_layers: Option<usize>,
    sliding_window_pattern: Option<usize>,
    no_rope_layers: Option<Vec<u8>>,
    no_rope_layer_interval: Option<usize>,
    position_embedding_type: Option<String>,
    #[serde(flatten)]
    rope: RopeFields,

    embedding_multiplier: Option<f32>,
    attention_multiplier: Option<f32>,
    residual_multiplier: Option<f32>,
    logits_scaling: Option<f32>,
    query_pre_attn_scalar: Option<f32>,
    final_logit_softcapping: Option<f32>,

    #[serde(flatten)]
    pub(super) hybrid: HybridFields,

    // LFM2 has other names, and derives the width of its feed-forward networks.
    norm_eps: Option<f32>,
    pub(super) tie_embedding: Option<bool>,
    block_ff_dim: Option<u32>,
    block_auto_adjust_ff_dim: Option<bool>,
    block_ffn_dim_multiplier: Option<f64>,
    block_multiple_of: Option<u32>,

    global_head_dim: Option<u32>,
    /// Where newer files keep that, by the index of each layer that has it.
    per_layer_config: Option<BTreeMap<String, LayerFields>>,
    num_kv_shared_layers: Option<u32>,
    hidden_size_per_layer_input: Option<u32>,
    use_double_wide_mlp: Option<bool>,

    enable_moe_block: Option<bool>,
    attention_k_eq_v: Option<bool>,
    attn_logit_softcapping: Option<f32>,
    use_bidirectional_attention: Option<Bidirectional>,
}

#[derive(Deserialize)]
struct LayerFields {
    head_dim: Option<u32>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "true, false, \"all\" or \"vision\"")]
enum Bidirectional {
    Everywhere(bool),
    Within(String),
}

const ATTENTION_TYPES: [&str; 3] = ["attention", "full_attention", "sliding_attention"];
const RECURRENT_TYPES: [&str; 3] = ["conv", "linear_attention", "mamba"];

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<u32>>, D::Error> {
    Option::deserialize(value).map(Some)
}

impl Fields {
    pub(super) fn is_hybrid(&self, family: &Family) -> bool {
        let has_no_attention =
            |types: &Vec<String>| types.iter().any(|it| !ATTENTION_TYPES.contains(&&**it));
        self.layer_types.as_ref().is_none_or(has_no_attention)
            || self.hybrid.mixture(family, 0).is_some()
    }

    pub(super) fn unsupported(&self, family: &Family) -> Option<String> {
        let (key, activation, known): (_, _, &[&str]) = match family.activation {
            Activation::Silu => ("hidden_act", &self.hidden_act, &["silu", "swish"]),
            Activation::Gelu => {
                ("hidden_activation", &self.hidden_activation, &["gelu_pytorch_tanh", "gelu_new"])
            }
        };
        if let Some(name) = activation.as_deref().filter(|name| !known.contains(name)) {
            return Some(format!("{key} {name:?}"));
        }
        let is_known = |name: &str| {
            ATTENTION_TYPES.contains(&name)
                || (family.recurrent.is_some() && RECURRENT_TYPES.contains(&name))
        };
        if let Some(name) = self.layer_types.iter().flatten().find(|it| !is_known(it)) {
            return Some(format!("a layer of type {name:?}"));
        }
        let is_bidirectional =
            self.use_bidirectional_attention.as_ref().is_some_and(|it| match it {
                Bidirectional::Everywhere(is_on) => *is_on,
                Bidirectional::Within(part) => part != "vision",
            });
        let features = [
            (
                "a mixture of experts (num_local_experts)",
                self.hybrid.names_experts() && !family.has_experts,
            ),
            ("a mixture of experts (enable_moe_block)", self.enable_moe_block == Some(true)),
            ("attention_k_eq_v", self.attention_k_eq_v == Some(true)),
            ("time_step_limit", self.hybrid.limits_time_steps()),
            ("attn_logit_softcapping", self.attn_logit_softcapping.is_some()),
            ("use_bidirectional_attention", is_bidirectional),
        ];
        features.into_iter().find(|&(_, used)| used).map(|(name, _)| name.to_owned())
    }

    pub(super) fn describe(&self, family: &'static Family) -> Result<Description, String> {
        let defaults = &family.defaults;
        let needed = |size: Option<u32>, name| {
            size.map(|size| size as usize).ok_or_else(|| format!("missing field `{name}`"))
        };
        let listed =
            self.layer_types.iter().map(Vec::len).chain(self.no_rope_layers.iter().map(Vec::len));
        if listed.min().is_some_and(|count| count < self.num_hidden_layers as usize) {
            return Err("layer_types and no_rope_layers must list every layer".to_owned());
        }
        let hidden = self.hidden_size as usize;
        let heads = needed(self.num_attention_heads.or(defaults.heads), "num_attention_heads")?;
        let or = |size: Option<u32>, otherwise| size.map_or(otherwise, |size| size as usize);
        let sliding_head_size = or(self.head_dim.or(defaults.head_size), hidden / heads.max(1));
        let varying =
            |size: Option<u32>, default| family.varies_by_layer.then(|| or(size, default));
        let listed = self
            .per_layer_config
            .as_ref()
            .map(|all| all.values().find_map(|it| it.head_dim).unwrap_or(sliding_head_size as u32));
        let head_size = varying(listed.or(self.global_head_dim), 512).unwrap_or(sliding_head_size);
        let intermediate =
            needed(self.block_ff_dim.or(self.intermediate_size), "intermediate_size")?;
        let (mixture, width) =
            (self.hybrid.mixture(family, intermediate), self.width(family, intermediate)?);
        // One more than the limit is enough to be refused.
        let layers = 0..(self.num_hidden_layers as usize).min(MAX_LAYERS + 1);
        let layers =
            Vec::from_iter(layers.map(|index| self.layer(family, index, width, mixture.is_some())));
        let recurrent = family.recurrent.filter(|_| layers.iter().any(|kind| kind.is_recurrent));
        let window = self.max_position_embeddings.unwrap_or(defaults.window) as usize;
        let (rope, sliding_rope) =
            self.rope.ropes(family, [head_size, sliding_head_size], window)?;
        let description = Description {
            family,
            vocabulary: needed(self.vocab_size.or(defaults.vocabulary), "vocab_size")?,
            hidden,
            heads,
            key_value_heads: or(self.num_key_value_heads.or(defaults.key_value_heads), heads),
            head_size,
            sliding_head_size,
            layers,
            borrowing_layers: varying(self.num_kv_shared_layers, 0).unwrap_or(0),
            layer_embedding: varying(self.hidden_size_per_layer_input, 256).unwrap_or(0),
            recurrence: recurrent.map(|kind| self.hybrid.recurrence(kind, hidden)),
            mixture,
            window,
            epsilon: self.rms_norm_eps.or(self.norm_eps).unwrap_or(defaults.epsilon),
            scales: self.scales(family, Scales::usual(family, hidden, head_size)),
            rope,
            sliding_rope,
        };
        description.validate()?;
        Ok(description)
    }

    /// That of a feed-forward network that is no expert.
    fn width(&self, family: &Family, intermediate: usize) -> Result<usize, String> {
        if family.model_type == GRANITE4_HYBRID.model_type {
            let shared =
                self.shared_intermediate_size.ok_or("missing field `shared_intermediate_size`")?;
            return Ok(shared as usize);
        } else if family.fusion == Fusion::SharedMlp {
            return Ok(0);
        } else if family.recurrent != Some(RecurrentKind::ShortConv)
            || self.block_auto_adjust_ff_dim == Some(false)
        {
            return Ok(intermediate);
        }
        let scaled = (intermediate * 2 / 3) as f64 * self.block_ffn_dim_multiplier.unwrap_or(1.0);
        Ok((scaled as u32 as usize)
            .next_multiple_of(self.block_multiple_of.unwrap_or(256).max(1) as usize))
    }

    fn layer(&self, family: &Family, index: usize, width: usize, has_mixture: bool) -> LayerKind {
        let rotated = match (family.unrotated_every, &self.no_rope_layers) {
            // Despite its name, the list has a 1 for each layer that does rotate.
            (Some(_), Some(list)) => list[index] != 0,
            (Some(period), None) => {
                !ends_period(index, self.no_rope_layer_interval.unwrap_or(period))
            }
            (None, _) if family.model_type == GRANITE4_HYBRID.model_type => {
                self.position_embedding_type.as_deref() == Some("rope")
            }
            (None, _) => true,
        };
        let listed = self.layer_types.as_ref().map(|types| types[index] == "sliding_attention");
        let is_on = self.use_sliding_window == Some(true);
        let slides = match family.sliding {
            Sliding::Never => false,
            Sliding::Always => true,
            Sliding::IfAsked => is_on,
            Sliding::LaterLayers => {
                is_on && listed.unwrap_or(index >= self.max_window_layers.unwrap_or(28))
            }
            Sliding::UnrotatedLayers => listed.unwrap_or(is_on && !rotated),
            Sliding::AllButEvery(period) => {
                listed.unwrap_or(!ends_period(index, self.sliding_window_pattern.unwrap_or(period)))
            }
        };
        let after = self.num_hidden_layers as usize - 1 - index;
        let slides = slides && !(family.varies_by_layer && after == 0);
        let window = self.sliding_window.unwrap_or(family.defaults.sliding_window);
        let listed =
            self.layer_types.as_ref().map(|types| RECURRENT_TYPES.contains(&&*types[index]));
        let has_experts = has_mixture && !self.hybrid.is_dense(index);
        let borrows = after < self.num_kv_shared_layers.unwrap_or(0) as usize;
        let feed_forward = match has_experts {
            true if family.fusion != Fusion::SharedMlp => 0,
            false if borrows && self.use_double_wide_mlp == Some(true) => 2 * width,
            true | false => width,
        };
        LayerKind {
            sliding_window: window.filter(|_| slides).map(|it| it as usize),
            rotated,
            is_recurrent: listed.unwrap_or(self.hybrid.is_recurrent(family, index)),
            feed_forward,
            has_experts,
        }
    }

    fn scales(&self, family: &Family, usual: Scales) -> Scales {
        match family.scaling {
            Scaling::Plain => usual,
            Scaling::Granite => Scales {
                embedding: self.embedding_multiplier.unwrap_or(1.0),
                attention: self.attention_multiplier.unwrap_or(1.0),
                residual: self.residual_multiplier.unwrap_or(1.0),
                logit_divisor: self.logits_scaling.unwrap_or(1.0),
                logit_cap: None,
            },
            Scaling::Gemma4 => Scales { logit_cap: self.final_logit_softcapping, ..usual },
            Scaling::Gemma => Scales {
                attention: self.query_pre_attn_scalar.unwrap_or(256.0).sqrt().recip(),
                logit_cap: self.final_logit_softcapping,
                ..usual
            },
        }
    }
}
