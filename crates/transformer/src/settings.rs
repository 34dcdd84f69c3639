//! What a model's publisher says about using it.

use std::collections::BTreeMap;

/// A model's chat template, with what goes into it, and its way of sampling.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The Jinja template of a conversation.
    pub template: String,
    /// The template of a conversation with tools, if that is another.
    pub tool_template: Option<String>,
    /// How `bos_token`, `eos_token` and the like are spelled, by these names.
    pub special_tokens: BTreeMap<&'static str, String>,
    /// The recommended sampling.
    pub sampling: Sampling,
}

/// The sampling that a model's publisher recommends. `None` is no recommendation.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[non_exhaustive]
pub struct Sampling {
    /// 0 always takes the likeliest token.
    pub temperature: Option<f64>,
    /// Keeps the likeliest tokens whose probabilities add up to this.
    pub top_p: Option<f64>,
    /// Keeps this many of the likeliest tokens. Less than 1 keeps all.
    pub top_k: Option<i64>,
    /// Keeps the tokens that have this share of the likeliest one's probability.
    pub min_p: Option<f64>,
    /// What the logit of a token that has occurred is divided by.
    pub repetition_penalty: Option<f64>,
}
