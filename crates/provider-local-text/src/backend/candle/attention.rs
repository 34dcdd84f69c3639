//! Causal attention over a memory that can be cut back.
//!
//! Each token's sums are taken in one fixed order, so its result does not depend on the tokens that
//! are read along with it, or on the number of threads.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::checkpoint::Config;

/// How many sums are kept side by side, in vector registers.
const LANES: usize = 64;
type Lanes = [f32; LANES];

/// Rotary position embedding for a run of positions, over neighbouring pairs as GGUF lays them out.
pub(super) struct Rotation {
    /// Sine and cosine, for each position and each pair of a head.
    angles: Vec<Vec<(f32, f32)>>,
}

impl Rotation {
    pub(super) fn new(frequencies: &[f64], positions: Range<usize>) -> Self {
        let at = |position: usize| {
            let angles =
                frequencies.iter().map(|frequency| (position as f64 * frequency).sin_cos());
            angles.map(|(sin, cos)| (sin as f32, cos as f32)).collect()
        };
        Self { angles: positions.map(at).collect() }
    }

    pub(super) fn apply(&self, rows: &mut [f32]) {
        let width = rows.len() / self.angles.len();
        for (row, angles) in rows.chunks_exact_mut(width).zip(&self.angles) {
            for ([x, y], (sin, cos)) in row.as_chunks_mut().0.iter_mut().zip(angles.iter().cycle())
            {
                (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
            }
        }
    }
}

pub(super) struct Attention {
    heads: usize,
    head_size: usize,
    /// One for each group of heads that share keys and values.
    memories: Vec<Memory>,
    length: usize,
}

#[derive(Clone)]
struct Memory {
    /// For each block of `LANES` positions, a row for each dimension.
    keys: Vec<Lanes>,
    /// For each block of `LANES` dimensions, a row for each position.
    values: Vec<Vec<Lanes>>,
}

impl Attention {
    pub(super) fn new(config: &Config) -> Self {
        let head_size = config.head_size();
        let memory =
            Memory { keys: Vec::new(), values: vec![Vec::new(); head_size.div_ceil(LANES)] };
        Self {
            heads: config.heads(),
            head_size,
            memories: vec![memory; config.key_value_heads()],
            length: 0,
        }
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.length = length;
        self.memories
            .iter_mut()
            .flat_map(|memory| &mut memory.values)
            .for_each(|rows| rows.truncate(length));
    }

    /// Remembers the keys and values of some more tokens, and returns what their queries attend to.
    pub(super) fn apply(&mut self, queries: &[f32], keys: &[f32], values: &[f32]) -> Vec<f32> {
        let (size, start) = (self.head_size, self.length);
        let width = size * self.memories.len();
        for (keys, values) in keys.chunks_exact(width).zip(values.chunks_exact(width)) {
            let heads = keys.chunks_exact(size).zip(values.chunks_exact(size));
            for (memory, (key, value)) in self.memories.iter_mut().zip(heads) {
                memory.push(self.length, key, value);
            }
            self.length += 1;
        }

        let mut output = vec![0.0; queries.len()];
        let mut jobs: Vec<_> =
            queries.chunks_exact(size).zip(output.chunks_exact_mut(size)).enumerate().collect();
        let group = |job: usize| job % self.heads / (self.heads / self.memories.len());
        // One memory at a time stays in the processor's cache.
        jobs.sort_by_key(|&(job, _)| group(job));
        let processor = pulp::Arch::new();
        jobs.into_par_iter().for_each_init(Vec::new, |scores, (job, (query, output))| {
            let visible = start + job / self.heads + 1;
            processor.dispatch(Head {
                memory: &self.memories[group(job)],
                visible,
                query,
                scores,
                output,
            });
        });
        output
    }
}

impl Memory {
    fn push(&mut self, position: usize, key: &[f32], value: &[f32]) {
        let block = position / LANES * key.len();
        self.keys.resize(block + key.len(), [0.0; LANES]);
        for (row, &number) in self.keys[block..].iter_mut().zip(key) {
            row[position % LANES] = number;
        }
        for (rows, part) in self.values.iter_mut().zip(value.chunks(LANES)) {
            let mut row = [0.0; LANES];
            row[..part.len()].copy_from_slice(part);
            rows.push(row);
        }
    }
}

/// One head's attention for one token, which sees the first `visible` positions.
struct Head<'a> {
    memory: &'a Memory,
    visible: usize,
    query: &'a [f32],
    /// Room to work in.
    scores: &'a mut Vec<f32>,
    output: &'a mut [f32],
}

impl WithSimd for Head<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { memory, visible, query, scores, output } = self;
        scores.clear();
        for block in memory.keys.chunks_exact(query.len()).take(visible.div_ceil(LANES)) {
            scores.extend_from_slice(&weighted_sum(query, block));
        }
        scores.truncate(visible);

        let scale = (query.len() as f32).sqrt().recip();
        let highest = scores.iter().copied().fold(f32::MIN, f32::max);
        let mut total = 0.0;
        for score in scores.iter_mut() {
            *score = ((*score - highest) * scale).exp();
            total += *score;
        }

        for (part, rows) in output.chunks_mut(LANES).zip(&memory.values) {
            for (number, sum) in part.iter_mut().zip(weighted_sum(scores, rows)) {
                *number = sum / total;
            }
        }
    }
}

#[inline(always)]
fn weighted_sum(weights: &[f32], rows: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (weight, row) in weights.iter().zip(rows) {
        for lane in 0..LANES {
            sums[lane] += weight * row[lane];
        }
    }
    sums
}
