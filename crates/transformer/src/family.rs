//! The model families, each as its differences from Llama. A new family is a new row here.

pub(crate) use nearside_kernels::Activation;

/// What all models of a family have in common.
#[derive(Debug, PartialEq)]
pub(crate) struct Family {
    /// `model_type` in `config.json`.
    pub(crate) model_type: &'static str,
    /// `general.architecture` in a GGUF file, which is read as the first family that has it.
    pub(crate) architecture: &'static str,
    pub(crate) pairs: Pairs,
    pub(crate) activation: Activation,
    /// Queries, keys and values always have biases, and the attention's output never has one.
    pub(crate) qkv_bias: bool,
    /// Each head of the queries and keys is normalized before it is rotated.
    pub(crate) head_norms: bool,
    /// Attention and feed-forward have a norm after them as well as before.
    pub(crate) post_norms: bool,
    /// What `transformers` adds to a norm's weights. GGUF stores the sum.
    pub(crate) norm_offset: f32,
    pub(crate) scaling: Scaling,
    pub(crate) fusion: Fusion,
    pub(crate) sliding: Sliding,
    /// Every so many layers, one has no rotary position embedding.
    pub(crate) unrotated_every: Option<usize>,
    /// What the layers have that have no attention.
    pub(crate) recurrent: Option<RecurrentKind>,
    /// Its settings may give it experts.
    pub(crate) has_experts: bool,
    /// Each head's query comes with a gate for what it attends to.
    pub(crate) gates_attention: bool,
    /// Each head of the values is normalized, without weights.
    pub(crate) value_norm: bool,
    /// A layer ends by multiplying the residual stream with a number of its own.
    pub(crate) scales_layers: bool,
    /// Its layers are not alike. Those with full attention, of which the last is one, have their own size
    /// of head and a proportional rope. Settings may add per-layer embeddings, and shared keys and values.
    pub(crate) varies_by_layer: bool,
    /// The share of a head's dimensions that is rotated by default, if it can be less than all.
    pub(crate) rotated_share: Option<f64>,
    /// The tensors that have other names than Llama's, in a checkpoint or in a GGUF file.
    pub(crate) names: &'static [(&'static str, &'static str)],
    pub(crate) defaults: Defaults,
}

/// The kinds of layer that keep a state. Each is a module of `network::recurrent`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecurrentKind {
    ShortConv,
    Mamba,
    DeltaNet,
}

/// Which two of a head's dimensions rotate together, as the weights lie in a GGUF file. In
/// `transformers` it is always the halves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pairs {
    Neighbours,
    Halves,
}

/// Where the factors on embeddings, attention scores, residuals and logits come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scaling {
    /// Scores are divided by the root of the head size, and nothing else is scaled.
    Plain,
    /// All four are settings.
    Granite,
    /// Embeddings grow by the root of their size, the scores' divisor is a setting, and logits may
    /// be capped.
    Gemma,
    /// The same, but scores are not divided.
    Gemma4,
}

/// Which matrices are stored one on top of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fusion {
    None,
    /// Query, key and value, and also gate and up, in both formats.
    Everything,
    /// Gate and up as `input_linear`, and all experts together, in the checkpoint alone.
    SharedMlp,
}

/// Which layers see only a sliding window of tokens, where `layer_types` does not say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sliding {
    Never,
    Always,
    /// With `use_sliding_window`, those from `max_window_layers` on.
    LaterLayers,
    /// With `use_sliding_window`, those that have no rotary position embedding.
    UnrotatedLayers,
    /// All but every so many. They have a rotary position embedding of their own.
    AllButEvery(usize),
    /// All, with `use_sliding_window`.
    IfAsked,
}

/// What `transformers` assumes for a setting that `config.json` leaves out.
#[derive(Debug, PartialEq)]
pub(crate) struct Defaults {
    pub(crate) theta: f64,
    pub(crate) epsilon: f32,
    pub(crate) window: u32,
    pub(crate) sliding_window: Option<u32>,
    pub(crate) tied: bool,
    pub(crate) vocabulary: Option<u32>,
    pub(crate) heads: Option<u32>,
    pub(crate) key_value_heads: Option<u32>,
    pub(crate) head_size: Option<u32>,
}

const LLAMA: Family = Family {
    model_type: "llama",
    architecture: "llama",
    pairs: Pairs::Neighbours,
    activation: Activation::Silu,
    qkv_bias: false,
    head_norms: false,
    post_norms: false,
    norm_offset: 0.0,
    scaling: Scaling::Plain,
    fusion: Fusion::None,
    sliding: Sliding::Never,
    unrotated_every: None,
    recurrent: None,
    has_experts: false,
    gates_attention: false,
    value_norm: false,
    scales_layers: false,
    varies_by_layer: false,
    rotated_share: None,
    names: &[],
    defaults: Defaults {
        theta: 10_000.0,
        epsilon: 1e-6,
        window: 2048,
        sliding_window: None,
        tied: false,
        vocabulary: None,
        heads: None,
        key_value_heads: None,
        head_size: None,
    },
};

const MISTRAL: Family = Family {
    model_type: "mistral",
    sliding: Sliding::Always,
    defaults: Defaults { window: 131_072, sliding_window: Some(4096), ..LLAMA.defaults },
    ..LLAMA
};

const QWEN2: Family = Family {
    model_type: "qwen2",
    architecture: "qwen2",
    pairs: Pairs::Halves,
    qkv_bias: true,
    sliding: Sliding::LaterLayers,
    defaults: Defaults { window: 32_768, sliding_window: Some(4096), ..LLAMA.defaults },
    ..LLAMA
};

