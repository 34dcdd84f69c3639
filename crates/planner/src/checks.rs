//! The checks that a provider must pass, in the order in which their failures are reported.

use nearside_contracts::{InteractionMode, RequirementLevel};

use crate::assessment::Assessment;
use crate::media::media_type_satisfies;
use crate::objection::Objection;
use crate::voices::Prospect;

impl<'a> Assessment<'a> {
    /// All that stands against the provider, with each code once. A candidate has nothing.
    pub(crate) fn objections(&self) -> Vec<Objection<'a>> {
        let declared = &self.offer.declared;
        let on_device_voice = self.survey.bound.is_some_and(|bound| bound.merit.on_device);
        let with_task = |check: fn(&Self) -> Option<Objection<'a>>| {
            if declared.has_task { check(self) } else { None }
        };

        let mut objections: Vec<Objection<'a>> = Vec::new();
        let mut raise = |objection: Objection<'a>| {
            if objections.iter().all(|earlier| earlier.code() != objection.code()) {
                objections.push(objection);
            }
        };
        let about_the_task = [
            (!declared.has_task).then_some(Objection::Task),
            self.terms.profile.filter(|_| self.position.is_none()).map(Objection::Profile),
            with_task(Self::check_inputs),
            with_task(Self::check_tools),
            with_task(Self::check_structured_output),
            self.check_mode(),
            with_task(Self::check_delivery),
            with_task(Self::check_locale),
            with_task(Self::check_voice),
        ];
        about_the_task.into_iter().flatten().for_each(&mut raise);
        if declared.has_task {
            self.check_controls().for_each(&mut raise);
        }
        self.terms
            .limits
            .breaches(declared, on_device_voice)
            .map(Objection::Limit)
            .for_each(&mut raise);
        self.check_availability().into_iter().for_each(&mut raise);
        objections
    }

    fn check_inputs(&self) -> Option<Objection<'a>> {
        let mut inputs = self.terms.task.inputs.iter().flatten().copied();
        inputs.find(|input| !self.offer.declared.takes(*input)).map(Objection::Input)
    }

    fn check_tools(&self) -> Option<Objection<'a>> {
        let supported = self.offer.declared.descriptor.supports.tools;
        (self.terms.task.tools == Some(true) && !supported).then_some(Objection::Tools)
    }

    fn check_structured_output(&self) -> Option<Objection<'a>> {
        let supported = self.offer.declared.descriptor.supports.structured_output;
        (self.terms.task.structured_output == Some(true) && !supported)
            .then_some(Objection::StructuredOutput)
    }

    fn check_mode(&self) -> Option<Objection<'a>> {
        let granted = self.offer.declared.grants(self.terms.mode);
        match self.terms.mode {
            InteractionMode::Stream if granted => {
                (!self.offer.streaming()).then_some(Objection::StreamingOff)
            }
            _ if granted => None,
            InteractionMode::Stream => Some(Objection::Stream),
            InteractionMode::Prepare => Some(Objection::Prepare),
            InteractionMode::Run => Some(Objection::Run),
            _ => Some(Objection::Run),
        }
    }

    fn check_delivery(&self) -> Option<Objection<'a>> {
        let (declared, delivery) = (&self.offer.declared, self.terms.task.delivery.as_ref()?);
        if !declared.delivers(delivery.mode) {
            return Some(Objection::Delivery(delivery));
        }
        let wanted = delivery.media_types.as_deref().filter(|wanted| !wanted.is_empty())?;
        let mut offered = declared.media_types(delivery.mode);
        let served = offered
            .any(|offered| wanted.iter().any(|wanted| media_type_satisfies(offered, wanted)));
        (!served).then_some(Objection::Format(delivery))
    }

    fn check_locale(&self) -> Option<Objection<'a>> {
        self.judge(self.survey.speaking, Objection::Locale(self.terms.task.locale.as_ref()?))
    }

    fn check_voice(&self) -> Option<Objection<'a>> {
        self.judge(self.survey.fitting, Objection::Voice(self.terms.required_voice()?))
    }

    fn check_controls(&self) -> impl Iterator<Item = Objection<'a>> {
        let controls = self.terms.task.controls.iter().flatten();
        let required = controls.filter(|control| control.requirement == RequirementLevel::Required);
        required.filter_map(|control| match self.offer.control_range(control.id) {
            None => Some(Objection::NoControl(control)),
            Some(range) if (range.min.get()..=range.max.get()).contains(&control.value.get()) => {
                None
            }
            Some(range) => Some(Objection::ControlRange(control, range)),
        })
    }

    fn judge(&self, voices: Prospect, if_missing: Objection<'a>) -> Option<Objection<'a>> {
        match voices {
            Prospect::Missing => Some(if_missing),
            Prospect::Barred => self
                .terms
                .limits
                .bar_on_network_voices(&self.offer.declared)
                .map(Objection::VoicesBarred),
            Prospect::Unprepared => Some(Objection::VoicesUnprepared),
            Prospect::Usable => None,
        }
    }

    fn check_availability(&self) -> Option<Objection<'a>> {
        if self.offer.unprepared() {
            (!self.terms.preparing()).then_some(Objection::Unprepared)
        } else {
            (!self.offer.available()).then_some(Objection::Unavailable)
        }
    }
}
