//! The host services that speech is delivered through.

use nearside_contracts::{ErrorCode, SpeechDelivery, TaskRequest};

use crate::error::Error;
use crate::host::{AudioOutput, Destinations, Host, HostError};
use crate::words;

/// Refuses a delivery that there is no service for. `own` is the request's own audio output.
pub(crate) async fn check(
    host: &Host,
    request: &TaskRequest,
    own: Option<&dyn AudioOutput>,
) -> Result<(), Error> {
    let TaskRequest::TextToSpeech(request) = request else { return Ok(()) };
    match &request.delivery {
        SpeechDelivery::Playback(_) => {
            output(host, own)?.check().await.map_err(|error| unavailable(&error))
        }
        SpeechDelivery::Artifact(delivery) => delivery
            .destination_ref
            .as_ref()
            .map_or(Ok(()), |name| destinations(host, name).map(drop)),
        _ => Err(Error::unimplemented("delivery")),
    }
}

pub(crate) fn destinations<'a>(host: &'a Host, name: &str) -> Result<&'a dyn Destinations, Error> {
    let Some(destinations) = host.destinations.as_deref() else {
        let message = "the engine has no destinations; set some up, or leave out destinationRef";
        return Err(Error::coded(ErrorCode::ArtifactDestinationUnsupported, message));
    };
    if !destinations.contains(name) {
        let message =
            format!("no destination is named `{name}`; destinationRef is a name, not a path");
        return Err(Error::coded(ErrorCode::ArtifactDestinationRefused, message));
    }
    Ok(destinations)
}

pub(crate) fn output<'a>(
    host: &'a Host,
    own: Option<&'a dyn AudioOutput>,
) -> Result<&'a dyn AudioOutput, Error> {
    own.or(host.audio_output.as_deref()).ok_or_else(|| {
        let message = "the engine has no audio output; give it one, or ask for an artifact";
        Error::coded(ErrorCode::AudioOutputUnavailable, message)
    })
}

pub(crate) fn unavailable(error: &HostError) -> Error {
    let message = format!("the sound can't be played: {}", words::chain(&**error));
    Error::coded(ErrorCode::AudioOutputUnavailable, message)
}
