//! A mixture of experts: many small feed-forward networks, of which a router picks a few for each token.

use nearside_kernels::{Input, Weights};
use rayon::prelude::*;

use super::feed_forward::FeedForward;
use super::load::Loader;
use crate::description::Mixture;
use crate::linear::Linear;
use crate::{Description, Error};

pub(super) struct Experts {
    mixture: Mixture,
    router: Linear,
    networks: Vec<FeedForward>,
}

impl Experts {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let mixture = loader.model.mixture.expect("a model with experts says how many");
        let (count, width, hidden) = (mixture.experts, mixture.width, loader.model.hidden);
        let gates = loader.several("ffn_gate_exps", [count, width, hidden])?;
        let ups = loader.several("ffn_up_exps", [count, width, hidden])?;
        let downs = loader.several("ffn_down_exps", [count, hidden, width])?;
        let networks = gates.into_iter().zip(ups).zip(downs);
        Ok(Self {
            mixture,
            router: loader.linear("ffn_gate_inp", [count, hidden])?,
            networks: networks.map(|((gate, up), down)| FeedForward { gate, up, down }).collect(),
        })
    }

    /// Adds to each row of `output` what its experts make of that row of the input.
    ///
    /// An expert takes all of its tokens at once, so its weights are read once. A token's results are
    /// added in the experts' order, whatever else is in the batch.
    pub(super) fn add(
        &self,
        model: &Description,
        weights: &Weights,
        (rows, input): (&[f32], &Input<'_>),
        output: &mut [f32],
    ) {
        let (mut logits, width) = (Vec::new(), model.hidden);
        self.router.apply(weights, input, &mut logits);
        let mut tokens = vec![Vec::new(); self.networks.len()];
        for (token, logits) in logits.chunks_exact(self.networks.len()).enumerate() {
            self.choose(logits).for_each(|(expert, share)| tokens[expert].push((token, share)));
        }
        let busy = Vec::from_iter(self.networks.iter().zip(tokens).filter(|it| !it.1.is_empty()));
        let results = busy.par_iter().with_max_len(1).map(|(network, tokens)| {
            let own =
                Vec::from_iter(tokens.iter().map(|(token, _)| &rows[token * width..][..width]));
            let (own, mut result) = (own.concat(), Vec::new());
            let input = network.gate.input(weights, &own);
            network.apply(model, weights, &input, &mut Default::default(), &mut result);
            result
        });
        for ((_, tokens), result) in busy.iter().zip(results.collect::<Vec<_>>()) {
            for ((token, share), terms) in tokens.iter().zip(result.chunks_exact(width)) {
                let sums = output[token * width..].iter_mut();
                sums.zip(terms).for_each(|(sum, term)| *sum += share * term);
            }
        }
    }

    /// The best experts, each with its share of the softmax.
    fn choose(&self, logits: &[f32]) -> impl Iterator<Item = (usize, f32)> {
        let mut ranked = Vec::from_iter(logits.iter().copied().enumerate());
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (best, Mixture { used, normalizes, .. }) = (ranked[0].1, self.mixture);
        ranked.iter_mut().for_each(|(_, logit)| *logit = (*logit - best).exp());
        let counted = if normalizes { &ranked[..used] } else { &ranked };
        let total: f32 = counted.iter().map(|it| it.1).sum();
        ranked.into_iter().take(used).map(move |(expert, weight)| (expert, weight / total))
    }
}
