//! Attention over a KV cache in pages, a page at a time.
//!
//! For a query `q` it is `Σ pᵢ·vᵢ / Σ pᵢ`, with `pᵢ = exp(q·kᵢ − max)`. As in FlashAttention, the
//! scores of the whole sequence are never held: each query keeps its highest score so far, its sum of
//! `p` and its sum of `p·v`, and scales the two down when a page brings a higher score. Many queries
//! are applied to a page while it is in the processor's cache.
//!
//! A position that a query does not see has a `p` of exactly zero, so it makes no difference which
//! queries are taken together.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::elementwise::exp;
use crate::panel::{F16, Panels, ROWS};
use crate::simd::{Halves, Kernel, LANES, Lanes, Processor, Simd};

/// The positions in a page of the KV cache.
pub const PAGE_TOKENS: usize = 64;
const PAGE_VECTORS: usize = PAGE_TOKENS / LANES;

/// How one head's keys and values lie in a page, as `f16`:
///
/// ```text
/// keys:    for each 16 positions, a vector for each dimension      a lane is a position
/// values:  for each 16 dimensions, a vector for each position      a lane is a dimension
/// ```
#[derive(Clone, Copy, Debug)]
pub struct HeadCache {
    head_size: usize,
}

impl HeadCache {
    /// For heads of this many dimensions.
    pub fn new(head_size: usize) -> Self {
        Self { head_size }
    }

    /// The bytes of a page that one head takes.
    pub fn bytes(self) -> usize {
        (self.key_vectors() + self.value_panels() * PAGE_TOKENS) * size_of::<Halves>()
    }

    /// Writes the key and the value of one position in the page.
    pub fn store(self, page: &mut [u8], position: usize, key: &[f32], value: &[f32]) {
        let vectors = page.as_chunks_mut::<2>().0.as_chunks_mut::<LANES>().0;
        let (keys, values) = vectors.split_at_mut(self.key_vectors());
        let keys = &mut keys[position / LANES * self.head_size..][..self.head_size];
        for (vectors, key) in keys.chunks_mut(LANES).zip(key.chunks(LANES)) {
            for (vector, half) in vectors.iter_mut().zip(narrow(key)) {
                vector[position % LANES] = half;
            }
        }
        for (panel, value) in values.chunks_exact_mut(PAGE_TOKENS).zip(value.chunks(LANES)) {
            panel[position] = narrow(value);
        }
    }

    fn key_vectors(self) -> usize {
        PAGE_VECTORS * self.head_size
    }

    fn value_panels(self) -> usize {
        self.head_size.div_ceil(LANES)
    }
}

/// Up to 16 numbers as `f16`. They stay finite, since even an unseen value is multiplied, by zero.
fn narrow(numbers: &[f32]) -> [[u8; 2]; LANES] {
    let (mut bounded, mut halves) = ([0.0; LANES], [f16::ZERO; LANES]);
    let most = f16::MAX.to_f32_const();
    bounded
        .iter_mut()
        .zip(numbers)
        .for_each(|(bounded, number)| *bounded = number.clamp(-most, most));
    halves.convert_from_f32_slice(&bounded);
    halves.map(f16::to_le_bytes)
}

/// One head's query for one token.
#[derive(Debug)]
pub struct Query<'a> {
    /// The query, which is replaced with what it attends to.
    pub numbers: &'a mut [f32],
    /// The positions that it sees, of which there has to be one.
    pub visible: Range<usize>,
}

/// Does attention for queries that share their keys and values, on this thread. `pages` has that
/// head's part of each page, and `scale` is what the scores are multiplied with.
pub fn attend(
    processor: Processor,
    cache: HeadCache,
    pages: &[&[u8]],
    scale: f32,
    queries: &mut [Query<'_>],
) {
    processor.run(Attention { cache, pages, scale, queries });
}

struct Attention<'a, 'b> {
    cache: HeadCache,
    pages: &'a [&'a [u8]],
    scale: f32,
    queries: &'a mut [Query<'b>],
}

/// What a query has seen so far, besides its sum of values.
#[derive(Clone)]
struct Softmax {
    highest: f32,
    total: Lanes,
}

impl Kernel for Attention<'_, '_> {
    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { cache, pages, scale, queries } = self;
        let (size, width) = (cache.head_size, cache.value_panels());
        let scaled: Vec<_> =
            queries.iter().flat_map(|it| it.numbers.iter().map(|x| x * scale)).collect();
        let mut states = vec![Softmax { highest: f32::MIN, total: [0.0; LANES] }; queries.len()];
        let mut sums = vec![[0.0; LANES]; queries.len() * width];

