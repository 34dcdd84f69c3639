use nearside_contracts::{
    FinishReason, NonEmptyString, RunWarning, SpeechOutput, Usage, WarningCode,
};

/// What a provider reports when its output is complete. The default is a plain `stop`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Completion {
    pub(crate) finish_reason: FinishReason,
    pub(crate) usage: Option<Usage>,
    pub(crate) model: Option<NonEmptyString>,
    pub(crate) speech: Option<SpeechOutput>,
    pub(crate) calls: Vec<RawCall>,
    pub(crate) warnings: Vec<RunWarning>,
}

/// A tool call as the model wrote it.
#[derive(Clone, Debug)]
pub(crate) struct RawCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
}

impl Completion {
    /// Output that ended for this reason.
    pub fn new(finish_reason: FinishReason) -> Self {
        Self {
            finish_reason,
            usage: None,
            model: None,
            speech: None,
            calls: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Reports the tokens used.
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Reports the model that did the work.
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: NonEmptyString::new(model.into()).ok(), ..self }
    }

    /// Adds a tool call, whose `arguments` are JSON text. The engine parses and checks them, and
    /// replaces an `id` that is empty or already in use.
    pub fn with_tool_call(
        mut self,
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        self.calls.push(RawCall { id: id.into(), name: name.into(), arguments: arguments.into() });
        self
    }

    /// Adds something that a person should know about the output.
    pub fn with_warning(mut self, code: WarningCode, message: impl Into<String>) -> Self {
        self.warnings.push(RunWarning::new(code, message));
        self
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
