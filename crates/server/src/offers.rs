//! What a request may use of the host's, beside its providers and their default keys.

use axum::http::StatusCode;
use nearside_engine::contracts::{SpeechDelivery, TaskRequest};

use crate::error::{ApiError, quoted};

/// By default, nothing.
#[derive(Default)]
pub(crate) struct Offers {
    pub(crate) auth_contexts: Vec<String>,
    pub(crate) destinations: Vec<String>,
    pub(crate) playback: bool,
}

impl Offers {
    /// The error is the same for a name that the engine does not know, so it gives no names away.
    pub(crate) fn check(&self, request: &TaskRequest) -> Result<(), ApiError> {
        if let Some(name) = request.auth_context_ref()
            && !self.auth_contexts.iter().any(|it| it == name.as_str())
        {
            let subject = format!("the auth context `{}`", quoted(name));
            return Err(not_offered("authContextRef", &subject, "--allow-auth-context NAME"));
        }
        let TaskRequest::TextToSpeech(request) = request else { return Ok(()) };
        if matches!(request.delivery, SpeechDelivery::Playback(_)) && !self.playback {
            return Err(not_offered("delivery.mode", "its speaker", "--allow-playback"));
        }
        if let SpeechDelivery::Artifact(delivery) = &request.delivery
            && let Some(name) = &delivery.destination_ref
            && !self.destinations.iter().any(|it| it == name.as_str())
        {
            let subject = format!("the destination `{}`", quoted(name));
            return Err(not_offered(
                "delivery.destinationRef",
                &subject,
                "--allow-destination NAME",
            ));
        }
        Ok(())
    }
}

fn not_offered(param: &str, subject: &str, flag: &str) -> ApiError {
    let message = format!("the server does not offer {subject}; its operator can, with `{flag}`");
    ApiError::new(StatusCode::FORBIDDEN, "not_offered", message).with_param(param)
}
