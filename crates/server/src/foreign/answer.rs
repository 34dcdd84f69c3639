//! Getting the engine's answer to a request, whole or in parts.

use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::{Stream, StreamExt, stream};
use nearside_engine::contracts::{
    CompletedOutcome, ExecutionProvenance, FieldEvidence, FinishReason, RunWarning, StreamEvent,
    StreamTerminalOutcome, TaskOutput, ToolCall, Usage, WarningCode,
};
use nearside_engine::{Error, EventStream};
use serde::Serialize;

use super::fields::FieldNames;
use super::logprobs::{self, Logprob};
use super::question::Question;
use crate::context::Context;
use crate::error::ApiError;
use crate::log::{RequestLog, Warning};
use crate::reply;

pub(crate) struct Answer {
    pub(crate) reasoning: String,
    pub(crate) text: String,
    pub(crate) logprobs: Vec<Logprob>,
    /// Whether the text is the model's refusal.
    pub(crate) is_refusal: bool,
    pub(crate) ending: Ending,
}

/// What is known only when the answer is over.
pub(crate) struct Ending {
    pub(crate) calls: Vec<ToolCall>,
    /// Only an extraction has it.
    pub(crate) evidence: Option<Evidence>,
    pub(crate) finish_reason: FinishReason,
    pub(crate) stop_sequence: Option<String>,
    pub(crate) usage: Option<Usage>,
    pub(crate) warnings: Vec<Warning>,
}

/// A reply's `nearside`.
#[derive(Serialize)]
pub(crate) struct Evidence {
    fields: Vec<FieldEvidence>,
}

/// A stream ends with its one `Done` or `Failed`.
pub(crate) enum Part {
    Reasoning(String),
    /// With the tokens that it completes. The last part may have only those.
    Text(String, Vec<Logprob>),
    Refusal(String, Vec<Logprob>),
    Done(Box<Ending>),
    Failed(ApiError),
}

/// What a run has produced, whichever way the engine reports it.
struct Report {
    output: Option<TaskOutput>,
    finish_reason: FinishReason,
    usage: Option<Usage>,
    warnings: Option<Vec<RunWarning>>,
    provenance: Option<ExecutionProvenance>,
}

impl Answer {
    fn new(report: Report, log: &RequestLog) -> Self {
        let Report { output, finish_reason, usage, warnings, provenance } = report;
        let warnings = warnings.unwrap_or_default();
        log.completed(provenance.as_ref(), usage.as_ref());
        log.warn(&warnings);
        let mut text = output.as_ref().and_then(TaskOutput::text).cloned().unwrap_or_default();
        let (mut reasoning, mut calls, mut logprobs, mut evidence) = Default::default();
        let mut stop_sequence = None;
        if let Some(TaskOutput::Chat(chat)) = output {
            stop_sequence = chat.stop_sequence;
            (reasoning, calls) =
                (chat.reasoning.unwrap_or_default(), chat.tool_calls.unwrap_or_default());
            logprobs = logprobs::translate(chat.logprobs);
        } else if let Some(TaskOutput::Extraction(data)) = output {
            (text, evidence) = (reply::encode(&data.json), Some(Evidence { fields: data.fields }));
        }
        let ending = Ending {
            calls,
            evidence,
            finish_reason,
            stop_sequence,
            usage,
            warnings: log.warnings(),
        };
        Self { reasoning, text, logprobs, is_refusal: is_refusal(&warnings), ending }
    }

    /// To the engine, JSON that is cut off or refused is an error. Clients expect its text,
    /// and tell by the finish reason or the refusal that it is not to be parsed.
    fn unfinished(error: Error, fields: &FieldNames, log: &RequestLog) -> Result<Self, ApiError> {
        let Some(answer) = error.details().unfinished.clone() else {
            return Err(fields.explain(error));
        };
        let report = Report {
            output: None,
            finish_reason: answer.finish_reason,
            usage: answer.usage,
            warnings: answer.warnings,
            provenance: error.provenance().cloned(),
        };
        let (reasoning, text) = (answer.reasoning.unwrap_or_default(), answer.text);
        let logprobs = logprobs::translate(answer.logprobs);
        Ok(Self { reasoning, text, logprobs, ..Self::new(report, log) })
    }

    pub(crate) fn into_parts(self) -> Vec<Part> {
        let Self { reasoning, text, logprobs, is_refusal, ending } = self;
        let reasoning = (!reasoning.is_empty()).then_some(Part::Reasoning(reasoning));
        let text = (!text.is_empty() || !logprobs.is_empty())
            .then(|| Part::text(text, logprobs, is_refusal));
        [reasoning, text, Some(Part::Done(Box::new(ending)))].into_iter().flatten().collect()
    }
}

impl Part {
    fn text(text: String, logprobs: Vec<Logprob>, is_refusal: bool) -> Self {
        if is_refusal { Self::Refusal(text, logprobs) } else { Self::Text(text, logprobs) }
    }
}

fn is_refusal(warnings: &[RunWarning]) -> bool {
    warnings.iter().any(|warning| warning.code == WarningCode::Refusal)
}

