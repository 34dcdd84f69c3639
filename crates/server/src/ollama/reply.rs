//! An answer as one object, or as a line for each part.

use std::time::Duration;

use nearside_engine::contracts::{FinishReason, JsonObject, ToolCall};
use serde::Serialize;
use tokio::time::Instant;

use super::error::error_body;
use crate::foreign::answer::{self, Answer, Ending, Part};
use crate::foreign::logprobs::Logprob;
use crate::log::Warning;
use crate::reply::encode;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Route {
    Chat,
    Generate,
}

pub(super) struct Writer {
    route: Route,
    model: String,
    started: Instant,
    /// How long a stream's first part took.
    first_part: Option<Duration>,
}

#[derive(Serialize)]
struct Line<'a> {
    model: &'a str,
    created_at: String,
    #[serde(flatten)]
    body: Body<'a>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    logprobs: &'a [Logprob],
    done: bool,
    #[serde(flatten)]
    end: Option<End<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    Chat {
        message: Message<'a>,
    },
    Generate {
        response: &'a str,
        #[serde(skip_serializing_if = "str::is_empty")]
        thinking: &'a str,
    },
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    thinking: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
}

#[derive(Serialize)]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    index: usize,
    name: &'a str,
    arguments: &'a JsonObject,
}

/// Durations are in nanoseconds.
#[derive(Default, Serialize)]
struct End<'a> {
    done_reason: &'static str,
    total_duration: u64,
    prompt_eval_count: u64,
    /// Until the first part, so with any wait and any loading.
    prompt_eval_duration: u64,
    eval_count: u64,
    /// From then on. Of a reply that is no stream, it is the whole time.
    eval_duration: u64,
    /// Nearside's addition.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Warning],
}

/// What a line has of the answer.
#[derive(Default)]
struct Piece<'a> {
    text: &'a str,
    thinking: &'a str,
    logprobs: &'a [Logprob],
    calls: &'a [ToolCall],
}

impl Writer {
    pub(super) fn new(route: Route, model: String) -> Self {
        Self { route, model, started: Instant::now(), first_part: None }
    }

    pub(super) fn whole(&self, answer: &Answer) -> String {
        let Answer { reasoning: thinking, text, logprobs, ending, .. } = answer;
        self.line(&Piece { text, thinking, logprobs, calls: &ending.calls }, Some(self.end(ending)))
    }

    /// The reply to a request that only loads or unloads a model.
    pub(super) fn without_answer(&self, done_reason: &'static str) -> String {
        let total_duration = nanoseconds(self.started.elapsed());
        self.line(&Piece::default(), Some(End { done_reason, total_duration, ..End::default() }))
    }

    pub(super) fn lines(&mut self, part: Part) -> String {
        let lines = match &part {
            Part::Reasoning(thinking) => self.line(&Piece { thinking, ..Piece::default() }, None),
            Part::Text(text, logprobs) | Part::Refusal(text, logprobs) => {
                self.line(&Piece { text, logprobs, ..Piece::default() }, None)
            }
            // Some clients look only at the counts in the last line.
            Part::Done(ending) => {
                let calls = Piece { calls: &ending.calls, ..Piece::default() };
                let calls = (!ending.calls.is_empty()).then(|| self.line(&calls, None));
                calls.unwrap_or_default() + &self.line(&Piece::default(), Some(self.end(ending)))
            }
            Part::Failed(error) => error_body(error) + "\n",
        };
        self.first_part.get_or_insert_with(|| self.started.elapsed());
        lines
    }

    fn line(&self, piece: &Piece<'_>, end: Option<End<'_>>) -> String {
        let Piece { text, thinking, logprobs, calls } = *piece;
        let calls =
            calls.iter().enumerate().map(|(index, ToolCall { id, name, arguments, .. })| Call {
                id,
                function: Invocation { index, name, arguments },
            });
        let body = match self.route {
            Route::Chat => Body::Chat {
                message: Message {
                    role: "assistant",
                    content: text,
                    thinking,
                    tool_calls: calls.collect(),
                },
            },
            Route::Generate => Body::Generate { response: text, thinking },
        };
        let created_at = format!("{:.6}", jiff::Timestamp::now());
        encode(&Line { model: &self.model, created_at, body, logprobs, done: end.is_some(), end })
            + "\n"
    }

    fn end<'a>(&self, ending: &'a Ending) -> End<'a> {
        let (total, prompt) = (self.started.elapsed(), self.first_part.unwrap_or_default());
        let (prompt_eval_count, eval_count, _) =
            ending.usage.as_ref().map(answer::tokens).unwrap_or_default();
        End {
            // Ollama has no other word for an answer that is not whole.
            done_reason: if ending.finish_reason == FinishReason::Stop { "stop" } else { "length" },
            total_duration: nanoseconds(total),
            prompt_eval_count,
            prompt_eval_duration: nanoseconds(prompt),
            eval_count,
            eval_duration: nanoseconds(total - prompt),
            warnings: &ending.warnings,
        }
    }
}

pub(super) fn nanoseconds(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
