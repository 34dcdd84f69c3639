//! The state of a sequence's recurrent layers, and checkpoints of it.
//!
//! A state is all that is left of the tokens before it, so it can't be rewound as a KV cache can. A
//! sequence can only return to where it has kept a checkpoint. That costs a copy of the state, once the
//! next token changes it.

use std::sync::Arc;

use nearside_kernels::Memory;

/// A state takes about 20 MB, in the models that people use.
const MAX_CHECKPOINTS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct States {
    /// `None` before the first token, and in a model with no recurrent layer.
    pub(super) current: Option<Arc<Memory>>,
    /// Each with the number of tokens before it, in their order.
    checkpoints: Vec<(usize, Arc<Memory>)>,
}

impl States {
    /// Keeps the current state, which is that after `length` tokens.
    ///
    /// To make room, the one goes that saves the fewest tokens for its distance from the end. So they
    /// thin out towards the start, and a return costs in proportion to how far back it goes.
    pub(super) fn keep(&mut self, length: usize) {
        let is_new = self.checkpoints.last().is_none_or(|last| last.0 < length);
        self.checkpoints.extend(self.current.clone().filter(|_| is_new).map(|it| (length, it)));
        if self.checkpoints.len() > MAX_CHECKPOINTS {
            let position = |index: usize| self.checkpoints[index].0;
            let worth = |&index: &usize| {
                let saved = position(index) - index.checked_sub(1).map_or(0, position);
                ((saved as u64) << 24) / (length - position(index)) as u64
            };
            let least = (0..MAX_CHECKPOINTS).min_by_key(worth).expect("there are checkpoints");
            self.checkpoints.remove(least);
        }
    }

    /// The most tokens, up to `length`, that a checkpoint has.
    pub(super) fn nearest(&self, length: usize) -> usize {
        self.checkpoints.iter().map(|it| it.0).rfind(|&at| at <= length).unwrap_or(0)
    }

    /// Returns to a length that [`nearest`](Self::nearest) gave.
    pub(super) fn restore(&mut self, length: usize) {
        self.checkpoints.retain(|it| it.0 <= length);
        self.current = self.checkpoints.last().map(|it| Arc::clone(&it.1));
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Memory>> {
        self.checkpoints.iter().map(|it| &it.1).chain(&self.current)
    }
}
