//! `config.json`. A setting that would change the model's arithmetic is followed or refused.

use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use super::files::read_json;
use super::rope::RopeFields;
use crate::description::{LayerKind, MAX_LAYERS, Scales};
use crate::error::unsupported;
use crate::family::{Activation, Family, Fusion, Scaling, Sliding, ends_period};
use crate::{Description, Error, Token};

/// The description, and what else is needed to find the weights.
#[derive(Debug)]
pub(super) struct Config {
    pub(super) description: Description,
    pub(super) tied: bool,
    pub(super) attention_bias: bool,
    pub(super) mlp_bias: bool,
    pub(super) end_tokens: Vec<Token>,
}

/// Read first: another architecture is better told by its name than by a field that it lacks.
#[derive(Deserialize)]
struct Kind {
    model_type: String,
    quantization_config: Option<IgnoredAny>,
    /// Where MLX keeps it.
    quantization: Option<IgnoredAny>,
}

/// A Gemma 3 that also sees images. Its text model works alone.
#[derive(Deserialize)]
struct WithVision {
    text_config: Fields,
    eos_token_id: Option<TokenIds>,
}

/// The fields of all families, as written.
#[derive(Deserialize)]
struct Fields {
    vocab_size: Option<u32>,
    hidden_size: u32,
    intermediate_size: u32,
    shared_intermediate_size: Option<u32>,
    num_hidden_layers: u32,
    num_attention_heads: Option<u32>,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: Option<u32>,
    rms_norm_eps: Option<f32>,
    tie_word_embeddings: Option<bool>,
    attention_bias: Option<bool>,
    mlp_bias: Option<bool>,
    hidden_act: Option<String>,
    hidden_activation: Option<String>,
    eos_token_id: Option<TokenIds>,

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

    num_local_experts: Option<u32>,
    attn_logit_softcapping: Option<f32>,
    use_bidirectional_attention: Option<bool>,
}

