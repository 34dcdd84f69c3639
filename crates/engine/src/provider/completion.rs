use std::collections::VecDeque;
use std::sync::Arc;

use nearside_contracts::{
    FinishReason, GenerationOptions, NonEmptyString, RunWarning, Usage, WarningCode,
};

use super::task::{AnyPiece, TaskType};

/// What a provider reports when its output is complete. The default is a plain `stop`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Completion {
    pub(crate) finish_reason: FinishReason,
    pub(crate) usage: Option<Usage>,
    pub(crate) model: Option<NonEmptyString>,
    pub(crate) warnings: Vec<RunWarning>,
    pub(crate) stop_sequence: Option<String>,
    /// Output that follows all that was sent.
    pub(crate) last_pieces: VecDeque<AnyPiece>,
}

impl Completion {
    /// Output that ended for this reason.
    pub fn new(finish_reason: FinishReason) -> Self {
        Self {
            finish_reason,
            usage: None,
            model: None,
            warnings: Vec::new(),
            stop_sequence: None,
            last_pieces: VecDeque::new(),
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

    /// Reports which of the request's stop sequences ended the text.
    pub fn with_stop_sequence(self, sequence: impl Into<String>) -> Self {
        Self { stop_sequence: Some(sequence.into()), ..self }
    }

    /// Adds something that a person should know about the output.
    pub fn with_warning(mut self, code: WarningCode, message: impl Into<String>) -> Self {
        self.warnings.push(RunWarning::new(code, message));
        self
    }

    pub(crate) fn has_warning(&self, code: WarningCode) -> bool {
        self.warnings.iter().any(|warning| warning.code == code)
    }

    /// Whether the caller's own limit ended the output. It also ends at the model's window, or when
    /// it loops, and another model may do better there.
    pub(crate) fn has_reached(&self, generation: Option<&GenerationOptions>) -> bool {
        let limit = generation.and_then(|it| it.max_output_tokens);
        let written = self.usage.as_ref().and_then(|usage| usage.output_tokens);
        self.finish_reason == FinishReason::Length
            && !self.has_warning(WarningCode::Repetition)
            && limit.is_some_and(|limit| written.is_none_or(|written| written >= limit.get()))
    }

    pub(crate) fn with_piece<R: TaskType>(mut self, piece: R::Piece) -> Self {
        self.last_pieces.push_back(Arc::new(piece));
        self
    }
}

impl Default for Completion {
    fn default() -> Self {
        Self::new(FinishReason::Stop)
    }
}
