use std::ops::RangeInclusive;
use std::time::Duration;

use nearside_contracts::{
    CancelSemantics, ControlId, ControlRange, NonEmptyString, NonEmptyVec, NonNegative,
    OutputDelivery, ProviderDescriptor, ProviderPrice, ProviderPrivacy, ProviderSupports,
    ProviderTaskCapability, ProviderTaskInteraction, ProviderTaskOutput, ProviderTransport,
    ProviderType, TaskInputKind, TaskKind,
};

use crate::keys::Needs;
use crate::words;

/// A provider's descriptor, and how the engine is to treat the provider.
#[derive(Clone, Debug)]
#[must_use]
pub struct Declaration {
    /// `None` if the id was empty, which building the engine reports.
    pub(crate) descriptor: Option<ProviderDescriptor>,
    pub(crate) auto_download: bool,
    pub(crate) needs: Needs,
    pub(crate) service: Option<NonEmptyString>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) is_nonblocking: bool,
}

impl Declaration {
    /// Declares a provider of text. Only a `Local` one is taken to keep data on the device.
    pub fn text(id: impl Into<String>, placement: ProviderType) -> Self {
        let inline = ProviderTaskOutput::new(OutputDelivery::Inline);
        Self::new(id.into(), placement, TaskKind::TextToText, vec![inline])
    }

    /// Declares a provider of speech, which can be played or kept as `audio/wav`.
    pub fn speech(id: impl Into<String>, placement: ProviderType) -> Self {
        let outputs = [OutputDelivery::Playback, OutputDelivery::Artifact];
        let outputs = outputs.map(ProviderTaskOutput::new).to_vec();
        Self::new(id.into(), placement, TaskKind::TextToSpeech, outputs)
            .media_types([crate::wav::MEDIA_TYPE])
    }

    fn new(
        id: String,
        placement: ProviderType,
        kind: TaskKind,
        outputs: Vec<ProviderTaskOutput>,
    ) -> Self {
        let local = placement == ProviderType::Local;
        let describe = || {
            let kind = words::non_empty(kind.as_str());
            let task = ProviderTaskCapability::new(
                kind.clone(),
                NonEmptyVec::try_from(vec![TaskInputKind::Text]).ok()?,
                ProviderTaskInteraction::new(true, true),
                CancelSemantics::Hard,
                NonEmptyVec::try_from(outputs).ok()?,
            );
            let descriptor = ProviderDescriptor::new(
                NonEmptyString::new(id).ok()?,
                placement,
                if local { ProviderTransport::InProcess } else { ProviderTransport::Http },
                ProviderSupports::new(true, true, false, false, false, false, false),
                CancelSemantics::Hard,
                vec![kind],
            );
            Some(
                descriptor
                    .with_privacy(ProviderPrivacy::new(!local))
                    .with_task_capabilities(vec![task]),
            )
        };
        Self {
            descriptor: describe(),
            auto_download: false,
            needs: Needs::default(),
            service: None,
            timeout: None,
            is_nonblocking: false,
        }
    }

    /// Says that a provider of text serves `chat` as it does `text_to_text`. Requests with tools or a
    /// response format still pass it by.
    pub fn chat(self) -> Self {
        self.edit(|descriptor| {
            let Some(tasks) = &mut descriptor.task_capabilities else { return };
            let find = |kind: TaskKind| tasks.iter().find(|task| *task.kind == *kind.as_str());
            if let (Some(text), None) = (find(TaskKind::TextToText), find(TaskKind::Chat)) {
                let mut chat = text.clone();
                chat.kind = words::non_empty(TaskKind::Chat.as_str());
                descriptor.tasks.push(chat.kind.clone());
                tasks.push(chat);
            }
        })
    }

    /// Says that it serves [`chat`](Self::chat), with tools.
    pub fn tools(self) -> Self {
        self.chat().edit(|descriptor| descriptor.supports.tools = true)
    }

    /// Says that it serves [`chat`](Self::chat), with a response format.
    pub fn structured_output(self) -> Self {
        self.chat().edit(|descriptor| descriptor.supports.structured_output = true)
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
            if let Ok(outputs) = NonEmptyVec::try_from(outputs) {
                task.outputs = outputs;
            }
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
        self.needs.key = requires_key;
        self
    }

    /// Requires a secret beside the key, which the credentials keep under `PROVIDER/NAME`.
    /// [`Attempt::named_secret`](super::Attempt::named_secret) gives it.
    pub fn requires_secret(mut self, name: impl Into<String>) -> Self {
        self.needs.named.push(name.into());
        self
    }

    /// Says whose service it is, for telemetry, as OpenTelemetry's `gen_ai.provider.name` spells it.
    pub fn service(self, name: impl Into<String>) -> Self {
        Self { service: NonEmptyString::new(name.into()).ok(), ..self }
    }

    /// Says that a provider of speech applies a control, for these values.
    /// [`Attempt::control`](super::Attempt::control) gives the one to apply. The engine sees to the
    /// volume of playback itself.
    pub fn control(self, id: ControlId, values: RangeInclusive<f64>) -> Self {
        let [min, max] = [*values.start(), *values.end()].map(NonNegative::saturating);
        self.edit_tasks(|task| {
            if *task.kind == *TaskKind::TextToSpeech.as_str() {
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
        Self {
            descriptor: Some(descriptor),
            auto_download: false,
            needs: Needs::default(),
            service: None,
            timeout: None,
            is_nonblocking: false,
        }
    }
}
