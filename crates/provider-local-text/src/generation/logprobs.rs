//! The model's own probabilities for a token and its rivals.

use nearside_engine::contracts::TokenLogprob;
use nearside_transformer::{Token, highest_logit};

use crate::vocabulary::Vocabulary;

/// The entry for `token`, with the `count` likeliest tokens as its alternatives. `logits` are as the model
/// gave them, before any penalty, temperature or grammar.
pub(super) fn score(
    logits: &[f32],
    token: Token,
    count: usize,
    vocabulary: &Vocabulary,
) -> TokenLogprob {
    let highest = highest_logit(logits);
    let total: f64 = logits.iter().map(|logit| f64::from((logit - highest).exp())).sum();
    let logprob = |at: usize| f64::from(logits[at] - highest) - total.ln();

    // Few tokens get into so short a list, so this is one pass over the vocabulary.
    let mut best: Vec<usize> = Vec::with_capacity(count + 1);
    for (at, &logit) in logits.iter().enumerate() {
        if best.len() < count || best.last().is_some_and(|&last| logit > logits[last]) {
            best.insert(best.partition_point(|&other| logits[other] >= logit), at);
            best.truncate(count);
        }
    }
    // An alternative may be the end token, which has a spelling but adds no text.
    let alternatives = best
        .into_iter()
        .map(|at| TokenLogprob::from_bytes(&vocabulary.pieces[at].bytes, logprob(at)));
    let mut entry = TokenLogprob::from_bytes(vocabulary.text(token), logprob(token as usize));
    entry.alternatives = (count > 0).then(|| alternatives.collect());
    entry
}
