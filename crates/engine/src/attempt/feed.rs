//! A provider at work, seen as a series of pieces that ends in a completion or a failure.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use nearside_contracts::{ErrorClass, ProviderVoice, RunWarning};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};
use tokio_util::task::TaskTracker;

use super::budget::Budget;
use super::execution::{self, Execution, Pieces};
use super::failure::{Effect, Failure};
use crate::controls::Controls;
use crate::error::Error;
use crate::health::FailureScope;
use crate::keys::Keys;
use crate::provider::{AnyPiece, Attempt, Completion};
use crate::registry::Registered;
use crate::strings;

pub(crate) struct Feed {
    pieces: Pieces,
    warnings: Arc<Mutex<Vec<RunWarning>>>,
    pub(crate) keys: Keys,
    pub(crate) controls: Controls,
    pub(crate) voice: Option<ProviderVoice>,
    /// The provider's own limit on the wait for its first output.
    pub(super) own_limit: Option<Duration>,
    pub(crate) started: Instant,
    pub(crate) first_output: Option<Instant>,
    /// `Some` once the provider has returned.
    pub(crate) completion: Option<Completion>,
}

impl Feed {
    /// Starts the provider. `pieces` is the other end of the attempt's channel.
    pub(crate) fn start(
        tasks: &TaskTracker,
        provider: &Arc<Registered>,
        attempt: Attempt,
        pieces: mpsc::Receiver<AnyPiece>,
    ) -> (Self, Execution) {
        let (keys, controls) = (attempt.keys.clone(), attempt.controls.clone());
        let (voice, own_limit, started) = (attempt.voice.clone(), provider.timeout, Instant::now());
        let warnings = Arc::clone(&attempt.warnings);
        let (execution, pieces) = execution::start(tasks, provider, attempt, pieces);
        let (first_output, completion) = (None, None);
        let feed = Self {
            pieces,
            warnings,
            keys,
            controls,
            voice,
            own_limit,
            started,
            first_output,
            completion,
        };
        (feed, execution)
    }

    /// The next piece, within both time limits. `None` once the output is complete.
    pub(super) async fn next(&mut self, budget: Budget) -> Result<Option<AnyPiece>, Failure> {
        if let Some(completion) = &mut self.completion {
            return Ok(completion.last_pieces.pop_front());
        }
        let overrun = |error| Failure { error, effect: Effect::Unhealthy(FailureScope::Deadline) };
        let Some(limit) = self.own_limit.filter(|_| self.first_output.is_none()) else {
            return budget.bound(self.receive()).await.map_err(overrun)?;
        };
        let left = limit.saturating_sub(self.started.elapsed());
        budget.bound(timeout(left, self.receive())).await.map_err(overrun)?.map_err(|_| {
            let limit = limit.as_millis();
            let message = format!("no output came within the provider's limit of {limit} ms");
            let error = Error::new(ErrorClass::Timeout, message);
            Failure { error, effect: Effect::Unhealthy(FailureScope::Provider) }
        })?
    }

    /// Those that the provider has given so far, outside its completion.
    pub(super) fn warnings(&self) -> Vec<RunWarning> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn receive(&mut self) -> Result<Option<AnyPiece>, Failure> {
        if let Some(piece) = self.pieces.next().await {
            return Ok(Some(piece));
        }
        let keys = &self.keys;
        let mut completion = self.pieces.result().await.map_err(|error| {
            let effect = error.scope(!keys.is_empty()).map_or(Effect::FallBack, Effect::Unhealthy);
            Failure { error: error.redacted(|text| keys.redact(text)).into_error(), effect }
        })?;
        completion.model = completion.model.map(|model| strings::non_empty(keys.redact(&model)));
        for warning in &mut completion.warnings {
            warning.message = keys.redact(&warning.message);
        }
        completion.warnings.splice(..0, self.warnings());
        Ok(self.completion.insert(completion).last_pieces.pop_front())
    }
}
