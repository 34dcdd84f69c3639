//! From ranked providers to a plan.

use std::fmt::Write;

use nearside_contracts::{
    FailureCode, InteractionMode, RejectedProvider, RejectionCode, RejectionReason, RouteCandidate,
    RouteExplanation, RoutePlan, RoutePlannerInput,
};

use crate::criteria::Criteria;
use crate::messages::sentence;
use crate::offer::ProviderView;
use crate::privacy::Origins;
use crate::rank::ranked;

/// Orders the providers that may serve the task, and gives every reason against each of the others.
pub fn plan(input: &RoutePlannerInput) -> RoutePlan {
    let mode = input.interaction_mode.unwrap_or(InteractionMode::Run);
    let RoutePlannerInput { task, constraints, preferences, model_profile, .. } = input;
    let (profile, origins) = (model_profile.as_ref(), Origins::default());
    let criteria = Criteria::new(task, mode, constraints, preferences, profile, origins);
    assemble(&criteria, input.providers.iter().map(ProviderView::from))
}

pub(crate) fn assemble<'a>(
    criteria: &'a Criteria<'a>,
    providers: impl Iterator<Item = ProviderView<'a>>,
) -> RoutePlan {
    let ranked = ranked(criteria, providers);
    let (mut candidates, mut rejected) = (Vec::with_capacity(ranked.len()), Vec::new());
    for provider in ranked {
        let rejections = provider.rejections();
        if rejections.is_empty() {
            let mut candidate = RouteCandidate::new(provider.id().clone(), candidates.len() as u64);
            candidate.voice = provider.search.chosen.map(|chosen| chosen.voice.clone());
            candidates.push(candidate);
        } else {
            let reasons = rejections
                .into_iter()
                .map(|it| RejectionReason::new(it.code(), provider.message(it)));
            rejected
                .push(RejectedProvider::new(provider.id().clone(), reasons.collect::<Vec<_>>()));
        }
    }

    let selected = candidates.first().map(|candidate| candidate.provider_id.clone());
    let fallbacks: Vec<_> =
        candidates.iter().skip(1).map(|candidate| candidate.provider_id.clone()).collect();
    let failure_code = selected.is_none().then(|| failure_code(criteria, &rejected));
    let mut explanation = explanation(criteria, &candidates, &rejected);
    explanation.selected_provider_id.clone_from(&selected);

    let mut plan = RoutePlan::new(fallbacks, candidates, rejected, explanation);
    plan.selected_provider_id = selected;
    plan.failure_code = failure_code;
    plan
}

fn failure_code(criteria: &Criteria<'_>, rejected: &[RejectedProvider]) -> FailureCode {
    let going_online_helps = rejected.iter().any(|provider| {
        provider.reasons.iter().all(|reason| reason.code == RejectionCode::Offline)
    });
    if going_online_helps {
        FailureCode::Offline
    } else if criteria.limits.require_cloud() {
        FailureCode::Unavailable
    } else {
        FailureCode::CapabilityMismatch
    }
}

/// Says who was chosen. Where nobody was, it holds each provider's first reason, to stand alone as an error.
fn explanation(
    criteria: &Criteria<'_>,
    candidates: &[RouteCandidate],
    rejected: &[RejectedProvider],
) -> RouteExplanation {
    let kind = &*criteria.task.kind;
    RouteExplanation::new(sentence(|out| match candidates {
        [] if rejected.is_empty() => {
            write!(out, "No provider can serve this {kind} request: there are none.")
        }
        [] => {
            write!(out, "No provider can serve this {kind} request.")?;
            // That a speech provider writes no text explains nothing, unless nobody does.
            let firsts = rejected.iter().map(|provider| &provider.reasons[0]);
            let nobody_has_task =
                firsts.clone().all(|reason| reason.code == RejectionCode::TaskNotSupported);
            firsts
                .filter(|reason| nobody_has_task || reason.code != RejectionCode::TaskNotSupported)
                .try_for_each(|reason| write!(out, " {}", reason.message))
        }
        [selected, fallbacks @ ..] => {
            out.extend(["`", &selected.provider_id, "` is selected for ", kind]);
            for (index, fallback) in fallbacks.iter().enumerate() {
                let lead = if index == 0 { ", falling back to `" } else { ", then `" };
                out.extend([lead, &fallback.provider_id, "`"]);
            }
            out.write_char('.')
        }
    }))
}
