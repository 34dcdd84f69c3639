//! Getting the engine's answer to a request, whole or in parts.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::response::Response;
use axum::response::sse::Event;
use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{
    FinishReason, StreamEvent, StreamTerminalOutcome, TaskOutput, ToolCall, Usage,
};
use nearside_engine::{Error, EventStream};

use super::common::CommonRequest;
use crate::context::Context;
use crate::error::ApiError;
use crate::log::RequestLog;
use crate::reply;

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
    Failed(ApiError),
}

pub(super) async fn whole(context: &Context, request: CommonRequest) -> Result<Answer, ApiError> {
    let (names, is_single_call) = (request.names, request.is_single_call);
    let result = context.shared.engine.run(request.into_request(context)?).await;
    let result = result.map_err(|error| names.explain(error))?;
    context.log.completed(result.provenance.as_ref(), result.usage.as_ref());
    context.log.warn(result.warnings.iter().flatten());
    Ok(Answer {
        text: result.text().expect("a chat has text").to_owned(),
        calls: calls(Some(result.output), is_single_call),
        finish_reason: result.finish_reason,
        usage: result.usage,
    })
}

/// Streams the events that `write` makes of each part.
///
/// The reply begins only with the first part. Until then the engine may fall back or fail, so the
/// status and who answers are not known.
pub(super) async fn streamed(
    context: Context,
    request: CommonRequest,
    mut write: impl FnMut(Part, &mut Vec<Event>) + Send + 'static,
) -> Result<Response, ApiError> {
    let (names, is_single_call) = (request.names, request.is_single_call);
    let events = context.shared.engine.stream(request.into_request(&context)?).await;
    let events = events.map_err(|error| names.explain(error))?;
    context.watch(&events);
    let mut reader = Reader { events, log: context.log, sent: String::new(), is_single_call };
    let first = match reader.next().await {
        Part::Failed(error) => return Err(error),
        first @ (Part::Text(_) | Part::Done(_)) => first,
    };
    let rest = matches!(first, Part::Text(_)).then_some(reader);
    let rest = stream::unfold(rest, async |reader| {
        let mut reader = reader?;
        let part = reader.next().await;
        if let Part::Failed(error) = &part {
            reader.log.failed(error);
        }
        let rest = matches!(part, Part::Text(_)).then_some(reader);
        Some((part, rest))
    });
    Ok(reply::sse(stream::iter([first]).chain(rest).flat_map(move |part| {
        let mut events = Vec::new();
        write(part, &mut events);
        stream::iter(events)
    })))
}

struct Reader {
    events: EventStream,
    log: Arc<RequestLog>,
    sent: String,
    is_single_call: bool,
}

impl Reader {
    async fn next(&mut self) -> Part {
        loop {
            let event = self.events.next().await.expect("a stream ends with its terminal event");
            let delta = if let StreamEvent::ContentDelta(event) = event {
                event.payload.text
            } else if let StreamEvent::ContentSnapshot(event) = event {
                match event.payload.text.strip_prefix(&self.sent) {
                    Some(more) => more.to_owned(),
                    None => return Part::Failed(retracted()),
                }
            } else if let StreamEvent::Terminal(event) = event {
                return self.end(event.payload);
            } else {
                // Calls are taken from the terminal, which follows them at once.
                continue;
            };
            if !delta.is_empty() {
                if self.sent.is_empty() {
                    self.log.streaming(self.events.responder());
                }
                self.sent.push_str(&delta);
                return Part::Text(delta);
            }
        }
    }

    fn end(&mut self, outcome: StreamTerminalOutcome) -> Part {
        let end = match completed(outcome) {
            Ok(end) => end,
            Err(error) => return Part::Failed(error),
        };
        self.log.completed(end.provenance.as_ref(), end.usage.as_ref());
        Part::Done(Box::new(Answer {
            text: std::mem::take(&mut self.sent),
            calls: calls(end.output, self.is_single_call),
            finish_reason: end.finish_reason.unwrap_or(FinishReason::Stop),
            usage: end.usage,
        }))
    }
}

/// Turns any ending but `completed` into an error.
pub(super) fn completed(
    outcome: StreamTerminalOutcome,
) -> Result<nearside_engine::contracts::CompletedOutcome, ApiError> {
    match outcome {
        StreamTerminalOutcome::Completed(end) => Ok(end),
        StreamTerminalOutcome::Error(end) => Err(Error::from(end.error).into()),
        StreamTerminalOutcome::Cancelled(_) => Err(ApiError::shutting_down()),
        _ => unreachable!("the contract has no other outcome"),
    }
}

fn calls(output: Option<TaskOutput>, is_single: bool) -> Vec<ToolCall> {
    let Some(TaskOutput::Chat(output)) = output else { return Vec::new() };
    output.tool_calls.into_iter().flatten().take(if is_single { 1 } else { usize::MAX }).collect()
}

fn retracted() -> ApiError {
    let message = "the provider retracted text that had been streamed; if that was its reasoning, \
                   set `starts_in_reasoning` for it, and otherwise ask without `stream`";
    ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "output_mismatch", message)
}

/// The tokens of the input, of the output and of both. OpenAI's clients need all three.
pub(super) fn tokens(usage: &Usage) -> (u64, u64, u64) {
    let (input, output) = (usage.input_tokens.unwrap_or(0), usage.output_tokens.unwrap_or(0));
    (input, output, usage.total_tokens.unwrap_or(input.saturating_add(output)))
}
