//! Shortcuts for what nearly every caller does with the generated types.

use serde::Serialize;
use serde_json::Value;

use crate::{
    ChatMessage, ChatRole, DecodeError, DiagnosticPayload, ErrorDetails, JsonObject,
    NonEmptyString, SpeechInput, StreamEvent, StreamTerminalOutcome, TaskRequest, TaskResult,
    TelemetryPayload, TextRequest, runtime,
};

impl TaskRequest {
    /// A request to answer `prompt`. To set options, start from [`TextRequest::prompt`].
    ///
    /// # Errors
    ///
    /// If the prompt is empty.
    pub fn text(prompt: impl Into<String>) -> Result<Self, DecodeError> {
        TextRequest::prompt(prompt).map(Into::into)
    }
}

impl TextRequest {
    /// Like [`from_prompt`](Self::from_prompt), for text that is not known to be non-empty.
    ///
    /// # Errors
    ///
    /// If the prompt is empty.
    pub fn prompt(prompt: impl Into<String>) -> Result<Self, DecodeError> {
        member("prompt", prompt).map(Self::from_prompt)
    }
}

impl SpeechInput {
    /// Like [`new`](Self::new), for text that is not known to be non-empty.
    ///
    /// # Errors
    ///
    /// If the text or the locale is empty.
    pub fn try_new(
        text: impl Into<String>,
        locale: impl Into<String>,
    ) -> Result<Self, DecodeError> {
        Ok(Self::new(member("text", text)?, member("locale", locale)?))
    }
}

fn member(key: &str, text: impl Into<String>) -> Result<NonEmptyString, DecodeError> {
    NonEmptyString::new(text).map_err(|error| error.within(key))
}

impl ChatMessage {
    /// Like [`new`](Self::new), for text that is not known to be non-empty.
    ///
    /// # Errors
    ///
    /// If the content is empty.
    pub fn try_new(role: ChatRole, content: impl Into<String>) -> Result<Self, DecodeError> {
        Ok(Self::new(role, member("content", content)?))
    }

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

fn to_object(value: &impl Serialize) -> JsonObject {
    let Ok(Value::Object(object)) = serde_json::to_value(value) else {
        unreachable!("a generated struct encodes to an object")
    };
    object
}
