//! `config.json`. A setting that would change the model's arithmetic is followed or refused.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::read_json;
use super::rope::{Rope, RopeSettings};
use crate::backend::Token;
use crate::error::Error;

const USE_GGUF: &str = "run a GGUF file of this model with the llama-cpp feature";

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Config {
    pub(crate) vocab_size: u32,
    pub(crate) hidden_size: u32,
    pub(crate) intermediate_size: u32,
    pub(crate) num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    max_position_embeddings: Option<u32>,
    sliding_window: Option<u32>,
    #[serde(default = "default_epsilon")]
    pub(crate) rms_norm_eps: f32,
    #[serde(default)]
    pub(crate) tie_word_embeddings: bool,
    pub(super) eos_token_id: Option<TokenIds>,
    rope_theta: Option<f64>,
    rope_scaling: Option<RopeSettings>,
    /// Where newer files keep both of the above.
    rope_parameters: Option<RopeSettings>,
    #[serde(skip)]
    rope: Rope,
}

fn default_epsilon() -> f32 {
    1e-6
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a token id or a list of them")]
pub(super) enum TokenIds {
    One(Token),
    Several(Vec<Token>),
}

impl TokenIds {
    pub(super) fn as_slice(&self) -> &[Token] {
        match self {
            Self::One(id) => std::slice::from_ref(id),
            Self::Several(ids) => ids,
        }
    }
}

/// Read first: another architecture is better told by its name than by a field that it lacks.
#[derive(Deserialize)]
struct Architecture {
    model_type: String,
    hidden_act: Option<String>,
    attention_bias: Option<bool>,
    mlp_bias: Option<bool>,
    partial_rotary_factor: Option<f64>,
    quantization_config: Option<IgnoredAny>,
}

impl Architecture {
    fn unsupported(&self) -> Option<String> {
        let Self { model_type, hidden_act, .. } = self;
        if !matches!(model_type.as_str(), "llama" | "mistral") {
            return Some(format!("model_type {model_type:?}"));
        }
        if let Some(activation) =
            hidden_act.as_deref().filter(|name| !matches!(*name, "silu" | "swish"))
        {
            return Some(format!("hidden_act {activation:?}"));
        }
        let features = [
            ("attention_bias", self.attention_bias == Some(true)),
            ("mlp_bias", self.mlp_bias == Some(true)),
            (
                "partial_rotary_factor",
                self.partial_rotary_factor.is_some_and(|factor| factor != 1.0),
            ),
            ("quantization_config", self.quantization_config.is_some()),
        ];
        features.into_iter().find(|&(_, used)| used).map(|(name, _)| name.to_owned())
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let unsupported = |what| {
            Error::in_file(
                path,
                format!("{what} is outside the plain Llama architecture: {USE_GGUF}"),
            )
        };
        if let Some(what) = read_json::<Architecture>(path)?.unsupported() {
            return Err(unsupported(what));
        }
        let mut config: Self = read_json(path)?;
        let settings = config.rope_scaling.as_ref().or(config.rope_parameters.as_ref());
        config.rope = Rope::new(config.rope_theta, settings).map_err(unsupported)?;
        config.validate().map_err(|cause| Error::in_file(path, cause))?;
        Ok(config)
    }

    fn validate(&self) -> Result<(), String> {
        let sizes = [
            ("vocab_size", Some(self.vocab_size)),
            ("hidden_size", Some(self.hidden_size)),
            ("intermediate_size", Some(self.intermediate_size)),
            ("num_hidden_layers", Some(self.num_hidden_layers)),
            ("num_attention_heads", Some(self.num_attention_heads)),
            ("num_key_value_heads", self.num_key_value_heads),
            ("max_position_embeddings", self.max_position_embeddings),
            ("sliding_window", self.sliding_window),
        ];
        if let Some((name, _)) = sizes.iter().find(|(_, size)| *size == Some(0)) {
            return Err(format!("{name} must be more than 0"));
        }
        if !self.heads().is_multiple_of(self.key_value_heads()) {
            return Err("num_attention_heads must be a multiple of num_key_value_heads".to_owned());
        }
        if self.head_size() == 0 || !self.head_size().is_multiple_of(2) {
            return Err(format!(
                "the head size must be even and more than 0, and is {}",
                self.head_size()
            ));
        }
        Ok(())
    }

    pub(crate) fn heads(&self) -> usize {
        self.num_attention_heads as usize
    }

    pub(crate) fn key_value_heads(&self) -> usize {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads) as usize
    }

    pub(crate) fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads) as usize
    }

    /// How many tokens the model can take. Within a sliding window, attention is the plain kind.
    pub(crate) fn trained_window(&self) -> usize {
        self.max_position_embeddings.unwrap_or(2048).min(self.sliding_window.unwrap_or(u32::MAX))
            as usize
    }

    pub(crate) fn rope(&self) -> &Rope {
        &self.rope
    }
}
