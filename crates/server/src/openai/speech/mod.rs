//! `POST /v1/audio/speech`.

mod encode;
mod live;
mod voice;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use nearside_engine::contracts::{
    ArtifactDelivery, ArtifactReadRequest, Factor, JsonObject, NonEmptyString, PlaybackDelivery,
    RejectionCode, RelativeControl, SpeechControls, SpeechDelivery, SpeechInput, SpeechRequest,
    TaskOutput, non_empty,
};
use nearside_language::detect_locale;
use serde::Deserialize;

use self::encode::Container;
use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{self, Ignored, TextOr, required};
use crate::foreign::models;
use crate::reply::header_text;

const SPEEDS: std::ops::RangeInclusive<f64> = 0.25..=4.0;

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Request {
    model: Option<String>,
    input: Option<NonEmptyString>,
    voice: Option<TextOr<CustomVoice>>,
    response_format: Option<Format>,
    speed: Option<Factor>,
    stream_format: Option<String>,
    /// Nearside's addition: the default is the voice's locale, or else the language of the text.
    locale: Option<NonEmptyString>,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Deserialize)]
struct CustomVoice {
    id: String,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Wav,
    Pcm,
    Mp3,
    Opus,
    Aac,
    Flac,
}

pub(super) async fn create(context: Context) -> Result<Response, ApiError> {
    let request: Request = fields::parse(&context.body)?;
    let ignored = Ignored::collect(request.rest, &[])?;
    if request.stream_format.as_ref().is_some_and(|format| format != "audio") {
        return Err(ApiError::unsupported("stream_format", "has to be `audio`"));
    } else if request.speed.is_some_and(|speed| !SPEEDS.contains(&speed.get())) {
        return Err(ApiError::invalid("speed", "has to be from 0.25 to 4"));
    }
    let (model, text) = (required(request.model, "model")?, required(request.input, "input")?);
    let profile = models::profile(&context.shared, &model)?;
    let name = request.voice.map(|(TextOr::Text(id) | TextOr::Other(CustomVoice { id }))| id);
    let (voice, voice_locale) = voice::find(
        &context.shared.engine,
        name.as_deref(),
        profile.as_deref().unwrap_or(models::AUTO),
    )
    .await?
    .unzip();

    let locale = request.locale.or(voice_locale).unwrap_or_else(|| {
        let detected = detect_locale(&text, &context.shared.locale);
        NonEmptyString::new(detected)
            .expect("the result is a language's tag, or the server's locale")
    });
    let mut speech = SpeechInput::new(text, locale);
    speech.voice = voice;
    speech.controls = request
        .speed
        .map(|speed| SpeechControls::default().with_speaking_rate(RelativeControl::new(speed)));
    let build = |delivery: SpeechDelivery| {
        let mut request = SpeechRequest::new(speech, delivery);
        (request.model_profile, request.constraints) = (profile, context.constraints.clone());
        request
    };
    let played = || PlaybackDelivery::new().into();
    let file = |media_type| {
        let mut delivery = ArtifactDelivery::new();
        delivery.media_types = Some(vec![media_type].try_into().expect("one type is a valid list"));
        delivery.into()
    };
    let reply = match request.response_format.unwrap_or(Format::Wav) {
        // A WAV header holds the length, so a client has to ask for a stream, whose header can't.
        Format::Wav if request.stream_format.is_some() => {
            live::speak(&context, build(played()), Container::Wav).await
        }
        Format::Wav => whole_file(&context, build(file(non_empty!("audio/wav")))).await,
        Format::Pcm => live::speak(&context, build(played()), Container::Pcm).await,
        Format::Mp3 => whole_file(&context, build(file(non_empty!("audio/mpeg")))).await,
        Format::Opus => {
            whole_file(&context, build(file(non_empty!("audio/ogg; codecs=opus")))).await
        }
        Format::Aac => whole_file(&context, build(file(non_empty!("audio/aac")))).await,
        Format::Flac => whole_file(&context, build(file(non_empty!("audio/flac")))).await,
    };
    Ok(ignored.report(reply?))
}

/// Replies when the file is complete, so that it states its true length.
async fn whole_file(context: &Context, request: SpeechRequest) -> Result<Response, ApiError> {
    let engine = &context.shared.engine;
    let result = context.run(request).await.map_err(|error| {
        let mut rejected = error.details().rejected_providers.iter().flatten();
        let lacks_format = rejected.any(|it| {
            it.reasons.iter().any(|it| it.code == RejectionCode::OutputFormatNotSupported)
        });
        if lacks_format && error.details().failure_code.is_some() {
            let problem = "is a format that no permitted provider has; the local voices have `wav`, `pcm`, `mp3` and `flac`";
            ApiError::unsupported("response_format", problem)
        } else {
            error.into()
        }
    })?;
    let TaskOutput::Artifact(output) = result.output else {
        unreachable!("the delivery `artifact` gives an artifact");
    };
    let bytes = engine.read_artifact(&ArtifactReadRequest::new(output.artifact.id.clone()));
    engine.dispose_artifact(&output.artifact.id);
    Ok(([(CONTENT_TYPE, header_text(&output.artifact.media_type))], bytes?).into_response())
}
