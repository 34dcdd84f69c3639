//! Planning for providers that are kept elsewhere.

use nearside_contracts::{
    InteractionMode, ModelProfile, Preferences, ProviderDescriptor, ProviderDynamicCapabilities,
    ProviderVoice, RouteConstraints, RoutePlan, RouteTask,
};

use crate::criteria::{Criteria, binds_voice};
use crate::declared::Declared;
use crate::offer::ProviderView;
use crate::privacy::{Limits, Origins};
use crate::standing::Standing;

/// All of the planner's input but the providers.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Query {
    /// What is to be done.
    pub task: RouteTask,
    /// Whether it is run, streamed or prepared.
    pub mode: InteractionMode,
    /// The hard limits. A request cannot know `network_online`, so that is left for the caller to set.
    pub constraints: RouteConstraints,
    /// What to order the providers by.
    pub preferences: Preferences,
    /// The providers to choose from. A request only names a profile, so this is left for the caller to set.
    pub profile: Option<ModelProfile>,
    pub(crate) origins: Origins,
}

impl Query {
    /// A query with no constraints, preferences or profile.
    pub fn new(task: RouteTask, mode: InteractionMode) -> Self {
        Self {
            task,
            mode,
            constraints: RouteConstraints::new(),
            preferences: Preferences::new(),
            profile: None,
            origins: Origins::default(),
        }
    }

    /// The same plan as [`plan`](crate::plan()) gives for a document with these parts.
    pub fn plan(&self, providers: &[ProviderView<'_>]) -> RoutePlan {
        crate::plan::assemble(&self.criteria(), providers.iter().copied())
    }

    /// Keeps the query to one model, unless it names one: that of the provider which would be first if
    /// all were ready and healthy. So the choice follows from the configuration and the request, and
    /// no outage or slow reply changes it.
    pub fn keep_to_one_model<'a>(
        &mut self,
        descriptors: impl Iterator<Item = &'a ProviderDescriptor>,
    ) {
        if self.task.model.is_some() {
            return;
        }
        let (descriptors, ready) =
            (Vec::from_iter(descriptors), ProviderDynamicCapabilities::new(true));
        let views =
            Vec::from_iter(descriptors.iter().map(|it| ProviderView::new(it, &ready, None)));
        let mut online = self.clone();
        online.constraints.network_online = None;
        let first = online.plan(&views).selected_provider_id;
        let first = descriptors.iter().find(|descriptor| Some(&descriptor.id) == first.as_ref());
        self.task.model = first.map(|it| Declared::of(it, &self.task.kind).model().clone());
    }

    /// The plan's candidates in its order, each with the reason for its rank.
    pub fn standings(&self, providers: &[ProviderView<'_>]) -> Vec<Standing> {
        crate::standing::standings(&self.criteria(), providers.iter().copied())
    }

    /// False for a provider that lacks the task or the model, is outside the profile or has a placement that the limits rule out.
    ///
    /// No live capabilities could make such a provider a candidate, so it need not be contacted at all.
    pub fn could_serve(&self, descriptor: &ProviderDescriptor) -> bool {
        let declared = Declared::of(descriptor, &self.task.kind);
        // At best, it turns out to have a voice on the device.
        let mut violations =
            Limits::new(&self.constraints).violations(&declared, binds_voice(&self.task));
        declared.has_task
            && self.task.model.as_ref().is_none_or(|model| model == declared.model())
            && self
                .profile
                .as_ref()
                .is_none_or(|profile| profile.target_ids.contains(&descriptor.id))
            && violations.next().is_none()
    }

    /// Whether the privacy, cloud and network limits let the data go to this provider and voice.
    pub fn permits(&self, descriptor: &ProviderDescriptor, voice: Option<&ProviderVoice>) -> bool {
        Limits::new(&self.constraints).permit(&Declared::of(descriptor, &self.task.kind), voice)
    }

    fn criteria(&self) -> Criteria<'_> {
        let Self { task, mode, constraints, preferences, profile, origins } = self;
        Criteria::new(task, *mode, constraints, preferences, profile.as_ref(), *origins)
    }
}
