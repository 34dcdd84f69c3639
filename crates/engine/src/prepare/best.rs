//! Preparing only the provider that a request would get if everything were ready.

use nearside_contracts::{ProviderReadiness, ProviderVoice, RouteCandidate};

use super::Report;
use super::job::Job;
use crate::error::Error;
use crate::outbox::Outbox;
use crate::provider::Target;
use crate::routing::{ProviderState, Routing, is_unprepared};
use crate::shared::Shared;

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

/// Lets a candidate make a download that its readiness does not show. If that fails, it runs as it is.
pub(crate) async fn update(
    shared: &Shared,
    routing: &Routing,
    candidate: &RouteCandidate,
    outbox: &mut Outbox,
) -> Result<(), Error> {
    let state = routing.provider(&candidate.provider_id);
    let target = Target { task: routing.query.task.kind.clone(), voice: candidate.voice.clone() };
    let job = Job { state, target, allow_download: None };
    if job.is_update(shared).await {
        Box::pin(job.run(shared, outbox)).await?;
    }
    Ok(())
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
