//! Whisper's `config.json` and `generation_config.json`.

use std::collections::BTreeMap;
use std::path::Path;

use nearside_kernels::Activation;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::mel::FRAMES;
use crate::block::{activation, check_sizes};
use crate::checkpoint::files::{CONFIG, GENERATION_CONFIG, read_json};
use crate::{Error, Token};

/// The decoder needs room for its opening tokens and some text.
const LEAST_WINDOW: usize = 16;
const MAX_MEL_BINS: usize = 256;

pub(super) struct Config {
    pub(super) sizes: Sizes,
    pub(super) generation: Generation,
    pub(super) activation: Activation,
}

#[derive(Deserialize)]
struct Kind {
    model_type: String,
    quantization_config: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Sizes {
    pub(super) vocab_size: usize,
    pub(super) d_model: usize,
    pub(super) num_mel_bins: usize,
    pub(super) encoder_layers: usize,
    pub(super) encoder_attention_heads: usize,
    pub(super) encoder_ffn_dim: usize,
    pub(super) decoder_layers: usize,
    pub(super) decoder_attention_heads: usize,
    pub(super) decoder_ffn_dim: usize,
    pub(super) max_target_positions: usize,
    max_source_positions: usize,
    activation_function: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Generation {
    /// By their spelling, such as `<|en|>`. A model for English alone has none.
    pub(super) lang_to_id: Option<BTreeMap<String, Token>>,
    pub(super) is_multilingual: Option<bool>,
    pub(super) suppress_tokens: Option<Vec<Token>>,
    /// The layers and heads whose attention follows the sound.
    pub(super) alignment_heads: Option<Vec<(usize, usize)>>,
}

impl Config {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(CONFIG);
        let refuse = |cause: String| Error::in_file(&path, cause);
        let Kind { model_type, quantization_config } = read_json(&path)?;
        if model_type != "whisper" {
            return Err(refuse(format!(
                "model_type {model_type:?} can't transcribe; only Whisper does"
            )));
        } else if quantization_config.is_some() {
            return Err(refuse("quantization_config is not supported".to_owned()));
        }
        let sizes: Sizes = read_json(&path)?;
        sizes.check().map_err(refuse)?;
        let activation =
            activation(sizes.activation_function.as_deref().unwrap_or("gelu")).map_err(refuse)?;
        Ok(Self { sizes, generation: read_json(&folder.join(GENERATION_CONFIG))?, activation })
    }
}

impl Sizes {
    fn check(&self) -> Result<(), String> {
        let sizes = [
            ("vocab_size", self.vocab_size),
            ("d_model", self.d_model),
            ("num_mel_bins", self.num_mel_bins),
            ("encoder_layers", self.encoder_layers),
            ("encoder_attention_heads", self.encoder_attention_heads),
            ("encoder_ffn_dim", self.encoder_ffn_dim),
            ("decoder_layers", self.decoder_layers),
            ("decoder_attention_heads", self.decoder_attention_heads),
            ("decoder_ffn_dim", self.decoder_ffn_dim),
            ("max_target_positions", self.max_target_positions),
        ];
        check_sizes(&sizes, self.d_model, self.encoder_attention_heads)?;
        check_sizes(&[], self.d_model, self.decoder_attention_heads)?;
        if self.max_source_positions != FRAMES {
            Err(format!("max_source_positions must be {FRAMES}"))
        } else if self.max_target_positions < LEAST_WINDOW {
            Err(format!("max_target_positions must be at least {LEAST_WINDOW}"))
        } else if self.num_mel_bins > MAX_MEL_BINS {
            Err(format!("num_mel_bins must be at most {MAX_MEL_BINS}"))
        } else {
            Ok(())
        }
    }
}
