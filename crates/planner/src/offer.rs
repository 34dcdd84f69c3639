//! What a provider offers for one kind of task now.

use nearside_contracts::{
    ControlId, ControlRange, InteractionMode, NonEmptyString, ProviderDescriptor,
    ProviderDynamicCapabilities, ProviderObservations, ProviderReadiness, ProviderTaskAvailability,
    ProviderVoice, RouteProvider,
};

use crate::declared::Declared;

/// One provider, by reference.
#[derive(Debug, Clone, Copy)]
pub struct ProviderView<'a> {
    pub(crate) descriptor: &'a ProviderDescriptor,
    pub(crate) capabilities: &'a ProviderDynamicCapabilities,
    pub(crate) observed: Option<&'a ProviderObservations>,
}

impl<'a> ProviderView<'a> {
    /// What a provider can do in principle, what it can do now, and how it has done lately.
    pub fn new(
        descriptor: &'a ProviderDescriptor,
        capabilities: &'a ProviderDynamicCapabilities,
        observed: Option<&'a ProviderObservations>,
    ) -> Self {
        Self { descriptor, capabilities, observed }
    }
}

impl<'a> From<&'a RouteProvider> for ProviderView<'a> {
    fn from(provider: &'a RouteProvider) -> Self {
        Self::new(&provider.descriptor, &provider.capabilities, provider.observed.as_ref())
    }
}

/// A provider's descriptor and its live capabilities, combined into one answer for one kind of task.
///
/// The descriptor grants, and the live capabilities can only take away, for the whole provider or for
/// the task. A live flag that is absent takes nothing away.
#[derive(Debug, Clone, Copy)]
pub struct Offer<'a> {
    pub(crate) declared: Declared<'a>,
    provider: &'a ProviderDynamicCapabilities,
    task: Option<&'a ProviderTaskAvailability>,
}

impl<'a> Offer<'a> {
    /// The offer for tasks of `kind`, or `None` if the descriptor has no such task.
    pub fn of(
        descriptor: &'a ProviderDescriptor,
        capabilities: &'a ProviderDynamicCapabilities,
        kind: &str,
    ) -> Option<Self> {
        Some(Self::new(descriptor, capabilities, kind)).filter(|offer| offer.declared.has_task)
    }

    /// Like [`Offer::of`], but a provider without the task is judged by what it says of itself as a whole.
    pub(crate) fn new(
        descriptor: &'a ProviderDescriptor,
        provider: &'a ProviderDynamicCapabilities,
        kind: &str,
    ) -> Self {
        let declared = Declared::of(descriptor, kind);
        let task = provider
            .task_capabilities
            .iter()
            .flatten()
            .find(|task| declared.has_task && *task.kind == *kind);
        Self { declared, provider, task }
    }

    /// Whether the task can run now. One that is [`unprepared`](Self::unprepared) cannot, but will later.
    pub fn available(&self) -> bool {
        !self.unprepared() && self.provider.available && self.task_allows(|task| task.available)
    }

    /// Whether the task is `not_prepared` or `preparing`. That promises that it can run once prepared,
    /// whatever the `available` flags say.
    pub fn unprepared(&self) -> bool {
        is_unprepared(Some(self.readiness()))
    }

    /// The task's readiness, which is `ready` unless the provider says otherwise. Voices have their own.
    pub fn readiness(&self) -> ProviderReadiness {
        self.task.and_then(|task| task.readiness).unwrap_or(ProviderReadiness::Ready)
    }

    /// Whether the task's output can be streamed.
    pub fn streaming(&self) -> bool {
        self.declared.supports(InteractionMode::Stream)
            && self.provider.streaming_available != Some(false)
            && self.task_allows(|task| task.streaming_available)
    }

    /// Whether cancelling a run reaches the provider.
    pub fn cancellation(&self) -> bool {
        self.declared.can_cancel()
            && self.provider.cancellation_available != Some(false)
            && self.task_allows(|task| task.cancellation_available)
    }

    /// Whether the provider takes `prepare` for the task.
    pub fn can_prepare(&self) -> bool {
        self.declared.supports(InteractionMode::Prepare)
    }

    /// Whether the task's data stays on the device. A voice may still need the network.
    pub fn private(&self) -> bool {
        self.declared.private()
    }

    /// Why the task is not [`available`](Self::available), in the provider's words at the level that said no.
    pub fn reason(&self) -> Option<&'a str> {
        let unprepared = self.unprepared();
        let task = self.task.filter(|task| unprepared || task.available == Some(false));
        let of_provider = self.provider.reason.as_deref().filter(|_| !self.provider.available);
        task.and_then(|task| task.reason.as_deref()).or(of_provider)
    }

    /// The voices for the task. `None` means that the provider cannot list them.
    pub fn voices(&self) -> Option<&'a [ProviderVoice]> {
        self.task?.voices.as_deref()
    }

    /// The values that it takes for a speech control, or `None` if it lacks the control.
    pub fn control_range(&self, id: ControlId) -> Option<&'a ControlRange> {
        self.declared.control_ranges().iter().find(|range| range.id == id)
    }

    /// The locales for the task, which count only where the voices are unknown.
    pub(crate) fn locales(&self) -> Option<&'a [NonEmptyString]> {
        self.task.and_then(|task| task.locales.as_deref()).or(self.declared.locales())
    }

    /// Why there is no streaming now, from the level that said no.
    pub(crate) fn streaming_reason(&self) -> Option<&'a str> {
        let task = self.task.filter(|task| task.streaming_available == Some(false));
        let provider =
            Some(self.provider).filter(|provider| provider.streaming_available == Some(false));
        task.and_then(|task| task.streaming_unavailable_reason.as_deref())
            .or(provider.and_then(|provider| provider.streaming_unavailable_reason.as_deref()))
    }

    fn task_allows(&self, flag: impl FnOnce(&ProviderTaskAvailability) -> Option<bool>) -> bool {
        self.task.and_then(flag) != Some(false)
    }
}

pub(crate) fn is_unprepared(readiness: Option<ProviderReadiness>) -> bool {
    matches!(readiness, Some(ProviderReadiness::NotPrepared | ProviderReadiness::Preparing))
}
