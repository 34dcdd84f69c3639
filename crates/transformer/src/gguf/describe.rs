//! A model's description, from the keys that llama.cpp defines.

use super::metadata::FromValue;
use super::write::{ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT};
use super::{Gguf, Metadata};
use crate::description::{LayerKind, MAX_LAYERS, Scales};
use crate::error::unsupported;
use crate::family::{Family, Scaling, Sliding, ends_period};
use crate::rope::{Rope, RopeScaling};
use crate::{Description, Error, Tokenizer, tokenizer};

/// The keys of one architecture, such as `llama.block_count`, without their prefix.
struct Keys<'a> {
    metadata: &'a Metadata,
    architecture: &'a str,
}

impl<'a> Keys<'a> {
    fn new(metadata: &'a Metadata) -> Result<Self, String> {
        Ok(Self { metadata, architecture: metadata.require("general.architecture")? })
    }

    fn get<T: FromValue<'a>>(&self, key: &str) -> Result<Option<T>, String> {
        self.metadata.get(&format!("{}.{key}", self.architecture))
    }

    fn require<T: FromValue<'a>>(&self, key: &str) -> Result<T, String> {
        self.metadata.require(&format!("{}.{key}", self.architecture))
    }
}

impl Gguf {
    /// Refuses what the header shows to be unsupported: the architecture, a tensor's type, the
    /// tokenizer, or the lack of a chat template.
    pub fn check(&self) -> Result<(), Error> {
        from_metadata(&self.metadata).map_err(|cause| self.error(cause))?;
        self.tensors.values().try_for_each(|(_, info)| self.format(info).map(drop))?;
        tokenizer::import::check(&self.metadata).map_err(|cause| self.error(cause))?;
        self.settings().map(drop)
    }

    /// The hyperparameters, from the metadata and from what only the tensors tell.
    pub fn description(&self) -> Result<Description, Error> {
        let mut description = from_metadata(&self.metadata).map_err(|cause| self.error(cause))?;
        let Some(&[rows, _]) = self.shape("token_embd.weight") else {
            return Err(self.error("the file lacks the matrix token_embd.weight"));
        };
        description.vocabulary = rows;
        let pairs = description.rope.dimensions / 2;
        let factors = |name| self.vector(name, pairs);
        if self.shape(ROPE_LONG).is_some() {
            let window = Keys::new(&self.metadata)
                .and_then(|keys| keys.require("rope.scaling.original_context_length"))
                .map_err(|cause| self.error(cause))?;
            let (short, long) = (factors(ROPE_SHORT)?, factors(ROPE_LONG)?);
            description.rope.scaling = RopeScaling::LongRope { short, long, window };
        } else if self.shape(ROPE_DIVISORS).is_some() {
            description.rope.scaling = RopeScaling::Divisors(factors(ROPE_DIVISORS)?);
        }
        description.validate().map_err(|cause| self.error(cause))?;
        Ok(description)
    }

    /// The tokenizer that the file carries.
    pub fn tokenizer(&self) -> Result<Tokenizer, Error> {
        let size = self.description()?.vocabulary;
        tokenizer::import::build(&self.metadata, size).map_err(|cause| self.error(cause))
    }
}

