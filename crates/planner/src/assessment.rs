//! One provider, as seen by one request.

use nearside_contracts::{
    NonEmptyString, OptimizeFor, ProviderObservations, ProviderReadiness, ProviderType,
};

use crate::offer::Offer;
use crate::query::ProviderView;
use crate::terms::Terms;
use crate::voices::Survey;

/// The facts on which a provider is ranked and checked.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Assessment<'a> {
    pub(crate) terms: &'a Terms<'a>,
    pub(crate) offer: Offer<'a>,
    pub(crate) survey: Survey<'a>,
    /// Its place in the profile, if there is one that lists it.
    pub(crate) position: Option<usize>,
    observed: Option<&'a ProviderObservations>,
}

/// Why a provider is tried only after the healthy ones.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Ailment {
    CoolingDown,
    TooSlow { first_content_ms: f64, timeout_ms: u64 },
}

impl<'a> Assessment<'a> {
    pub(crate) fn new(terms: &'a Terms<'a>, provider: ProviderView<'a>) -> Self {
        let offer = Offer::fold(provider.descriptor, provider.capabilities, &terms.task.kind);
        let position = terms.position(&provider.descriptor.id);
        Self {
            terms,
            offer,
            survey: Survey::new(terms, &offer),
            position,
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
        self.offer.private() && self.survey.bound.is_none_or(|bound| bound.merit.on_device)
    }

    pub(crate) fn has_named_voice(&self) -> bool {
        self.survey.bound.is_some_and(|bound| bound.merit.named)
    }

    pub(crate) fn cold(&self) -> bool {
        self.offer.readiness() == ProviderReadiness::Cold
            || self
                .survey
                .bound
                .is_some_and(|bound| bound.voice.readiness == Some(ProviderReadiness::Cold))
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
    pub(crate) fn ailment(&self) -> Option<Ailment> {
        if self.terms.goal == OptimizeFor::Privacy && self.private() {
            return None;
        }
        if self.observed?.cooling_down == Some(true) {
            return Some(Ailment::CoolingDown);
        }
        let (first_content_ms, timeout_ms) =
            (self.first_content_ms()?, self.terms.timeout_ms?.get());
        (first_content_ms > timeout_ms as f64)
            .then_some(Ailment::TooSlow { first_content_ms, timeout_ms })
    }
}
