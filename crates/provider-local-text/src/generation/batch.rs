//! Continuous batching: the requests under way share each forward pass.
//!
//! A request is in *prefill* while its KV cache lacks more than its last token, and *decodes* after
//! that. One pass takes a token of each that decodes, and a chunk of one prompt:
//!
//! ```text
//! pass   A           B           C
//!  1     chunk 1
//!  2     chunk 2 ▸
//!  3     token ▸     chunk 1                  ▸ logits, from which a token is picked
//!  4     token ▸     chunk 2 ▸
//!  5     (done)      token ▸     chunk 1 ▸
//! ```
//!
//! Decoding is bound by reading the weights from memory, so further tokens in a pass cost little.
//! Requests join and leave between any two passes.

use std::collections::VecDeque;

use super::draft::{MAX_DRAFT, draft};
use super::prefix::{PrefixCache, Sequence};
use super::probe::{Prober, Round};
use super::scheduler::{Batcher, Job, isolate};
use crate::backend::Network;
use crate::error::Error;

/// The bounds on a batch.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BatchLimits {
    pub(crate) requests: usize,
    /// For all of them together. Past it only the oldest goes on, which the window bounds.
    pub(crate) tokens: usize,
    /// For the caches that no request is using.
    pub(crate) idle_bytes: usize,
    /// Whether a pass may check drafts.
    pub(crate) drafts: bool,
}

pub(super) struct Batch<N: Network> {
    /// Oldest first.
    requests: Vec<Request<N>>,
    prober: Prober<N>,
    prefixes: PrefixCache<N>,
    network: N,
    limits: BatchLimits,
    /// Chunks go to the oldest prompt and to the shortest in turn, so a long prompt neither holds a
    /// short one up nor starves.
    prefers_oldest: bool,
}

struct Request<N: Network> {
    job: Job,
    sequence: Sequence<N>,
    /// Whether it took part in a pass that failed, and so shares no more.
    is_alone: bool,
}

impl<N: Network> Request<N> {
    fn pending_tokens(&self) -> usize {
        self.job.decoder.tokens.len() - self.sequence.len()
    }
}

impl<N: Network> Batch<N> {
    pub(super) fn new(network: N, mut limits: BatchLimits) -> Self {
        if !network.is_batch_invariant() {
            limits.requests = 1;
        }
        let prefixes = PrefixCache::new(limits.idle_bytes);
        Self {
            requests: Vec::new(),
            prober: Prober::new(),
            prefixes,
            network,
            limits,
            prefers_oldest: false,
        }
    }

    fn tokens(&self) -> usize {
        self.requests.iter().map(|request| request.job.decoder.tokens.len()).sum()
    }

    /// The indices of the requests that take part in the next pass, in order.
    fn choose(&mut self, has_waiting: bool) -> Vec<usize> {
        let is_full = self.tokens() > self.limits.tokens;
        let ignores_backpressure = has_waiting || is_full;
        let eligible = if is_full { 0..1 } else { 0..self.requests.len() };
        let mut chosen: Vec<_> = eligible
            .filter(|&at| ignores_backpressure || !self.requests[at].job.is_ahead())
            .collect();

        if let Some(&alone) = chosen.iter().find(|&&at| self.requests[at].is_alone) {
            return vec![alone];
        }

        let pending = |at: &usize| self.requests[*at].pending_tokens();
        let mut in_prefill = chosen.iter().copied().filter(|at| pending(at) > 1);
        let prompt =
            if self.prefers_oldest { in_prefill.next() } else { in_prefill.min_by_key(pending) };
        chosen.retain(|at| pending(at) == 1 || Some(*at) == prompt);
        self.prefers_oldest ^= prompt.is_some();
        if let Some(at) = prompt {
            self.share_prefix(at);
        }
        chosen
    }

    /// Requests that come together often begin alike, so one may copy the prefix that another has prefilled.
    fn share_prefix(&mut self, index: usize) {
        let own = &self.requests[index];
        let others = self.requests.iter().map(|other| &other.sequence);
        let prompt = &own.job.decoder.tokens;
        if let Some(further) = self.prefixes.fork(&self.network, others, prompt, own.sequence.len())
        {
            self.requests[index].sequence = further;
        }
    }

