//! Generates answers, several at a time.
//!
//! ```text
//! request's task                       the model's thread
//!
//! Decoder::new ──▶ Scheduler's queue ──▶ Batch: prefill a chunk, decode a token of each ─╮
//!     emit ◀────── deltas ◀───────────── Decoder: logits in, a token and its text out  ◀─╯
//! ```
//!
//! A request has its prompt and its grammar made on a thread of its own, and then only reads its
//! deltas. Dropping its future stops that thread, or closes their channel, which the batch sees before
//! its next step.

mod accents;
mod answer;
mod batch;
mod decoder;
mod draft;
mod logprobs;
mod opener;
mod output;
mod prefix;
mod probe;
mod repetition;
mod retry;
mod sampler;
mod scheduler;
mod session;
#[cfg(test)]
mod tests;
mod text;

use std::sync::{Arc, OnceLock};

use nearside_transformer::Sampling;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::batch::Batch;
pub(crate) use self::batch::BatchLimits;
use self::decoder::Decoder;
pub(crate) use self::output::{Delta, Finish, Outcome};
use self::retry::Retries;
pub(crate) use self::sampler::Options;
use self::scheduler::Scheduler;
pub(crate) use self::session::Session;
use crate::backend::Network;
use crate::cancel::Cancel;
use crate::chat::Chat;
use crate::conversation::Conversation;
use crate::error::{Error, unblock};
use crate::grammar::{Compiler, Violation};
use crate::lexicon::Lexicon;

/// A model in memory.
pub(crate) struct Generator {
    pub(crate) chat: Arc<Chat>,
    /// Whether the model is too small to be trusted with several calls in one answer.
    pub(crate) is_small: bool,
    sampling: Sampling,
    /// Made for the first request that needs a grammar.
    compiler: OnceLock<Compiler>,
    /// No more requests are prepared at once than may generate at once.
    preparing: Arc<Semaphore>,
    /// Made for the first session.
    lexicon: OnceLock<Arc<Lexicon>>,
    /// As many sessions probe at once as can share a forward pass.
    probing: Arc<Semaphore>,
    scheduler: Arc<Scheduler>,
}

/// All that a generation needs.
#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) conversation: Conversation,
    pub(crate) options: Options,
    /// The request's place among those that run or wait. It is free once no thread works for it.
    pub(crate) _permit: Option<Arc<OwnedSemaphorePermit>>,
}

impl Generator {
    pub(crate) fn new(
        chat: Chat,
        sampling: Sampling,
        network: impl Network,
        limits: BatchLimits,
    ) -> Self {
        let sessions = if network.is_batch_invariant() { limits.requests } else { 1 };
        Self {
            lexicon: OnceLock::new(),
            probing: Arc::new(Semaphore::new(sessions.min(Semaphore::MAX_PERMITS))),
            chat: Arc::new(chat),
            is_small: false,
            sampling,
            compiler: OnceLock::new(),
            preparing: Arc::new(Semaphore::new(limits.requests.min(Semaphore::MAX_PERMITS))),
            scheduler: Arc::new(Scheduler::new(Batch::new(network, limits))),
        }
    }

