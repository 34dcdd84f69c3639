//! The asking side of [probes](super::probe).

use std::sync::{Arc, mpsc};

use nearside_transformer::Token;

use super::probe::{Branches, Round};
use super::scheduler::Scheduler;
use crate::cancel::Cancel;
use crate::chat::Chat;
use crate::error::Error;
use crate::lexicon::Lexicon;

/// One request's use of a model. Its methods block.
pub(crate) struct Session {
    pub(crate) chat: Arc<Chat>,
    pub(crate) lexicon: Arc<Lexicon>,
    pub(crate) cancel: Cancel,
    scheduler: Arc<Scheduler>,
    branches: Option<Branches>,
}

impl Session {
    pub(super) fn new(
        chat: Arc<Chat>,
        lexicon: Arc<Lexicon>,
        scheduler: Arc<Scheduler>,
        cancel: Cancel,
    ) -> Self {
        Self { chat, lexicon, cancel, scheduler, branches: None }
    }

    /// Reads a beginning that other sessions are likely to have too, and keeps it for them.
    pub(crate) fn share(&mut self, tokens: &[Token]) -> Result<(), Error> {
        self.branches = None;
        self.round(vec![tokens.to_vec()], true).map(drop)
    }

    /// The logits of the token that follows each probe. What they have in common beyond the last
    /// round is computed for each, so a long beginning should be a round of its own.
    pub(crate) fn logits(&mut self, probes: Vec<Vec<Token>>) -> Result<Vec<Vec<f32>>, Error> {
        self.round(probes, false)
    }

    fn round(&mut self, probes: Vec<Vec<Token>>, is_shared: bool) -> Result<Vec<Vec<f32>>, Error> {
        if let Some(long) = probes.iter().find(|probe| probe.len() >= self.chat.window) {
            return Err(self.chat.too_long(&long.len().to_string()));
        }
        let (reply, replied) = mpsc::channel();
        let (branches, cancel) = (self.branches.take(), self.cancel.clone());
        self.scheduler.probe(Round { probes, branches, is_shared, cancel, reply })?;
        let replied = replied.recv();
        self.cancel.check()?;
        let (logits, branches) =
            replied.map_err(|_| Error::failed("a forward pass panicked"))??;
        self.branches = Some(branches);
        Ok(logits)
    }
}
