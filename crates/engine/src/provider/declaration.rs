use std::ops::RangeInclusive;
use std::time::Duration;

use nearside_contracts::{
    CancelSemantics, ControlId, ControlRange, NonEmptyString, NonEmptyVec, NonNegative,
    OutputDelivery, ProviderDescriptor, ProviderPrice, ProviderPrivacy, ProviderSupports,
    ProviderTaskCapability, ProviderTaskInteraction, ProviderTaskOutput, ProviderTransport,
    ProviderType, TaskInputKind, TaskKind,
};

use super::task::TaskType;
use crate::keys::RequiredKeys;
use crate::strings;

/// A provider's descriptor, and how the engine is to treat the provider.
#[derive(Clone, Debug)]
#[must_use]
pub struct Declaration {
    /// `None` if the id was empty, which building the engine reports.
    pub(crate) descriptor: Option<ProviderDescriptor>,
    pub(crate) auto_download: bool,
    pub(crate) required_keys: RequiredKeys,
    pub(crate) service: Option<NonEmptyString>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) is_nonblocking: bool,
    pub(crate) transfers_to: Option<NonEmptyString>,
}

impl Declaration {
    /// Declares a provider of the task kind `R`, whose output is returned in the result. Only a
    /// `Local` one is taken to keep data on the device.
    pub fn of<R: TaskType>(id: impl Into<String>, placement: ProviderType) -> Self {
        Self::new(id.into(), placement, R::KIND, R::INPUTS, &[OutputDelivery::Inline])
    }

    pub(crate) fn new(
        id: String,
        placement: ProviderType,
        kind: TaskKind,
        inputs: &[TaskInputKind],
        outputs: &[OutputDelivery],
    ) -> Self {
        let local = placement == ProviderType::Local;
        let kind = strings::non_empty(kind.as_str());
        let outputs: Vec<_> = outputs.iter().copied().map(ProviderTaskOutput::new).collect();
        let task = ProviderTaskCapability::new(
            kind.clone(),
            NonEmptyVec::new(inputs.to_vec()).expect("a task kind has an input"),
            ProviderTaskInteraction::new(true, true),
            CancelSemantics::Hard,
            NonEmptyVec::new(outputs).expect("a task kind has an output"),
        );
        let describe = |id| {
            let descriptor = ProviderDescriptor::new(
                id,
                placement,
                if local { ProviderTransport::InProcess } else { ProviderTransport::Http },
                ProviderSupports::new(true, true, false, false, false, false, false),
                CancelSemantics::Hard,
                vec![kind],
            );
            descriptor.with_privacy(ProviderPrivacy::new(!local)).with_task_capabilities(vec![task])
        };
        Self::with_descriptor(NonEmptyString::new(id).ok().map(describe))
    }

    fn with_descriptor(descriptor: Option<ProviderDescriptor>) -> Self {
        Self {
            descriptor,
            auto_download: false,
            required_keys: RequiredKeys::default(),
            service: None,
            timeout: None,
            is_nonblocking: false,
            transfers_to: None,
        }
    }

    /// Names the model that the provider serves.
    pub fn model(self, model: impl Into<String>) -> Self {
        self.edit(|descriptor| descriptor.model = NonEmptyString::new(model.into()).ok())
    }

    /// Sets the price of a million tokens, for ranking by cost.
    pub fn price(self, price: ProviderPrice) -> Self {
        self.edit(|descriptor| descriptor.price = Some(price))
    }

    /// Replaces the formats in which artifacts are offered.
    pub fn media_types(self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let types: Vec<_> =
            types.into_iter().filter_map(|name| NonEmptyString::new(name.into()).ok()).collect();
        self.edit_tasks(|task| {
            let mut outputs = task.outputs.to_vec();
            for output in &mut outputs {
                if output.delivery == OutputDelivery::Artifact {
                    output.media_types = Some(types.clone());
                }
            }
            task.outputs = NonEmptyVec::new(outputs).expect("no output was removed");
        })
    }

    /// Says that the provider implements [`prepare`](super::Provider::prepare).
    pub fn preparable(self) -> Self {
        self.edit_tasks(|task| task.interaction.prepare = Some(true))
    }

    /// Lets the engine download the provider's files when a request does not say. Off by default.
    pub fn auto_download(self, auto_download: bool) -> Self {
        Self { auto_download, ..self }
    }

    /// Makes an attempt fail with `AuthError`, uncalled, if its auth context has no key for the
    /// provider.
    pub fn requires_key(mut self, requires_key: bool) -> Self {
        self.required_keys.key = requires_key;
        self
    }

    /// Requires a secret beside the key, which the credentials keep under `PROVIDER/NAME`.
    /// [`Attempt::named_secret`](super::Attempt::named_secret) gives it.
    pub fn requires_secret(mut self, name: impl Into<String>) -> Self {
        self.required_keys.named.push(name.into());
        self
    }

    /// Says whose service it is, for telemetry, as OpenTelemetry's `gen_ai.provider.name` spells it.
    pub fn service(self, name: impl Into<String>) -> Self {
        Self { service: NonEmptyString::new(name.into()).ok(), ..self }
    }

    /// Says that the provider sends to this host, and calls [`Attempt::transfer`](super::Attempt::transfer)
    /// each time. Otherwise an attempt off the device counts as one transfer of the request's size.
    pub fn reports_transfers(self, host: impl Into<String>) -> Self {
        Self { transfers_to: NonEmptyString::new(host.into()).ok(), ..self }
    }

    /// Gives the range of a control to each task that `applies` to.
    pub(crate) fn with_control(
        self,
        id: ControlId,
        values: RangeInclusive<f64>,
        applies: impl Fn(&ProviderTaskCapability) -> bool,
    ) -> Self {
        let [min, max] = [*values.start(), *values.end()].map(NonNegative::saturating);
        self.edit_tasks(|task| {
            if applies(task) {
                let ranges = task.control_ranges.get_or_insert_default();
                ranges.retain(|range| range.id != id);
                ranges.push(ControlRange::new(id, min, max));
            }
        })
    }

    /// Limits the wait for the provider's first output. Past it, the run falls back.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Says that [`execute`](super::Provider::execute) mostly waits, and never blocks its thread. It
    /// then needs no task of its own, which makes a stream cheaper. If it does block, the run's time
    /// limits and its cancellation have to wait for it.
    pub fn nonblocking(self) -> Self {
        Self { is_nonblocking: true, ..self }
    }

    /// Changes any other part of the descriptor, such as its transport, limits or privacy.
    pub fn edit(mut self, change: impl FnOnce(&mut ProviderDescriptor)) -> Self {
        if let Some(descriptor) = &mut self.descriptor {
            change(descriptor);
        }
        self
    }

    fn edit_tasks(self, change: impl FnMut(&mut ProviderTaskCapability)) -> Self {
        self.edit(|descriptor| descriptor.task_capabilities.iter_mut().flatten().for_each(change))
    }
}

impl From<ProviderDescriptor> for Declaration {
    fn from(descriptor: ProviderDescriptor) -> Self {
        Self::with_descriptor(Some(descriptor))
    }
}
