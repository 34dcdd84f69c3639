//! The metadata that lets llama.cpp, its server and [`Gguf`](super::Gguf) load a converted model.

use super::encode::{Entries, Value, text};
use crate::description::LayerKind;
use crate::family::{RecurrentKind, Scaling, Sliding, ends_period};
use crate::rope::{Rope, RopeScaling};
use crate::{Description, Settings, Tokenizer, tokenizer};

pub(crate) const ROPE_DIVISORS: &str = "rope_freqs.weight";
pub(crate) const ROPE_SHORT: &str = "rope_factors_short.weight";
pub(crate) const ROPE_LONG: &str = "rope_factors_long.weight";

pub(crate) fn metadata(
    model: &Description,
    settings: &Settings,
    tokenizer: &Tokenizer,
    file_type: u32,
) -> Vec<(String, Value)> {
    let architecture = model.family.architecture;
    let sampling = settings.sampling;
    let mut general = vec![
        ("general.architecture", text(architecture)),
        // llama.cpp goes by the name to give Phi-3's tokens their white space rules.
        ("general.name", text(architecture)),
        ("general.file_type", Value::U32(file_type)),
        ("general.quantization_version", Value::U32(2)),
        ("tokenizer.chat_template", text(&settings.template)),
    ];
    let optional = [
        ("tokenizer.chat_template.tool_use", settings.tool_template.as_deref().map(text)),
        ("general.sampling.temp", sampling.temperature.map(float)),
        ("general.sampling.top_p", sampling.top_p.map(float)),
        ("general.sampling.top_k", sampling.top_k.and_then(|k| k.try_into().ok()).map(Value::I32)),
        ("general.sampling.min_p", sampling.min_p.map(float)),
        ("general.sampling.penalty_repeat", sampling.repetition_penalty.map(float)),
    ];
    general.extend(optional.into_iter().filter_map(|(key, value)| Some((key, value?))));
    general.extend(tokenizer::export::entries(tokenizer, settings));

    let own = [sizes(model), mixture(model), recurrence(model), scales(model), rope(&model.rope)]
        .into_iter()
        .flatten();
    let own = own.map(|(key, value)| (format!("{architecture}.{key}"), value));
    general.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(own).collect()
}

/// The scalings of rotary position embedding that GGUF stores as tensors.
pub(crate) fn rope_tensors(model: &Description) -> Vec<(&'static str, Vec<f32>)> {
    match &model.rope.scaling {
        RopeScaling::Llama3 { .. } | RopeScaling::Divisors(_) => {
            vec![(ROPE_DIVISORS, model.rope.divisors())]
        }
        RopeScaling::LongRope { short, long, .. } => {
            vec![(ROPE_LONG, long.clone()), (ROPE_SHORT, short.clone())]
        }
        RopeScaling::None | RopeScaling::Linear { .. } | RopeScaling::Yarn { .. } => Vec::new(),
    }
}

fn sizes(model: &Description) -> Entries {
    // llama.cpp slides only for Gemma. For the others, a sequence that fits the sliding window
    // gives the same result without.
    let reach = match model.family.sliding {
        Sliding::AllButEvery(_) => None,
        Sliding::Never
        | Sliding::Always
        | Sliding::LaterLayers
        | Sliding::UnrotatedLayers
        | Sliding::IfAsked => model.sliding_window(),
    };
    let feed_forward = match model.mixture {
        Some(mixture) => size(mixture.width),
        None => sizes_by_layer(model, |kind| kind.feed_forward),
    };
    // For Qwen, other keys say which layers are recurrent.
    let is_marked = model.family.recurrent != Some(RecurrentKind::DeltaNet);
    let key_value_heads = sizes_by_layer(model, |kind| {
        if kind.is_recurrent && is_marked { 0 } else { model.key_value_heads }
    });
    let mut entries = vec![
        ("vocab_size", size(model.vocabulary)),
        ("context_length", size(model.window.min(reach.unwrap_or(usize::MAX)))),
        ("embedding_length", size(model.hidden)),
        ("feed_forward_length", feed_forward),
        ("block_count", size(model.layers.len())),
        ("attention.head_count", size(model.heads)),
        ("attention.head_count_kv", key_value_heads),
        ("attention.key_length", size(model.head_size)),
        ("attention.value_length", size(model.head_size)),
        ("attention.layer_norm_rms_epsilon", Value::F32(model.epsilon)),
    ];
    if let (Some(rope), Some(window)) = (&model.sliding_rope, model.sliding_window()) {
        entries.push(("attention.sliding_window", size(window)));
        entries.push(("rope.freq_base_swa", float(rope.theta)));
    }
    if let Some(rope) = model.sliding_rope.as_ref().filter(|_| model.family.varies_by_layer) {
        entries.extend([
            (
                "attention.sliding_window_pattern",
                flags(model, |kind| kind.sliding_window.is_some()),
            ),
            ("attention.key_length_swa", size(model.sliding_head_size)),
            ("attention.value_length_swa", size(model.sliding_head_size)),
            ("rope.dimension_count_swa", size(rope.dimensions)),
            ("attention.shared_kv_layers", size(model.borrowing_layers)),
            ("embedding_length_per_layer_input", size(model.layer_embedding)),
        ]);
    }
    entries
}

