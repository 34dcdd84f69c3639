//! An answer as a chat completion, or as its chunks.

use axum::response::Response;
use axum::response::sse::Event;
use nearside_engine::contracts::{FinishReason, JsonObject, Usage};
use serde::Serialize;

use crate::foreign::answer::{self, Answer, Ending, Evidence, Part};
use crate::foreign::logprobs::Logprob;
use crate::foreign::stamps::{new_id, now};
use crate::log::Warning;
use crate::openai::calls;
use crate::openai::tools::ToolNames;
use crate::reply::{event, json};

const ROLE: &str = "assistant";

pub(super) struct Writer {
    id: String,
    created: u64,
    model: String,
    tool_names: ToolNames,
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
    /// This and the next are Nearside's additions.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Warning],
    #[serde(skip_serializing_if = "Option::is_none")]
    nearside: Option<&'a Evidence>,
}

#[derive(Serialize)]
struct Choice<'a> {
    index: u8,
    #[serde(flatten)]
    body: Body<'a>,
    logprobs: Option<Logprobs<'a>>,
    finish_reason: Option<&'static str>,
}

#[derive(Serialize)]
struct Logprobs<'a> {
    content: &'a [Logprob],
    /// Repeats `content`, as the message does.
    refusal: Option<&'a [Logprob]>,
}

impl<'a> Logprobs<'a> {
    /// Null if there are none, since an empty list would pass for those of an empty answer.
    fn new(content: &'a [Logprob], is_refusal: bool) -> Option<Self> {
        (!content.is_empty()).then(|| Self { content, refusal: is_refusal.then_some(content) })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Body<'a> {
    Message {
        role: &'static str,
        /// Null where there are only calls.
        content: Option<&'a str>,
        /// Repeats `content`, which is all that many clients show.
        refusal: Option<&'a str>,
        #[serde(skip_serializing_if = "str::is_empty")]
        reasoning_content: &'a str,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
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
    #[serde(flatten)]
    invocation: Invocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a JsonObject>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Invocation<'a> {
    Function { name: &'a str, arguments: &'a str },
    Custom { name: &'a str, input: &'a str },
}

#[derive(Serialize)]
struct Tokens {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
}

impl Writer {
    pub(super) fn new(model: String, tool_names: ToolNames, wants_usage: bool) -> Self {
        Self {
            id: new_id("chatcmpl-"),
            created: now(),
            model,
            tool_names,
            wants_usage,
            has_begun: false,
        }
    }

    pub(super) fn completion(&self, answer: &Answer) -> Response {
        let Answer { reasoning, text, logprobs, is_refusal, ending } = answer;
        let calls = self.calls(ending);
        let body = Body::Message {
            role: ROLE,
            content: (!text.is_empty() || ending.calls.is_empty()).then_some(text),
            refusal: is_refusal.then_some(text),
            reasoning_content: reasoning,
            tool_calls: numbered(&calls).map(|call| Call { index: None, ..call }).collect(),
        };
        let logprobs = Logprobs::new(logprobs, *is_refusal);
        let choices =
            [Choice { index: 0, body, logprobs, finish_reason: Some(finish_reason(ending)) }];
        json(&self.envelope("chat.completion", &choices, ending.usage.as_ref(), Some(ending)))
    }

    pub(super) fn chunks(&mut self, part: Part) -> Vec<Event> {
        let mut events = Vec::new();
        let mut send = |delta| events.push(self.chunk(delta, None, None));
        if !self.has_begun {
            send(Delta { role: Some(ROLE), content: Some(""), ..Delta::default() });
        }
        match &part {
            Part::Reasoning(text) => {
                send(Delta { reasoning_content: Some(text), ..Delta::default() })
            }
            Part::Text(text, logprobs) | Part::Refusal(text, logprobs) => {
                let refusal = matches!(part, Part::Refusal(..)).then_some(text.as_str());
                let delta = Delta { content: Some(text), refusal, ..Delta::default() };
                events.push(self.chunk(delta, Logprobs::new(logprobs, refusal.is_some()), None));
            }
            Part::Done(ending) => {
                numbered(&self.calls(ending))
                    .for_each(|call| send(Delta { tool_calls: vec![call], ..Delta::default() }));
                events.push(self.chunk(Delta::default(), None, Some(ending)));
                if let Some(usage) = ending.usage.as_ref().filter(|_| self.wants_usage) {
                    events.push(event(&self.envelope::<()>(CHUNK, &[], Some(usage), None)));
                }
                events.push(Event::default().data("[DONE]"));
            }
            // With no `[DONE]`, even a client that overlooks the error can tell.
            Part::Failed(error) => events.push(Event::default().data(error.openai_body())),
        }
        self.has_begun = true;
        events
    }

    fn calls(&self, ending: &Ending) -> Vec<calls::Call> {
        ending.calls.iter().map(|call| calls::Call::from_contract(call, &self.tool_names)).collect()
    }

    fn chunk(
        &self,
        delta: Delta<'_>,
        logprobs: Option<Logprobs<'_>>,
        ending: Option<&Ending>,
    ) -> Event {
        let finish_reason = ending.map(finish_reason);
        let choice = Choice { index: 0, body: Body::Delta(delta), logprobs, finish_reason };
        event(&self.envelope(CHUNK, &[choice], None, ending))
    }

    fn envelope<'a, C>(
        &'a self,
        object: &'static str,
        choices: &'a [C],
        usage: Option<&Usage>,
        ending: Option<&'a Ending>,
    ) -> Envelope<'a, C> {
        let usage = usage.map(|usage| {
            let (prompt_tokens, completion_tokens, total_tokens) = answer::tokens(usage);
            Tokens { prompt_tokens, completion_tokens, total_tokens }
        });
        let Self { id, created, model, .. } = self;
        let warnings = ending.map_or(&[][..], |it| &it.warnings);
        let nearside = ending.and_then(|it| it.evidence.as_ref());
        Envelope { id, object, created: *created, model, choices, usage, warnings, nearside }
    }
}

const CHUNK: &str = "chat.completion.chunk";

fn numbered(calls: &[calls::Call]) -> impl Iterator<Item = Call<'_>> {
    calls.iter().enumerate().map(|(index, call)| {
        let (name, input) = (&call.tool.name, &call.input);
        let (kind, invocation) = if call.tool.is_custom {
            ("custom", Invocation::Custom { name, input })
        } else {
            ("function", Invocation::Function { name, arguments: input })
        };
        let extra_content = call.extra_content.as_ref();
        Call { index: Some(index), id: &call.id, kind, invocation, extra_content }
    })
}

fn finish_reason(ending: &Ending) -> &'static str {
    match ending.finish_reason {
        FinishReason::Stop if ending.calls.is_empty() => "stop",
        FinishReason::Stop => "tool_calls",
        FinishReason::Length => "length",
        // OpenAI has no other word for an answer that its provider chose to end.
        FinishReason::Cancelled | FinishReason::Error => "content_filter",
        _ => "content_filter",
    }
}
