//! Reads `config.json`: which family it is of, and where its text model's fields are.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fields::Fields;
use super::files::read_json;
use super::settings::TokenIds;
use crate::error::unsupported;
use crate::family::{Family, GRANITE4_HYBRID};
use crate::{Description, Error, Token};

/// The description, and what else is needed to find the weights.
#[derive(Debug)]
pub(super) struct Config {
    pub(super) description: Description,
    pub(super) tied: bool,
    pub(super) attention_bias: bool,
    pub(super) mlp_bias: bool,
    pub(super) recurrent_bias: bool,
    pub(super) convolution_bias: bool,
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

/// A model that also sees images, or hears. Its text model works alone.
#[derive(Deserialize)]
struct WithVision {
    text_config: Fields,
    tie_word_embeddings: Option<bool>,
    eos_token_id: Option<TokenIds>,
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |what: &str| Error::in_file(path, unsupported(what));
        let kind: Kind = read_json(path)?;
        let with_vision = Family::of_model_type(&format!("{}_text", kind.model_type));
        let has_vision = with_vision.is_some();
        let mut family = with_vision
            .or(Family::of_model_type(&kind.model_type))
            .ok_or_else(|| refuse(&format!("model_type {:?}", kind.model_type)))?;
        if kind.quantization_config.or(kind.quantization).is_some() {
            return Err(refuse("quantization_config"));
        }
        let fields = if has_vision {
            let WithVision { text_config: mut text, tie_word_embeddings, eos_token_id } =
                read_json(path)?;
            text.tie_word_embeddings = text.tie_word_embeddings.max(tie_word_embeddings);
            text.eos_token_id = eos_token_id.or(text.eos_token_id);
            text
        } else {
            read_json(path)?
        };
        if family.model_type == GRANITE4_HYBRID.model_type && fields.is_hybrid(&GRANITE4_HYBRID) {
            family = &GRANITE4_HYBRID;
        }
        if let Some(what) = fields.unsupported(family) {
            return Err(refuse(&what));
        }
        let [recurrent_bias, convolution_bias] = fields.hybrid.biases(family);
        Ok(Self {
            description: fields.describe(family).map_err(|cause| Error::in_file(path, cause))?,
            tied: fields
                .tie_embedding
                .or(fields.tie_word_embeddings)
                .unwrap_or(family.defaults.tied),
            attention_bias: fields.attention_bias == Some(true),
            mlp_bias: fields.mlp_bias == Some(true),
            recurrent_bias,
            convolution_bias,
            end_tokens: fields.eos_token_id.map(TokenIds::into_vec).unwrap_or_default(),
        })
    }
}
