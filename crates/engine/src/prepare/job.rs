//! Getting one provider ready for one target, and reporting its progress.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use nearside_contracts::{Fraction, NonEmptyString, PreparationProgress, ProviderReadiness};

use crate::error::Error;
use crate::outbox::Outbox;
use crate::provider::{Download, ProviderError, Stage, Target};
use crate::routing::ProviderState;
use crate::shared::Shared;
use crate::strings;

/// A download is reported in this many steps, or once a mebibyte if its size is unknown.
const STEPS: u64 = 200;
const UNSIZED_STEP: u64 = 1 << 20;

pub(super) struct Job<'a> {
    pub(super) state: &'a ProviderState,
    pub(super) target: Target,
    /// The request's word on downloading, which overrides the provider's setting.
    pub(super) allow_download: Option<bool>,
}

pub(super) enum Outcome {
    AlreadyReady,
    Prepared,
    Skipped(String),
    Failed(ProviderError),
}

impl Job<'_> {
    /// Fails only if the engine is closed meanwhile.
    pub(super) async fn run(&self, shared: &Shared, outbox: &mut Outbox) -> Result<Outcome, Error> {
        if !self.can_prepare() || self.readiness() == ProviderReadiness::Ready {
            return Ok(Outcome::AlreadyReady);
        }
        self.prepare(shared, outbox).await
    }

    /// Like `run`, but the provider first checks its files, and repairs those that are damaged.
    pub(super) async fn verify_and_run(
        &self,
        shared: &Shared,
        outbox: &mut Outbox,
    ) -> Result<Outcome, Error> {
        let verified = unless_panicked(async {
            if self.can_prepare() {
                self.state.provider.provider.verify(&self.target).await
            } else {
                Ok(())
            }
        });
        let Err(damage) = verified.await.flatten() else { return self.run(shared, outbox).await };
        let damage = damage.to_string();
        Ok(match self.prepare(shared, outbox).await? {
            Outcome::Skipped(obstacle) => {
                let message = format!("{}. {obstacle}", damage.trim_end_matches('.'));
                Outcome::Failed(ProviderError::unavailable(message))
            }
            outcome @ (Outcome::AlreadyReady | Outcome::Prepared | Outcome::Failed(_)) => outcome,
        })
    }

    fn can_prepare(&self) -> bool {
        self.state.offer(&self.target.task).is_some_and(|offer| offer.can_prepare())
    }

    pub(super) fn readiness(&self) -> ProviderReadiness {
        self.state.readiness(&self.target.task, self.target.voice.as_ref())
    }

    async fn prepare(&self, shared: &Shared, outbox: &mut Outbox) -> Result<Outcome, Error> {
        let (provider, target) = (&self.state.provider, &self.target);
        let (download, obstacle) = match self.download().await {
            Ok(download) => (download, self.obstacle(shared)),
            Err(error) => return Ok(Outcome::Failed(error)),
        };
        if let (Some(download), Some(obstacle)) = (&download, obstacle) {
            let (id, source) = (provider.id(), &download.source);
            return Ok(Outcome::Skipped(format!("{id} has to download {source}, and {obstacle}.")));
        }

        let first_stage = match &download {
            Some(download) => {
                Stage::Downloading { completed: 0, total: download.bytes, is_waiting: false }
            }
            None => Stage::Working,
        };
        let (mut result, mut stages) = shared.preparations.join(
            &shared.tasks,
            provider,
            target,
            obstacle.is_none(),
            first_stage,
        );
        let mut reported = None;
        loop {
            let stage = *stages.borrow_and_update();
            if reported.replace(step(stage)) != Some(step(stage)) {
                outbox.progress(self.progress(stage, download.as_ref())).await;
            }
            tokio::select! {
                biased;
                () = shared.closing.cancelled() => return Err(Error::closed()),
                Ok(()) = stages.changed() => {}
                result = &mut result => {
                    return Ok(result.map_or_else(Outcome::Failed, |()| Outcome::Prepared));
                }
            }
        }
    }

    /// Whether the provider has something to fetch, and may.
    pub(super) async fn would_download(&self, shared: &Shared) -> bool {
        self.obstacle(shared).is_none() && matches!(self.download().await, Ok(Some(_)))
    }

    async fn download(&self) -> Result<Option<Download>, ProviderError> {
        unless_panicked(async { self.state.provider.provider.download(&self.target).await }).await
    }

    /// What forbids downloading.
    fn obstacle(&self, shared: &Shared) -> Option<&'static str> {
        if !shared.host.is_online() {
            Some("the host is offline")
        } else if !self.allow_download.unwrap_or(self.state.provider.auto_download) {
            Some("downloading is not allowed (see `allowDownload` and `auto_download`)")
        } else {
            None
        }
    }

    fn progress(&self, stage: Stage, download: Option<&Download>) -> PreparationProgress {
        let mut progress =
            PreparationProgress::new(self.state.provider.id().clone(), self.target.task.clone());
        if let Stage::Downloading { completed, total, is_waiting } = stage {
            progress.waiting = is_waiting.then_some(true);
            let text = |text: String| NonEmptyString::new(text).ok();
            progress.source = download.and_then(|download| text(download.source.clone()));
            progress.location =
                download.and_then(|files| text(files.location.display().to_string()));
            progress.completed_bytes = Some(completed);
            progress.total_bytes = total;
            progress.fraction_completed =
                total.map(|total| Fraction::saturating(completed as f64 / total.max(1) as f64));
        }
        progress
    }
}

async fn unless_panicked<T>(call: impl Future<Output = T>) -> Result<T, ProviderError> {
    let panicked =
        |panic: Box<_>| ProviderError::internal(strings::panicked("the provider", &*panic));
    AssertUnwindSafe(call).catch_unwind().await.map_err(panicked)
}

/// Stages with the same step are not worth an event each.
fn step(stage: Stage) -> Option<(u64, Option<u64>, bool)> {
    let Stage::Downloading { completed, total, is_waiting } = stage else { return None };
    let step = match total {
        Some(total) => completed.saturating_mul(STEPS) / total.max(1),
        None => completed / UNSIZED_STEP,
    };
    Some((step, total, is_waiting))
}