    /// Hands the answer to `emit` in deltas. While nothing stands in the way of another try, an answer
    /// is first shown to `check`, with its JSON, and a misfit is put to the model.
    ///
    /// Decoding waits for a slow `emit`, unless another request is waiting for its slot: then it runs
    /// on, into a queue that the context window bounds.
    pub(crate) async fn generate<F: Future<Output = ()>>(
        self: Arc<Self>,
        request: Request,
        mut emit: impl FnMut(Delta) -> F,
        check: impl Fn(&str, &Outcome) -> Result<(), String>,
    ) -> Result<Outcome, Error> {
        let (mut request, mut retries) = (Arc::new(request), Retries::default());
        let (mut prompt_tokens, mut has_shown_json) = (None, false);
        loop {
            let decoder =
                Arc::clone(&self).prepare(Arc::clone(&request), retries.resumed()).await?;
            let mut updates = Arc::clone(&self.scheduler).submit(decoder)?;
            let mut outcome = loop {
                let update = updates.next().await?;
                for delta in update.deltas {
                    has_shown_json |=
                        request.conversation.is_constrained() && matches!(delta, Delta::Text(_));
                    emit(delta).await;
                }
                if let Some(outcome) = update.outcome {
                    break outcome;
                }
            };
            outcome.prompt_tokens = *prompt_tokens.get_or_insert(outcome.prompt_tokens);

            let conversation = &mut Arc::make_mut(&mut request).conversation;
            if let Some(violation) = outcome.violation.take() {
                retries.value(conversation, violation)?;
                continue;
            }
            let is_unchecked = !outcome.withheld.is_empty() || !outcome.calls.is_empty();
            if is_unchecked
                && outcome.finish == Finish::Stop
                && !has_shown_json
                && let Err(misfit) = check(&outcome.withheld, &outcome)
                && retries.answer(conversation, &outcome, &misfit)
            {
                continue;
            }
            if !outcome.logprobs.is_empty() {
                emit(Delta::Logprobs(std::mem::take(&mut outcome.logprobs))).await;
            }
            if !outcome.withheld.is_empty() {
                emit(Delta::Text(std::mem::take(&mut outcome.withheld))).await;
            }
            return Ok(outcome);
        }
    }

    /// The tokens of the conversation's prompt. One that does not fit the window is an error.
    pub(crate) async fn count(&self, conversation: Conversation) -> Result<usize, Error> {
        let slot = Arc::clone(&self.preparing).acquire_owned().await.expect("it is never closed");
        let ((cancel, _guard), chat) = (Cancel::new(), Arc::clone(&self.chat));
        unblock(move || {
            let _slot = slot;
            Ok(chat.prompt(&conversation, &cancel)?.tokens.len())
        })
        .await
    }

    /// Does `work` with a session, off the async threads. If the future is dropped, its next round fails.
    pub(crate) async fn probe<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Session) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let slot = Arc::clone(&self.probing).acquire_owned().await.expect("it is never closed");
        let ((cancel, _guard), generator) = (Cancel::new(), Arc::clone(self));
        unblock(move || {
            let (_slot, Self { chat, scheduler, lexicon, .. }) = (slot, &*generator);
            let lexicon = lexicon.get_or_init(|| Arc::new(Lexicon::new(&chat.vocabulary)));
            work(&mut Session::new(
                Arc::clone(chat),
                Arc::clone(lexicon),
                Arc::clone(scheduler),
                cancel,
            ))
        })
        .await
    }

    /// Makes the decoder off the async threads. If the future is dropped, that work stops soon.
    async fn prepare(
        self: Arc<Self>,
        request: Arc<Request>,
        resumed: Option<Violation>,
    ) -> Result<Decoder, Error> {
        let slot = Arc::clone(&self.preparing).acquire_owned().await.expect("it is never closed");
        let (cancel, _guard) = Cancel::new();
        unblock(move || {
            let _slot = slot;
            self.decoder(&request, resumed.as_ref(), &cancel)
        })
        .await
    }

    fn decoder(
        &self,
        request: &Request,
        resumed: Option<&Violation>,
        cancel: &Cancel,
    ) -> Result<Decoder, Error> {
        let (chat, Request { conversation, options, .. }) = (&self.chat, request);
        // The prompt has the schemas, so one that fits the window bounds the work on their grammars.
        let prompt = chat.prompt(conversation, cancel)?;
        let guide = (conversation.is_constrained() || !conversation.tools.is_empty()).then(|| {
            let compiler = self.compiler.get_or_init(|| Compiler::new(&chat.vocabulary));
            compiler.guide(conversation, chat.dialect.format, cancel)
        });
        Decoder::new(
            chat,
            &self.sampling,
            conversation,
            options,
            prompt,
            guide.transpose()?,
            resumed,
        )
    }
}
