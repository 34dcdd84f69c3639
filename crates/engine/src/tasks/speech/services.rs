//! The host services that speech is delivered through.

use nearside_contracts::ErrorCode;

use crate::error::Error;
use crate::host::{AudioOutput, Destinations, Host, HostError};
use crate::strings;

pub(super) fn destinations<'a>(host: &'a Host, name: &str) -> Result<&'a dyn Destinations, Error> {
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

pub(super) fn output<'a>(
    host: &'a Host,
    own: Option<&'a dyn AudioOutput>,
) -> Result<&'a dyn AudioOutput, Error> {
    own.or(host.audio_output.as_deref()).ok_or_else(|| {
        let message = "the engine has no audio output; give it one, or ask for an artifact";
        Error::coded(ErrorCode::AudioOutputUnavailable, message)
    })
}

pub(super) fn unavailable(error: &HostError) -> Error {
    let message = format!("the sound can't be played: {}", strings::chain(&**error));
    Error::coded(ErrorCode::AudioOutputUnavailable, message)
}
