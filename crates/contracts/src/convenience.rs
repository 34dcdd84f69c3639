//! Shortcuts for what nearly every caller does with the generated types.

use serde::Serialize;
use serde_json::Value;

use crate::{
    ChatMessage, ChatRole, DecodeError, DiagnosticPayload, ErrorDetails, JsonObject,
    NonEmptyString, StreamEvent, StreamTerminalOutcome, TaskRequest, TaskResult, TelemetryPayload,
    TextRequest, runtime,
};

impl TaskRequest {
    /// A request to answer `prompt`. To set options, start from [`TextRequest::from_prompt`].
    ///
    /// # Errors
    ///
    /// If the prompt is empty.
    pub fn text(prompt: impl Into<String>) -> Result<Self, DecodeError> {
        let prompt = NonEmptyString::new(prompt).map_err(|error| error.within("prompt"))?;
        Ok(TextRequest::from_prompt(prompt).into())
    }
}

impl ChatMessage {
    /// Instructions for the model.
    pub fn system(content: NonEmptyString) -> Self {
        Self::new(ChatRole::System, content)
    }

    /// What the user said.
    pub fn user(content: NonEmptyString) -> Self {
        Self::new(ChatRole::User, content)
    }

    /// What the model answered earlier.
    pub fn assistant(content: NonEmptyString) -> Self {
        Self::new(ChatRole::Assistant, content)
    }
}

impl StreamEvent {
    /// The text to append, if this event is a delta.
    pub fn delta(&self) -> Option<&str> {
        let Self::ContentDelta(event) = self else { return None };
        Some(&event.payload.text)
    }

    /// How the run ended, if this is its last event.
    pub fn outcome(&self) -> Option<&StreamTerminalOutcome> {
        let Self::Terminal(event) = self else { return None };
        Some(&event.payload)
    }
}

impl TaskResult {
    /// The answer, if the output has text.
    pub fn text(&self) -> Option<&str> {
        self.output.text().map(String::as_str)
    }
}

/// Converts between an object that the contract leaves open and the type of what Nearside puts there.
macro_rules! open_objects {
    ($($name:ty),*) => {$(
        impl From<$name> for JsonObject {
            fn from(value: $name) -> Self {
                to_object(&value)
            }
        }

        impl TryFrom<&JsonObject> for $name {
            type Error = DecodeError;

            fn try_from(object: &JsonObject) -> Result<Self, DecodeError> {
                runtime::read(object).map_err(|(error, _)| error)
            }
        }
    )*};
}

open_objects!(DiagnosticPayload, ErrorDetails, TelemetryPayload);

/// A generated struct always encodes, and always to an object.
fn to_object(value: &impl Serialize) -> JsonObject {
    let Ok(Value::Object(object)) = serde_json::to_value(value) else { return JsonObject::new() };
    object
}