fn mixture(model: &Description) -> Entries {
    let Some(mixture) = model.mixture else { return Vec::new() };
    let shared =
        model.layers.iter().find(|kind| kind.has_experts).map_or(0, |kind| kind.feed_forward);
    vec![
        ("expert_count", size(mixture.experts)),
        ("expert_used_count", size(mixture.used)),
        ("expert_feed_forward_length", size(mixture.width)),
        ("expert_shared_feed_forward_length", size(shared)),
    ]
}

fn recurrence(model: &Description) -> Entries {
    let Some(sizes) = model.recurrence else { return Vec::new() };
    if sizes.kind == RecurrentKind::ShortConv {
        return vec![("shortconv.l_cache", size(sizes.taps))];
    }
    let mut entries = vec![
        ("ssm.conv_kernel", size(sizes.taps)),
        ("ssm.time_step_rank", size(sizes.heads)),
        ("ssm.group_count", size(sizes.groups)),
        ("ssm.state_size", size(sizes.key_size)),
        ("ssm.inner_size", size(sizes.values())),
    ];
    if sizes.kind == RecurrentKind::DeltaNet {
        // Older readers know only the interval.
        let fits = |&period: &usize| {
            model
                .layers
                .iter()
                .enumerate()
                .all(|(at, kind)| kind.is_recurrent != ends_period(at, period))
        };
        entries.extend(
            (1..=model.layers.len()).find(fits).map(|it| ("full_attention_interval", size(it))),
        );
        entries.push(("attention.recurrent_layers", flags(model, |kind| kind.is_recurrent)));
        // The pairs take turns at an image's three axes, which for text all have the token's position.
        let pairs = model.rope.dimensions as i32 / 2;
        let sections = [(pairs + 2) / 3, (pairs + 1) / 3, pairs / 3, 0];
        entries.push(("rope.dimension_sections", Value::Array(sections.map(Value::I32).into())));
    }
    entries
}

/// One size if all layers have the same, and else a list.
fn sizes_by_layer(model: &Description, of: impl Fn(&LayerKind) -> usize) -> Value {
    let sizes = Vec::from_iter(model.layers.iter().map(of));
    if sizes.iter().all(|&it| it == sizes[0]) {
        size(sizes[0])
    } else {
        Value::Array(sizes.into_iter().map(size).collect())
    }
}

fn flags(model: &Description, of: impl Fn(&LayerKind) -> bool) -> Value {
    Value::Array(model.layers.iter().map(of).map(Value::Bool).collect())
}

fn scales(model: &Description) -> Entries {
    let scales = model.scales;
    match model.family.scaling {
        Scaling::Plain => Vec::new(),
        Scaling::Granite => vec![
            ("embedding_scale", Value::F32(scales.embedding)),
            ("attention.scale", Value::F32(scales.attention)),
            ("residual_scale", Value::F32(scales.residual)),
            ("logit_scale", Value::F32(scales.logit_divisor)),
            ("rope.scaling.finetuned", Value::Bool(model.layers.iter().all(|kind| kind.rotated))),
        ],
        Scaling::Gemma | Scaling::Gemma4 => {
            Vec::from_iter(scales.logit_cap.map(|cap| ("final_logit_softcapping", Value::F32(cap))))
        }
    }
}

fn rope(rope: &Rope) -> Entries {
    let mut entries = vec![
        ("rope.dimension_count", size(rope.dimensions)),
        ("rope.freq_base", float(rope.theta)),
    ];
    entries.extend(match rope.scaling {
        RopeScaling::None | RopeScaling::Llama3 { .. } | RopeScaling::Divisors(_) => Vec::new(),
        RopeScaling::Linear { factor } => {
            vec![("rope.scaling.type", text("linear")), ("rope.scaling.factor", float(factor))]
        }
        RopeScaling::Yarn { factor, low, high, window } => vec![
            ("rope.scaling.type", text("yarn")),
            ("rope.scaling.factor", float(factor)),
            ("rope.scaling.yarn_beta_slow", float(low)),
            ("rope.scaling.yarn_beta_fast", float(high)),
            ("rope.scaling.original_context_length", size(window as usize)),
            ("rope.scaling.attn_factor", float(rope.magnitude / Rope::yarn_magnitude(factor))),
        ],
        RopeScaling::LongRope { window, .. } => vec![
            ("rope.scaling.original_context_length", size(window)),
            ("rope.scaling.attn_factor", float(rope.magnitude)),
        ],
    });
    entries
}

fn size(size: usize) -> Value {
    Value::U32(size.try_into().unwrap_or(u32::MAX))
}

fn float(number: f64) -> Value {
    Value::F32(number as f32)
}
