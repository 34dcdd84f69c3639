//! Continuous batching: the requests under way share each forward pass.
//!
//! A request is in *prefill* while its KV cache lacks more than its last token, and *decodes* after
//! that. One pass reads a token of each that decodes, and a slice of one prompt:
//!
//! ```text
//! pass   A           B           C
//!  1     slice 1
//!  2     slice 2 ▸
//!  3     token ▸     slice 1                  ▸ logits, from which a token is picked
//!  4     token ▸     slice 2 ▸
//!  5     (done)      token ▸     slice 1 ▸
//! ```
//!
//! Decoding is bound by reading the weights from memory, so further tokens in a pass cost little.
//! Requests join and leave between any two passes.

use std::collections::VecDeque;

use super::prefix::{PrefixCache, Sequence};
use super::scheduler::{Job, Running};
use crate::backend::Network;
use crate::error::Error;

/// The bounds on a batch.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Room {
    pub(crate) requests: usize,
    /// For all of them together. Past it only the oldest goes on, which the window bounds.
    pub(crate) tokens: usize,
    /// For the caches that no request is using.
    pub(crate) idle_bytes: usize,
}

pub(super) struct Batch<N: Network> {
    /// Oldest first.
    requests: Vec<Request<N>>,
    prefixes: PrefixCache<N>,
    network: N,
    room: Room,
    /// Slices go to the oldest prompt and to the shortest in turn, so a long prompt neither holds a
    /// short one up nor starves.
    prefers_oldest: bool,
}

struct Request<N: Network> {
    job: Job,
    sequence: Sequence<N>,
}

impl<N: Network> Request<N> {
    fn unread_tokens(&self) -> usize {
        self.job.decoder.tokens.len() - self.sequence.len()
    }
}

impl<N: Network> Batch<N> {
    pub(super) fn new(network: N, mut room: Room) -> Self {
        if !network.is_invariant() {
            room.requests = 1;
        }
        let prefixes = PrefixCache::new(room.idle_bytes);
        Self { requests: Vec::new(), prefixes, network, room, prefers_oldest: false }
    }

    fn tokens(&self) -> usize {
        self.requests.iter().map(|request| request.job.decoder.tokens.len()).sum()
    }

    /// The indices of the requests that take part in the next pass, in order.
    fn choose(&mut self, is_wanted: bool) -> Vec<usize> {
        let is_full = self.tokens() > self.room.tokens;
        let is_pressed = is_wanted || is_full;
        let eligible = if is_full { 0..1 } else { 0..self.requests.len() };
        let mut chosen: Vec<_> =
            eligible.filter(|&at| is_pressed || !self.requests[at].job.is_ahead()).collect();

        let unread = |at: &usize| self.requests[*at].unread_tokens();
        let mut in_prefill = chosen.iter().copied().filter(|at| unread(at) > 1);
        let prompt =
            if self.prefers_oldest { in_prefill.next() } else { in_prefill.min_by_key(unread) };
        chosen.retain(|at| unread(at) == 1 || Some(*at) == prompt);
        self.prefers_oldest ^= prompt.is_some();
        if let Some(at) = prompt {
            self.catch_up(at);
        }
        chosen
    }

    /// Requests that come together often begin alike, so what one has read, the others need not.
    fn catch_up(&mut self, index: usize) {
        let own = &self.requests[index];
        let others = self.requests.iter().map(|other| &other.sequence);
        let prompt = &own.job.decoder.tokens;
        if let Some(further) = self.prefixes.fork(&self.network, others, prompt, own.sequence.len())
        {
            self.requests[index].sequence = further;
        }
    }

    /// Reads for the chosen requests, and returns each one's logits if it has come to its last token.
    fn read(&mut self, chosen: &[usize]) -> Result<Vec<Option<Vec<f32>>>, Error> {
        let mut reads = Vec::new();
        for (_, request) in
            self.requests.iter_mut().enumerate().filter(|(at, _)| chosen.contains(at))
        {
            reads.push(request.sequence.next_read(&self.network, &request.job.decoder.tokens)?);
        }
        let predicts: Vec<_> = reads.iter().map(|read| read.predict).collect();
        let mut logits = self.network.read(reads)?.into_iter();
        Ok(predicts.into_iter().map(|predicts| predicts.then(|| logits.next()).flatten()).collect())
    }

    /// Ends a request, and keeps what it has read for later ones.
    fn retire(&mut self, index: usize) -> Job {
        let Request { job, sequence } = self.requests.remove(index);
        self.prefixes.keep(&self.network, sequence);
        job
    }
}

impl<N: Network> Running for Batch<N> {
    fn admit(&mut self, queue: &mut VecDeque<Job>) {
        while let Some(index) = self.requests.iter().position(|request| request.job.is_abandoned())
        {
            self.retire(index);
        }
        while let Some(job) = queue.pop_front_if(|job| {
            let fits = self.tokens() + job.decoder.tokens.len() <= self.room.tokens;
            self.requests.is_empty() || (self.requests.len() < self.room.requests && fits)
        }) {
            match self.prefixes.resume(
                &self.network,
                &job.decoder.tokens,
                job.decoder.is_repeatable,
            ) {
                Ok(sequence) => self.requests.push(Request { job, sequence }),
                Err(error) => job.send(Err(error)),
            }
        }
    }

    fn step(&mut self, is_wanted: bool) -> bool {
        let chosen = self.choose(is_wanted);
        if chosen.is_empty() {
            return false;
        }
        let logits = match self.read(&chosen) {
            Ok(logits) => logits,
            Err(error) => {
                // Their caches may be half written, so they are not kept.
                for &index in chosen.iter().rev() {
                    self.requests.remove(index).job.send(Err(error.repeated()));
                }
                return true;
            }
        };
        // From the last, so that an end leaves the other indices as they are.
        for (index, logits) in chosen.into_iter().zip(logits).rev() {
            let Some(logits) = logits else { continue };
            let job = &mut self.requests[index].job;
            match job.decoder.step(logits) {
                Ok(step) if step.outcome.is_none() && step.delta.is_none() => {}
                Ok(step) if step.outcome.is_none() => job.send(Ok(step)),
                last => self.retire(index).send(last),
            }
        }
        true
    }

    fn clear(&mut self) {
        self.requests.clear();
        self.prefixes = PrefixCache::new(self.room.idle_bytes);
    }
}
