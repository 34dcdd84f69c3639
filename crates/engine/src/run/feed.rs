//! A provider at work, seen as a series of pieces that ends in a completion or a failure.

use std::sync::Arc;
use std::time::Duration;

use nearside_contracts::{ErrorClass, ProviderVoice, SpeechOutput};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use super::Run;
use super::attempt::{Blame, Failure};
use super::budget::Budget;
use super::execution::{self, Execution, Pieces};
use crate::controls::Controls;
use crate::error::Error;
use crate::health::Scope;
use crate::keys::Keys;
use crate::provider::{Attempt, Completion, Piece};
use crate::registry::Registered;
use crate::words;

#[expect(
    clippy::large_enum_variant,
    reason = "it is never stored, and a box would cost each run an allocation"
)]
pub(super) enum Next {
    Piece(Piece),
    Done(Completion),
}

pub(super) struct Feed {
    pieces: Pieces,
    keys: Keys,
    pub(super) controls: Controls,
    own_limit: Option<Duration>,
    started: Instant,
    /// When the provider's first piece arrived.
    pub(super) first_piece: Option<Instant>,
}

impl Feed {
    /// `lookahead` is how many pieces the provider may make before the first has been taken.
    pub(super) fn start(
        run: &Run,
        provider: &Arc<Registered>,
        voice: Option<ProviderVoice>,
        keys: Keys,
        controls: Controls,
        lookahead: usize,
    ) -> (Self, Execution) {
        let (sender, pieces) = mpsc::channel(lookahead);
        let attempt = Attempt {
            request: Arc::clone(&run.request),
            voice,
            keys: keys.clone(),
            controls: controls.clone(),
            deadline: run.budget.deadline(),
            pieces: sender,
        };
        let (own_limit, started) = (provider.timeout, Instant::now());
        let (execution, pieces) = execution::start(&run.shared.tasks, provider, attempt, pieces);
        (Self { pieces, keys, controls, own_limit, started, first_piece: None }, execution)
    }

    /// How long the provider took over its first piece.
    pub(super) fn wait(&self) -> Option<Duration> {
        self.first_piece.map(|at| at - self.started)
    }

    pub(super) async fn next(&mut self, budget: Budget) -> Result<Next, Failure> {
        let overrun = |error| Failure { error, blame: Blame::Provider(Scope::Deadline) };
        let Some(limit) = self.own_limit.filter(|_| self.first_piece.is_none()) else {
            return budget.bound(self.receive()).await.map_err(overrun)?;
        };
        let left = limit.saturating_sub(self.started.elapsed());
        budget.bound(timeout(left, self.receive())).await.map_err(overrun)?.map_err(|_| {
            let message = format!("no output came within its limit of {} ms", limit.as_millis());
            let error = Error::new(ErrorClass::Timeout, message);
            Failure { error, blame: Blame::Provider(Scope::Provider) }
        })?
    }

    async fn receive(&mut self) -> Result<Next, Failure> {
        while let Some(piece) = self.pieces.next().await {
            let is_empty = matches!(&piece, Piece::Snapshot(text) if text.is_empty());
            if !is_empty || self.first_piece.is_some() {
                self.first_piece.get_or_insert_with(Instant::now);
                return Ok(Next::Piece(piece));
            }
        }
        match self.pieces.result().await {
            Ok(mut completion) => {
                completion.model =
                    completion.model.map(|model| words::non_empty(self.redact(&model)));
                for warning in &mut completion.warnings {
                    warning.message = self.redact(&warning.message);
                }
                Ok(Next::Done(completion))
            }
            Err(error) => {
                let blame =
                    error.scope(!self.keys.is_empty()).map_or(Blame::Nobody, Blame::Provider);
                Err(Failure { error: error.redacted(|text| self.redact(text)).into_error(), blame })
            }
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        self.keys.redact(text)
    }

    /// What spoke and how: as the provider says, or else as routing planned.
    pub(super) fn spoken(
        &self,
        completion: &mut Completion,
        planned: SpeechOutput,
    ) -> SpeechOutput {
        let mut spoken = completion.speech.take().unwrap_or(planned);
        spoken.controls = spoken.controls.or_else(|| self.controls.report());
        spoken
    }
}
