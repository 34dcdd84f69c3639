//! Sums over a vocabulary's logits. They are here so that they are optimised with the model.

/// The highest of the logits that are numbers, or negative infinity if none is.
pub fn highest_logit(logits: &[f32]) -> f32 {
    // With one running maximum, each comparison would wait for the one before.
    let mut lanes = [f32::NEG_INFINITY; 16];
    let (vectors, rest) = logits.as_chunks::<16>();
    for vector in vectors {
        for (most, &logit) in lanes.iter_mut().zip(vector) {
            *most = if logit > *most { logit } else { *most };
        }
    }
    lanes.iter().chain(rest).copied().fold(f32::NEG_INFINITY, f32::max)
}

/// The logarithm of the softmax's denominator. A logit less this is its token's log-probability.
pub fn log_sum_exp(logits: &[f32]) -> f32 {
    let most = highest_logit(logits).max(f32::MIN);
    // Nearly all of a vocabulary is too unlikely to count, and need not be raised.
    let likely = logits.iter().filter(|&&logit| most - logit < 18.0);
    most + likely.map(|logit| (logit - most).exp()).sum::<f32>().ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_is_found_wherever_it_is_and_whatever_is_beside_it() {
        for others in [-3.0, f32::NAN, f32::NEG_INFINITY] {
            for at in 0..40 {
                let mut logits = [others; 40];
                logits[at] = -2.0;
                assert_eq!(highest_logit(&logits), -2.0, "{logits:?}");
            }
        }
        assert_eq!(highest_logit(&[f32::NAN; 20]), f32::NEG_INFINITY);
    }
}
