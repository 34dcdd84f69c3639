//! Generates answers, several at a time.
//!
//! ```text
//! request's task                       the model's thread
//!
//! Decoder::new ──▶ Scheduler's queue ──▶ Batch: prefill a chunk, decode a token of each ─╮
//!     emit ◀────── deltas ◀───────────── Decoder: logits in, a token and its text out  ◀─╯
//! ```
//!
//! A request renders and tokenizes its prompt on a thread of its own, and then only reads its deltas.
//! Dropping its future closes their channel, which the batch sees before its next step.

mod answer;
mod batch;
mod decoder;
mod opener;
mod output;
mod prefix;
mod repetition;
mod sampler;
mod scheduler;
#[cfg(test)]
mod tests;
mod text;

use std::sync::{Arc, OnceLock};

use nearside_transformer::Sampling;

use self::batch::Batch;
pub(crate) use self::batch::BatchLimits;
use self::decoder::Decoder;
pub(crate) use self::output::{Delta, Finish, Outcome};
pub(crate) use self::sampler::Options;
use self::scheduler::Scheduler;
use crate::backend::Network;
use crate::chat::Chat;
use crate::conversation::Conversation;
use crate::error::{Error, unblock};
use crate::grammar::{Compiler, Guide};

/// A model in memory.
pub(crate) struct Generator {
    chat: Arc<Chat>,
    sampling: Sampling,
    /// Made for the first request that needs a grammar.
    compiler: OnceLock<Result<Compiler, String>>,
    scheduler: Arc<Scheduler>,
}

impl Generator {
    pub(crate) fn new(
        chat: Chat,
        sampling: Sampling,
        network: impl Network,
        limits: BatchLimits,
    ) -> Self {
        let scheduler = Arc::new(Scheduler::new(Batch::new(network, limits)));
        Self { chat: Arc::new(chat), sampling, compiler: OnceLock::new(), scheduler }
    }

    fn guide(&self, conversation: &Conversation) -> Result<Option<Guide>, Error> {
        if conversation.tools.is_empty() && !conversation.is_constrained() {
            return Ok(None);
        }
        let compiler = self.compiler.get_or_init(|| Compiler::new(&self.chat.vocabulary));
        let compiler = compiler.as_ref().map_err(Error::failed)?;
        compiler.guide(conversation, self.chat.dialect.format).map(Some)
    }

    fn decoder(&self, conversation: &Conversation, options: Options) -> Result<Decoder, Error> {
        Decoder::new(&self.chat, &self.sampling, self.guide(conversation)?, conversation, options)
    }

    /// Hands the answer to `emit` in deltas.
    ///
    /// Decoding waits for a slow `emit`, unless another request is waiting for its slot: then it runs
    /// on, into a queue that the context window bounds.
    pub(crate) async fn generate<F: Future<Output = ()>>(
        self: Arc<Self>,
        conversation: Conversation,
        options: Options,
        mut emit: impl FnMut(Delta) -> F,
    ) -> Result<Outcome, Error> {
        let scheduler = Arc::clone(&self.scheduler);
        let decoder = unblock(move || self.decoder(&conversation, options)).await?;
        let mut updates = scheduler.submit(decoder)?;
        loop {
            let update = updates.next().await?;
            if let Some(delta) = update.delta {
                emit(delta).await;
            }
            if let Some(outcome) = update.outcome {
                return Ok(outcome);
            }
        }
    }
}
