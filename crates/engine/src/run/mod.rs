//! One request's way from routing to its end. `run` and `stream` differ only in their outbox.

mod attempt;
mod fallback;
mod outcome;
mod state;

use std::sync::Arc;

use nearside_contracts::TaskResult;
use tokio::sync::oneshot;

use self::state::Run;
use crate::cancel::Cancellation;
use crate::error::Error;
use crate::host::AudioOutput;
use crate::kind::Admitted;
use crate::outbox::Outbox;
use crate::shared::{Shared, run_id};
use crate::stream::EventStream;

pub(crate) async fn whole(
    shared: &Arc<Shared>,
    admitted: Admitted,
    cancellation: Cancellation,
) -> Result<TaskResult, Error> {
    let outbox = Outbox::muted(run_id(admitted.request.request_id()));
    let mut run = Run::new(shared, admitted, outbox, None);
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
    admitted: Admitted,
    audio_output: Option<Arc<dyn AudioOutput>>,
) -> Result<EventStream, Error> {
    let (outbox, opening) = Outbox::streaming(run_id(admitted.request.request_id()));
    let mut run = Run::new(shared, admitted, outbox, audio_output);
    let cancellation = opening.cancellation();
    shared.spawn(async move { run.drive(&cancellation).await.send(run) })?;
    opening.wait().await
}
