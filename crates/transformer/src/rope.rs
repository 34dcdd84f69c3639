//! The frequencies of rotary position embedding (RoPE).
//!
//! Each pair of a head's dimensions turns at a frequency of its own, `theta^(-2i/dimensions)`
//! radians a position. Every way of stretching a model to longer texts divides some of these
//! frequencies, and may also lengthen the rotated vectors by a constant `magnitude`.

use std::f64::consts::TAU;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Rope {
    pub(crate) theta: f64,
    /// How many of a head's dimensions are rotated. The rest pass unchanged.
    pub(crate) dimensions: usize,
    pub(crate) scaling: RopeScaling,
    pub(crate) magnitude: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RopeScaling {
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
    /// The same idea, but the blend goes by the pair's index and not by its turns.
    Yarn {
        factor: f64,
        low: f64,
        high: f64,
        window: f64,
    },
    /// A divisor for each pair, which is how GGUF stores `Llama3`.
    Divisors(Vec<f32>),
    /// One set of divisors while the sequence fits the original window, and another beyond it.
    LongRope {
        short: Vec<f32>,
        long: Vec<f32>,
        window: usize,
    },
}

impl Rope {
    pub(crate) fn plain(theta: f64, dimensions: usize) -> Self {
        Self { theta, dimensions, scaling: RopeScaling::None, magnitude: 1.0 }
    }

    /// Only the fastest `share` of the pairs turn. As in GGUF, the others have a huge divisor.
    pub(crate) fn proportional(theta: f64, dimensions: usize, share: f64, factor: f64) -> Self {
        let turning = (share * dimensions as f64 / 2.0) as usize;
        // A larger head is refused, and must not be allocated first.
        let pairs = 0..dimensions.min(1 << 16) / 2;
        let divisors = pairs.map(|pair| if pair < turning { factor as f32 } else { 1e30 });
        Self {
            scaling: RopeScaling::Divisors(divisors.collect()),
            ..Self::plain(theta, dimensions)
        }
    }

    /// What YaRN lengthens vectors by, unless the model says otherwise.
    pub(crate) fn yarn_magnitude(factor: f64) -> f64 {
        1.0 + 0.1 * factor.max(1.0).ln()
    }

    /// Whether a sequence of this length has other frequencies than a short one.
    pub(crate) fn is_long(&self, length: usize) -> bool {
        matches!(self.scaling, RopeScaling::LongRope { window, .. } if length > window)
    }

    /// Radians a position, for each pair.
    pub(crate) fn frequencies(&self, is_long: bool) -> Vec<f64> {
        self.pairs().map(|pair| self.unscaled(pair) / self.divisor(pair, is_long)).collect()
    }

    /// What each frequency of a short sequence is divided by.
    pub(crate) fn divisors(&self) -> Vec<f32> {
        self.pairs().map(|pair| self.divisor(pair, false) as f32).collect()
    }

    pub(crate) fn validate(&self, head_size: usize) -> Result<(), String> {
        let dimensions = self.dimensions;
        if dimensions == 0 || dimensions > head_size || !dimensions.is_multiple_of(2) {
            return Err(format!(
                "rope must turn an even number of a head's {head_size} dimensions, not {dimensions}"
            ));
        }
        let lists = match &self.scaling {
            RopeScaling::Divisors(divisors) => vec![divisors],
            RopeScaling::LongRope { short, long, .. } => vec![short, long],
            RopeScaling::None
            | RopeScaling::Linear { .. }
            | RopeScaling::Llama3 { .. }
            | RopeScaling::Yarn { .. } => Vec::new(),
        };
        if let Some(list) = lists.iter().find(|list| list.len() != dimensions / 2) {
            return Err(format!("rope has {} factors for {} pairs", list.len(), dimensions / 2));
        }
        let numbers = [false, true].into_iter().flat_map(|is_long| self.frequencies(is_long));
        if numbers.chain([self.magnitude]).all(|number| number.is_finite() && number > 0.0) {
            return Ok(());
        }
        Err("rope_theta and the factors of rope must be more than 0".to_owned())
    }

    fn pairs(&self) -> impl Iterator<Item = usize> {
        0..self.dimensions / 2
    }

    fn unscaled(&self, pair: usize) -> f64 {
        self.theta.powf(-2.0 * pair as f64 / self.dimensions as f64)
    }

    fn divisor(&self, pair: usize, is_long: bool) -> f64 {
        let blend = |spared: f64, factor: f64| {
            let spared = spared.clamp(0.0, 1.0);
            ((1.0 - spared) / factor + spared).recip()
        };
        match &self.scaling {
            RopeScaling::None => 1.0,
            RopeScaling::Linear { factor } => *factor,
            &RopeScaling::Llama3 { factor, low, high, window } => {
                blend((window * self.unscaled(pair) / TAU - low) / (high - low), factor)
            }
            &RopeScaling::Yarn { factor, low, high, window } => {
                let size = self.dimensions as f64;
                let pair_turning =
                    |turns: f64| size * (window / (turns * TAU)).ln() / (2.0 * self.theta.ln());
                let first = pair_turning(high).floor().max(0.0);
                let last = pair_turning(low).ceil().min(size - 1.0);
                blend(1.0 - (pair as f64 - first) / (last - first).max(0.001), factor)
            }
            RopeScaling::Divisors(divisors) => divisors[pair].into(),
            RopeScaling::LongRope { short, long, .. } => {
                if is_long { long[pair] } else { short[pair] }.into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn llama_3_2_slows_only_its_long_waves() {
        let scaling = RopeScaling::Llama3 { factor: 32.0, low: 1.0, high: 4.0, window: 8192.0 };
        let rope = Rope { scaling, ..Rope::plain(500_000.0, 64) };
        let divisors: Vec<_> = rope.divisors().iter().map(|it| format!("{it:.2}")).collect();
        assert_eq!(divisors[14..19], ["1.00", "1.65", "3.29", "9.67", "32.00"]);
    }
}
