//! What a descriptor says about one kind of task.

use nearside_contracts::{
    CancelSemantics, ControlRange, InteractionMode, NonEmptyString, OutputDelivery,
    ProviderDescriptor, ProviderTaskCapability, ProviderType, TaskInputKind, TaskKind,
};

/// A descriptor, read for one kind of task.
///
/// A descriptor without `taskCapabilities` can still offer text, through `tasks` and `supports`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub(crate) descriptor: &'a ProviderDescriptor,
    /// Whether the provider has the task at all.
    pub(crate) has_task: bool,
    entry: Option<&'a ProviderTaskCapability>,
}

impl<'a> Declared<'a> {
    pub(crate) fn of(descriptor: &'a ProviderDescriptor, kind: &str) -> Self {
        let entry =
            descriptor.task_capabilities.iter().flatten().find(|entry| *entry.kind == *kind);
        let implied = descriptor.task_capabilities.is_none()
            && kind == TaskKind::TextToText.as_str()
            && descriptor.tasks.iter().any(|task| **task == *kind);
        Self { descriptor, has_task: entry.is_some() || implied, entry }
    }

    pub(crate) fn id(&self) -> &'a NonEmptyString {
        &self.descriptor.id
    }

    /// A provider that names no model counts as one of its own.
    pub(crate) fn model(&self) -> &'a NonEmptyString {
        self.descriptor.model.as_ref().unwrap_or(self.id())
    }

    pub(crate) fn is(&self, placement: ProviderType) -> bool {
        self.descriptor.type_ == placement
    }

    /// Whether the task's data stays on the device. No declaration makes that true of a cloud provider.
    pub(crate) fn private(&self) -> bool {
        let privacy = self
            .entry
            .and_then(|entry| entry.privacy.as_ref())
            .or(self.descriptor.privacy.as_ref());
        !self.is(ProviderType::Cloud)
            && privacy.map_or(self.is(ProviderType::Local), |privacy| !privacy.data_leaves_device)
    }

    pub(crate) fn supports(&self, mode: InteractionMode) -> bool {
        let supports = &self.descriptor.supports;
        let interaction = self.entry.map(|entry| &entry.interaction);
        match mode {
            InteractionMode::Run => interaction.map_or(supports.run, |modes| modes.run),
            InteractionMode::Stream => interaction.map_or(supports.streaming, |modes| modes.stream),
            InteractionMode::Prepare => {
                interaction.is_some_and(|modes| modes.prepare == Some(true))
            }
            _ => false,
        }
    }

    pub(crate) fn can_cancel(&self) -> bool {
        self.entry.map_or(self.descriptor.cancel, |entry| entry.cancel) != CancelSemantics::None
    }

    pub(crate) fn takes(&self, input: TaskInputKind) -> bool {
        self.entry.map_or(input == TaskInputKind::Text, |entry| entry.inputs.contains(&input))
    }

    pub(crate) fn delivers(&self, mode: OutputDelivery) -> bool {
        self.entry.map_or(mode == OutputDelivery::Inline, |entry| {
            entry.outputs.iter().any(|output| output.delivery == mode)
        })
    }

    /// The media types that it declares for one mode of delivery.
    pub(crate) fn media_types(
        &self,
        mode: OutputDelivery,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let outputs = self.entry.into_iter().flat_map(|entry| entry.outputs.iter());
        outputs
            .filter(move |output| output.delivery == mode)
            .flat_map(|output| output.media_types.iter().flatten())
            .map(|media_type| &**media_type)
    }

    pub(crate) fn control_ranges(&self) -> &'a [ControlRange] {
        self.entry.and_then(|entry| entry.control_ranges.as_deref()).unwrap_or_default()
    }

    pub(crate) fn locales(&self) -> Option<&'a [NonEmptyString]> {
        self.entry?.locales.as_deref()
    }
}
