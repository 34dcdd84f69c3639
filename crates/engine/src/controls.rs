//! What comes of a request's rate, pitch and volume on one provider.

use nearside_contracts::{
    ControlId, ControlOutcome, ControlRequirement, ControlStatus, NonNegative, RouteTask,
};
use nearside_planner::Offer;

#[derive(Clone, Default)]
pub(crate) struct Controls(Vec<ControlOutcome>);

impl Controls {
    /// Routing has seen to the required controls. A preferred one gets the nearest value on offer.
    pub(crate) fn new(task: &RouteTask, offer: Option<Offer<'_>>) -> Self {
        let outcome =
            |asked: &ControlRequirement| match offer.and_then(|it| it.control_range(asked.id)) {
                None => ControlOutcome::new(asked.id, asked.value, ControlStatus::NotApplied),
                Some(range) => {
                    let nearest = asked.value.get().max(range.min.get()).min(range.max.get());
                    ControlOutcome::new(asked.id, asked.value, ControlStatus::Applied)
                        .with_effective(NonNegative::saturating(nearest))
                }
            };
        Self(task.controls.iter().flatten().map(outcome).collect())
    }

    pub(crate) fn value(&self, id: ControlId) -> Option<f64> {
        Some(self.0.iter().find(|outcome| outcome.id == id)?.effective?.get())
    }

    pub(crate) fn report(&self) -> Option<Vec<ControlOutcome>> {
        (!self.0.is_empty()).then(|| self.0.clone())
    }
}
