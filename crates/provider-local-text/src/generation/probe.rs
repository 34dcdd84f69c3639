//! Probes: the logits that follow given tokens, for work that explores many short continuations of one
//! prompt and samples none.
//!
//! A session asks in *rounds*. Each probe of a round names all of its tokens, and starts from the KV cache
//! of the round before that has most of them, so it costs only what is new. The probes of all sessions
//! share forward passes.
//!
//! ```text
//! round 1   prompt
//! round 2   prompt "city":        prompt "date":
//! round 3   prompt "city": "      prompt "date": "
//! round 4   prompt "city": "Graz  prompt "city": "Linz   prompt "date": "3
//! ```

use std::any::Any;
use std::collections::VecDeque;
use std::sync::mpsc;

use nearside_transformer::Token;

use super::prefix::{PrefixCache, Sequence};
use crate::backend::Network;
use crate::cancel::Cancel;
use crate::error::Error;

/// The sequences that a session's last round has left. Only the model's thread knows their type.
pub(super) type Branches = Box<dyn Any + Send>;

/// The logits of each of a round's probes, and what the next round can start from.
pub(super) type Answered = (Vec<Vec<f32>>, Branches);

/// A round, on its way to the model's thread.
pub(super) struct Round {
    pub(super) probes: Vec<Vec<Token>>,
    pub(super) branches: Option<Branches>,
    /// Whether other sessions will begin with these tokens too.
    pub(super) is_shared: bool,
    pub(super) cancel: Cancel,
    pub(super) reply: mpsc::Sender<Result<Answered, Error>>,
}

/// The rounds under way, oldest first.
pub(super) struct Prober<N: Network>(VecDeque<Active<N>>);

struct Active<N: Network> {
    round: Round,
    /// Those of the round before, while a probe has yet to start from one.
    sources: Vec<Sequence<N>>,
    /// For the probes that have started, which are the first ones.
    sequences: Vec<Option<Sequence<N>>>,
    logits: Vec<Option<Vec<f32>>>,
}

impl<N: Network> Prober<N> {
    pub(super) fn new() -> Self {
        Self(VecDeque::new())
    }

    pub(super) fn admit(&mut self, mut round: Round) {
        let sources = round.branches.take().map_or_else(Vec::new, |branches| {
            *branches.downcast().expect("a session stays with its model")
        });
        let logits = vec![None; round.probes.len()];
        self.0.push_back(Active { round, sources, sequences: Vec::new(), logits });
    }

    /// Does one forward pass, if there is a round. Returns whether there was.
    pub(super) fn step(&mut self, network: &mut N, prefixes: &mut PrefixCache<N>) -> bool {
        self.0.retain(|active| active.round.cancel.check().is_ok());
        if self.0.is_empty() {
            return false;
        }
        // The caches may be half written, and a session can't do without its own.
        if let Err(error) = self.forward(network, prefixes) {
            self.0
                .drain(..)
                .for_each(|active| drop(active.round.reply.send(Err(error.repeated()))));
        }
        while let Some(at) = self.0.iter().position(|it| it.logits.iter().all(Option::is_some)) {
            let Active { round, sequences, logits, .. } = self.0.remove(at).expect("it was found");
            let sequences = Vec::from_iter(sequences.into_iter().flatten());
            if round.is_shared {
                for copy in sequences.iter().filter_map(|sequence| sequence.copy(network)) {
                    prefixes.keep(network, copy);
                }
            }
            let logits = logits.into_iter().flatten().collect();
            let _ = round.reply.send(Ok((logits, Box::new(sequences))));
        }
        true
    }

    /// Short probes go first and never wait for a long one, which gets a chunk of each pass.
    fn forward(&mut self, network: &mut N, prefixes: &mut PrefixCache<N>) -> Result<(), Error> {
        let (mut chunks, mut slots) = (Vec::new(), Vec::new());
        let (mut room, mut has_long, mut has_shared) = (2 * network.chunk_size(), false, false);
        for active in &mut self.0 {
            // It may well be the same as an earlier one, which it can copy once that is done.
            if active.round.is_shared && std::mem::replace(&mut has_shared, true) {
                continue;
            }
            active.start(network, prefixes)?;
            let Active { round, sequences, logits, .. } = active;
            for ((tokens, sequence), slot) in round.probes.iter().zip(sequences).zip(logits) {
                let Some(sequence) = sequence.as_mut().filter(|_| slot.is_none()) else { continue };
                let is_long = tokens.len() - sequence.len() > network.chunk_size();
                if room == 0 && !is_long || is_long && has_long {
                    continue;
                }
                has_long |= is_long;
                let chunk = sequence.next_chunk(network, tokens, &[])?;
                room = room.saturating_sub(chunk.tokens.len());
                slots.extend(chunk.wants_logits.then_some(slot));
                chunks.push(chunk);
            }
        }
        for (slot, logits) in slots.into_iter().zip(network.forward(chunks)?) {
            *slot = Some(logits);
        }
        if !network.is_batch_invariant() {
            for active in &mut self.0 {
                let done =
                    active.sequences.iter_mut().zip(&active.logits).filter(|it| it.1.is_some());
                done.filter_map(|it| it.0.take()).for_each(|it| prefixes.keep(network, it));
            }
        }
        Ok(())
    }
}

impl<N: Network> Active<N> {
    /// Gives sequences to the probes. A network that can't copy a cache takes one probe at a time,
    /// and hands its cache on through `prefixes`.
    fn start(&mut self, network: &N, prefixes: &mut PrefixCache<N>) -> Result<(), Error> {
        while let Some(tokens) = self.round.probes.get(self.sequences.len()) {
            if !network.is_batch_invariant() && self.sequences.iter().any(Option::is_some) {
                break;
            }
            let sequence = match Sequence::fork(network, self.sources.iter(), tokens, 0) {
                Some(own) => own,
                None => prefixes.resume(network, tokens, false)?,
            };
            self.sequences.push(Some(sequence));
        }
        // A page that only one sequence has is written in place.
        self.sources.clear();
        Ok(())
    }
}
