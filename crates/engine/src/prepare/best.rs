//! Preparing only the provider that a request would get if everything were ready.

use std::sync::Arc;

use nearside_contracts::{
    Locality, NonEmptyString, OptimizeFor, Privacy, ProviderReadiness, ProviderVoice,
    RouteCandidate,
};
use nearside_planner::locality;

use super::job::{Job, Outcome};
use super::report::Report;
use crate::error::Error;
use crate::outbox::Outbox;
use crate::provider::Target;
use crate::routing::{ProviderState, Routing, is_unprepared};
use crate::shared::{Shared, run_id};

/// Goes down the ranking until one provider is ready, or none is left.
pub(crate) async fn best(
    shared: &Shared,
    routing: &Routing,
    outbox: &mut Outbox,
    report: &mut Report,
) -> Result<(), Error> {
    let task = &routing.query.task.kind;
    // Each provider as it is, beside the state in which it is ranked.
    let mut contenders: Vec<(&ProviderState, ProviderState)> =
        routing.providers.iter().map(|state| (state, as_if_ready(state, task))).collect();
    loop {
        let views: Vec<_> = contenders.iter().map(|(_, ranked)| ranked.view()).collect();
        let Some(first) = routing.query.plan(&views).candidates.into_iter().next() else { break };
        let is_first = |(state, _): &(&ProviderState, ProviderState)| {
            *state.provider.id() == first.provider_id
        };
        let index = contenders.iter().position(is_first).expect("the plan is of the contenders");
        let (state, ranked) = contenders.swap_remove(index);

        let voice = first.voice.map(|voice| real_voice(state, &ranked, task, &voice));
        let was_unprepared = is_unprepared(state.readiness(task, voice.as_ref()));
        let job = Job { state, target: Target { task: task.clone(), voice }, allow_download: None };
        report.add(&first.provider_id, &job.target, job.run(shared, outbox).await?);
        if report.has_succeeded() {
            break;
        }
        if was_unprepared && ranked.capabilities != state.capabilities {
            // It may still have another voice that is here already.
            contenders.push((state, state.clone()));
        }
    }
    Ok(())
}

/// What a run that has a candidate does about the download of a better one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Downloads {
    Awaited,
    Background,
}

/// Makes the download that a plan with the candidate `first` would gain from, if there is one and it is
/// allowed. Returns whether the plan should be made again. If the download fails, the plan stands.
pub(crate) async fn improve(
    shared: &Arc<Shared>,
    routing: &Routing,
    first: &RouteCandidate,
    downloads: Downloads,
    outbox: &mut Outbox,
) -> Result<bool, Error> {
    let Some(job) = improvement(shared, routing, first).await else { return Ok(false) };
    if downloads == Downloads::Awaited {
        return Ok(matches!(Box::pin(job.run(shared, outbox)).await?, Outcome::Prepared));
    }
    if !shared.preparations.is_running(job.state.provider.id(), &job.target) {
        let (engine, state, target) = (Arc::clone(shared), job.state.clone(), job.target);
        shared.spawn(async move {
            let job = Job { state: &state, target, allow_download: None };
            if let Ok(Outcome::Failed(error)) =
                job.run(&engine, &mut Outbox::muted(run_id(None))).await
            {
                tracing::warn!(provider = %state.provider.id(), %error, "a download failed");
            }
        })?;
    }
    Ok(false)
}

/// The provider whose download [`improve`] would make.
pub(crate) async fn improver(
    shared: &Shared,
    routing: &Routing,
    first: &RouteCandidate,
) -> Option<NonEmptyString> {
    Some(improvement(shared, routing, first).await?.state.provider.id().clone())
}

/// Without this, a request that would rather stay on the device would leave it for as long as anybody
/// else can answer, which is for ever. A cold candidate has a download only if a file is damaged.
async fn improvement<'a>(
    shared: &Shared,
    routing: &'a Routing,
    first: &RouteCandidate,
) -> Option<Job<'a>> {
    let (query, task) = (&routing.query, &routing.query.task.kind);
    let job = |state, voice| Job {
        state,
        target: Target { task: task.clone(), voice },
        allow_download: None,
    };
    let stays = |it: &RouteCandidate| {
        let descriptor = &routing.provider(&it.provider_id).provider.descriptor;
        locality(descriptor, task, it.voice.as_ref()) == Locality::OnDevice
    };
    let prefers_device = query.constraints.privacy == Some(Privacy::LocalPreferred)
        || query.preferences.optimize_for == Some(OptimizeFor::Privacy);
    if prefers_device && !stays(first) {
        let assumed: Vec<_> = routing.providers.iter().map(|it| as_if_ready(it, task)).collect();
        let views: Vec<_> = assumed.iter().map(ProviderState::view).collect();
        for better in query.plan(&views).candidates.into_iter().take_while(stays) {
            let state = routing.provider(&better.provider_id);
            let ranked = as_if_ready(state, task);
            let job =
                job(state, better.voice.map(|voice| real_voice(state, &ranked, task, &voice)));
            if job.would_download(shared).await {
                return Some(job);
            }
        }
    }
    let job = job(routing.provider(&first.provider_id), first.voice.clone());
    (job.readiness() == ProviderReadiness::Cold && job.would_download(shared).await).then_some(job)
}

fn as_if_ready(state: &ProviderState, task: &str) -> ProviderState {
    let mut assumed = state.clone();
    if !state.offer(task).is_some_and(|offer| offer.can_prepare()) {
        return assumed;
    }
    let mut tasks = assumed.capabilities.task_capabilities.iter_mut().flatten();
    if let Some(live) = tasks.find(|live| live.kind.as_str() == task) {
        for voice in live.voices.iter_mut().flatten() {
            voice.readiness.take_if(|readiness| is_unprepared(*readiness));
        }
        if live.readiness.is_some_and(is_unprepared) {
            live.readiness = Some(ProviderReadiness::Ready);
            live.available = None;
            assumed.capabilities.available = true;
        }
    }
    assumed
}

/// The voice as the provider listed it, given the one that was bound in the assumed state.
fn real_voice(
    real: &ProviderState,
    ranked: &ProviderState,
    task: &str,
    bound: &ProviderVoice,
) -> ProviderVoice {
    let find = || {
        let index = ranked.offer(task)?.voices()?.iter().position(|voice| voice == bound)?;
        real.offer(task)?.voices()?.get(index).cloned()
    };
    find().expect("a plan binds a listed voice, and both states list the same ones")
}
