//! Mistakes in a provider's settings.

use std::fmt;

/// A setting that can't work. The message gives the remedy, and never repeats a URL, which may hold a key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{setting}` {problem}")]
pub struct SetupError {
    setting: Setting,
    problem: String,
}

impl SetupError {
    pub(crate) fn new(setting: Setting, problem: impl Into<String>) -> Self {
        Self { setting, problem: problem.into() }
    }

    /// The setting to change.
    pub fn setting(&self) -> Setting {
        self.setting
    }
}

/// One of the settings of [`OpenAiBuilder`](crate::OpenAiBuilder).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// The provider's id.
    Id,
    /// The server's address.
    BaseUrl,
    /// The model's name.
    Model,
    /// The wait for the first output.
    Timeout,
    /// The voices of a speech provider.
    Voices,
    /// The wait for more output.
    IdleTimeout,
    /// The extra headers.
    Headers,
    /// The extra fields of a request's body.
    Body,
    /// The fields that are left out.
    Omit,
    /// The most text in one request for speech.
    InputLimit,
    /// The proxy's address.
    Proxy,
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Id => "id",
            Self::BaseUrl => "base_url",
            Self::Model => "model",
            Self::Timeout => "timeout",
            Self::Voices => "voices",
            Self::IdleTimeout => "idle_timeout",
            Self::Headers => "headers",
            Self::Body => "body",
            Self::Omit => "omit",
            Self::InputLimit => "input_limit",
            Self::Proxy => "proxy",
        })
    }
}
