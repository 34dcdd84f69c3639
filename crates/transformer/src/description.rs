//! A model's hyperparameters, whichever file they were read from.

use nearside_kernels::{HeadCache, PAGE_TOKENS};

use crate::family::{Family, Scaling, Sliding, ends_period};
use crate::rope::Rope;

/// Far above any real model, and low enough that no size computed from them overflows.
pub(crate) const MAX_LAYERS: usize = 1024;
const MAX_HEAD_SIZE: usize = 4096;
const MAX_SIZE: usize = 1 << 24;

/// All that the forward pass has to know of a model besides its weights.
#[derive(Debug, Clone, PartialEq)]
pub struct Description {
    pub(crate) family: &'static Family,
    pub(crate) vocabulary: usize,
    pub(crate) hidden: usize,
    pub(crate) feed_forward: usize,
    pub(crate) heads: usize,
    pub(crate) key_value_heads: usize,
    pub(crate) head_size: usize,
    pub(crate) layers: Vec<LayerKind>,
    /// The longest sequence that it was trained for.
    pub(crate) window: usize,
    pub(crate) epsilon: f32,
    pub(crate) scales: Scales,
    pub(crate) rope: Rope,
    /// For the sliding layers, where they have their own.
    pub(crate) sliding_rope: Option<Rope>,
}

/// How one layer's attention differs from the others'.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LayerKind {
    /// How many tokens a token sees, itself included. `None` is all before it.
    pub(crate) sliding_window: Option<usize>,
    pub(crate) rotated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Scales {
    pub(crate) embedding: f32,
    pub(crate) attention: f32,
    /// On what attention and feed-forward add to the residual stream.
    pub(crate) residual: f32,
    pub(crate) logit_divisor: f32,
    /// Logits approach this, as `cap * tanh(logit / cap)`.
    pub(crate) logit_cap: Option<f32>,
}

impl Scales {
    /// The scales of a model whose settings say nothing about them.
    pub(crate) fn usual(family: &Family, hidden: usize, head_size: usize) -> Self {
        Self {
            embedding: if family.scaling == Scaling::Gemma { (hidden as f32).sqrt() } else { 1.0 },
            attention: (head_size as f32).sqrt().recip(),
            residual: 1.0,
            logit_divisor: 1.0,
            logit_cap: None,
        }
    }
}

impl Description {
    /// How many tokens the model was trained to take at once.
    pub fn trained_window(&self) -> usize {
        self.window
    }

    /// The memory that the KV cache takes for each token.
    pub fn cache_bytes_per_token(&self) -> usize {
        self.layers.len() * self.key_value_heads * HeadCache::new(self.head_size).bytes()
            / PAGE_TOKENS
    }

    /// The `config.json` setting, if there is one, that GGUF has no key for. Another program
    /// would then compute something else from the converted file.
    pub fn lost_in_gguf(&self) -> Option<&'static str> {
        let family = self.family;
        let mut layers = self.layers.iter().enumerate();
        if let Some(period) = family.unrotated_every
            && layers.clone().any(|(index, kind)| kind.rotated == ends_period(index, period))
        {
            return Some("no_rope_layers");
        }
        if let Sliding::AllButEvery(period) = family.sliding
            && self.sliding_window().is_some()
            && layers.any(|(at, kind)| kind.sliding_window.is_some() == ends_period(at, period))
        {
            return Some("layer_types");
        }
        (family.scaling == Scaling::Gemma && self.scales.attention != self.gemma_attention_scale())
            .then_some("query_pre_attn_scalar")
    }

    /// GGUF does not store it. It follows the head size, except in the 27B model.
    pub(crate) fn gemma_attention_scale(&self) -> f32 {
        const LAYERS_OF_27B: usize = 62;
        let is_27b = self.layers.len() == LAYERS_OF_27B;
        let divisor = if is_27b { self.hidden / self.heads.max(1) } else { self.head_size };
        (divisor as f32).sqrt().recip()
    }

    pub(crate) fn sliding_window(&self) -> Option<usize> {
        self.layers.iter().find_map(|kind| kind.sliding_window)
    }

    /// The widths of a token's queries, and of its keys or values.
    pub(crate) fn attention_widths(&self) -> [usize; 2] {
        [self.heads, self.key_value_heads].map(|heads| heads * self.head_size)
    }

    /// Refuses sizes that the forward pass could not work with, by their names in `config.json`.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let sizes = [
            ("vocab_size", self.vocabulary, MAX_SIZE),
            ("hidden_size", self.hidden, MAX_SIZE),
            ("intermediate_size", self.feed_forward, MAX_SIZE),
            ("num_hidden_layers", self.layers.len(), MAX_LAYERS),
            ("num_attention_heads", self.heads, MAX_SIZE),
            ("num_key_value_heads", self.key_value_heads, MAX_SIZE),
            ("head_dim", self.head_size, MAX_HEAD_SIZE),
            ("max_position_embeddings", self.window, usize::MAX),
            ("sliding_window", self.sliding_window().unwrap_or(1), usize::MAX),
        ];
        for (name, size, most) in sizes {
            if size == 0 {
                return Err(format!("{name} must be more than 0"));
            } else if size > most {
                return Err(format!("{name} must be at most {most}"));
            }
        }
        if !self.heads.is_multiple_of(self.key_value_heads) {
            return Err("num_attention_heads must be a multiple of num_key_value_heads".to_owned());
        }
        let Scales { embedding, attention, residual, logit_divisor, logit_cap } = self.scales;
        let mut scales =
            [embedding, attention, residual, logit_divisor].into_iter().chain(logit_cap);
        if !scales.all(f32::is_normal) || !(0.0..f32::INFINITY).contains(&self.epsilon) {
            return Err(
                "rms_norm_eps is negative, or a scaling factor is 0 or not finite".to_owned()
            );
        }
        let mut ropes = std::iter::once(&self.rope).chain(&self.sliding_rope);
        ropes.try_for_each(|rope| rope.validate(self.head_size))
    }
}
