//! Generates an answer, a step at a time.
//!
//! Each step reads one slice of the prompt or one token, on a blocking thread. The future starts
//! the next, so dropping it stops the work within a step.

mod decoder;
mod prefix;
mod sampler;
mod stop;
#[cfg(test)]
mod tests;
mod text;
mod turn;

use std::sync::{Arc, Mutex};

use tokio::sync::{Semaphore, mpsc};

use self::decoder::Decoder;
use self::prefix::Session;
use self::turn::Turn;
use crate::backend::Network;
use crate::chat::{Chat, Message};
use crate::error::{Error, unblock};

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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) finish: Finish,
    pub(crate) prompt_tokens: usize,
    pub(crate) answer_tokens: usize,
}

/// A model in memory.
pub(crate) struct Generator {
    chat: Chat,
    session: Mutex<Session>,
}

impl Generator {
    pub(crate) fn new(chat: Chat, network: Box<dyn Network>) -> Self {
        Self { chat, session: Mutex::new(Session::new(network)) }
    }

    /// Hands the answer to `emit` in deltas, none of them empty.
    ///
    /// Decoding waits for a slow `emit`, unless another generation is waiting for it: then it runs on,
    /// into a queue that the context window bounds.
    pub(crate) async fn generate<F: Future<Output = ()>>(
        self: Arc<Self>,
        messages: Vec<Message>,
        options: Options,
        mut emit: impl FnMut(String) -> F,
    ) -> Result<Outcome, Error> {
        let mut decoder = unblock(move || Decoder::new(self, &messages, options)).await?;
        let lead = &Semaphore::new(LEAD);
        let (queue, mut deltas) = mpsc::unbounded_channel();
        let decode = async move {
            let mut turn = Turn::take().await;
            loop {
                let step;
                // The turn travels with the step, and so outlasts a future that is dropped meanwhile.
                (step, decoder, turn) =
                    unblock(move || Ok((decoder.step()?, decoder, turn))).await?;
                let permit = tokio::select! {
                    biased;
                    permit = lead.acquire() => permit.ok(),
                    () = Turn::wanted() => None,
                };
                if !step.text.is_empty() {
                    queue.send((step.text, permit)).map_err(Error::failed)?;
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
