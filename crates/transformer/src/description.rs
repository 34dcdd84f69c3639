//! A model's hyperparameters, whichever file they were read from.

use nearside_kernels::{HeadCache, PAGE_TOKENS, STATE_LANES, STATE_ROWS};

use crate::family::{Family, RecurrentKind, Scaling, Sliding, ends_period};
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
    pub(crate) heads: usize,
    pub(crate) key_value_heads: usize,
    pub(crate) head_size: usize,
    pub(crate) sliding_head_size: usize,
    pub(crate) layers: Vec<LayerKind>,
    /// So many of the last layers have no keys and values, and read those of an earlier one.
    pub(crate) borrowing_layers: usize,
    /// The size of a token's embedding for each layer. Most models have none, and then it is 0.
    pub(crate) layer_embedding: usize,
    pub(crate) recurrence: Option<Recurrence>,
    pub(crate) mixture: Option<Mixture>,
    /// The longest sequence that it was trained for.
    pub(crate) window: usize,
    pub(crate) epsilon: f32,
    pub(crate) scales: Scales,
    pub(crate) rope: Rope,
    /// For the sliding layers, where they have their own.
    pub(crate) sliding_rope: Option<Rope>,
}

/// How one layer differs from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LayerKind {
    /// How many tokens a token sees, itself included. `None` is all before it.
    pub(crate) sliding_window: Option<usize>,
    pub(crate) rotated: bool,
    /// It has a recurrence in place of attention.
    pub(crate) is_recurrent: bool,
    /// The width of the feed-forward network that all tokens go through. Beside experts it may be 0.
    pub(crate) feed_forward: usize,
    pub(crate) has_experts: bool,
}

impl LayerKind {
    /// What GGUF calls that network's gate, up and down.
    pub(crate) fn feed_forward_names(self) -> [&'static str; 3] {
        if self.has_experts {
            ["ffn_gate_shexp", "ffn_up_shexp", "ffn_down_shexp"]
        } else {
            ["ffn_gate", "ffn_up", "ffn_down"]
        }
    }
}

/// The sizes of a recurrent layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Recurrence {
    pub(crate) kind: RecurrentKind,
    /// How many tokens its convolution sees.
    pub(crate) taps: usize,
    /// Each has a state of `key_size` by `value_size`.
    pub(crate) heads: usize,
    /// The heads of a group share their query and their key.
    pub(crate) groups: usize,
    pub(crate) key_size: usize,
    pub(crate) value_size: usize,
}

impl Recurrence {
    pub(crate) fn short_conv(taps: usize, hidden: usize) -> Self {
        Self {
            kind: RecurrentKind::ShortConv,
            taps,
            heads: 1,
            groups: 1,
            key_size: 0,
            value_size: hidden,
        }
    }

    /// The width of a token's keys, or of its queries.
    pub(crate) fn keys(self) -> usize {
        self.groups * self.key_size
    }

    pub(crate) fn values(self) -> usize {
        self.heads * self.value_size
    }

    /// The width of the convolution.
    pub(crate) fn channels(self) -> usize {
        2 * self.keys() + self.values()
    }

    /// How many numbers a sequence keeps for the convolution, and for the heads. The first is padded, so
    /// that the others start on a cache line.
    pub(crate) fn state_sizes(self) -> [usize; 2] {
        let history = (self.taps - 1) * self.channels();
        [history.next_multiple_of(STATE_LANES), self.key_size * self.values()]
    }

    fn validate(self) -> Result<(), String> {
        let has_state = self.kind != RecurrentKind::ShortConv;
        let Self { taps, heads, groups, key_size, value_size, .. } = self;
        let mut sizes = [taps, heads, groups]
            .into_iter()
            .chain([key_size, value_size].into_iter().filter(|_| has_state));
        if !sizes.all(|size| (1..=MAX_HEAD_SIZE).contains(&size)) {
            return Err(format!(
                "the sizes of the recurrent layers must be from 1 to {MAX_HEAD_SIZE}"
            ));
        } else if !heads.is_multiple_of(groups) {
            return Err("the recurrent heads must be a multiple of their groups".to_owned());
        } else if has_state
            && !(key_size.is_multiple_of(STATE_ROWS) && value_size.is_multiple_of(STATE_LANES))
        {
            return Err(format!(
                "a recurrent state of {key_size} by {value_size} is not a multiple of {STATE_ROWS} by {STATE_LANES}"
            ));
        }
        Ok(())
    }
}

