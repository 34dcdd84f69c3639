//! One provider, as seen by one request.

use nearside_contracts::{
    NonEmptyString, OptimizeFor, ProviderObservations, ProviderReadiness, ProviderType,
};

use crate::criteria::Criteria;
use crate::offer::{Offer, ProviderView};
use crate::voices::VoiceSearch;

/// The facts on which a provider is ranked and checked.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Assessment<'a> {
    pub(crate) criteria: &'a Criteria<'a>,
    pub(crate) offer: Offer<'a>,
    pub(crate) search: VoiceSearch<'a>,
    /// Its position in the profile, if there is one that lists it.
    pub(crate) position: Option<usize>,
    observed: Option<&'a ProviderObservations>,
}

/// Why a provider is tried only after the healthy ones.
#[derive(Debug, Clone, Copy)]
pub(crate) enum HealthIssue {
    CoolingDown,
    TooSlow { first_content_ms: f64, timeout_ms: u64 },
}

impl<'a> Assessment<'a> {
    pub(crate) fn new(criteria: &'a Criteria<'a>, provider: ProviderView<'a>) -> Self {
        let offer = Offer::new(provider.descriptor, provider.capabilities, &criteria.task.kind);
        let (search, id) = (VoiceSearch::new(criteria, &offer), &provider.descriptor.id);
        Self {
            criteria,
            offer,
            search,
            position: criteria.position(id),
            observed: provider.observed,
        }
    }

    pub(crate) fn id(&self) -> &'a NonEmptyString {
        self.offer.declared.id()
    }

    pub(crate) fn placement(&self) -> ProviderType {
        self.offer.declared.descriptor.type_
    }

    /// Whether this request's data would stay on the device, its voice included.
    pub(crate) fn private(&self) -> bool {
        self.offer.private() && self.search.chosen.is_none_or(|chosen| chosen.score.on_device)
    }

    pub(crate) fn has_named_voice(&self) -> bool {
        self.search.chosen.is_some_and(|chosen| chosen.score.named)
    }

    pub(crate) fn cold(&self) -> bool {
        let of_voice = self.search.chosen.and_then(|chosen| chosen.voice.readiness);
        [Some(self.offer.readiness()), of_voice].contains(&Some(ProviderReadiness::Cold))
    }

    pub(crate) fn first_content_ms(&self) -> Option<f64> {
        Some(self.observed?.first_content_ms?.get())
    }

    /// The price of a million tokens in and a million out. Only in the cloud is a missing one unknown.
    pub(crate) fn price(&self) -> Option<f64> {
        match &self.offer.declared.descriptor.price {
            Some(price) => Some(price.input.get() + price.output.get()),
            None => (self.placement() != ProviderType::Cloud).then_some(0.0),
        }
    }

    /// Poor health never sends a request that puts privacy first off the device.
    pub(crate) fn health_issue(&self) -> Option<HealthIssue> {
        if self.criteria.goal == OptimizeFor::Privacy && self.private() {
            return None;
        }
        if self.observed?.cooling_down == Some(true) {
            return Some(HealthIssue::CoolingDown);
        }
        let (first_content_ms, timeout_ms) =
            (self.first_content_ms()?, self.criteria.timeout_ms?.get());
        (first_content_ms > timeout_ms as f64)
            .then_some(HealthIssue::TooSlow { first_content_ms, timeout_ms })
    }
}
