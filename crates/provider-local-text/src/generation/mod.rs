//! Generates an answer, a step at a time.
//!
//! Each step reads one slice of the prompt or one token, on a blocking thread. That thread looks
//! for the reader after every step, so dropping the future stops the work within one.

mod answer;
mod decoder;
mod opener;
mod prefix;
mod repetition;
mod sampler;
#[cfg(test)]
mod tests;
mod text;
mod turn;

use std::sync::{Arc, Mutex, OnceLock};

use nearside_transformer::Sampling;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use self::decoder::{Decoder, Step};
use self::prefix::Session;
use self::turn::Turn;
use crate::backend::Network;
use crate::calls::WrittenCall;
use crate::chat::Chat;
use crate::conversation::Conversation;
use crate::error::{Error, unblock};
use crate::grammar::{Compiler, Guide};

/// How many deltas decoding may get ahead of its reader.
const LEAD: usize = 8;

#[derive(Debug, Clone, Default)]
pub(crate) struct Options {
    pub(crate) max_tokens: Option<usize>,
    pub(crate) temperature: Option<f64>,
    pub(crate) top_p: Option<f64>,
    pub(crate) seed: Option<u64>,
    pub(crate) stop: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finish {
    Stop,
    Length,
    /// It was ended because it kept repeating itself.
    Cycle,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Delta {
    /// Never empty.
    Text(String),
    /// The model has begun its tool calls.
    Calling,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) finish: Finish,
    pub(crate) calls: Vec<WrittenCall>,
    pub(crate) prompt_tokens: usize,
    pub(crate) answer_tokens: usize,
}

/// A model in memory.
pub(crate) struct Generator {
    chat: Chat,
    sampling: Sampling,
    /// Made for the first request that needs a grammar.
    compiler: OnceLock<Result<Compiler, String>>,
    session: Mutex<Session>,
}

impl Generator {
    pub(crate) fn new(chat: Chat, sampling: Sampling, network: Box<dyn Network>) -> Self {
        Self {
            chat,
            sampling,
            compiler: OnceLock::new(),
            session: Mutex::new(Session::new(network)),
        }
    }

    fn guide(&self, conversation: &Conversation) -> Result<Option<Guide>, Error> {
        if conversation.tools.is_empty() && !conversation.is_constrained() {
            return Ok(None);
        }
        let compiler = self.compiler.get_or_init(|| Compiler::new(&self.chat.vocabulary));
        let compiler = compiler.as_ref().map_err(Error::failed)?;
        compiler.guide(conversation, self.chat.dialect.format).map(Some)
    }

    /// Hands the answer to `emit` in deltas.
    ///
    /// Decoding waits for a slow `emit`, unless another generation is waiting for it: then it runs on,
    /// into a queue that the context window bounds.
    pub(crate) async fn generate<F: Future<Output = ()>>(
        self: Arc<Self>,
        conversation: Conversation,
        options: Options,
        mut emit: impl FnMut(Delta) -> F,
    ) -> Result<Outcome, Error> {
        let mut decoder = unblock(move || Decoder::new(self, &conversation, options)).await?;
        let lead = Arc::new(Semaphore::new(LEAD));
        let (queue, mut deltas) = mpsc::unbounded_channel();
        let decode = async move {
            let mut turn = Turn::take().await;
            loop {
                let step;
                let (room, reader) = (Arc::clone(&lead), queue.clone());
                // The turn travels with the work, and so outlasts a future that is dropped meanwhile.
                let work = move || Ok((run_ahead(&mut decoder, &room, &reader)?, decoder, turn));
                (step, decoder, turn) = unblock(work).await?;
                let permit = tokio::select! {
                    biased;
                    permit = Arc::clone(&lead).acquire_owned() => permit.ok(),
                    () = Turn::wanted() => None,
                };
                if let Some(delta) = step.delta {
                    queue.send((delta, permit)).map_err(Error::failed)?;
                }
                if let Some(outcome) = step.outcome {
                    return Ok(outcome);
                }
            }
        };
        let deliver = async {
            while let Some((delta, _permit)) = deltas.recv().await {
                emit(delta).await;
            }
        };
        tokio::join!(decode, deliver).0
    }
}

/// Takes steps for as long as the reader keeps up, and returns the first that it did not queue.
/// Changing threads between steps would leave the cores idle for a while at each token.
fn run_ahead(
    decoder: &mut Decoder,
    lead: &Arc<Semaphore>,
    queue: &mpsc::UnboundedSender<(Delta, Option<OwnedSemaphorePermit>)>,
) -> Result<Step, Error> {
    loop {
        let step = decoder.step()?;
        if step.outcome.is_some() || queue.is_closed() {
            return Ok(step);
        }
        if let Some(delta) = step.delta {
            let Ok(permit) = Arc::clone(lead).try_acquire_owned() else {
                return Ok(Step { delta: Some(delta), outcome: None });
            };
            queue.send((delta, Some(permit))).map_err(Error::failed)?;
        }
    }
}
