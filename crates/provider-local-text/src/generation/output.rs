//! What a generation gives.

use nearside_engine::contracts::TokenLogprob;

use crate::calls::WrittenCall;
use crate::grammar::Violation;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finish {
    Stop,
    Length,
    /// It was ended because it kept repeating itself.
    Cycle,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Delta {
    /// Never empty.
    Text(String),
    /// Never empty.
    Reasoning(String),
    /// Of the tokens that the next text completes. Never empty.
    Logprobs(Vec<TokenLogprob>),
    /// The model has begun tool calls, or JSON that can be checked only as a whole.
    Withholding,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Outcome {
    pub(crate) finish: Finish,
    /// JSON that has not been shown, because it is yet to be checked.
    pub(super) withheld: String,
    /// Of the tokens that have not gone with a delta.
    pub(super) logprobs: Vec<TokenLogprob>,
    /// The value at which the answer was broken off.
    pub(super) violation: Option<Violation>,
    pub(crate) calls: Vec<WrittenCall>,
    pub(crate) stop_sequence: Option<String>,
    pub(crate) prompt_tokens: usize,
    pub(crate) answer_tokens: usize,
}

pub(super) struct Update {
    pub(super) deltas: Vec<Delta>,
    /// Set on the last step.
    pub(super) outcome: Option<Outcome>,
}