        let seen = span(queries);
        for page in seen.start / PAGE_TOKENS..seen.end.div_ceil(PAGE_TOKENS) {
            let (keys, values) = pages[page].as_chunks().0.split_at(cache.key_vectors());
            // The first rows to come to this page prefetch the next one.
            let next = pages.get(page + 1).unwrap_or(&pages[page]);
            let mut to_next = next.as_ptr().addr().wrapping_sub(pages[page].as_ptr().addr());
            for first in (0..queries.len()).step_by(ROWS) {
                let rows = first..queries.len().min(first + ROWS);
                let used = within(span(&queries[rows.clone()]), page);
                if used.is_empty() {
                    continue;
                }
                let ahead = std::mem::take(&mut to_next);
                let mut scores = [[[0.0; LANES]; PAGE_VECTORS]; ROWS];
                let scores = &mut scores[..rows.len()];
                let keys = Panels::<F16> {
                    vectors: keys,
                    length: size,
                    count: PAGE_VECTORS,
                    used: 0..size,
                    ahead,
                };
                keys.accumulate(simd, &scaled[first * size..], scores.as_flattened_mut());
                for (row, scores) in rows.clone().zip(scores.iter_mut()) {
                    let visible = within(queries[row].visible.clone(), page);
                    states[row].update(simd, scores, visible, &mut sums[row * width..][..width]);
                }
                let values = Panels::<F16> {
                    vectors: values,
                    length: PAGE_TOKENS,
                    count: width,
                    used,
                    ahead,
                };
                let sums = &mut sums[first * width..rows.end * width];
                values.accumulate(simd, scores.as_flattened().as_flattened(), sums);
            }
        }

        for ((query, state), sums) in queries.iter_mut().zip(states).zip(sums.chunks(width)) {
            let inverse = state.total.iter().sum::<f32>().recip();
            query
                .numbers
                .iter_mut()
                .zip(sums.as_flattened())
                .for_each(|(it, sum)| *it = sum * inverse);
        }
    }
}

impl Softmax {
    /// Turns a page's scores into weights, and scales `sums` to match them.
    #[inline(always)]
    fn update<S: Simd>(
        &mut self,
        simd: S,
        scores: &mut [Lanes; PAGE_VECTORS],
        visible: Range<usize>,
        sums: &mut [Lanes],
    ) {
        mask(scores, &visible, f32::MIN);
        let mut highest = simd.splat(self.highest);
        for scores in &*scores {
            highest = simd.max(highest, simd.floats(scores));
        }
        let highest = simd.lanes(highest);
        // After the first pages this is rare, and finding that out takes no sum across lanes.
        if highest.iter().fold(false, |is_higher, &it| is_higher | (it > self.highest)) {
            let highest = highest.into_iter().fold(self.highest, f32::max);
            let shrink = exp(simd, simd.splat(self.highest - highest));
            for sum in sums.iter_mut().chain([&mut self.total]) {
                *sum = simd.lanes(simd.mul(simd.floats(sum), shrink));
            }
            self.highest = highest;
        }
        for scores in &mut *scores {
            *scores =
                simd.lanes(exp(simd, simd.add(simd.floats(scores), simd.splat(-self.highest))));
        }
        mask(scores, &visible, 0.0);
        for weights in &*scores {
            self.total = simd.lanes(simd.add(simd.floats(&self.total), simd.floats(weights)));
        }
    }
}

#[inline(always)]
fn mask(scores: &mut [Lanes; PAGE_VECTORS], visible: &Range<usize>, filler: f32) {
    if visible.len() < PAGE_TOKENS {
        scores.as_flattened_mut()[..visible.start].fill(filler);
        scores.as_flattened_mut()[visible.end..].fill(filler);
    }
}

/// From the first position that any of the queries sees to the last.
#[inline]
fn span(queries: &[Query<'_>]) -> Range<usize> {
    let start = queries.iter().map(|query| query.visible.start).min();
    let end = queries.iter().map(|query| query.visible.end).max();
    start.zip(end).map(|(start, end)| start..end).expect("there is a query")
}

/// Those of the positions that are in a page, counted from its start.
#[inline]
fn within(positions: Range<usize>, page: usize) -> Range<usize> {
    let clamp = |position: usize| position.saturating_sub(page * PAGE_TOKENS).min(PAGE_TOKENS);
    clamp(positions.start)..clamp(positions.end)
}
