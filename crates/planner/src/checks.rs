//! The checks that a provider must pass, in the order in which their failures are reported.

use nearside_contracts::{InteractionMode, RequirementLevel};

use crate::assessment::Assessment;
use crate::media::media_type_satisfies;
use crate::rejection::Rejection;
use crate::voices::VoiceStatus;

impl<'a> Assessment<'a> {
    /// Every reason to reject the provider, with each code once. A candidate has none.
    pub(crate) fn rejections(&self) -> Vec<Rejection<'a>> {
        let declared = &self.offer.declared;
        let on_device_voice = self.search.chosen.is_some_and(|chosen| chosen.score.on_device);
        let with_task = |check: fn(&Self) -> Option<Rejection<'a>>| {
            if declared.has_task { check(self) } else { None }
        };

        let mut rejections: Vec<Rejection<'a>> = Vec::new();
        let mut add = |rejection: Rejection<'a>| {
            if rejections.iter().all(|earlier| earlier.code() != rejection.code()) {
                rejections.push(rejection);
            }
        };
        let about_the_task = [
            (!declared.has_task).then_some(Rejection::Task),
            self.criteria.profile.filter(|_| self.position.is_none()).map(Rejection::Profile),
            with_task(Self::check_model),
            with_task(Self::check_inputs),
            with_task(Self::check_tools),
            with_task(Self::check_structured_output),
            self.check_mode(),
            with_task(Self::check_delivery),
            with_task(Self::check_locale),
            with_task(Self::check_voice),
        ];
        about_the_task.into_iter().flatten().for_each(&mut add);
        if declared.has_task {
            self.check_controls().for_each(&mut add);
        }
        let violations = self.criteria.limits.violations(declared, on_device_voice);
        violations.map(Rejection::Limit).for_each(&mut add);
        self.check_availability().into_iter().for_each(&mut add);
        rejections
    }

    fn check_model(&self) -> Option<Rejection<'a>> {
        let wanted = self.criteria.task.model.as_ref()?;
        (self.offer.declared.model() != wanted).then_some(Rejection::Model(wanted))
    }

    fn check_inputs(&self) -> Option<Rejection<'a>> {
        let mut inputs = self.criteria.task.inputs.iter().flatten().copied();
        inputs.find(|input| !self.offer.declared.takes(*input)).map(Rejection::Input)
    }

    fn check_tools(&self) -> Option<Rejection<'a>> {
        let supported = self.offer.declared.descriptor.supports.tools;
        (self.criteria.task.tools == Some(true) && !supported).then_some(Rejection::Tools)
    }

    fn check_structured_output(&self) -> Option<Rejection<'a>> {
        let supported = self.offer.declared.descriptor.supports.structured_output;
        (self.criteria.task.structured_output == Some(true) && !supported)
            .then_some(Rejection::StructuredOutput)
    }

    fn check_mode(&self) -> Option<Rejection<'a>> {
        let supported = self.offer.declared.supports(self.criteria.mode);
        match self.criteria.mode {
            InteractionMode::Stream if supported => {
                (!self.offer.streaming()).then_some(Rejection::StreamingOff)
            }
            _ if supported => None,
            InteractionMode::Stream => Some(Rejection::Stream),
            InteractionMode::Prepare => Some(Rejection::Prepare),
            InteractionMode::Run => Some(Rejection::Run),
            _ => Some(Rejection::Run),
        }
    }

    fn check_delivery(&self) -> Option<Rejection<'a>> {
        let (declared, delivery) = (&self.offer.declared, self.criteria.task.delivery.as_ref()?);
        if !declared.delivers(delivery.mode) {
            return Some(Rejection::Delivery(delivery));
        }
        let wanted = delivery.media_types.as_deref().filter(|wanted| !wanted.is_empty())?;
        let mut offered = declared.media_types(delivery.mode);
        let served = offered
            .any(|offered| wanted.iter().any(|wanted| media_type_satisfies(offered, wanted)));
        (!served).then_some(Rejection::Format(delivery))
    }

    fn check_locale(&self) -> Option<Rejection<'a>> {
        let locale = self.criteria.task.locale.as_ref()?;
        self.check_voices(self.search.speaking, Rejection::Locale(locale))
    }

    fn check_voice(&self) -> Option<Rejection<'a>> {
        self.check_voices(self.search.fitting, Rejection::Voice(self.criteria.required_voice()?))
    }

    fn check_controls(&self) -> impl Iterator<Item = Rejection<'a>> {
        let controls = self.criteria.task.controls.iter().flatten();
        let required = controls.filter(|control| control.requirement == RequirementLevel::Required);
        required.filter_map(|control| match self.offer.control_range(control.id) {
            None => Some(Rejection::NoControl(control)),
            Some(range) if (range.min.get()..=range.max.get()).contains(&control.value.get()) => {
                None
            }
            Some(range) => Some(Rejection::ControlRange(control, range)),
        })
    }

    fn check_voices(
        &self,
        voices: VoiceStatus,
        if_missing: Rejection<'a>,
    ) -> Option<Rejection<'a>> {
        match voices {
            VoiceStatus::Missing => Some(if_missing),
            VoiceStatus::Barred => {
                let violation = self.criteria.limits.network_voice_violation(&self.offer.declared);
                Some(Rejection::VoicesBarred(violation.expect("only a limit bars a voice")))
            }
            VoiceStatus::Unprepared => Some(Rejection::VoicesUnprepared),
            VoiceStatus::Usable => None,
        }
    }

    fn check_availability(&self) -> Option<Rejection<'a>> {
        if self.offer.unprepared() {
            (!self.criteria.preparing()).then_some(Rejection::Unprepared)
        } else {
            (!self.offer.available()).then_some(Rejection::Unavailable)
        }
    }
}
