//! The frequencies of rotary position embedding.

use std::f64::consts::TAU;

use serde::Deserialize;

/// `rope_scaling` or `rope_parameters`, as written.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct RopeSettings {
    rope_type: Option<String>,
    /// The older name of `rope_type`. Some files have both.
    r#type: Option<String>,
    rope_theta: Option<f64>,
    factor: Option<f64>,
    low_freq_factor: Option<f64>,
    high_freq_factor: Option<f64>,
    original_max_position_embeddings: Option<f64>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Rope {
    pub(super) theta: f64,
    scaling: Scaling,
}

#[derive(Debug, Clone, Copy, Default)]
enum Scaling {
    #[default]
    None,
    Linear {
        factor: f64,
    },
    /// Slows the waves that turn fewer than `low` times within the original window, spares those
    /// that turn more than `high` times, and blends in between.
    Llama3 {
        factor: f64,
        low: f64,
        high: f64,
        window: f64,
    },
}

impl Rope {
    /// The error names the setting that can't be followed.
    pub(super) fn new(theta: Option<f64>, settings: Option<&RopeSettings>) -> Result<Self, String> {
        let positive = |value: Option<f64>, name: &str| {
            value
                .filter(|&value| value > 0.0)
                .ok_or_else(|| format!("rope with no positive {name}"))
        };
        let theta = settings.and_then(|settings| settings.rope_theta).or(theta);
        let theta = positive(theta.or(Some(10_000.0)), "rope_theta")?;
        let Some(settings) = settings else { return Ok(Self { theta, scaling: Scaling::None }) };
        let scaling = match settings.rope_type.as_deref().or(settings.r#type.as_deref()) {
            // Dynamic scaling only sets in past the trained window.
            None | Some("default" | "dynamic") => Scaling::None,
            Some("linear") => Scaling::Linear { factor: positive(settings.factor, "factor")? },
            Some("llama3") => Scaling::Llama3 {
                factor: positive(settings.factor, "factor")?,
                low: positive(settings.low_freq_factor, "low_freq_factor")?,
                high: positive(settings.high_freq_factor, "high_freq_factor")?,
                window: positive(
                    settings.original_max_position_embeddings,
                    "original_max_position_embeddings",
                )?,
            },
            Some(other) => return Err(format!("rope_type {other:?}")),
        };
        Ok(Self { theta, scaling })
    }

    /// Radians per position, for each pair of a head's dimensions.
    pub(crate) fn frequencies(&self, head_size: usize) -> Vec<f64> {
        self.unscaled(head_size).map(|frequency| frequency / self.slowdown(frequency)).collect()
    }

    /// What each frequency is divided by, which is how GGUF stores a scaling.
    pub(super) fn divisors(&self, head_size: usize) -> Option<Vec<f32>> {
        let divisors = self.unscaled(head_size).map(|frequency| self.slowdown(frequency) as f32);
        (!matches!(self.scaling, Scaling::None)).then(|| divisors.collect())
    }

    fn unscaled(&self, head_size: usize) -> impl Iterator<Item = f64> {
        (0..head_size)
            .step_by(2)
            .map(move |dimension| self.theta.powf(-(dimension as f64) / head_size as f64))
    }

    fn slowdown(&self, frequency: f64) -> f64 {
        match self.scaling {
            Scaling::None => 1.0,
            Scaling::Linear { factor } => factor,
            Scaling::Llama3 { factor, low, high, window } => {
                let turns = window * frequency / TAU;
                let spared = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                ((1.0 - spared) / factor + spared).recip()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn llama_3_2_slows_only_its_long_waves() {
        let settings = r#"{"rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0,
            "high_freq_factor": 4.0, "original_max_position_embeddings": 8192}"#;
        let rope =
            Rope::new(Some(500_000.0), Some(&serde_json::from_str(settings).unwrap())).unwrap();
        let divisors: Vec<_> =
            rope.divisors(64).unwrap().iter().map(|divisor| format!("{divisor:.2}")).collect();
        assert_eq!(divisors[14..19], ["1.00", "1.65", "3.29", "9.67", "32.00"]);
    }
}
