//! Picks the next token from the logits.

use super::Options;
use crate::backend::Token;
use crate::error::Error;

/// Small models wander at higher temperatures.
const DEFAULT_TEMPERATURE: f64 = 0.2;
/// Tokens this far below the best, in natural logarithms, are too unlikely to be worth weighing.
const NEGLIGIBLE: f64 = 20.0;

pub(super) struct Sampler {
    temperature: f64,
    top_p: f64,
    seeded: bool,
    random: fastrand::Rng,
}

impl Sampler {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            temperature: options.temperature.unwrap_or(DEFAULT_TEMPERATURE),
            top_p: options.top_p.unwrap_or(1.0),
            seeded: options.seed.is_some(),
            random: options.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed),
        }
    }

    /// Whether the same logits must give the same tokens.
    pub(super) fn is_repeatable(&self) -> bool {
        self.seeded || self.is_greedy()
    }

    fn is_greedy(&self) -> bool {
        self.temperature <= 0.0 || self.top_p <= 0.0
    }

    pub(super) fn pick(&mut self, logits: &[f32]) -> Result<Token, Error> {
        let highest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let best =
            logits.iter().position(|&logit| logit == highest).filter(|_| highest.is_finite());
        let best = best.ok_or_else(|| {
            Error::failed("its output is not a number, so its weights are damaged")
        })? as Token;
        if self.is_greedy() {
            return Ok(best);
        }

        let reach = NEGLIGIBLE * self.temperature;
        let gaps = (0..).zip(logits).map(|(token, &logit)| (token, f64::from(highest - logit)));
        let weigh = |(token, gap): (Token, f64)| (token, (-gap / self.temperature).exp());
        let mut candidates: Vec<_> = gaps.filter(|&(_, gap)| gap <= reach).map(weigh).collect();
        if self.top_p < 1.0 {
            keep_nucleus(&mut candidates, self.top_p);
        }
        let mut rest = self.random.f64() * total(&candidates);
        let drawn = candidates.iter().find(|(_, weight)| {
            rest -= weight;
            rest < 0.0
        });
        Ok(drawn.map_or(best, |&(token, _)| token))
    }
}

fn total(candidates: &[(Token, f64)]) -> f64 {
    candidates.iter().map(|(_, weight)| weight).sum()
}

/// Keeps the fewest candidates that have `share` of the weight.
fn keep_nucleus(candidates: &mut Vec<(Token, f64)>, share: f64) {
    let total = total(candidates);
    // All that are lighter than this don't add up to what is left out, so they need no sorting.
    let floor = (1.0 - share) * total / candidates.len() as f64;
    candidates.retain(|&(_, weight)| weight >= floor);
    candidates.sort_by(|(_, left), (_, right)| right.total_cmp(left));
    let mut needed = share * total;
    candidates.retain(|(_, weight)| {
        let keep = needed > 0.0;
        needed -= weight;
        keep
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_drawn_in_proportion() {
        let logits = [0.1_f32, 0.6, 0.3, 0.0].map(f32::ln);
        let cases = [
            (1.0, 1.0, [0.1, 0.6, 0.3, 0.0]),
            (0.5, 1.0, [0.022, 0.783, 0.196, 0.0]),
            (1e9, 1.0, [0.333, 0.333, 0.333, 0.0]),
            (1.0, 0.8, [0.0, 0.667, 0.333, 0.0]),
            (1.0, 0.5, [0.0, 1.0, 0.0, 0.0]),
            (1.0, 0.0, [0.0, 1.0, 0.0, 0.0]),
            (0.0, 1.0, [0.0, 1.0, 0.0, 0.0]),
            (1e-300, 1.0, [0.0, 1.0, 0.0, 0.0]),
        ];
        for (temperature, top_p, expected) in cases {
            let options = Options {
                temperature: Some(temperature),
                top_p: Some(top_p),
                seed: Some(1),
                ..Options::default()
            };
            let (mut sampler, mut shares) = (Sampler::new(&options), [0.0_f64; 4]);
            (0..10_000).for_each(|_| shares[sampler.pick(&logits).unwrap() as usize] += 1e-4);
            let close = shares
                .iter()
                .zip(expected)
                .all(|(share, expected)| (share - expected).abs() <= 0.2 * expected.min(0.1));
            assert!(close, "temperature {temperature}, top_p {top_p}: {shares:?}");
        }
    }

    #[test]
    fn logits_that_are_no_numbers_are_an_error() {
        assert!(Sampler::new(&Options::default()).pick(&[f32::NAN, f32::NAN]).is_err());
    }
}