pub(crate) async fn whole(context: &Context, question: Question) -> Result<Answer, ApiError> {
    let Question { request, fields } = question;
    match context.shared.engine.run(request).await {
        Ok(result) => {
            let report = Report {
                output: Some(result.output),
                finish_reason: result.finish_reason,
                usage: result.usage,
                warnings: result.warnings,
                provenance: result.provenance,
            };
            Ok(Answer::new(report, &context.log))
        }
        Err(error) => Answer::unfinished(error, fields, &context.log),
    }
}

/// The parts of the answer, as they come.
///
/// The reply begins only with the first part. Until then the engine may fall back or fail, so the
/// status and who answers are not known.
pub(crate) async fn streamed(
    context: Context,
    question: Question,
) -> Result<impl Stream<Item = Part> + Send + 'static, ApiError> {
    let Question { request, fields } = question;
    let events = context.shared.engine.stream(request).await;
    let events = events.map_err(|error| fields.explain(error))?;
    context.watch(&events);
    let mut reader = Reader {
        events,
        fields,
        log: context.log,
        sent_text: String::new(),
        sent_reasoning: String::new(),
        sent_tokens: 0,
        has_ended: false,
    };
    let first = reader.next().await?;
    let rest = stream::unfold(reader, async |mut reader| {
        if reader.has_ended {
            return None;
        }
        let parts = reader.next().await.unwrap_or_else(|error| {
            reader.log.failed(&error);
            reader.has_ended = true;
            vec![Part::Failed(error)]
        });
        Some((parts, reader))
    });
    Ok(stream::iter([first]).chain(rest).flat_map(stream::iter))
}

struct Reader {
    events: EventStream,
    fields: &'static FieldNames,
    log: Arc<RequestLog>,
    sent_text: String,
    sent_reasoning: String,
    /// How many tokens have gone out with their log probabilities.
    sent_tokens: usize,
    has_ended: bool,
}

impl Reader {
    /// One part, or all that are left when the run ends.
    async fn next(&mut self) -> Result<Vec<Part>, ApiError> {
        loop {
            let event = self.events.next().await.expect("a stream ends with its terminal event");
            let is_reasoning = matches!(event, StreamEvent::ReasoningDelta(_));
            let mut logprobs = Vec::new();
            let delta = if let StreamEvent::ContentDelta(event) = event {
                logprobs = logprobs::translate(event.payload.logprobs);
                event.payload.text
            } else if let StreamEvent::ReasoningDelta(event) = event {
                event.payload.text
            } else if let StreamEvent::ContentSnapshot(event) = event {
                event.payload.text.strip_prefix(&self.sent_text).ok_or_else(retracted)?.to_owned()
            } else if let StreamEvent::Terminal(event) = event {
                return self.end(event.payload);
            } else {
                // Calls are taken from the terminal, which follows them at once.
                continue;
            };
            if delta.is_empty() {
                continue;
            }
            if self.sent_text.is_empty() && self.sent_reasoning.is_empty() {
                self.log.streaming(self.events.responder());
                self.log.warn(self.events.warnings());
            }
            return Ok(vec![if is_reasoning {
                self.sent_reasoning.push_str(&delta);
                Part::Reasoning(delta)
            } else {
                self.sent_text.push_str(&delta);
                self.sent_tokens += logprobs.len();
                Part::text(delta, logprobs, is_refusal(self.events.warnings()))
            }]);
        }
    }

    fn end(&mut self, outcome: StreamTerminalOutcome) -> Result<Vec<Part>, ApiError> {
        self.has_ended = true;
        let mut answer = if let StreamTerminalOutcome::Error(end) = outcome {
            Answer::unfinished(end.error.into(), self.fields, &self.log)?
        } else {
            let end = completed(outcome)?;
            let report = Report {
                output: end.output,
                finish_reason: end.finish_reason.unwrap_or(FinishReason::Stop),
                usage: end.usage,
                warnings: end.warnings,
                provenance: end.provenance,
            };
            Answer::new(report, &self.log)
        };
        let unsent =
            |whole: &str, sent: &str| whole.strip_prefix(sent).unwrap_or_default().to_owned();
        answer.text = unsent(&answer.text, &self.sent_text);
        answer.reasoning = unsent(&answer.reasoning, &self.sent_reasoning);
        answer.logprobs.drain(..self.sent_tokens.min(answer.logprobs.len()));
        Ok(answer.into_parts())
    }
}

/// Turns any ending but `completed` into an error.
pub(crate) fn completed(outcome: StreamTerminalOutcome) -> Result<CompletedOutcome, ApiError> {
    match outcome {
        StreamTerminalOutcome::Completed(end) => Ok(end),
        StreamTerminalOutcome::Error(end) => Err(Error::from(end.error).into()),
        StreamTerminalOutcome::Cancelled(_) => Err(ApiError::shutting_down()),
        _ => unreachable!("the contract has no other outcome"),
    }
}

fn retracted() -> ApiError {
    let message = "the provider retracted text that had been streamed; if that was its reasoning, \
                   set `starts_in_reasoning` for it, and otherwise ask without `stream`";
    ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "output_mismatch", message)
}

/// The tokens of the input, of the output and of both. Clients need all three.
pub(crate) fn tokens(usage: &Usage) -> (u64, u64, u64) {
    let (input, output) = (usage.input_tokens.unwrap_or(0), usage.output_tokens.unwrap_or(0));
    (input, output, usage.total_tokens.unwrap_or(input.saturating_add(output)))
}
