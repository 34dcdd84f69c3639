//! Prefix reuse: a prompt that begins like an earlier sequence is prefilled from where they differ.
//!
//! Where a network's rounding depends on how tokens are grouped, reuse could change an answer. So
//! prompts are always cut into chunks at the same positions, and a request that is meant to be repeatable
//! reuses only chunks that were computed as it would compute them itself.
//!
//! A recurrent state can only return to a checkpoint. A sequence asks for one wherever a later prompt is
//! likely to differ: at the end of its own, at growing distances before that, and where its own differed
//! from the one that it started from.

use std::collections::VecDeque;

use nearside_transformer::Token;

use crate::backend::{Chunk, Network};
use crate::error::Error;

/// Each request looks through them all.
const MAX_SEQUENCES: usize = 64;

/// A KV cache, and the tokens that are in it.
pub(super) struct Sequence<N: Network> {
    cache: N::Cache,
    tokens: Vec<Token>,
    /// How many of them, from the start, were computed in whole chunks.
    aligned: usize,
    /// The length of the prompt that it was started for.
    prompt_length: usize,
    /// How much of that an earlier sequence had, and how much of this it could return to.
    shared: usize,
    resumed: usize,
}

impl<N: Network> Sequence<N> {
    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(super) fn token(&self, position: usize) -> Option<&Token> {
        self.tokens.get(position)
    }

    /// The next chunk of `tokens`, which counts as cached from now on. A `draft` of what follows them has
    /// to be [rewound](Self::rewind) as far as it turns out wrong.
    pub(super) fn next_chunk<'a>(
        &'a mut self,
        network: &N,
        tokens: &[Token],
        draft: &[Token],
    ) -> Result<Chunk<'a, N::Cache>, Error> {
        if network.reserve(&mut self.cache, tokens.len())? {
            self.tokens.clear();
            self.aligned = 0;
        }
        let (size, start) = (network.chunk_size(), self.tokens.len());
        let mut end = tokens.len().min((start / size + 1) * size);
        if start < self.shared {
            end = end.min(self.shared);
        }
        if self.is_worth_a_checkpoint(size) {
            network.checkpoint(&mut self.cache);
        }
        self.tokens.extend(tokens[start..end].iter().chain(draft));
        if start == self.aligned && end - start == size {
            self.aligned = end;
        }
        Ok(Chunk {
            cache: &mut self.cache,
            tokens: &self.tokens[start..],
            position: start,
            wants_logits: end == tokens.len(),
            drafted: draft.len(),
        })
    }

    /// Between two chunks, those are taken whose number is a multiple of about their distance from the
    /// prompt's end. Of 16 they are 8, 12, 14 and 15.
    fn is_worth_a_checkpoint(&self, chunk_size: usize) -> bool {
        let (length, chunks) = (self.len(), self.prompt_length.div_ceil(chunk_size));
        let distance = chunks.saturating_sub(length / chunk_size);
        [self.resumed, self.shared, self.prompt_length].contains(&length)
            || distance
                .checked_ilog2()
                .is_some_and(|power| length.is_multiple_of(chunk_size << power))
    }

    /// A copy, if that is nearly free.
    pub(super) fn copy(&self, network: &N) -> Option<Self> {
        let cache = network.fork(&self.cache)?;
        Some(Self { cache, tokens: self.tokens.clone(), ..*self })
    }

    /// A copy of the source that has most of `prompt`, if that is more than `known`.
    pub(super) fn fork<'a>(
        network: &N,
        sources: impl Iterator<Item = &'a Self>,
        prompt: &[Token],
        known: usize,
    ) -> Option<Self> {
        let covered = sources.map(|source| {
            let shared = source.shared_length(prompt);
            (source, network.nearest(&source.cache, shared), shared)
        });
        // With no checkpoint to start from, it is still worth knowing where to make one.
        let best = covered.max_by_key(|&(_, length, shared)| (length, shared));
        let (source, length, shared) =
            best.filter(|&(_, length, shared)| length > known || (known == 0 && shared > 0))?;
        let mut copy = source.copy(network)?;
        if network.reserve(&mut copy.cache, prompt.len()).unwrap_or(true) {
            return None;
        }
        copy.rewind(network, length);
        Some(Self { prompt_length: prompt.len(), shared, resumed: length, ..copy })
    }

    /// How much of a prompt it has. The last token has to be computed again, for its logits.
    fn shared_length(&self, prompt: &[Token]) -> usize {
        let shared = self.tokens.iter().zip(prompt).take_while(|(old, new)| old == new).count();
        shared.min(prompt.len() - 1)
    }

    pub(super) fn rewind(&mut self, network: &N, length: usize) {
        let kept = network.rewind(&mut self.cache, length);
        self.tokens.truncate(kept);
        self.aligned = self.aligned.min(kept / network.chunk_size() * network.chunk_size());
    }
}

