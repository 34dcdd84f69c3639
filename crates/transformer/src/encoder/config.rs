//! An encoder's `config.json`, and its window.

use std::collections::BTreeMap;
use std::path::Path;

use nearside_kernels::Activation;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::Error;
use crate::block::{activation, check_sizes};
use crate::checkpoint::files::{
    CONFIG, SENTENCE_CONFIG, TOKENIZER_CONFIG, read_json, read_optional,
};

/// Fewer tokens than this hold no text beside a prompt or a query.
const LEAST_WINDOW: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Bert,
    /// BERT whose positions start after the padding token's id. XLM-R is this, in more languages.
    Roberta,
    ModernBert,
}

pub(super) struct Config {
    pub(super) family: Family,
    pub(super) fields: Fields,
    pub(super) activation: Activation,
    /// The most tokens in a sequence, the special ones included.
    pub(super) window: usize,
    pub(super) lowercases: bool,
}

#[derive(Deserialize)]
struct Kind {
    model_type: String,
    quantization_config: Option<IgnoredAny>,
    auto_map: Option<IgnoredAny>,
}

/// The fields of all families, as written.
#[derive(Deserialize)]
pub(super) struct Fields {
    pub(super) vocab_size: usize,
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) num_attention_heads: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) type_vocab_size: Option<usize>,
    pad_token_id: Option<u32>,
    layer_norm_eps: Option<f32>,
    hidden_act: Option<String>,
    position_embedding_type: Option<String>,
    is_decoder: Option<bool>,
    architectures: Option<Vec<String>>,
    id2label: Option<BTreeMap<String, IgnoredAny>>,

    norm_eps: Option<f32>,
    hidden_activation: Option<String>,
    pub(super) classifier_activation: Option<String>,
    pub(super) classifier_pooling: Option<String>,
    local_attention: Option<u32>,
    global_attn_every_n_layers: Option<usize>,
    layer_types: Option<Vec<String>>,
    global_rope_theta: Option<f64>,
    local_rope_theta: Option<f64>,
    rope_parameters: Option<BTreeMap<String, RopeFields>>,
    rope_scaling: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct RopeFields {
    rope_theta: Option<f64>,
    rope_type: Option<String>,
}

#[derive(Default, Deserialize)]
struct SentenceConfig {
    max_seq_length: Option<usize>,
    do_lower_case: Option<bool>,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    /// 10³⁰ stands for none.
    model_max_length: Option<f64>,
}

impl Config {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(CONFIG);
        let refuse = |cause: String| Error::in_file(&path, cause);
        let family = read_json::<Kind>(&path)?.family().map_err(refuse)?;
        let fields: Fields = read_json(&path)?;
        fields.check(family).map_err(refuse)?;
        let name = if family == Family::ModernBert {
            &fields.hidden_activation
        } else {
            &fields.hidden_act
        };
        let activation = activation(name.as_deref().unwrap_or("gelu")).map_err(refuse)?;

        let sentence: SentenceConfig = read_optional(&folder.join(SENTENCE_CONFIG))?;
        let tokenizer: TokenizerConfig = read_optional(&folder.join(TOKENIZER_CONFIG))?;
        let stated = sentence.max_seq_length.or(tokenizer.model_max_length.map(|it| it as usize));
        let positions =
            fields.max_position_embeddings.saturating_sub(fields.first_position(family));
        let window = stated.unwrap_or(positions).min(positions);
        if window < LEAST_WINDOW {
            return Err(Error::in_file(
                folder,
                format!("the model's window is only {window} tokens"),
            ));
        }
        let lowercases = sentence.do_lower_case == Some(true);
        Ok(Self { family, fields, activation, window, lowercases })
    }

    pub(super) fn epsilon(&self) -> f32 {
        match self.family {
            Family::Bert | Family::Roberta => self.fields.layer_norm_eps.unwrap_or(1e-12),
            Family::ModernBert => self.fields.norm_eps.unwrap_or(1e-5),
        }
    }

    /// How many classes it scores, if it is a classifier.
    pub(super) fn labels(&self) -> Option<usize> {
        let mut names = self.fields.architectures.iter().flatten();
        let labels = self.fields.id2label.as_ref().map_or(2, BTreeMap::len);
        names.any(|name| name.ends_with("ForSequenceClassification")).then_some(labels)
    }
}

impl Kind {
    fn family(self) -> Result<Family, String> {
        let family = match self.model_type.as_str() {
            "bert" => Family::Bert,
            "roberta" | "xlm-roberta" | "camembert" => Family::Roberta,
            "modernbert" => Family::ModernBert,
            other => {
                let known = "BERT, RoBERTa, XLM-R and ModernBERT";
                return Err(format!(
                    "model_type {other:?} is not supported; the encoders are {known}"
                ));
            }
        };
        if self.quantization_config.is_some() {
            return Err("quantization_config is not supported".to_owned());
        } else if self.auto_map.is_some() {
            return Err("a model with code of its own (auto_map) is not supported".to_owned());
        }
        Ok(family)
    }
}

impl Fields {
    pub(super) fn first_position(&self, family: Family) -> usize {
        if family == Family::Roberta { self.pad_token_id.unwrap_or(1) as usize + 1 } else { 0 }
    }

    /// How many tokens on each side a token sees in one of ModernBERT's layers, if not all.
    pub(super) fn reach(&self, layer: usize) -> Option<usize> {
        let slides = match self.layer_types.as_ref().and_then(|types| types.get(layer)) {
            Some(name) => name == "sliding_attention",
            None => !layer.is_multiple_of(self.global_attn_every_n_layers.unwrap_or(3)),
        };
        slides.then(|| self.local_attention.unwrap_or(128) as usize / 2)
    }

    /// ModernBERT's `theta` for the layers that see all, and for the others.
    pub(super) fn thetas(&self) -> [f64; 2] {
        let listed = |name| self.rope_parameters.as_ref()?.get(name)?.rope_theta;
        [
            listed("full_attention").or(self.global_rope_theta).unwrap_or(160_000.0),
            listed("sliding_attention").or(self.local_rope_theta).unwrap_or(10_000.0),
        ]
    }

    fn check(&self, family: Family) -> Result<(), String> {
        let sizes = [
            ("vocab_size", self.vocab_size),
            ("hidden_size", self.hidden_size),
            ("intermediate_size", self.intermediate_size),
            ("num_hidden_layers", self.num_hidden_layers),
            ("num_attention_heads", self.num_attention_heads),
            ("max_position_embeddings", self.max_position_embeddings),
            ("type_vocab_size", self.type_vocab_size.unwrap_or(1).max(1)),
        ];
        check_sizes(&sizes, self.hidden_size, self.num_attention_heads)?;
        let is_other =
            |name: &Option<String>, usual: &str| name.as_ref().is_some_and(|it| it != usual);
        let mut ropes = self.rope_parameters.iter().flat_map(BTreeMap::values);
        let is_scaled =
            self.rope_scaling.is_some() || ropes.any(|it| is_other(&it.rope_type, "default"));
        // ModernBERT's files have a position_embedding_type that nothing reads.
        let is_relative =
            family != Family::ModernBert && is_other(&self.position_embedding_type, "absolute");
        let features = [
            ("a scaled rope", is_scaled),
            ("a position_embedding_type other than \"absolute\"", is_relative),
            ("is_decoder", self.is_decoder == Some(true)),
        ];
        match features.into_iter().find(|&(_, is_used)| is_used) {
            Some((name, _)) => Err(format!("{name} is not supported")),
            None => Ok(()),
        }
    }
}
