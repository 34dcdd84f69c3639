//! The answer that the chunks of a completion add up to.

use std::borrow::Cow;

use nearside_contracts::{FinishReason, Usage};
use nearside_engine::provider::{Completion, ThinkingFilter};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::calls::{Calls, Fragment};
use crate::http::Scalar;
use crate::limits::TOOL_CALLS;

/// One event of a stream, or a whole completion. Reasoning has fields of its own, which are not read.
#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    model: Option<Name<'a>>,
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<TokenCounts>,
    error: Option<IgnoredAny>,
    /// Where an error has no `error` around it.
    message: Option<IgnoredAny>,
}

/// Serde borrows a `Cow` only where it is a field by itself.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Choice<'a> {
    delta: Option<Message>,
    message: Option<Message>,
    #[serde(borrow)]
    finish_reason: Option<Name<'a>>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<Content>,
    /// What a model says in place of content when it declines.
    refusal: Option<String>,
    tool_calls: Option<Vec<Fragment>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part {
    Text {
        text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TokenCounts {
    prompt_tokens: Scalar,
    completion_tokens: Scalar,
    total_tokens: Scalar,
}

#[derive(Debug)]
pub(super) enum Fault {
    /// The data is an error, or at least no completion.
    Refused,
    Garbled(serde_json::Error),
    TooManyCalls,
}

/// A finish reason, as far as it can be told before all calls are in.
#[derive(Debug, Clone, Copy)]
enum Ending {
    Because(FinishReason),
    ToolCalls,
}

#[derive(Debug, Default)]
pub(super) struct Answer {
    thinking: ThinkingFilter,
    begun: bool,
    /// `None` where the request is no chat, and so has no place for calls.
    calls: Option<Calls>,
    has_told_of_calls: bool,
    ending: Option<Ending>,
    usage: Option<Usage>,
    model: Option<String>,
}

impl Answer {
    pub(super) fn new(is_chat: bool) -> Self {
        Self { calls: is_chat.then(Calls::default), ..Self::default() }
    }

    /// True once, after the first piece of a call.
    pub(super) fn has_just_begun_calling(&mut self) -> bool {
        self.call_count() > 0 && !std::mem::replace(&mut self.has_told_of_calls, true)
    }

    fn call_count(&self) -> usize {
        self.calls.as_ref().map_or(0, Calls::len)
    }

    fn finish_reason(&self) -> Option<FinishReason> {
        self.ending.map(|ending| match ending {
            Ending::Because(reason) => reason,
            Ending::ToolCalls if self.call_count() > 0 => FinishReason::Stop,
            Ending::ToolCalls => FinishReason::Error,
        })
    }

    /// Takes in one event's data, and returns the text that it adds.
    pub(super) fn take_chunk(&mut self, data: &str) -> Result<String, Fault> {
        self.take(serde_json::from_str(data).map_err(Fault::Garbled)?)
    }

    /// Takes in a completion that was not streamed, and returns its text.
    pub(super) fn take_whole(&mut self, body: &[u8]) -> Result<String, Fault> {
        match serde_json::from_slice::<Chunk<'_>>(body) {
            Ok(chunk) if chunk.choices.iter().flatten().any(|choice| choice.message.is_some()) => {
                self.take(chunk)
            }
            Err(cause) if !cause.is_data() => Err(Fault::Garbled(cause)),
            Ok(_) | Err(_) => Err(Fault::Refused),
        }
    }

    pub(super) fn is_finished(&self) -> bool {
        self.ending.is_some()
    }

    /// Whether the model came to its end or its limit, so that no later fault takes anything away.
    pub(super) fn ended_well(&self) -> bool {
        matches!(self.finish_reason(), Some(FinishReason::Stop | FinishReason::Length))
    }

    /// Returns the text that was held back, and the summary. The model's name passes through `vet`.
    pub(super) fn finish(self, vet: impl FnOnce(&str) -> String) -> (String, Completion) {
        let completion = Completion::new(self.finish_reason().unwrap_or(FinishReason::Stop));
        let completion = self.calls.unwrap_or_default().add_to(completion);
        let completion = completion.with_model(self.model.as_deref().map(vet).unwrap_or_default());
        (self.thinking.finish(), self.usage.into_iter().fold(completion, Completion::with_usage))
    }

    fn take(&mut self, chunk: Chunk<'_>) -> Result<String, Fault> {
        if chunk.error.is_some() || (chunk.message.is_some() && chunk.choices.is_none()) {
            return Err(Fault::Refused);
        }
        if self.model.is_none() {
            self.model =
                chunk.model.filter(|name| !name.0.is_empty()).map(|name| name.0.into_owned());
        }
        if let Some(usage) = chunk.usage.and_then(TokenCounts::into_usage) {
            self.usage = Some(usage);
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else {
            return Ok(String::new());
        };
        if choice.error.is_some() {
            return Err(Fault::Refused);
        }
        self.ending = self.ending.or(choice.finish_reason.and_then(|name| ending(&name.0)));

        // After deltas, a `message` only repeats them.
        let is_new = !self.begun && self.call_count() == 0;
        let mut message = choice.delta.or(choice.message.filter(|_| is_new));
        if let Some(calls) = &mut self.calls {
            let fragments = message.as_mut().and_then(|message| message.tool_calls.take());
            for fragment in fragments.into_iter().flatten() {
                calls.take(fragment);
                if calls.len() > TOOL_CALLS {
                    return Err(Fault::TooManyCalls);
                }
            }
        }
        let text = message.map(Message::into_text).unwrap_or_default();
        self.begun |= !text.is_empty();
        Ok(self.thinking.pass(text))
    }
}

impl Message {
    fn into_text(self) -> String {
        let part_text = |part| if let Part::Text { text } = part { Some(text) } else { None };
        let content = match self.content {
            Some(Content::Text(text)) => text,
            Some(Content::Parts(parts)) => parts.into_iter().filter_map(part_text).collect(),
            None => String::new(),
        };
        if content.is_empty() { self.refusal.unwrap_or_default() } else { content }
    }
}

impl TokenCounts {
    fn into_usage(self) -> Option<Usage> {
        let mut usage = Usage::new();
        usage.input_tokens = self.prompt_tokens.number();
        usage.output_tokens = self.completion_tokens.number();
        usage.total_tokens = self.total_tokens.number();
        (usage != Usage::new()).then_some(usage)
    }
}

/// Anything but a natural end or a limit, such as `content_filter`, means that the answer is not all there.
fn ending(name: &str) -> Option<Ending> {
    Some(Ending::Because(match &*name.to_ascii_lowercase() {
        "" => return None,
        "tool_calls" | "tool_call" | "tool_use" | "function_call" => {
            return Some(Ending::ToolCalls);
        }
        "stop" | "stop_sequence" | "eos" | "eos_token" | "end_turn" => FinishReason::Stop,
        "length" | "max_tokens" | "model_length" => FinishReason::Length,
        _ => FinishReason::Error,
    }))
}