const QWEN3: Family = Family {
    model_type: "qwen3",
    architecture: "qwen3",
    qkv_bias: false,
    head_norms: true,
    defaults: Defaults { head_size: Some(128), ..QWEN2.defaults },
    ..QWEN2
};

const QWEN3_MOE: Family = Family {
    model_type: "qwen3_moe",
    architecture: "qwen3moe",
    has_experts: true,
    sliding: Sliding::IfAsked,
    defaults: QWEN2.defaults,
    ..QWEN3
};

const QWEN3_5: Family = Family {
    model_type: "qwen3_5_text",
    architecture: "qwen35",
    norm_offset: 1.0,
    sliding: Sliding::Never,
    recurrent: Some(RecurrentKind::DeltaNet),
    gates_attention: true,
    rotated_share: Some(0.25),
    names: &[("ffn_norm", "post_attention_norm")],
    defaults: Defaults { head_size: Some(256), key_value_heads: Some(4), ..QWEN2.defaults },
    ..QWEN3
};

const LFM2: Family = Family {
    model_type: "lfm2",
    architecture: "lfm2",
    pairs: Pairs::Halves,
    head_norms: true,
    recurrent: Some(RecurrentKind::ShortConv),
    names: &[
        ("norm", "embedding_norm"),
        ("input_layernorm", "operator_norm"),
        ("post_attention_layernorm", "ffn_norm"),
        ("self_attn.q_norm", "self_attn.q_layernorm"),
        ("self_attn.k_norm", "self_attn.k_layernorm"),
        ("self_attn.o_proj", "self_attn.out_proj"),
        ("mlp.gate_proj", "feed_forward.w1"),
        ("mlp.up_proj", "feed_forward.w3"),
        ("mlp.down_proj", "feed_forward.w2"),
        ("output_norm", "token_embd_norm"),
    ],
    defaults: Defaults {
        theta: 1_000_000.0,
        epsilon: 1e-5,
        window: 128_000,
        tied: true,
        key_value_heads: Some(8),
        ..LLAMA.defaults
    },
    ..LLAMA
};

const GRANITE3: Family =
    Family { model_type: "granite", architecture: "granite", scaling: Scaling::Granite, ..LLAMA };

/// Only its dense models, whose layers are all attention and have no experts.
const GRANITE4: Family =
    Family { model_type: "granitemoehybrid", fusion: Fusion::SharedMlp, ..GRANITE3 };

const GRANITE3_MOE: Family =
    Family { model_type: "granitemoe", architecture: "granitemoe", has_experts: true, ..GRANITE4 };

/// The others. Their files have the same `model_type`.
pub(crate) const GRANITE4_HYBRID: Family = Family {
    architecture: "granitehybrid",
    recurrent: Some(RecurrentKind::Mamba),
    has_experts: true,
    ..GRANITE4
};

const GEMMA3: Family = Family {
    model_type: "gemma3_text",
    architecture: "gemma3",
    pairs: Pairs::Halves,
    activation: Activation::Gelu,
    head_norms: true,
    post_norms: true,
    norm_offset: 1.0,
    scaling: Scaling::Gemma,
    sliding: Sliding::AllButEvery(6),
    defaults: Defaults {
        theta: 1_000_000.0,
        epsilon: 1e-6,
        window: 131_072,
        sliding_window: Some(4096),
        tied: true,
        vocabulary: Some(262_208),
        heads: Some(8),
        key_value_heads: Some(4),
        head_size: Some(256),
    },
    ..LLAMA
};

const GEMMA4: Family = Family {
    model_type: "gemma4_text",
    architecture: "gemma4",
    norm_offset: 0.0,
    scaling: Scaling::Gemma4,
    value_norm: true,
    scales_layers: true,
    varies_by_layer: true,
    defaults: Defaults { sliding_window: Some(512), vocabulary: Some(262_144), ..GEMMA3.defaults },
    ..GEMMA3
};

const PHI3: Family = Family {
    model_type: "phi3",
    architecture: "phi3",
    pairs: Pairs::Halves,
    fusion: Fusion::Everything,
    rotated_share: Some(1.0),
    sliding: Sliding::Always,
    defaults: Defaults { epsilon: 1e-5, window: 4096, ..LLAMA.defaults },
    ..LLAMA
};

const SMOLLM3: Family = Family {
    model_type: "smollm3",
    architecture: "smollm3",
    sliding: Sliding::UnrotatedLayers,
    unrotated_every: Some(4),
    defaults: Defaults { theta: 2_000_000.0, window: 32_768, tied: true, ..LLAMA.defaults },
    ..LLAMA
};

static FAMILIES: [Family; 15] = [
    LLAMA,
    MISTRAL,
    QWEN2,
    QWEN3,
    QWEN3_MOE,
    QWEN3_5,
    LFM2,
    GRANITE3,
    GRANITE3_MOE,
    GRANITE4,
    GRANITE4_HYBRID,
    GEMMA3,
    GEMMA4,
    PHI3,
    SMOLLM3,
];

impl Family {
    /// Its own name for one of Llama's tensors.
    pub(crate) fn name<'a>(&self, usual: &'a str) -> &'a str {
        self.names.iter().find(|names| names.0 == usual).map_or(usual, |names| names.1)
    }

    pub(crate) fn of_model_type(name: &str) -> Option<&'static Self> {
        FAMILIES.iter().find(|family| family.model_type == name)
    }

    pub(crate) fn of_architecture(name: &str) -> Option<&'static Self> {
        FAMILIES.iter().find(|family| family.architecture == name)
    }
}

/// Whether layer `index` is the last of a run of `period` layers.
pub(crate) fn ends_period(index: usize, period: usize) -> bool {
    (index + 1).is_multiple_of(period)
}
