//! An encoder's layers, in which every token sees its whole sequence, or a window around itself.
//!
//! Sequences lie end to end, with no padding. All but attention works on each row alone, so a thread
//! takes a *tile* of rows through several steps while they are in its cache.

use nearside_kernels::{Query, Weights};
use rayon::prelude::*;

use super::{Attention, FeedForward, Pages};
use crate::Error;
use crate::family::Pairs;
use crate::rope::Rope;
use crate::rotation::Rotation;
use crate::threads::{IsCancelled, go_on};

pub(crate) const TILE_ROWS: usize = 64;
/// The queries that go through the keys together.
const QUERIES: usize = 48;

pub(crate) struct Block {
    pub(crate) attention: Attention,
    pub(crate) feed_forward: FeedForward,
    /// How many tokens on each side a token sees, if not all.
    pub(crate) reach: Option<usize>,
    /// An index into the stack's ropes.
    pub(crate) rope: Option<usize>,
}

pub(crate) struct Stack {
    pub(crate) blocks: Vec<Block>,
    pub(crate) ropes: Vec<Rope>,
    pub(crate) width: usize,
    pub(crate) heads: usize,
}

struct Tile<'a> {
    hidden: &'a mut [f32],
    rotations: Vec<Rotation>,
    /// The queries, the keys and the values.
    projected: [Vec<f32>; 3],
}

/// One head of one sequence.
#[derive(Default)]
struct Head<'a> {
    queries: Vec<Query<'a>>,
    keys_and_values: Vec<(&'a [f32], &'a [f32])>,
}

impl Stack {
    /// Replaces the embeddings of sequences of these lengths with their hidden states.
    pub(crate) fn forward(
        &self,
        weights: &Weights,
        hidden: &mut [f32],
        lengths: &[usize],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<(), Error> {
        let positions = Vec::from_iter(lengths.iter().flat_map(|&length| 0..length));
        let tiles =
            hidden.par_chunks_mut(TILE_ROWS * self.width).zip(positions.par_chunks(TILE_ROWS));
        let mut tiles: Vec<_> =
            tiles.map(|(hidden, positions)| self.tile(hidden, positions)).collect();
        for block in &self.blocks {
            tiles.par_iter_mut().with_max_len(1).for_each(
                |Tile { hidden, rotations, projected }| {
                    block.attention.project(weights, hidden, projected);
                    if let Some(rope) = block.rope {
                        projected[..2].iter_mut().for_each(|rows| rotations[rope].apply(rows));
                    }
                },
            );
            self.attend(weights, block, &mut tiles, lengths, is_cancelled)?;
            tiles.par_iter_mut().with_max_len(1).for_each(|Tile { hidden, projected, .. }| {
                block.attention.finish(weights, &projected[0], hidden);
                block.feed_forward.apply(weights, hidden);
            });
        }
        Ok(())
    }

    fn tile<'a>(&self, hidden: &'a mut [f32], positions: &[usize]) -> Tile<'a> {
        let positions = positions.iter().map(|&position| (position, false));
        let rotation =
            |rope| Rotation::new(Pairs::Halves, self.width / self.heads, rope, positions.clone());
        Tile {
            hidden,
            rotations: self.ropes.iter().map(rotation).collect(),
            projected: Default::default(),
        }
    }

    /// Replaces the tiles' queries with what they attend to.
    fn attend(
        &self,
        weights: &Weights,
        block: &Block,
        tiles: &mut [Tile<'_>],
        lengths: &[usize],
        is_cancelled: IsCancelled<'_>,
    ) -> Result<(), Error> {
        let size = self.width / self.heads;
        let mut parts =
            tiles.iter_mut().flat_map(|Tile { projected: [queries, keys, values], .. }| {
                queries
                    .chunks_exact_mut(size)
                    .zip(keys.chunks_exact(size).zip(values.chunks_exact(size)))
            });
        let mut heads = Vec::new();
        heads.resize_with(lengths.len() * self.heads, Head::default);
        for (heads, &length) in heads.chunks_mut(self.heads).zip(lengths) {
            let reach = block.reach.unwrap_or(length);
            for position in 0..length {
                let visible = position.saturating_sub(reach)..length.min(position + reach + 1);
                for (head, (numbers, key_and_value)) in heads.iter_mut().zip(&mut parts) {
                    head.queries.push(Query { numbers, visible: visible.clone() });
                    head.keys_and_values.push(key_and_value);
                }
            }
        }
        heads.par_iter_mut().with_max_len(1).try_for_each(|Head { queries, keys_and_values }| {
            let mut pages = Pages::new(size, queries.len());
            keys_and_values.iter().for_each(|(key, value)| pages.push(key, value));
            queries.par_chunks_mut(QUERIES).try_for_each(|queries| {
                go_on(is_cancelled).map(|()| pages.attend(weights.processor(), queries))
            })
        })
    }
}
