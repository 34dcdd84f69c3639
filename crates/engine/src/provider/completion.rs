use nearside_contracts::{FinishReason, NonEmptyString, SpeechOutput, Usage};

/// What a provider reports when its output is complete. The default is a plain `stop`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Completion {
    pub(crate) finish_reason: FinishReason,
    pub(crate) usage: Option<Usage>,
    pub(crate) model: Option<NonEmptyString>,
    pub(crate) speech: Option<SpeechOutput>,
}

impl Completion {
    /// Output that ended for this reason.
    pub fn new(finish_reason: FinishReason) -> Self {
        Self { finish_reason, usage: None, model: None, speech: None }
    }

    /// Reports the tokens used.
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Reports the model that did the work.
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: NonEmptyString::new(model.into()).ok(), ..self }
    }

    /// Reports the voice and language that spoke. Without it, the engine reports the bound voice.
    pub fn with_speech(self, speech: SpeechOutput) -> Self {
        Self { speech: Some(speech), ..self }
    }
}

impl Default for Completion {
    fn default() -> Self {
        Self::new(FinishReason::Stop)
    }
}
