//! What speech requires of a provider: a language, a voice, a delivery and controls.

use nearside_contracts::{
    ControlId, ControlRequirement, DeliveryRequirement, LocaleMatch, LocaleRequirement,
    NonEmptyString, NonNegative, PrepareRequest, RelativeControl, RequirementLevel, RouteTask,
    SpeechDelivery, SpeechRequest, VoiceRequirement,
};

pub(super) fn of_request(request: &SpeechRequest, task: &mut RouteTask) {
    let speech = &request.speech;
    task.locale = Some(locale(&speech.locale, speech.locale_match));
    task.voice = speech.voice.as_ref().map(|voice| {
        let mut wanted = VoiceRequirement::new(level(voice.requirement));
        (wanted.id, wanted.provider_id) = (voice.id.clone(), voice.provider_id.clone());
        wanted.gender = voice.gender;
        wanted
    });
    let mut delivery = DeliveryRequirement::new(request.delivery.mode());
    delivery.media_types = request.delivery.media_types().map(|types| types.to_vec());
    task.delivery = Some(delivery);
    task.controls = Some(controls(request)).filter(|all| !all.is_empty());
}

pub(super) fn of_preparation(request: &PrepareRequest, task: &mut RouteTask) {
    task.locale = request.locale.as_ref().map(|tag| locale(tag, request.locale_match));
    task.voice = request.voice.as_ref().map(|voice| {
        let mut wanted = VoiceRequirement::new(RequirementLevel::Preferred);
        (wanted.id, wanted.provider_id) = (voice.id.clone(), voice.provider_id.clone());
        wanted.gender = voice.gender;
        wanted
    });
}

fn locale(tag: &NonEmptyString, rule: Option<LocaleMatch>) -> LocaleRequirement {
    LocaleRequirement::new(tag.clone(), rule.unwrap_or(LocaleMatch::Language))
}

fn level(given: Option<RequirementLevel>) -> RequirementLevel {
    given.unwrap_or(RequirementLevel::Preferred)
}

fn controls(request: &SpeechRequest) -> Vec<ControlRequirement> {
    let control = |id, value, given| {
        ControlRequirement::new(id, NonNegative::saturating(value), level(given))
    };
    let relative = |id, it: &Option<RelativeControl>| {
        it.as_ref().map(|it| control(id, it.value.get(), it.requirement))
    };
    let mut all = Vec::new();
    if let Some(voice) = &request.speech.controls {
        all.extend(relative(ControlId::SpeechSpeakingRate, &voice.speaking_rate));
        all.extend(relative(ControlId::SpeechPitch, &voice.pitch));
    }
    if let SpeechDelivery::Playback(delivery) = &request.delivery
        && let Some(volume) = delivery.playback.as_ref().and_then(|it| it.volume.as_ref())
    {
        all.push(control(ControlId::PlaybackVolume, volume.value.get(), volume.requirement));
    }
    all
}
