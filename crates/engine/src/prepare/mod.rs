//! Getting providers ready: all that a `PrepareRequest` covers, or the best one for a request.

mod best;
mod job;
mod report;

use std::sync::Arc;

use nearside_contracts::{
    CancelledOutcome, CompletedOutcome, ErrorOutcome, InteractionMode, NonEmptyString,
    PrepareRequest, RejectedProvider, RejectionCode,
};

pub(crate) use self::best::{Downloads, best, improve, improver};
use self::job::{Job, Outcome};
pub(crate) use self::report::Report;
use crate::error::Error;
use crate::kind::Admitted;
use crate::outbox::Outbox;
use crate::provider::Target;
use crate::routing::Routing;
use crate::shared::{Shared, Stop, run_id};
use crate::stream::EventStream;
use crate::tasks;

enum Scope {
    All(PrepareRequest),
    Best(Admitted),
}

pub(crate) async fn all(
    shared: &Arc<Shared>,
    request: PrepareRequest,
) -> Result<EventStream, Error> {
    start(shared, run_id(request.request_id.as_ref()), Scope::All(request)).await
}

pub(crate) async fn for_request(
    shared: &Arc<Shared>,
    admitted: Admitted,
) -> Result<EventStream, Error> {
    start(shared, run_id(admitted.request.request_id()), Scope::Best(admitted)).await
}

async fn start(
    shared: &Arc<Shared>,
    id: NonEmptyString,
    scope: Scope,
) -> Result<EventStream, Error> {
    let (mut outbox, opening) = Outbox::streaming(id.clone());
    let (engine, cancellation) = (Arc::clone(shared), opening.cancellation());
    shared.spawn(async move {
        let mut report = Report::default();
        let work = async {
            match &scope {
                Scope::All(request) => each(&engine, request, &mut outbox, &mut report).await,
                Scope::Best(request) => one(&engine, request, &mut outbox, &mut report).await,
            }
        };
        let outcome = match engine.supervise(&cancellation, true, work).await {
            Ok(()) => CompletedOutcome::from_output(id, report.into_output()).into(),
            Err(Stop::Cancelled(reason)) => CancelledOutcome::new(id)
                .with_reason(reason)
                .with_output(report.into_output())
                .into(),
            Err(Stop::Failed(error)) => {
                let error = error.with_run(Some(&id));
                if outbox.refuse(&error) {
                    return;
                }
                ErrorOutcome::new(id, error.to_outcome()).into()
            }
        };
        outbox.finish(outcome, None);
    })?;
    opening.wait().await
}

async fn one(
    shared: &Shared,
    request: &Admitted,
    outbox: &mut Outbox,
    report: &mut Report,
) -> Result<(), Error> {
    request.kind.check_host(&shared.host, None).await?;
    let routing = Routing::for_request(shared, request, InteractionMode::Run).await;
    best(shared, &routing, outbox, report).await?;
    if report.is_empty() { Err(Error::no_route(&routing.plan(), [])) } else { Ok(()) }
}

async fn each(
    shared: &Shared,
    request: &PrepareRequest,
    outbox: &mut Outbox,
    report: &mut Report,
) -> Result<(), Error> {
    // Every task is planned first, so that one which nobody serves is refused before any download.
    let mut planned = Vec::new();
    for task in kinds(shared, request) {
        let routing = Routing::check(shared, tasks::preparation(request, task), None).await;
        let plan = routing.plan();
        if request.tasks.is_some()
            && routing.providers.iter().all(|state| state.offer(task).is_none())
        {
            return Err(Error::no_route(&plan, []));
        }
        planned.push((task, routing, plan));
    }
    outbox.open(None);
    for (task, routing, plan) in planned {
        for candidate in plan.candidates {
            let state = routing.provider(&candidate.provider_id);
            let target = Target { task: task.clone(), voice: candidate.voice };
            let job = Job { state, target, allow_download: request.allow_download };
            report.add(
                &candidate.provider_id,
                &job.target,
                job.verify_and_run(shared, outbox).await?,
            );
        }
        for rejected in &plan.rejected_providers {
            if let Some(outcome) = passed_over(rejected) {
                report.add(
                    &rejected.provider_id,
                    &Target { task: task.clone(), voice: None },
                    outcome,
                );
            }
        }
    }
    Ok(())
}

/// The tasks that the request names, or else all that a provider serves, each once.
fn kinds<'a>(shared: &'a Shared, request: &'a PrepareRequest) -> Vec<&'a NonEmptyString> {
    let served = shared.providers.iter().flat_map(|provider| &provider.descriptor.tasks);
    let mut tasks: Vec<_> = match &request.tasks {
        Some(tasks) => tasks.iter().collect(),
        None => served.collect(),
    };
    let mut seen = std::collections::HashSet::new();
    tasks.retain(|task| seen.insert(task.as_str()));
    tasks
}

/// What to report of a provider that the plan rejected. `None` if the task is not its own.
fn passed_over(rejected: &RejectedProvider) -> Option<Outcome> {
    if rejected.reasons.iter().any(|reason| reason.code == RejectionCode::TaskNotSupported) {
        return None;
    }
    let obstacles =
        rejected.reasons.iter().filter(|r| r.code != RejectionCode::PrepareNotSupported);
    let obstacles: Vec<_> = obstacles.map(|reason| reason.message.as_str()).collect();
    Some(if obstacles.is_empty() {
        Outcome::AlreadyReady
    } else {
        Outcome::Skipped(obstacles.join(" "))
    })
}
