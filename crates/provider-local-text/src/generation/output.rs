//! What a generation gives.

use crate::calls::WrittenCall;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finish {
    Stop,
    Length,
    /// It was ended because it kept repeating itself.
    Cycle,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Delta {
    /// Never empty.
    Text(String),
    /// The model has begun its tool calls.
    Calling,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) finish: Finish,
    pub(crate) calls: Vec<WrittenCall>,
    pub(crate) prompt_tokens: usize,
    pub(crate) answer_tokens: usize,
}

pub(super) struct Update {
    pub(super) delta: Option<Delta>,
    /// Set on the last step.
    pub(super) outcome: Option<Outcome>,
}