/// The sequences of requests that have ended.
pub(super) struct PrefixCache<N: Network> {
    /// The latest first.
    idle: VecDeque<Sequence<N>>,
    max_bytes: usize,
}

impl<N: Network> PrefixCache<N> {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self { idle: VecDeque::new(), max_bytes }
    }

    /// A sequence that has as much of `prompt` as can be had.
    pub(super) fn resume(
        &mut self,
        network: &N,
        prompt: &[Token],
        is_repeatable: bool,
    ) -> Result<Sequence<N>, Error> {
        if let Some(copy) = self.fork(network, std::iter::empty(), prompt, 0) {
            return Ok(copy);
        }
        // One that can't be copied is taken over, unless that would lose another chat more than it saves.
        let covered = self.idle.iter().map(|idle| idle.shared_length(prompt)).enumerate().rev();
        let best = covered.max_by_key(|&(_, length)| length).filter(|&(index, length)| {
            2 * length > self.idle[index].len() || (length > 0 && !self.fits(network, 1))
        });
        let Some((mut sequence, mut length)) =
            best.and_then(|(at, length)| self.idle.remove(at).zip(Some(length)))
        else {
            let (cache, tokens, prompt_length) = (network.new_cache()?, Vec::new(), prompt.len());
            return Ok(Sequence {
                cache,
                tokens,
                aligned: 0,
                prompt_length,
                shared: 0,
                resumed: 0,
            });
        };
        if is_repeatable && !network.is_batch_invariant() {
            length = length.min(sequence.aligned) / network.chunk_size() * network.chunk_size();
        }
        sequence.rewind(network, length);
        Ok(Sequence { prompt_length: prompt.len(), shared: 0, resumed: 0, ..sequence })
    }

    /// A copy of the idle or `running` sequence that has most of `prompt`, if that is more than `known`.
    pub(super) fn fork<'a>(
        &'a self,
        network: &N,
        running: impl Iterator<Item = &'a Sequence<N>>,
        prompt: &[Token],
        known: usize,
    ) -> Option<Sequence<N>> {
        Sequence::fork(network, self.idle.iter().chain(running), prompt, known)
    }

    /// Keeps a sequence in place of those that it continues, and forgets the oldest to make room.
    pub(super) fn keep(&mut self, network: &N, sequence: Sequence<N>) {
        self.idle.retain(|idle| !sequence.tokens.starts_with(&idle.tokens));
        self.idle.push_front(sequence);
        while self.idle.len() > 1 && !self.fits(network, 0) {
            self.idle.pop_back();
        }
    }

    /// Whether the bounds hold, even with `more` sequences of the usual size.
    fn fits(&self, network: &N, more: usize) -> bool {
        let caches: Vec<_> = self.idle.iter().map(|idle| &idle.cache).collect();
        let bytes = network.bytes(&caches);
        let extra = bytes.checked_div(caches.len()).unwrap_or(0).saturating_mul(more);
        caches.len() + more <= MAX_SEQUENCES && bytes.saturating_add(extra) <= self.max_bytes
    }
}
