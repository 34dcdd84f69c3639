//! Rotary position embedding, applied to the queries or keys of a run of tokens.

use crate::family::Pairs;
use crate::rope::Rope;

pub(crate) struct Rotation {
    /// Sine and cosine, for each position and each pair of a head.
    angles: Vec<Vec<(f32, f32)>>,
    pairs: Pairs,
    head_size: usize,
}

impl Rotation {
    /// `positions` has each token's, and whether its sequence is a long one to LongRoPE.
    pub(crate) fn new(
        pairs: Pairs,
        head_size: usize,
        rope: &Rope,
        positions: impl Iterator<Item = (usize, bool)>,
    ) -> Self {
        let frequencies = [false, true].map(|is_long| rope.frequencies(is_long));
        let scaled = |number: f64| (number * rope.magnitude) as f32;
        let at = |(position, is_long): (usize, bool)| {
            let frequencies = frequencies[usize::from(is_long)].iter();
            let angles = frequencies.map(|frequency| (position as f64 * frequency).sin_cos());
            angles.map(|(sin, cos)| (scaled(sin), scaled(cos))).collect()
        };
        let angles = positions.map(at).collect();
        Self { angles, pairs, head_size }
    }

    /// `rows` has all heads of the first token, then those of the next.
    pub(crate) fn apply(&self, rows: &mut [f32]) {
        let turn = |x: &mut f32, y: &mut f32, &(sin, cos): &(f32, f32)| {
            (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
        };
        let width = rows.len() / self.angles.len();
        for (row, angles) in rows.chunks_exact_mut(width).zip(&self.angles) {
            for head in row.chunks_exact_mut(self.head_size) {
                match self.pairs {
                    Pairs::Neighbours => {
                        let pairs = head.as_chunks_mut().0.iter_mut();
                        pairs.zip(angles).for_each(|([x, y], angle)| turn(x, y, angle));
                    }
                    Pairs::Halves => {
                        let (first, second) = head.split_at_mut(angles.len());
                        let pairs = first.iter_mut().zip(second);
                        pairs.zip(angles).for_each(|((x, y), angle)| turn(x, y, angle));
                    }
                }
            }
        }
    }
}
