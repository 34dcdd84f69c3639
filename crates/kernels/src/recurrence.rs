//! What recurrent layers are made of: a short convolution over time, and a state that each token
//! decays, writes to and reads from.
//!
//! Tokens are taken one by one, in prefill too. The chunked forms that GPUs use would round
//! differently for each way of cutting a prompt, and a part of the state stays in the first-level
//! cache anyway.

use crate::simd::{Kernel, LANES, Lanes, Processor, Simd};

/// A head's values are a multiple of this.
pub const STATE_LANES: usize = LANES;
/// A head's keys are a multiple of this. So many sums are kept, since each addition waits for the last.
pub const STATE_ROWS: usize = 4;

/// What one token does with one head's state `S`, which has a row for each dimension of the key.
///
/// ```text
/// S ← decay · S
/// S ← S + key ⊗ strength · (value − keyᵀS)      Mamba-2 leaves out the keyᵀS
/// output = queryᵀS
/// ```
#[derive(Debug)]
pub struct Step<'a> {
    /// What it reads with.
    pub query: &'a [f32],
    /// Where it writes.
    pub key: &'a [f32],
    /// What it writes.
    pub value: &'a [f32],
    /// How much of the state is kept.
    pub decay: f32,
    /// How much of the value is written.
    pub strength: f32,
    /// As long as the value.
    pub output: &'a mut [f32],
}

/// Takes one head's state through some tokens, on this thread. With `is_delta_rule`, a value replaces
/// what its key has held. The state starts as zeros, and is only for this function to read.
pub fn scan(processor: Processor, is_delta_rule: bool, state: &mut [f32], steps: &mut [Step<'_>]) {
    processor.run(Scan { is_delta_rule, state, steps });
}

struct Scan<'a, 'b> {
    is_delta_rule: bool,
    state: &'a mut [f32],
    steps: &'a mut [Step<'b>],
}

impl Kernel for Scan<'_, '_> {
    /// A lane is a dimension of the value. Those never mix, so 16 of them go through all tokens at a time.
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Some(rows) = self.steps.first().map(|step| step.key.len()) else { return };
        for (index, panel) in self.state.as_chunks_mut().0.chunks_exact_mut(rows).enumerate() {
            let panel: &mut [[Lanes; STATE_ROWS]] = panel.as_chunks_mut().0;
            for step in &mut *self.steps {
                let (keys, queries) =
                    (step.key.as_chunks::<STATE_ROWS>().0, step.query.as_chunks::<STATE_ROWS>().0);
                let mut value = simd.floats(&step.value.as_chunks().0[index]);
                if self.is_delta_rule {
                    let mut sums = [simd.splat(0.0); STATE_ROWS];
                    for (rows, keys) in panel.iter().zip(keys) {
                        for at in 0..STATE_ROWS {
                            let row = simd.floats(&rows[at]);
                            sums[at] = simd.mul_add(row, simd.splat(keys[at]), sums[at]);
                        }
                    }
                    value = simd.mul_add(total(simd, sums), simd.splat(-step.decay), value);
                }
                let (value, decay) =
                    (simd.mul(value, simd.splat(step.strength)), simd.splat(step.decay));
                let mut sums = [simd.splat(0.0); STATE_ROWS];
                for ((rows, keys), queries) in panel.iter_mut().zip(keys).zip(queries) {
                    for at in 0..STATE_ROWS {
                        let written = simd.mul(value, simd.splat(keys[at]));
                        let row = simd.mul_add(simd.floats(&rows[at]), decay, written);
                        rows[at] = simd.lanes(row);
                        sums[at] = simd.mul_add(row, simd.splat(queries[at]), sums[at]);
                    }
                }
                step.output.as_chunks_mut().0[index] = simd.lanes(total(simd, sums));
            }
        }
    }
}

#[inline(always)]
fn total<S: Simd>(simd: S, [a, b, c, d]: [S::Floats; STATE_ROWS]) -> S::Floats {
    simd.add(simd.add(a, b), simd.add(c, d))
}

/// Convolves each channel with its own last few inputs, on this thread.
///
/// `taps`, `history` and `rows` are rows of as many channels as `bias` has, the oldest first. `history` has
/// the inputs before `rows`, one fewer than there are taps. Both are replaced: `rows` with the result,
/// and `history` with what the next call needs.
pub fn convolve(
    processor: Processor,
    [taps, bias]: [&[f32]; 2],
    history: &mut [f32],
    rows: &mut [f32],
) {
    processor.run(Convolution { taps, bias, history, rows });
}

struct Convolution<'a> {
    taps: &'a [f32],
    bias: &'a [f32],
    history: &'a mut [f32],
    rows: &'a mut [f32],
}

impl Kernel for Convolution<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        let Self { taps, bias, history, rows } = self;
        let (inputs, width) = ([&*history, &*rows].concat(), bias.len());
        history.copy_from_slice(&inputs[rows.len()..]);
        for (token, row) in rows.chunks_exact_mut(width).enumerate() {
            row.copy_from_slice(bias);
            let inputs = inputs[token * width..].chunks_exact(width);
            for (tap, inputs) in taps.chunks_exact(width).zip(inputs) {
                for ((sum, weight), input) in row.iter_mut().zip(tap).zip(inputs) {
                    *sum += weight * input;
                }
            }
        }
    }
}
