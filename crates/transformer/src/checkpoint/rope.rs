//! Rotary position embedding as `config.json` spells it, before and since `transformers` 5.

use serde::Deserialize;

use crate::error::unsupported;
use crate::family::{Family, Fusion, Sliding};
use crate::rope::{Rope, RopeScaling};

/// The fields at the top of the file.
#[derive(Deserialize)]
pub(super) struct RopeFields {
    rope_theta: Option<f64>,
    rope_local_base_freq: Option<f64>,
    partial_rotary_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
    rope_scaling: Option<Parameters>,
    /// Where newer files keep all of the above.
    rope_parameters: Option<Parameters>,
}

#[derive(Default, Deserialize)]
struct Parameters {
    rope_type: Option<String>,
    /// The older name of `rope_type`. Some files have both.
    r#type: Option<String>,
    rope_theta: Option<f64>,
    partial_rotary_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
    factor: Option<f64>,
    attention_factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    beta_slow: Option<f64>,
    beta_fast: Option<f64>,
    mscale_all_dim: Option<f64>,
    truncate: Option<bool>,
    short_factor: Option<Vec<f32>>,
    long_factor: Option<Vec<f32>>,
    /// Gemma 3 has a set for each type of layer.
    full_attention: Option<Box<Self>>,
    sliding_attention: Option<Box<Self>>,
}

impl RopeFields {
    /// The embedding of most layers, and that of the sliding ones if they have their own.
    pub(super) fn ropes(
        &self,
        family: &Family,
        [head_size, sliding_head_size]: [usize; 2],
        window: usize,
    ) -> Result<(Rope, Option<Rope>), String> {
        let none = Parameters::default();
        let (rope_type, partial_rotary_factor) = (Some("proportional".to_owned()), Some(0.25));
        let proportional = Parameters { rope_type, partial_rotary_factor, ..Parameters::default() };
        let usual = if family.varies_by_layer { &proportional } else { &none };
        let newer = self.rope_parameters.as_ref().unwrap_or(usual);
        let full = newer.full_attention.as_deref().unwrap_or(newer);
        let theta = full.rope_theta.or(self.rope_theta).unwrap_or(family.defaults.theta);
        let rope = |parameters, theta, size| self.rope(family, parameters, theta, size, window);
        let sliding = matches!(family.sliding, Sliding::AllButEvery(_)).then(|| {
            let parameters = newer.sliding_attention.as_deref().unwrap_or(&none);
            rope(parameters, self.rope_local_base_freq.unwrap_or(10_000.0), sliding_head_size)
        });
        Ok((
            rope(self.rope_scaling.as_ref().unwrap_or(full), theta, head_size)?,
            sliding.transpose()?,
        ))
    }

    fn rope(
        &self,
        family: &Family,
        parameters: &Parameters,
        theta: f64,
        head_size: usize,
        window: usize,
    ) -> Result<Rope, String> {
        // Phi-3's early files call LongRoPE by other names.
        let is_phi = family.fusion == Fusion::Everything;
        let share = parameters.partial_rotary_factor.or(self.partial_rotary_factor);
        let share = share.or(family.rotated_share).unwrap_or(1.0);
        let theta = parameters.rope_theta.unwrap_or(theta);
        let name = parameters.rope_type.as_deref().or(parameters.r#type.as_deref());
        if name == Some("proportional") {
            return Ok(Rope::proportional(
                theta,
                head_size,
                share,
                parameters.factor.unwrap_or(1.0),
            ));
        } else if share != 1.0 && family.rotated_share.is_none() {
            return Err(unsupported("partial_rotary_factor"));
        }
        let name =
            if is_phi && matches!(name, Some("su" | "yarn")) { Some("longrope") } else { name };

        let needed = |value: Option<f64>, name: &str| {
            value.filter(|&value| value > 0.0).ok_or_else(|| format!("rope has no positive {name}"))
        };
        let original =
            self.original_max_position_embeddings.or(parameters.original_max_position_embeddings);
        let original = needed(original.or(Some(window as f64)), "original_max_position_embeddings");
        let stretch = |original: f64| parameters.factor.unwrap_or(window as f64 / original);
        let (scaling, magnitude) = match name {
            // Dynamic scaling only sets in past the trained window.
            None | Some("default" | "dynamic") => (RopeScaling::None, 1.0),
            Some("linear") => {
                (RopeScaling::Linear { factor: needed(parameters.factor, "factor")? }, 1.0)
            }
            Some("llama3") => {
                let scaling = RopeScaling::Llama3 {
                    factor: needed(parameters.factor, "factor")?,
                    low: needed(parameters.low_freq_factor, "low_freq_factor")?,
                    high: needed(parameters.high_freq_factor, "high_freq_factor")?,
                    window: original?,
                };
                (scaling, 1.0)
            }
            Some("yarn") if parameters.mscale_all_dim.is_some_and(|scale| scale != 0.0) => {
                return Err(unsupported("YaRN with mscale_all_dim"));
            }
            Some("yarn") if parameters.truncate == Some(false) => {
                return Err(unsupported("YaRN without truncate"));
            }
            Some("yarn") => {
                let window = original?;
                let (low, high) =
                    (parameters.beta_slow.unwrap_or(1.0), parameters.beta_fast.unwrap_or(32.0));
                let factor = stretch(window);
                let magnitude = parameters.attention_factor.unwrap_or(Rope::yarn_magnitude(factor));
                (RopeScaling::Yarn { factor, low, high, window }, magnitude)
            }
            Some("longrope") => {
                let window = original?;
                let usual = (1.0 + stretch(window).max(1.0).ln() / window.ln()).sqrt();
                let scaling = RopeScaling::LongRope {
                    short: parameters.short_factor.clone().unwrap_or_default(),
                    long: parameters.long_factor.clone().unwrap_or_default(),
                    window: window as usize,
                };
                (scaling, parameters.attention_factor.unwrap_or(usual))
            }
            Some(other) => return Err(unsupported(format_args!("rope_type {other:?}"))),
        };
        let dimensions = (head_size as f64 * share) as usize;
        Ok(Rope { theta, dimensions, scaling, magnitude })
    }
}
