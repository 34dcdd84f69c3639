//! From a request to the question that the planner answers.

use nearside_contracts::{
    ControlId, ControlRequirement, DeliveryRequirement, InteractionMode, LocaleMatch,
    LocaleRequirement, NonEmptyString, NonNegative, OutputDelivery, PrepareRequest,
    RelativeControl, RequirementLevel, RouteTask, SpeechDelivery, SpeechRequest, TaskInputKind,
    TaskKind, TaskRequest, VoiceRequirement, non_empty,
};

use crate::query::Query;

impl Query {
    /// The query for running, streaming or preparing for a request. It holds none of the request's content.
    pub fn for_request(request: &TaskRequest, mode: InteractionMode) -> Self {
        let kind =
            NonEmptyString::new(request.kind().as_str()).unwrap_or_else(|_| non_empty!("unnamed"));
        let task = match request {
            TaskRequest::TextToSpeech(speech) => speech_task(kind, speech),
            TaskRequest::TextToText(_) => task_on_text(kind),
            TaskRequest::Chat(request) => {
                let mut task = task_on_text(kind);
                task.tools = request.chat.involves_tools().then_some(true);
                task.structured_output = request.chat.response_format.is_some().then_some(true);
                task
            }
            // An arm of its own, so that clippy points here when a kind is added.
            _ => task_on_text(kind),
        };
        let mut query = Self::new(task, mode);
        if let Some(constraints) = request.constraints() {
            query.constraints.privacy = constraints.privacy;
            query.constraints.cloud = constraints.cloud;
            query.constraints.timeout_ms = constraints.timeout_ms;
        }
        query.preferences.optimize_for =
            request.preferences().and_then(|preferences| preferences.optimize_for);
        query
    }

    /// The query for preparing one kind of task. Only speech heeds the request's locale and voice.
    pub fn for_preparation(request: &PrepareRequest, kind: &NonEmptyString) -> Self {
        let mut task = task_on_text(kind.clone());
        if **kind == *TaskKind::TextToSpeech.as_str() {
            task.locale = request.locale.as_ref().map(|tag| locale(tag, request.locale_match));
            task.voice = request.voice.as_ref().map(|voice| {
                let mut wanted = VoiceRequirement::new(RequirementLevel::Preferred);
                (wanted.id, wanted.provider_id) = (voice.id.clone(), voice.provider_id.clone());
                wanted.gender = voice.gender;
                wanted
            });
        }
        let mut query = Self::new(task, InteractionMode::Prepare);
        query.constraints.privacy = request.privacy;
        query
    }
}

fn task_on_text(kind: NonEmptyString) -> RouteTask {
    RouteTask::new(kind).with_inputs(vec![TaskInputKind::Text])
}

fn locale(tag: &NonEmptyString, rule: Option<LocaleMatch>) -> LocaleRequirement {
    LocaleRequirement::new(tag.clone(), rule.unwrap_or(LocaleMatch::Language))
}

fn speech_task(kind: NonEmptyString, request: &SpeechRequest) -> RouteTask {
    let mut task = task_on_text(kind);
    let speech = &request.speech;
    task.locale = Some(locale(&speech.locale, speech.locale_match));
    task.voice = speech.voice.as_ref().map(|voice| {
        let mut wanted =
            VoiceRequirement::new(voice.requirement.unwrap_or(RequirementLevel::Preferred));
        (wanted.id, wanted.provider_id) = (voice.id.clone(), voice.provider_id.clone());
        wanted.gender = voice.gender;
        wanted
    });
    task.delivery = Some(match &request.delivery {
        SpeechDelivery::Artifact(artifact) => {
            let mut delivery = DeliveryRequirement::new(OutputDelivery::Artifact);
            delivery.media_types =
                artifact.media_types.as_ref().map(|media_types| media_types.to_vec());
            delivery
        }
        SpeechDelivery::Playback(_) => DeliveryRequirement::new(OutputDelivery::Playback),
        _ => DeliveryRequirement::new(OutputDelivery::Playback),
    });
    task.controls = Some(controls(request)).filter(|all| !all.is_empty());
    task
}

fn controls(request: &SpeechRequest) -> Vec<ControlRequirement> {
    let (voice, relative) =
        (request.speech.controls.as_ref(), |it: &RelativeControl| (it.value.get(), it.requirement));
    let playback = if let SpeechDelivery::Playback(it) = &request.delivery {
        it.playback.as_ref()
    } else {
        None
    };
    let asked = [
        (
            ControlId::SpeechSpeakingRate,
            voice.and_then(|it| it.speaking_rate.as_ref()).map(relative),
        ),
        (ControlId::SpeechPitch, voice.and_then(|it| it.pitch.as_ref()).map(relative)),
        (
            ControlId::PlaybackVolume,
            playback.and_then(|it| it.volume.as_ref()).map(|it| (it.value.get(), it.requirement)),
        ),
    ];
    let requirement = |(id, asked): (_, Option<(f64, Option<_>)>)| {
        let (value, level) = asked?;
        Some(ControlRequirement::new(
            id,
            NonNegative::saturating(value),
            level.unwrap_or(RequirementLevel::Preferred),
        ))
    };
    asked.into_iter().filter_map(requirement).collect()
}
