//! Gathering what the planner needs to know about the providers.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;
use nearside_contracts::{
    InteractionMode, NonEmptyString, ProviderDynamicCapabilities, ProviderObservations,
    ProviderReadiness, ProviderVoice, RoutePlan,
};
use nearside_planner::{Offer, ProviderView, Query, Standing};

use crate::health::Caller;
use crate::kind::Admitted;
use crate::registry::{CheckMode, Registered};
use crate::shared::Shared;
use crate::strings;

/// The route that a request would take now, and why.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The candidates in order, and each other provider's reasons.
    pub plan: RoutePlan,
    /// Why each candidate stands where it does.
    pub standings: Vec<Standing>,
    /// One sentence for each constraint that the engine's floor or defaults gave the request.
    pub configured: Vec<String>,
    /// The provider whose download a run with no time limit would wait for, although the plan has a
    /// candidate. The plan's summary says so too.
    pub awaited_download: Option<NonEmptyString>,
}

impl Explanation {
    /// Whether a run would begin by getting a provider ready. To show its progress, call
    /// [`Engine::prepare_for`](crate::Engine::prepare_for) first.
    pub fn prepares_first(&self) -> bool {
        self.plan.candidates.is_empty() || self.awaited_download.is_some()
    }
}

/// A query, and the state of every provider when it was asked.
pub(crate) struct Routing {
    pub(crate) query: Query,
    pub(crate) providers: Vec<ProviderState>,
}

#[derive(Clone)]
pub(crate) struct ProviderState {
    pub(crate) provider: Arc<Registered>,
    pub(crate) capabilities: ProviderDynamicCapabilities,
    observed: ProviderObservations,
}

impl Routing {
    pub(crate) async fn for_request(
        shared: &Shared,
        admitted: &Admitted,
        mode: InteractionMode,
    ) -> Self {
        let request = &admitted.request;
        let mut query = Query::for_request(request, admitted.task.clone(), mode);
        query.apply_defaults(&shared.defaults);
        query.profile = request.model_profile().and_then(|name| shared.profile(name));
        if admitted.keeps_model {
            let _ = query.apply_floor(&shared.floor);
            query.keep_to_one_model(shared.providers.iter().map(|provider| &provider.descriptor));
        }
        Self::check(shared, query, request.auth_context_ref()).await
    }

    /// Checks the providers that could serve the query. The rest are not touched: they count as
    /// available, so that the plan shows what really rules them out.
    pub(crate) async fn check(
        shared: &Shared,
        mut query: Query,
        auth_context: Option<&NonEmptyString>,
    ) -> Self {
        // Every route is planned from here, so none escapes the floor. A request that opposes it has
        // been refused already.
        let _ = query.apply_floor(&shared.floor);
        query.constraints.network_online = Some(shared.host.is_online());
        // The profile is looked up here, since the query would search it once for each provider.
        let profile = query.profile.take();
        let listed: Option<HashSet<_>> = profile.as_ref().map(|it| it.target_ids.iter().collect());
        let caller = Caller { auth_context, timeout_ms: query.constraints.timeout_ms };
        let providers = shared.providers.iter().map(|provider| {
            let eligible = query.could_serve(&provider.descriptor)
                && listed.as_ref().is_none_or(|listed| listed.contains(provider.id()));
            async move {
                let capabilities = if eligible {
                    provider.check(&shared.host, CheckMode::Routing { auth_context }).await
                } else {
                    ProviderDynamicCapabilities::new(true)
                };
                let observed = provider.health().observations(caller);
                ProviderState { provider: Arc::clone(provider), capabilities, observed }
            }
        });
        let providers = join_all(providers).await;
        query.profile = profile;
        Self { query, providers }
    }

    pub(crate) fn plan(&self) -> RoutePlan {
        self.query.plan(&self.views())
    }

    pub(crate) fn explain(
        &self,
        mut plan: RoutePlan,
        awaited_download: Option<NonEmptyString>,
    ) -> Explanation {
        let configured = self.query.configured();
        let awaited = awaited_download.iter().map(|id| {
            format!("Without a time limit, a run first waits for the download of {id}, and then uses that.")
        });
        let summary = std::iter::once(plan.explanation.summary.to_string())
            .chain(configured.clone())
            .chain(awaited);
        plan.explanation.summary = strings::non_empty(summary.collect::<Vec<_>>().join(" "));
        let standings = self.query.standings(&self.views());
        Explanation { plan, standings, configured, awaited_download }
    }

    /// The state of a provider that one of this routing's plans names.
    pub(crate) fn provider(&self, id: &NonEmptyString) -> &ProviderState {
        let found = self.providers.iter().find(|state| state.provider.id() == id);
        found.expect("a plan names only the providers that it was given")
    }

    fn views(&self) -> Vec<ProviderView<'_>> {
        self.providers.iter().map(ProviderState::view).collect()
    }
}

impl ProviderState {
    pub(crate) fn view(&self) -> ProviderView<'_> {
        ProviderView::new(&self.provider.descriptor, &self.capabilities, Some(&self.observed))
    }

    pub(crate) fn offer(&self, task: &str) -> Option<Offer<'_>> {
        Offer::of(&self.provider.descriptor, &self.capabilities, task)
    }

    /// The readiness of the task or of the voice, whichever is further from running.
    pub(crate) fn readiness(&self, task: &str, voice: Option<&ProviderVoice>) -> ProviderReadiness {
        let task = self.offer(task).map(|offer| offer.readiness());
        let both = [task, voice.and_then(|voice| voice.readiness)];
        [ProviderReadiness::NotPrepared, ProviderReadiness::Preparing, ProviderReadiness::Cold]
            .into_iter()
            .find(|&readiness| both.contains(&Some(readiness)))
            .unwrap_or(ProviderReadiness::Ready)
    }
}

pub(crate) fn is_unprepared(readiness: ProviderReadiness) -> bool {
    matches!(readiness, ProviderReadiness::NotPrepared | ProviderReadiness::Preparing)
}
