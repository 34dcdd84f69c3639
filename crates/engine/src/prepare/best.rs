//! Preparing only the provider that a request would get if everything were ready.

use nearside_contracts::{ProviderReadiness, ProviderVoice, RouteCandidate};

use super::Report;
use super::job::Job;
use crate::error::Error;
use crate::outbox::Outbox;
use crate::provider::Target;
use crate::shared::Shared;
use crate::survey::{Entry, Survey, is_unprepared};

/// Goes down the ranking until one provider is ready, or none is left.
pub(crate) async fn best(
    shared: &Shared,
    survey: &Survey,
    outbox: &mut Outbox,
    report: &mut Report,
) -> Result<(), Error> {
    let task = &survey.query.task.kind;
    // Each provider as it is, beside the state in which it is ranked.
    let mut contenders: Vec<(&Entry, Entry)> =
        survey.entries.iter().map(|entry| (entry, as_if_ready(entry, task))).collect();
    loop {
        let views: Vec<_> = contenders.iter().map(|(_, ranked)| ranked.view()).collect();
        let Some(first) = survey.query.plan(&views).candidates.into_iter().next() else { break };
        let is_first = |(entry, _): &(&Entry, Entry)| *entry.provider.id() == first.provider_id;
        let Some(index) = contenders.iter().position(is_first) else { break };
        let (entry, ranked) = contenders.swap_remove(index);

        let voice = first.voice.and_then(|voice| real_voice(entry, &ranked, task, &voice));
        let was_unprepared = is_unprepared(entry.readiness(task, voice.as_ref()));
        let job = Job { entry, target: Target { task: task.clone(), voice }, allow_download: None };
        report.add(&first.provider_id, &job.target, job.run(shared, outbox).await?);
        if report.has_succeeded() {
            break;
        }
        if was_unprepared && ranked.capabilities != entry.capabilities {
            // It may still have another voice that is here already.
            contenders.push((entry, entry.clone()));
        }
    }
    Ok(())
}

/// Lets a candidate make a download that its readiness does not show. If that fails, it runs as it is.
pub(crate) async fn update(
    shared: &Shared,
    survey: &Survey,
    candidate: &RouteCandidate,
    outbox: &mut Outbox,
) -> Result<(), Error> {
    let Some(entry) = survey.entry(&candidate.provider_id) else { return Ok(()) };
    let target = Target { task: survey.query.task.kind.clone(), voice: candidate.voice.clone() };
    let job = Job { entry, target, allow_download: None };
    if job.is_update(shared).await {
        Box::pin(job.run(shared, outbox)).await?;
    }
    Ok(())
}

fn as_if_ready(entry: &Entry, task: &str) -> Entry {
    let mut hoped = entry.clone();
    if !entry.offer(task).is_some_and(|offer| offer.can_prepare()) {
        return hoped;
    }
    let mut tasks = hoped.capabilities.task_capabilities.iter_mut().flatten();
    if let Some(live) = tasks.find(|live| live.kind.as_str() == task) {
        for voice in live.voices.iter_mut().flatten() {
            voice.readiness.take_if(|readiness| is_unprepared(*readiness));
        }
        if live.readiness.is_some_and(is_unprepared) {
            live.readiness = Some(ProviderReadiness::Ready);
            live.available = None;
            hoped.capabilities.available = true;
        }
    }
    hoped
}

/// The voice as the provider listed it, given the one that was bound in the hoped-for state.
fn real_voice(
    real: &Entry,
    ranked: &Entry,
    task: &str,
    bound: &ProviderVoice,
) -> Option<ProviderVoice> {
    let index = ranked.offer(task)?.voices()?.iter().position(|voice| voice == bound)?;
    real.offer(task)?.voices()?.get(index).cloned()
}
