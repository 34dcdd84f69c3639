//! Validating a request within its time limit, and without holding up the runtime.

use std::sync::Arc;

use nearside_contracts::TaskRequest;

use crate::attempt::Budget;
use crate::cancel::{CancelOnDrop, Cancellation};
use crate::error::Error;
use crate::kind::Admitted;
use crate::shared::Shared;
use crate::submission::Submission;
use crate::tasks;

/// The request's time limit, from now.
pub(super) fn budget(shared: &Shared, request: &TaskRequest) -> Budget {
    let limit = request.constraints().and_then(|it| it.timeout_ms).or(shared.defaults.timeout_ms);
    Budget::new(limit.into_iter().chain(shared.floor.timeout_ms).min())
}

/// Validation that may take long gets a thread, which stops soon after this future is dropped.
pub(crate) async fn admit(
    shared: &Arc<Shared>,
    submission: Submission,
    budget: Budget,
) -> Result<Admitted, Error> {
    let id = submission.request.request_id().cloned();
    let admitted = async {
        shared.ensure_open()?;
        if !tasks::is_slow_to_validate(&submission.request) {
            return tasks::admit(submission, shared, Cancellation::new());
        }
        let on_drop = CancelOnDrop::default();
        let (engine, cancellation) = (Arc::clone(shared), on_drop.0.clone());
        let admit = move || tasks::admit(submission, &engine, cancellation);
        budget.bound(shared.blocking(admit)).await??
    };
    admitted.await.map_err(|error| error.with_run(id.as_ref()))
}