fn from_metadata(metadata: &Metadata) -> Result<Description, String> {
    let keys = Keys::new(metadata)?;
    let family = Family::of_architecture(keys.architecture)
        .ok_or_else(|| unsupported(format_args!("the architecture {:?}", keys.architecture)))?;
    if keys.get("expert_count")?.is_some_and(|experts: usize| experts > 0) {
        return Err(unsupported("a mixture of experts (expert_count)"));
    }
    if keys.get("attention.causal")? == Some(false) {
        return Err(unsupported("attention that is not causal"));
    }
    let (hidden, heads): (usize, usize) =
        (keys.require("embedding_length")?, keys.require("attention.head_count")?);
    let head_size = keys.get("attention.key_length")?.unwrap_or(hidden / heads.max(1));
    let window = keys.require("context_length")?;
    let rope = rope(&keys, head_size, window)?;
    let sliding_theta = keys.get("rope.freq_base_swa")?.unwrap_or(10_000.0);
    let mut description = Description {
        family,
        // The embedding decides it, and may be in a part that has not been read.
        vocabulary: 1,
        hidden,
        feed_forward: keys.require("feed_forward_length")?,
        heads,
        key_value_heads: keys.get("attention.head_count_kv")?.unwrap_or(heads),
        head_size,
        layers: layers(&keys, family)?,
        window,
        epsilon: keys.require("attention.layer_norm_rms_epsilon")?,
        scales: Scales::usual(family, hidden, head_size),
        sliding_rope: matches!(family.sliding, Sliding::AllButEvery(_))
            .then(|| Rope::plain(sliding_theta, rope.dimensions)),
        rope,
    };
    // For llama.cpp, a scale of 0 is no scale.
    let scale = |key| Ok::<_, String>(keys.get::<f32>(key)?.filter(|&scale| scale != 0.0));
    let usual = description.scales;
    description.scales = match family.scaling {
        Scaling::Plain => usual,
        Scaling::Granite => Scales {
            embedding: scale("embedding_scale")?.unwrap_or(usual.embedding),
            attention: scale("attention.scale")?.unwrap_or(usual.attention),
            residual: scale("residual_scale")?.unwrap_or(usual.residual),
            logit_divisor: scale("logit_scale")?.unwrap_or(usual.logit_divisor),
            logit_cap: None,
        },
        Scaling::Gemma => Scales {
            attention: description.gemma_attention_scale(),
            logit_cap: scale("final_logit_softcapping")?,
            ..usual
        },
    };
    description.validate()?;
    Ok(description)
}

fn layers(keys: &Keys<'_>, family: &Family) -> Result<Vec<LayerKind>, String> {
    let window = keys.get("attention.sliding_window")?.filter(|&tokens: &usize| tokens > 0);
    let pattern = "attention.sliding_window_pattern";
    let listed: Option<Vec<bool>> = keys.get(pattern).ok().flatten();
    let period: Option<usize> = if listed.is_some() { None } else { keys.get(pattern)? };
    let slides = |index: usize| match family.sliding {
        Sliding::Always => true,
        Sliding::AllButEvery(usual) => match &listed {
            Some(list) => list.get(index) == Some(&true),
            None => !ends_period(index, period.unwrap_or(usual)),
        },
        Sliding::Never | Sliding::LaterLayers | Sliding::UnrotatedLayers => false,
    };
    // Granite uses this key to say whether it has rotary position embedding at all.
    let rotates =
        family.scaling != Scaling::Granite || keys.get("rope.scaling.finetuned")? != Some(false);
    let layer = |index| LayerKind {
        sliding_window: window.filter(|_| slides(index)),
        rotated: rotates && !family.unrotated_every.is_some_and(|every| ends_period(index, every)),
    };
    // One more than the limit is enough to be refused.
    Ok((0..keys.require::<usize>("block_count")?.min(MAX_LAYERS + 1)).map(layer).collect())
}

fn rope(keys: &Keys<'_>, head_size: usize, window: usize) -> Result<Rope, String> {
    let mut rope = Rope::plain(
        keys.get("rope.freq_base")?.unwrap_or(10_000.0),
        keys.get("rope.dimension_count")?.unwrap_or(head_size),
    );
    rope.magnitude = keys.get("rope.scaling.attn_factor")?.unwrap_or(1.0);
    let factor = keys.get("rope.scaling.factor")?.or(keys.get("rope.scale_linear")?);
    match (keys.get("rope.scaling.type")?, factor.filter(|&factor: &f64| factor != 0.0)) {
        (Some("none" | "longrope"), _) | (None | Some("linear" | "yarn"), None) => {}
        (None | Some("linear"), Some(factor)) => rope.scaling = RopeScaling::Linear { factor },
        (Some("yarn"), Some(factor)) => {
            rope.magnitude *= Rope::yarn_magnitude(factor);
            rope.scaling = RopeScaling::Yarn {
                factor,
                low: keys.get("rope.scaling.yarn_beta_slow")?.unwrap_or(1.0),
                high: keys.get("rope.scaling.yarn_beta_fast")?.unwrap_or(32.0),
                window: keys.get("rope.scaling.original_context_length")?.unwrap_or(window as f64),
            };
        }
        (Some(other), _) => return Err(unsupported(format_args!("the rope scaling {other:?}"))),
    }
    Ok(rope)
}
