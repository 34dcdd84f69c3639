//! One request's way from routing to its end. `run` and `stream` differ only in their outbox.

mod admission;
mod attempt;
mod departure;
mod escalation;
mod fallback;
mod outcome;
mod state;

use std::sync::Arc;

use nearside_contracts::TaskResult;
use tokio::sync::oneshot;

pub(crate) use self::admission::admit;
use self::state::Run;
use crate::cancel::Cancellation;
use crate::error::Error;
use crate::host::AudioOutput;

use crate::outbox::Outbox;
use crate::prepare::Downloads;
use crate::shared::{Shared, run_id};
use crate::stream::EventStream;
use crate::submission::Submission;

pub(crate) async fn whole(
    shared: &Arc<Shared>,
    downloads: Downloads,
    submission: Submission,
    cancellation: Cancellation,
) -> Result<TaskResult, Error> {
    let budget = admission::budget(shared, &submission.request);
    let admitted = tokio::select! {
        biased;
        admitted = admit(shared, submission, budget) => admitted?,
        reason = cancellation.cancelled() => return Err(Error::cancelled(&reason)),
    };
    let outbox = Outbox::muted(run_id(admitted.request.request_id()));
    let mut run = Run::new(shared, downloads, admitted, budget, outbox, None);
    let (sender, receiver) = oneshot::channel();
    shared.spawn(async move {
        let outcome = run.drive(&cancellation).await;
        let _ = sender.send(outcome.into_result(&run));
    })?;
    let (result, guard) = receiver.await.map_err(|_| Error::closed())??;
    if let Some(guard) = guard {
        guard.keep();
    }
    Ok(result)
}

pub(crate) async fn streamed(
    shared: &Arc<Shared>,
    downloads: Downloads,
    submission: Submission,
    audio_output: Option<Arc<dyn AudioOutput>>,
) -> Result<EventStream, Error> {
    let budget = admission::budget(shared, &submission.request);
    let admitted = admit(shared, submission, budget).await?;
    let (outbox, opening) = Outbox::streaming(run_id(admitted.request.request_id()));
    let mut run = Run::new(shared, downloads, admitted, budget, outbox, audio_output);
    let cancellation = opening.cancellation();
    shared.spawn(async move { run.drive(&cancellation).await.send(run) })?;
    opening.wait().await
}
