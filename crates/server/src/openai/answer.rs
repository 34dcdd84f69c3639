//! Getting the engine's answer to a question, whole or in parts.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{
    FinishReason, StreamEvent, StreamTerminalOutcome, TaskOutput, ToolCall, Usage,
};
use nearside_engine::{Error, EventStream};

use super::question::Question;
use crate::call::Call;
use crate::failure::Failure;
use crate::log::Record;
use crate::sse::{self, Events};

pub(super) struct Answer {
    pub(super) text: String,
    pub(super) calls: Vec<ToolCall>,
    pub(super) finish_reason: FinishReason,
    pub(super) usage: Option<Usage>,
}

/// A stream is any number of `Text` parts, and then one of the others.
pub(super) enum Part {
    Text(String),
    Done(Box<Answer>),
    Failed(Failure),
}

pub(super) async fn whole(call: &Call, question: Question) -> Result<Answer, Failure> {
    let (names, takes_one_call) = (question.names, question.takes_one_call);
    let result = call.shared.engine.run(question.into_request(call)?).await;
    let result = result.map_err(|error| names.explain(error))?;
    call.record.completed(result.provenance.as_ref(), result.usage.as_ref());
    Ok(Answer {
        text: result.text().unwrap_or_default().to_owned(),
        calls: calls(Some(result.output), takes_one_call),
        finish_reason: result.finish_reason,
        usage: result.usage,
    })
}

/// Streams the events that `write` makes of each part.
///
/// The reply begins only with the first part. Until then the engine may fall back or fail, so the
/// status and who answers are not known.
pub(super) async fn streamed(
    call: Call,
    question: Question,
    mut write: impl FnMut(Part, &mut Events) + Send + 'static,
) -> Result<Response, Failure> {
    let (names, takes_one_call) = (question.names, question.takes_one_call);
    let events = call.shared.engine.stream(question.into_request(&call)?).await;
    let events = events.map_err(|error| names.explain(error))?;
    let mut reader = Reader { events, record: call.record, sent: String::new(), takes_one_call };
    let first = match reader.next().await {
        Part::Failed(failure) => return Err(failure),
        first @ (Part::Text(_) | Part::Done(_)) => first,
    };
    let rest = matches!(first, Part::Text(_)).then_some(reader);
    let rest = stream::unfold(rest, async |reader| {
        let mut reader = reader?;
        let part = reader.next().await;
        if let Part::Failed(failure) = &part {
            reader.record.failed(failure);
        }
        let rest = matches!(part, Part::Text(_)).then_some(reader);
        Some((part, rest))
    });
    Ok(sse::reply(stream::iter([first]).chain(rest).map(move |part| {
        let mut events = Events::default();
        write(part, &mut events);
        events
    })))
}

struct Reader {
    events: EventStream,
    record: Arc<Record>,
    sent: String,
    takes_one_call: bool,
}

impl Reader {
    async fn next(&mut self) -> Part {
        loop {
            let Some(event) = self.events.next().await else { return Part::Failed(cut_off()) };
            let delta = if let StreamEvent::ContentDelta(event) = event {
                event.payload.text
            } else if let StreamEvent::ContentSnapshot(event) = event {
                match event.payload.text.strip_prefix(&self.sent) {
                    Some(more) => more.to_owned(),
                    None => return Part::Failed(taken_back()),
                }
            } else if let StreamEvent::Terminal(event) = event {
                return self.end(event.payload);
            } else {
                // Calls are taken from the terminal, which follows them at once.
                continue;
            };
            if !delta.is_empty() {
                if self.sent.is_empty() {
                    self.record.streaming(self.events.responder());
                }
                self.sent.push_str(&delta);
                return Part::Text(delta);
            }
        }
    }

    fn end(&mut self, outcome: StreamTerminalOutcome) -> Part {
        let end = match completed(outcome) {
            Ok(end) => end,
            Err(failure) => return Part::Failed(failure),
        };
        self.record.completed(end.provenance.as_ref(), end.usage.as_ref());
        Part::Done(Box::new(Answer {
            text: std::mem::take(&mut self.sent),
            calls: calls(end.output, self.takes_one_call),
            finish_reason: end.finish_reason.unwrap_or(FinishReason::Stop),
            usage: end.usage,
        }))
    }
}

/// Turns any ending but `completed` into a failure.
pub(super) fn completed(
    outcome: StreamTerminalOutcome,
) -> Result<nearside_engine::contracts::CompletedOutcome, Failure> {
    match outcome {
        StreamTerminalOutcome::Completed(end) => Ok(end),
        StreamTerminalOutcome::Error(end) => Err(Error::from(end.error).into()),
        StreamTerminalOutcome::Cancelled(_) => Err(cut_off()),
        _ => Err(cut_off()),
    }
}

fn calls(output: Option<TaskOutput>, takes_one: bool) -> Vec<ToolCall> {
    let Some(TaskOutput::Chat(output)) = output else { return Vec::new() };
    output.tool_calls.into_iter().flatten().take(if takes_one { 1 } else { usize::MAX }).collect()
}

pub(super) fn cut_off() -> Failure {
    Failure::new(StatusCode::SERVICE_UNAVAILABLE, "cancelled", "the run was cancelled")
}

fn taken_back() -> Failure {
    let message = "the provider took back text that had been streamed; if that was its reasoning, \
                   set `starts_in_reasoning` for it, and otherwise ask without `stream`";
    Failure::new(StatusCode::UNPROCESSABLE_ENTITY, "output_mismatch", message)
}

/// The arguments of a call as OpenAI has them: JSON in a string.
pub(super) fn arguments(call: &ToolCall) -> String {
    serde_json::to_string(&call.arguments).unwrap_or_default()
}

/// The tokens of the input, of the output and of both. OpenAI's clients need all three.
pub(super) fn tokens(usage: &Usage) -> (u64, u64, u64) {
    let (input, output) = (usage.input_tokens.unwrap_or(0), usage.output_tokens.unwrap_or(0));
    (input, output, usage.total_tokens.unwrap_or(input.saturating_add(output)))
}