/// The sizes of a mixture of experts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mixture {
    pub(crate) experts: usize,
    /// How many of them a token goes through.
    pub(crate) used: usize,
    pub(crate) width: usize,
    /// Whether the shares of those add up to 1, and not those of all.
    pub(crate) normalizes: bool,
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
        let is_gemma = matches!(family.scaling, Scaling::Gemma | Scaling::Gemma4);
        let divisor = if family.scaling == Scaling::Gemma4 { 1 } else { head_size };
        Self {
            embedding: if is_gemma { (hidden as f32).sqrt() } else { 1.0 },
            attention: (divisor as f32).sqrt().recip(),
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
        self.page_bytes(self.layers.len()) / PAGE_TOKENS
    }

    /// Whether it has layers with a state, which can't be rewound.
    pub fn is_recurrent(&self) -> bool {
        self.recurrence.is_some()
    }

    /// Whether tokens can be tried and taken back, and leave no trace. LongRoPE would turn those before
    /// them differently, once the sequence is long.
    pub fn can_rewind_freely(&self) -> bool {
        !self.is_recurrent() && !self.rope.is_long(usize::MAX)
    }

    /// How much of a page of the KV cache the layers before this one take.
    pub(crate) fn page_bytes(&self, layer: usize) -> usize {
        let owners = 0..layer.min(self.layers.len() - self.borrowing_layers);
        let heads = owners.filter(|&it| !self.layers[it].is_recurrent);
        self.key_value_heads
            * heads.map(|it| HeadCache::new(self.head_size_of(it)).bytes()).sum::<usize>()
    }

    /// How many numbers of a sequence's state the layers before this one take.
    pub(crate) fn state_size(&self, layer: usize) -> usize {
        let count = self.layers[..layer].iter().filter(|kind| kind.is_recurrent).count();
        self.recurrence.iter().flat_map(|it| it.state_sizes()).sum::<usize>() * count
    }

    pub(crate) fn recurrence(&self) -> Recurrence {
        self.recurrence.expect("a model with recurrent layers has their sizes")
    }

    pub(crate) fn head_size_of(&self, layer: usize) -> usize {
        if self.layers[layer].sliding_window.is_some() {
            self.sliding_head_size
        } else {
            self.head_size
        }
    }

    /// The layer whose keys and values this one reads.
    pub(crate) fn keys_of(&self, layer: usize) -> usize {
        self.lender(layer).expect("the description has been validated")
    }

    /// The last one up to `layer` that has keys, and the same window.
    fn lender(&self, layer: usize) -> Option<usize> {
        let owners =
            &self.layers[..(layer + 1).min(self.layers.len().checked_sub(self.borrowing_layers)?)];
        owners.iter().rposition(|kind| kind.sliding_window == self.layers[layer].sliding_window)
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
        if self.mixture.is_some_and(|it| !it.normalizes) {
            return Some("norm_topk_prob");
        } else if self.mixture.is_some() && self.layers.iter().any(|kind| !kind.has_experts) {
            return Some("mlp_only_layers");
        } else if self.recurrence.is_some_and(|it| it.kind == RecurrentKind::Mamba && it.groups > 1)
        {
            return Some("mamba_n_groups");
        }
        if let Sliding::AllButEvery(period) = family.sliding
            && family.scaling == Scaling::Gemma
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
    pub(crate) fn attention_widths(&self, layer: usize) -> [usize; 2] {
        [self.heads, self.key_value_heads].map(|heads| heads * self.head_size_of(layer))
    }

    /// Refuses sizes that the forward pass could not work with, by their names in `config.json`.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let Mixture { experts, used, width, .. } =
            self.mixture.unwrap_or(Mixture { experts: 1, used: 1, width: 1, normalizes: true });
        let networks = self.layers.iter().filter(|kind| kind.feed_forward > 0 || !kind.has_experts);
        let sizes = [
            ("vocab_size", self.vocabulary, MAX_SIZE),
            ("hidden_size", self.hidden, MAX_SIZE),
            ("num_hidden_layers", self.layers.len(), MAX_LAYERS),
            ("num_attention_heads", self.heads, MAX_SIZE),
            ("num_key_value_heads", self.key_value_heads, MAX_SIZE),
            ("head_dim", self.head_size, MAX_HEAD_SIZE),
            ("head_dim", self.sliding_head_size, MAX_HEAD_SIZE),
            ("hidden_size_per_layer_input", self.layer_embedding.max(1), MAX_HEAD_SIZE),
            ("num_experts", experts, MAX_LAYERS),
            ("num_experts_per_tok", used, experts),
            ("moe_intermediate_size", width, MAX_SIZE),
            ("max_position_embeddings", self.window, usize::MAX),
            ("sliding_window", self.sliding_window().unwrap_or(1), usize::MAX),
        ];
        let widths = networks.map(|kind| ("intermediate_size", kind.feed_forward, MAX_SIZE));
        for (name, size, most) in sizes.into_iter().chain(widths) {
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
        if (0..self.layers.len()).any(|layer| self.lender(layer).is_none()) {
            return Err("num_kv_shared_layers leaves a layer no keys to read".to_owned());
        }
        self.recurrence.map_or(Ok(()), Recurrence::validate)?;
        self.sliding_rope.iter().try_for_each(|rope| rope.validate(self.sliding_head_size))?;
        self.rope.validate(self.head_size)
    }
}
