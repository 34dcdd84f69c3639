//! What one forward pass works on.

use std::ops::Range;

use nearside_kernels::Weights;

use super::cache::KvCache;
use crate::{Description, Error, Token};

/// More tokens of one sequence: a part of its prompt in prefill, or one token in decoding.
#[derive(Debug)]
pub struct Chunk<'a> {
    /// The sequence so far, which these tokens are added to.
    pub cache: &'a mut KvCache,
    /// At least one.
    pub tokens: &'a [Token],
    /// What each of them attends to.
    pub mask: Mask,
    /// Those whose hidden states are wanted. The others skip most of the last layer.
    pub outputs: Outputs<'a>,
}

/// The tokens that a token attends to.
#[derive(Clone, Copy, Debug)]
pub enum Mask {
    /// Itself and those before it, as in a decoder.
    Causal,
    /// Also the rest of its chunk, as in an encoder.
    Bidirectional,
}

/// Some of a [`Chunk`]'s tokens.
#[derive(Clone, Copy, Debug)]
pub enum Outputs<'a> {
    /// Every one.
    All,
    /// Those at these indices, which have to ascend.
    At(&'a [usize]),
}

pub(super) struct Batch<'a, 'b> {
    pub(super) model: &'a Description,
    pub(super) weights: &'a Weights,
    pub(super) chunks: &'a mut [Chunk<'b>],
    /// One for each row of the activations.
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub(super) chunk: usize,
    /// Within its sequence.
    pub(super) position: usize,
    /// The first position that its mask hides.
    end: usize,
    pub(super) is_output: bool,
}

impl<'a, 'b> Batch<'a, 'b> {
    /// Checks the chunks, and reserves their KV caches.
    pub(super) fn new(
        model: &'a Description,
        weights: &'a Weights,
        chunks: &'a mut [Chunk<'b>],
    ) -> Result<Self, Error> {
        let mut rows = Vec::new();
        for (chunk, Chunk { cache, tokens, mask, outputs }) in chunks.iter_mut().enumerate() {
            if tokens.is_empty() || tokens.iter().any(|&it| it as usize >= model.vocabulary) {
                return Err(Error::failed("a chunk has no token, or one outside the vocabulary"));
            }
            cache.reserve(model, tokens.len())?;
            let (first, positions) = (rows.len(), cache.length..cache.length + tokens.len());
            rows.extend(positions.clone().map(|position| {
                let end = if let Mask::Causal = mask { position + 1 } else { positions.end };
                Row { chunk, position, end, is_output: matches!(outputs, Outputs::All) }
            }));
            if let Outputs::At(indices) = outputs {
                assert!(indices.is_sorted_by(|a, b| a < b), "the outputs ascend");
                indices.iter().for_each(|index| rows[first + index].is_output = true);
            }
        }
        Ok(Self { model, weights, chunks, rows })
    }

    /// Those of all chunks.
    pub(super) fn tokens(&self) -> impl Iterator<Item = Token> {
        self.chunks.iter().flat_map(|chunk| chunk.tokens).copied()
    }
}

impl Row {
    /// The positions that it attends to, in a layer with this sliding window.
    pub(super) fn visible(&self, window: Option<usize>) -> Range<usize> {
        let reach = window.map_or(self.end, |window| window.min(self.end));
        (self.position + 1).saturating_sub(reach)..self.end.min(self.position + reach)
    }
}