fn present<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Option<u32>>, D::Error> {
    Option::deserialize(value).map(Some)
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a token id or a list of them")]
pub(super) enum TokenIds {
    One(Token),
    Several(Vec<Token>),
}

impl TokenIds {
    pub(super) fn into_vec(self) -> Vec<Token> {
        match self {
            Self::One(id) => vec![id],
            Self::Several(ids) => ids,
        }
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |what: &str| Error::in_file(path, unsupported(what));
        let kind: Kind = read_json(path)?;
        let has_vision = kind.model_type == "gemma3";
        let family =
            Family::of_model_type(if has_vision { "gemma3_text" } else { &kind.model_type })
                .ok_or_else(|| refuse(&format!("model_type {:?}", kind.model_type)))?;
        if kind.quantization_config.or(kind.quantization).is_some() {
            return Err(refuse("quantization_config"));
        }
        let fields = if has_vision {
            let WithVision { text_config: text, eos_token_id } = read_json(path)?;
            Fields { eos_token_id: eos_token_id.or(text.eos_token_id), ..text }
        } else {
            read_json(path)?
        };
        if let Some(what) = fields.unsupported(family) {
            return Err(refuse(&what));
        }
        Ok(Self {
            description: fields.describe(family).map_err(|cause| Error::in_file(path, cause))?,
            tied: fields.tie_word_embeddings.unwrap_or(family.defaults.tied),
            attention_bias: fields.attention_bias == Some(true),
            mlp_bias: fields.mlp_bias == Some(true),
            end_tokens: fields.eos_token_id.map(TokenIds::into_vec).unwrap_or_default(),
        })
    }
}

impl Fields {
    fn unsupported(&self, family: &Family) -> Option<String> {
        let (key, activation, known): (_, _, &[&str]) = match family.activation {
            Activation::Silu => ("hidden_act", &self.hidden_act, &["silu", "swish"]),
            Activation::Gelu => {
                ("hidden_activation", &self.hidden_activation, &["gelu_pytorch_tanh", "gelu_new"])
            }
        };
        if let Some(name) = activation.as_deref().filter(|name| !known.contains(name)) {
            return Some(format!("{key} {name:?}"));
        }
        let attention = ["attention", "full_attention", "sliding_attention"];
        if let Some(name) =
            self.layer_types.iter().flatten().find(|it| !attention.contains(&&***it))
        {
            return Some(format!("a layer of type {name:?}"));
        }
        // Granite 4 has experts and Mamba layers unless it says otherwise.
        let is_hybrid = family.fusion == Fusion::SharedMlp;
        let features = [
            ("a layer of type \"mamba\"", is_hybrid && self.layer_types.is_none()),
            (
                "a mixture of experts (num_local_experts)",
                self.num_local_experts.map_or(is_hybrid, |experts| experts > 0),
            ),
            ("attn_logit_softcapping", self.attn_logit_softcapping.is_some()),
            ("use_bidirectional_attention", self.use_bidirectional_attention == Some(true)),
        ];
        features.into_iter().find(|&(_, used)| used).map(|(name, _)| name.to_owned())
    }

    fn describe(&self, family: &'static Family) -> Result<Description, String> {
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
        let head_size = or(self.head_dim.or(defaults.head_size), hidden / heads.max(1));
        let window = self.max_position_embeddings.unwrap_or(defaults.window) as usize;
        let (rope, sliding_rope) = self.rope.ropes(family, head_size, window)?;
        let description = Description {
            family,
            vocabulary: needed(self.vocab_size.or(defaults.vocabulary), "vocab_size")?,
            hidden,
            feed_forward: match family.fusion {
                Fusion::SharedMlp => {
                    needed(self.shared_intermediate_size, "shared_intermediate_size")?
                }
                Fusion::None | Fusion::Everything => self.intermediate_size as usize,
            },
            heads,
            key_value_heads: or(self.num_key_value_heads.or(defaults.key_value_heads), heads),
            head_size,
            // One more than the limit is enough to be refused.
            layers: (0..(self.num_hidden_layers as usize).min(MAX_LAYERS + 1))
                .map(|index| self.layer(family, index))
                .collect(),
            window,
            epsilon: self.rms_norm_eps.unwrap_or(defaults.epsilon),
            scales: self.scales(family, Scales::usual(family, hidden, head_size)),
            rope,
            sliding_rope,
        };
        description.validate()?;
        Ok(description)
    }

    fn layer(&self, family: &Family, index: usize) -> LayerKind {
        let rotated = match (family.unrotated_every, &self.no_rope_layers) {
            // Despite its name, the list has a 1 for each layer that does rotate.
            (Some(_), Some(list)) => list[index] != 0,
            (Some(period), None) => {
                !ends_period(index, self.no_rope_layer_interval.unwrap_or(period))
            }
            (None, _) if family.fusion == Fusion::SharedMlp => {
                self.position_embedding_type.as_deref() == Some("rope")
            }
            (None, _) => true,
        };
        let listed = self.layer_types.as_ref().map(|types| types[index] == "sliding_attention");
        let is_on = self.use_sliding_window == Some(true);
        let slides = match family.sliding {
            Sliding::Never => false,
            Sliding::Always => true,
            Sliding::LaterLayers => {
                is_on && listed.unwrap_or(index >= self.max_window_layers.unwrap_or(28))
            }
            Sliding::UnrotatedLayers => listed.unwrap_or(is_on && !rotated),
            Sliding::AllButEvery(period) => {
                listed.unwrap_or(!ends_period(index, self.sliding_window_pattern.unwrap_or(period)))
            }
        };
        let window = self.sliding_window.unwrap_or(family.defaults.sliding_window);
        LayerKind { sliding_window: window.filter(|_| slides).map(|it| it as usize), rotated }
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
            Scaling::Gemma => Scales {
                attention: self.query_pre_attn_scalar.unwrap_or(256.0).sqrt().recip(),
                logit_cap: self.final_logit_softcapping,
                ..usual
            },
        }
    }
}