    /// One pass. Returns for each chosen request the logits after its last token, if it has come to that,
    /// and after each token of its draft.
    fn forward(&mut self, chosen: &[usize]) -> Result<Vec<Vec<Vec<f32>>>, Error> {
        // Drafts use only the arithmetic that a pass has to spare.
        let is_decoding = chosen.iter().all(|&at| self.requests[at].pending_tokens() == 1);
        let has_room = is_decoding && self.limits.drafts && self.network.takes_drafts();
        let most = if has_room { ((MAX_DRAFT + 1) / chosen.len()).saturating_sub(1) } else { 0 };
        let mut chunks = Vec::new();
        for (_, request) in
            self.requests.iter_mut().enumerate().filter(|(at, _)| chosen.contains(at))
        {
            let decoder = &request.job.decoder;
            let draft = draft(&decoder.tokens, most.min(decoder.room().saturating_sub(1)));
            chunks.push(request.sequence.next_chunk(&self.network, &decoder.tokens, draft)?);
        }
        let wanted: Vec<_> =
            chunks.iter().map(|it| usize::from(it.wants_logits) + it.drafted).collect();
        let mut logits = self.network.forward(chunks)?.into_iter();
        let mut next =
            || logits.next().expect("a pass gives logits for each chunk that wants them");
        Ok(wanted.into_iter().map(|count| (0..count).map(|_| next()).collect()).collect())
    }

    /// Gives a request's decoder its logits, for as long as it picks the tokens that were drafted.
    fn decode(&mut self, index: usize, all_logits: Vec<Vec<f32>>) {
        for logits in all_logits {
            let Request { job, sequence, .. } = &mut self.requests[index];
            let position = job.decoder.tokens.len();
            let step = isolate(|| job.decoder.step(logits));
            let is_last = !step.as_ref().is_ok_and(|step| step.outcome.is_none());
            let is_drafted = !is_last && sequence.token(position) == job.decoder.tokens.last();
            if !is_drafted && sequence.len() > position {
                sequence.rewind(&self.network, position);
            }
            match step {
                last if is_last => self.retire(index).send(last),
                Ok(step) if step.deltas.is_empty() => {}
                step => job.send(step),
            }
            if !is_drafted {
                break;
            }
        }
    }

    /// Ends a request, and keeps its KV cache for later ones.
    fn retire(&mut self, index: usize) -> Job {
        let Request { job, sequence, .. } = self.requests.remove(index);
        self.prefixes.keep(&self.network, sequence);
        job
    }
}

impl<N: Network> Batcher for Batch<N> {
    fn admit(&mut self, queue: &mut VecDeque<Job>) {
        while let Some(index) = self.requests.iter().position(|request| request.job.is_abandoned())
        {
            self.retire(index);
        }
        while let Some(job) = queue.pop_front_if(|job| {
            let fits = self.tokens() + job.decoder.tokens.len() <= self.limits.tokens;
            self.requests.is_empty() || (self.requests.len() < self.limits.requests && fits)
        }) {
            match self.prefixes.resume(
                &self.network,
                &job.decoder.tokens,
                job.decoder.is_repeatable,
            ) {
                Ok(sequence) => self.requests.push(Request { job, sequence, is_alone: false }),
                Err(error) => job.send(Err(error)),
            }
        }
    }

    fn step(&mut self, has_waiting: bool) -> bool {
        let chosen = self.choose(has_waiting);
        if chosen.is_empty() {
            return false;
        }
        let logits = match isolate(|| self.forward(&chosen)) {
            Ok(logits) => logits,
            Err(error) => {
                // Their caches may be half written. Each of several starts over in passes of its
                // own, so that only the one that is at fault fails.
                for &index in chosen.iter().rev() {
                    let Request { job, .. } = self.requests.remove(index);
                    match self.prefixes.resume(&self.network, &job.decoder.tokens, true) {
                        Ok(sequence) if chosen.len() > 1 => {
                            self.requests.insert(index, Request { job, sequence, is_alone: true });
                        }
                        Ok(_) | Err(_) => job.send(Err(error.repeated())),
                    }
                }
                return true;
            }
        };
        // From the last, so that an end leaves the other indices as they are.
        for (index, logits) in chosen.into_iter().zip(logits).rev() {
            self.decode(index, logits);
        }
        true
    }

    fn admit_round(&mut self, round: Round) {
        self.prober.admit(round);
    }

    fn step_rounds(&mut self) -> bool {
        self.prober.step(&mut self.network, &mut self.prefixes)
    }

    fn clear(&mut self) {
        self.prober = Prober::new();
        self.requests.clear();
        self.prefixes = PrefixCache::new(self.limits.idle_bytes);
    }
}
