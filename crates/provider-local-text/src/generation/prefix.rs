//! Prefix reuse: a prompt that begins like the last one is read from where they part.
//!
//! Where a network's rounding depends on how tokens are grouped, reuse could change an answer. So
//! prompts are always sliced at the same positions, and a request that is meant to be repeatable
//! reuses only slices that were read as it would read them itself.

use nearside_transformer::Token;

use crate::backend::Network;
use crate::error::Error;

pub(super) struct Session {
    network: Box<dyn Network>,
    /// What the network has read.
    tokens: Vec<Token>,
    /// How many of them, from the start, were read in whole slices.
    regular: usize,
}

impl Session {
    pub(super) fn new(network: Box<dyn Network>) -> Self {
        Self { network, tokens: Vec::new(), regular: 0 }
    }

    /// Forgets whatever is of no use to `prompt`.
    pub(super) fn resume(&mut self, prompt: &[Token], repeatable: bool) {
        let slice = self.network.slice();
        let shared = self.tokens.iter().zip(prompt).take_while(|(old, new)| old == new).count();
        // The last token is read again, for its logits.
        let mut keep = shared.min(prompt.len().saturating_sub(1));
        if repeatable && !self.network.is_slice_invariant() {
            keep = keep.min(self.regular) / slice * slice;
        }
        let kept = self.network.rewind(keep);
        self.tokens.truncate(kept);
        self.regular = self.regular.min(kept / slice * slice);
    }

    /// Reads the next slice of `tokens`. After their last, it returns the logits of what follows.
    pub(super) fn advance(&mut self, tokens: &[Token]) -> Result<Option<Vec<f32>>, Error> {
        if self.network.expect(tokens.len())? {
            self.tokens.clear();
            self.regular = 0;
        }
        let (slice, start) = (self.network.slice(), self.tokens.len());
        let end = tokens.len().min((start / slice + 1) * slice);
        let predict = end == tokens.len();
        let logits = self.network.read(&tokens[start..end], start, predict)?;
        self.tokens.extend(&tokens[start..end]);
        if start == self.regular && end - start == slice {
            self.regular = end;
        }
        Ok(predict.then_some(logits))
    }
}
