//! A model's description, from the keys that llama.cpp defines.

use super::metadata::FromValue;
use super::write::{ROPE_DIVISORS, ROPE_LONG, ROPE_SHORT};
use super::{Gguf, Metadata};
use crate::description::{LayerKind, MAX_LAYERS, Mixture, Recurrence, Scales};
use crate::error::unsupported;
use crate::family::{Family, RecurrentKind, Scaling, Sliding, ends_period};
use crate::rope::{Rope, RopeScaling};
use crate::{Description, Error, Tokenizer, tokenizer};

const KEY_VALUE_HEADS: &str = "attention.head_count_kv";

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

    /// A size that is given once, or for each layer.
    fn of_layer(&self, key: &str, index: usize) -> Result<usize, String> {
        let listed: Option<Vec<usize>> = self.get(key).ok().flatten();
        listed.and_then(|sizes| sizes.get(index).copied()).map_or_else(|| self.require(key), Ok)
    }

    /// The layers of the model itself. Any after them draft further tokens, and are not used.
    fn layer_count(&self) -> Result<usize, String> {
        let drafting = self.get("nextn_predict_layers")?.unwrap_or(0);
        Ok(self.require::<usize>("block_count")?.saturating_sub(drafting))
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
        let factors = |name| self.numbers(name, &[pairs]);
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

    /// The tensors that the model is made of.
    pub(crate) fn used_names(&self) -> Result<impl Iterator<Item = &str>, Error> {
        let drafting = Keys::new(&self.metadata)
            .ok()
            .map(|keys| Ok::<_, String>(keys.layer_count()?..keys.require("block_count")?));
        let drafting = drafting.transpose().map_err(|cause| self.error(cause))?.unwrap_or(0..0);
        let layer = |name: &str| name.strip_prefix("blk.")?.split_once('.')?.0.parse().ok();
        Ok(self.names().filter(move |name| !layer(name).is_some_and(|it| drafting.contains(&it))))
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
    let mixture = mixture(&keys, family)?;
    if keys.get("attention.causal")? == Some(false) {
        return Err(unsupported("attention that is not causal"));
    }
    let (hidden, heads): (usize, usize) =
        (keys.require("embedding_length")?, keys.require("attention.head_count")?);
    let head_size = keys.get("attention.key_length")?.unwrap_or(hidden / heads.max(1));
    let window = keys.require("context_length")?;
    let rope = rope(&keys, head_size, window)?;
    let sliding_theta = keys.get("rope.freq_base_swa")?.unwrap_or(10_000.0);
    let sliding_head_size = keys.get("attention.key_length_swa")?.unwrap_or(head_size);
    let sliding_dimensions = keys.get("rope.dimension_count_swa")?.unwrap_or(rope.dimensions);
    let layers = layers(&keys, family, mixture.is_some())?;
    // A recurrent layer has 0. Otherwise the layers have to agree.
    let key_value_heads = match layers.iter().position(|kind| !kind.is_recurrent) {
        Some(first) if family.recurrent.is_some() => keys.of_layer(KEY_VALUE_HEADS, first)?,
        Some(_) => keys.get(KEY_VALUE_HEADS)?.unwrap_or(heads),
        None => heads,
    };
    let recurrent = family.recurrent.filter(|_| layers.iter().any(|kind| kind.is_recurrent));
    let varying =
        |key| Ok::<_, String>(keys.get(key)?.filter(|_| family.varies_by_layer).unwrap_or(0));
    let mut description = Description {
        family,
        // The embedding decides it, and may be in a part that has not been read.
        vocabulary: 1,
        hidden,
        heads,
        key_value_heads,
        head_size,
        sliding_head_size: if family.varies_by_layer { sliding_head_size } else { head_size },
        layers,
        borrowing_layers: varying("attention.shared_kv_layers")?,
        layer_embedding: varying("embedding_length_per_layer_input")?,
        recurrence: recurrent.map(|kind| recurrence(&keys, kind, hidden)).transpose()?,
        mixture,
        window,
        epsilon: keys.require("attention.layer_norm_rms_epsilon")?,
        scales: Scales::usual(family, hidden, head_size),
        sliding_rope: matches!(family.sliding, Sliding::AllButEvery(_))
            .then(|| Rope::plain(sliding_theta, sliding_dimensions)),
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
        Scaling::Gemma4 => Scales { logit_cap: scale("final_logit_softcapping")?, ..usual },
        Scaling::Gemma => Scales {
            attention: description.gemma_attention_scale(),
            logit_cap: scale("final_logit_softcapping")?,
            ..usual
        },
    };
    description.validate()?;
    Ok(description)
}

fn mixture(keys: &Keys<'_>, family: &Family) -> Result<Option<Mixture>, String> {
    let Some(experts) = keys.get("expert_count")?.filter(|&count: &usize| count > 0) else {
        return Ok(None);
    };
    if !family.has_experts {
        return Err(unsupported("a mixture of experts (expert_count)"));
    }
    let is_granite = family.scaling == Scaling::Granite;
    let width = keys.require(if is_granite {
        "feed_forward_length"
    } else {
        "expert_feed_forward_length"
    })?;
    Ok(Some(Mixture { experts, used: keys.require("expert_used_count")?, width, normalizes: true }))
}

fn recurrence(keys: &Keys<'_>, kind: RecurrentKind, hidden: usize) -> Result<Recurrence, String> {
    if kind == RecurrentKind::ShortConv {
        return Ok(Recurrence::short_conv(keys.require("shortconv.l_cache")?, hidden));
    }
    let heads: usize = keys.require("ssm.time_step_rank")?;
    Ok(Recurrence {
        kind,
        taps: keys.require("ssm.conv_kernel")?,
        heads,
        groups: keys.require("ssm.group_count")?,
        key_size: keys.require("ssm.state_size")?,
        value_size: keys.require::<usize>("ssm.inner_size")? / heads.max(1),
    })
}

fn is_recurrent(keys: &Keys<'_>, family: &Family, index: usize) -> Result<bool, String> {
    Ok(match family.recurrent {
        None => false,
        Some(RecurrentKind::ShortConv | RecurrentKind::Mamba) => {
            keys.of_layer(KEY_VALUE_HEADS, index)? == 0
        }
        Some(RecurrentKind::DeltaNet) => {
            match keys.get::<Vec<bool>>("attention.recurrent_layers")? {
                Some(listed) => listed.get(index) == Some(&true),
                None => !ends_period(index, keys.get("full_attention_interval")?.unwrap_or(4)),
            }
        }
    })
}

fn layers(keys: &Keys<'_>, family: &Family, has_experts: bool) -> Result<Vec<LayerKind>, String> {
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
        Sliding::Never | Sliding::LaterLayers | Sliding::UnrotatedLayers | Sliding::IfAsked => {
            false
        }
    };
    // Granite uses this key to say whether it has rotary position embedding at all.
    let rotates =
        family.scaling != Scaling::Granite || keys.get("rope.scaling.finetuned")? != Some(false);
    let shared = keys.get("expert_shared_feed_forward_length")?.unwrap_or(0);
    let layer = |index| {
        Ok(LayerKind {
            is_recurrent: is_recurrent(keys, family, index)?,
            feed_forward: if has_experts {
                shared
            } else {
                keys.of_layer("feed_forward_length", index)?
            },
            has_experts,
            sliding_window: window.filter(|_| slides(index)),
            rotated: rotates
                && !family.unrotated_every.is_some_and(|every| ends_period(index, every)),
        })
    };
    // One more than the limit is enough to be refused.
    (0..keys.layer_count()?.min(MAX_LAYERS + 1)).map(layer).collect()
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
