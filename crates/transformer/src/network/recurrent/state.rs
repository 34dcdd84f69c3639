//! Divides the work on a layer's states among threads, a head of a sequence at a time.

use nearside_kernels::{Step, scan};
use rayon::prelude::*;

use crate::family::RecurrentKind;
use crate::network::batch::Batch;

/// Gives `output` a row for each token, with the result of each head. `step` is given a token's row, a head
/// and the place for its output.
pub(super) fn advance<'a>(
    batch: &mut Batch<'_, '_>,
    layer: usize,
    output: &'a mut Vec<f32>,
    step: impl Fn(usize, usize, &'a mut [f32]) -> Step<'a>,
) {
    let (model, sizes, processor) =
        (batch.model, batch.model.recurrence(), batch.weights.processor());
    output.resize(batch.rows.len() * sizes.values(), 0.0);
    let mut steps = Vec::new();
    steps.resize_with(batch.chunks.len() * sizes.heads, Vec::new);
    for (index, output) in output.chunks_exact_mut(sizes.value_size).enumerate() {
        let (row, head) = (index / sizes.heads, index % sizes.heads);
        steps[batch.rows[row].chunk * sizes.heads + head].push(step(row, head, output));
    }
    let states = batch.chunks.iter_mut().flat_map(|chunk| {
        let [_, heads] = chunk.cache.state(model, layer);
        heads.chunks_exact_mut(sizes.key_size * sizes.value_size)
    });
    Vec::from_iter(states.zip(steps)).into_par_iter().for_each(|(state, mut steps)| {
        scan(processor, sizes.kind == RecurrentKind::DeltaNet, state, &mut steps);
    });
}

/// `ln(1 + eˣ)`, without overflow.
pub(super) fn softplus(x: f32) -> f32 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// `e` to this power, which is not above 0. What is next to nothing counts as nothing, since some
/// processors are very slow at the subnormal numbers that would come of it.
pub(super) fn decay(exponent: f32) -> f32 {
    if exponent < -30.0 { 0.0 } else { exponent.exp() }
}
