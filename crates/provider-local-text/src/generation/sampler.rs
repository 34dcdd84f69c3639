//! Picks the next token from the logits.

use nearside_transformer::{Sampling, Token, highest_logit};

use crate::error::Error;

/// For a model that recommends none. Small models wander at higher temperatures.
const DEFAULT_TEMPERATURE: f64 = 0.2;
/// Tokens this far below the best, in natural logarithms, are too unlikely to be worth weighing.
const NEGLIGIBLE: f64 = 20.0;

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    pub(crate) max_tokens: Option<usize>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) seed: Option<u64>,
    pub(crate) stop: Vec<String>,
    pub(crate) frequency_penalty: f32,
    pub(crate) presence_penalty: f32,
}

pub(super) struct Sampler {
    /// The request's own.
    temperature: Option<f64>,
    top_p: f64,
    recommended: Sampling,
    seeded: bool,
    random: fastrand::Rng,
}

impl Sampler {
    /// What the request leaves open is as the model's publisher recommends.
    pub(super) fn new(options: &Options, recommended: &Sampling) -> Self {
        Self {
            temperature: options.temperature,
            top_p: options.top_p.or(recommended.top_p).unwrap_or(1.0),
            recommended: *recommended,
            seeded: options.seed.is_some(),
            random: options.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed),
        }
    }

    /// Whether the same logits must give the same tokens.
    pub(super) fn is_repeatable(&self, is_guided: bool) -> bool {
        self.seeded || self.temperature(is_guided) <= 0.0
    }

    /// The model's own penalty, unless the request asks for the likeliest tokens.
    pub(super) fn repetition_penalty(&self) -> Option<f32> {
        let divisor = self.recommended.repetition_penalty.filter(|divisor| *divisor > 0.0);
        divisor.filter(|_| self.temperature != Some(0.0) && self.top_p > 0.0).map(|it| it as f32)
    }

    /// Data wants no variety, so under a grammar only the request can ask for it.
    fn temperature(&self, is_guided: bool) -> f64 {
        let usual = self.recommended.temperature.unwrap_or(DEFAULT_TEMPERATURE);
        let default = if is_guided { 0.0 } else { usual };
        if self.top_p > 0.0 { self.temperature.unwrap_or(default) } else { 0.0 }
    }

    pub(super) fn pick(&mut self, logits: &[f32], is_guided: bool) -> Result<Token, Error> {
        let highest = highest_logit(logits);
        let best =
            logits.iter().position(|&logit| logit == highest).filter(|_| highest.is_finite());
        let best = best.ok_or_else(|| {
            Error::failed("the logits are not numbers, so the weights are damaged")
        })? as Token;
        let temperature = self.temperature(is_guided);
        if temperature <= 0.0 {
            return Ok(best);
        }

        let reach = NEGLIGIBLE * temperature;
        let gaps = (0..).zip(logits).map(|(token, &logit)| (token, f64::from(highest - logit)));
        let weigh = |(token, gap): (Token, f64)| (token, (-gap / temperature).exp());
        let mut candidates: Vec<_> = gaps.filter(|&(_, gap)| gap <= reach).map(weigh).collect();
        let top_k = self.recommended.top_k.and_then(|count| usize::try_from(count).ok());
        if let Some(count) = top_k.filter(|count| (1..candidates.len()).contains(count)) {
            candidates.select_nth_unstable_by(count, |(_, left), (_, right)| right.total_cmp(left));
            candidates.truncate(count);
        }
        if self.top_p < 1.0 {
            keep_nucleus(&mut candidates, self.top_p);
        }
        // The best token's weight is 1.
        candidates.retain(|&(_, weight)| weight >= self.recommended.min_p.unwrap_or(0.0));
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
    use std::collections::HashSet;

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
            let (mut sampler, mut shares) =
                (Sampler::new(&options, &Sampling::default()), [0.0_f64; 4]);
            (0..10_000)
                .for_each(|_| shares[sampler.pick(&logits, false).unwrap() as usize] += 1e-4);
            let close = shares
                .iter()
                .zip(expected)
                .all(|(share, expected)| (share - expected).abs() <= 0.2 * expected.min(0.1));
            assert!(close, "temperature {temperature}, top_p {top_p}: {shares:?}");
        }
    }

    #[test]
    fn the_models_recommendation_fills_in_what_the_request_leaves_open() {
        let logits = [0.4_f32, 0.3, 0.2, 0.1].map(f32::ln);
        let cases = [
            (r#"{"temperature": 1}"#, None, false, 4),
            (r#"{"temperature": 1, "top_k": 3}"#, None, false, 3),
            (r#"{"temperature": 1, "top_k": 0, "top_p": 0.6}"#, None, false, 2),
            (r#"{"temperature": 1, "min_p": 0.7}"#, None, false, 2),
            (r#"{"temperature": 1}"#, Some(0.0), false, 1),
            (r#"{"temperature": 0}"#, Some(1.0), false, 4),
            (r#"{"temperature": 1}"#, None, true, 1),
            (r#"{"temperature": 1}"#, Some(1.0), true, 4),
        ];
        for (recommended, temperature, is_guided, expected) in cases {
            let options = Options { temperature, seed: Some(1), ..Options::default() };
            let mut sampler = Sampler::new(&options, &serde_json::from_str(recommended).unwrap());
            let drawn: HashSet<_> =
                (0..200).map(|_| sampler.pick(&logits, is_guided).unwrap()).collect();
            assert_eq!(drawn, (0..expected).collect(), "{recommended} {temperature:?} {is_guided}");
        }
    }

    #[test]
    fn logits_that_are_no_numbers_are_an_error() {
        let mut sampler = Sampler::new(&Options::default(), &Sampling::default());
        assert!(sampler.pick(&[f32::NAN, f32::NAN], false).is_err());
    }
}
