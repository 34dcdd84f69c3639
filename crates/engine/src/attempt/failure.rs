//! A failed attempt, and what follows from it.

use nearside_contracts::ErrorCode;

use crate::error::Error;
use crate::health::FailureScope;

pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    /// The next provider is tried, and this one is as healthy as before.
    FallBack,
    /// The next provider is tried, and this one's health suffers for such requests.
    Unhealthy(FailureScope),
    /// Another provider would fare no better, so the run ends.
    Fatal,
}

impl Failure {
    pub(crate) fn fall_back(error: Error) -> Self {
        Self { error, effect: Effect::FallBack }
    }

    pub(crate) fn fatal(error: Error) -> Self {
        Self { error, effect: Effect::Fatal }
    }

    /// The output is not what was asked for.
    pub(crate) fn mismatch(message: impl Into<String>) -> Self {
        Self::fall_back(Error::coded(ErrorCode::OutputMismatch, message))
    }
}
