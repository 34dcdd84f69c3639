//! An answer as a chat completion, or as its chunks.

use axum::response::Response;
use axum::response::sse::Event;
use nearside_engine::contracts::{FinishReason, Usage};
use serde::Serialize;

use crate::openai::answer::{self, Answer, Part};
use crate::openai::stamps::{new_id, now};
use crate::reply::{encode, event, json};

const ROLE: &str = "assistant";

pub(super) struct Writer {
    id: String,
    created: u64,
    model: String,
    wants_usage: bool,
    has_begun: bool,
}

#[derive(Serialize)]
struct Envelope<'a, C> {
    id: &'a str,
    object: &'static str,
    created: u64,
    model: &'a str,
    choices: &'a [C],
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Tokens>,
}

#[derive(Serialize)]
struct Choice<'a> {
    index: u8,
    #[serde(flatten)]
    body: Body<'a>,
    logprobs: (),
    finish_reason: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Body<'a> {
    Message {
        role: &'static str,
        /// Null where there are only calls.
        content: Option<&'a str>,
        refusal: (),
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
    },
    Delta(Delta<'a>),
}

#[derive(Default, Serialize)]
struct Delta<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
}

#[derive(Serialize)]
struct Call<'a> {
    /// Only in a chunk.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    id: &'a str,
    #[serde(rename = "type")]
    kind: &'static str,
    function: Invocation<'a>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: String,
}

#[derive(Serialize)]
struct Tokens {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
}

impl Writer {
    pub(super) fn new(model: &str, wants_usage: bool) -> Self {
        let (id, model) = (new_id("chatcmpl-"), model.to_owned());
        Self { id, created: now(), model, wants_usage, has_begun: false }
    }

    pub(super) fn completion(&self, answer: &Answer) -> Response {
        let body = Body::Message {
            role: ROLE,
            content: Some(&*answer.text).filter(|text| !text.is_empty() || answer.calls.is_empty()),
            refusal: (),
            tool_calls: calls(answer).map(|call| Call { index: None, ..call }).collect(),
        };
        let choices =
            [Choice { index: 0, body, logprobs: (), finish_reason: Some(finish_reason(answer)) }];
        json(&self.envelope("chat.completion", &choices, answer.usage.as_ref()))
    }

    pub(super) fn chunks(&mut self, part: Part, events: &mut Vec<Event>) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.chunk(
                Delta { role: Some(ROLE), content: Some(""), ..Delta::default() },
                None,
                events,
            );
        }
        match part {
            Part::Text(text) => {
                self.chunk(Delta { content: Some(&text), ..Delta::default() }, None, events)
            }
            Part::Done(answer) => {
                for call in calls(&answer) {
                    self.chunk(Delta { tool_calls: vec![call], ..Delta::default() }, None, events);
                }
                self.chunk(Delta::default(), Some(finish_reason(&answer)), events);
                if let Some(usage) = answer.usage.as_ref().filter(|_| self.wants_usage) {
                    events.push(event(&self.envelope::<()>(CHUNK, &[], Some(usage))));
                }
                events.push(Event::default().data("[DONE]"));
            }
            // With no `[DONE]`, even a client that overlooks the error can tell.
            Part::Failed(error) => events.push(Event::default().data(error.openai_body())),
        }
    }

    fn chunk(
        &self,
        delta: Delta<'_>,
        finish_reason: Option<&'static str>,
        events: &mut Vec<Event>,
    ) {
        let choice = Choice { index: 0, body: Body::Delta(delta), logprobs: (), finish_reason };
        events.push(event(&self.envelope(CHUNK, &[choice], None)));
    }

    fn envelope<'a, C>(
        &'a self,
        object: &'static str,
        choices: &'a [C],
        usage: Option<&Usage>,
    ) -> Envelope<'a, C> {
        let usage = usage.map(|usage| {
            let (prompt_tokens, completion_tokens, total_tokens) = answer::tokens(usage);
            Tokens { prompt_tokens, completion_tokens, total_tokens }
        });
        Envelope { id: &self.id, object, created: self.created, model: &self.model, choices, usage }
    }
}

const CHUNK: &str = "chat.completion.chunk";

fn calls(answer: &Answer) -> impl Iterator<Item = Call<'_>> {
    answer.calls.iter().enumerate().map(|(index, call)| Call {
        index: Some(index),
        id: &call.id,
        kind: "function",
        function: Invocation { name: &call.name, arguments: encode(&call.arguments) },
    })
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.finish_reason {
        FinishReason::Stop if answer.calls.is_empty() => "stop",
        FinishReason::Stop => "tool_calls",
        FinishReason::Length => "length",
        // OpenAI has no other word for an answer that its provider chose to end.
        FinishReason::Cancelled | FinishReason::Error => "content_filter",
        _ => "content_filter",
    }
}
