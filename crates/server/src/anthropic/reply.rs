//! Building a message from the parts of an answer, with an event for each step.
//!
//! ```text
//! message_start
//!   content_block_start, content_block_delta…, content_block_stop     for thinking, text and each call
//! message_delta, message_stop | error
//! ```

use std::mem::{discriminant, take};

use axum::response::sse::Event;
use nearside_engine::contracts::{FinishReason, JsonObject, ToolCall, WarningCode};
use serde::Serialize;

use super::error::error_body;
use crate::foreign::answer::{self, Ending, Part};
use crate::foreign::stamps::new_id;
use crate::log::Warning;
use crate::reply::encode;

pub(super) struct Writer {
    pub(super) message: Message,
    shows_thinking: bool,
    /// Whether the message's last block is still being added to.
    is_open: bool,
    events: Events,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "message")]
pub(super) struct Message {
    id: String,
    role: &'static str,
    model: Option<String>,
    content: Vec<Block>,
    #[serde(flatten)]
    stop: Stop,
    usage: Tokens,
    /// Nearside's addition.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<Warning>,
}

#[derive(Default, Serialize)]
struct Stop {
    stop_reason: Option<&'static str>,
    stop_sequence: Option<String>,
}

#[derive(Default, Serialize)]
struct Tokens {
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    /// The signature is empty, since the text itself is all that a provider needs back.
    Thinking {
        thinking: String,
        signature: &'static str,
    },
    ToolUse {
        id: String,
        name: String,
        input: JsonObject,
    },
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Delta<'a> {
    #[serde(rename = "text_delta")]
    Text { text: &'a str },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: &'a str },
    #[serde(rename = "input_json_delta")]
    Input { partial_json: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Payload<'a> {
    MessageStart {
        message: &'a Message,
    },
    ContentBlockStart {
        index: usize,
        content_block: &'a Block,
    },
    ContentBlockDelta {
        index: usize,
        delta: Delta<'a>,
    },
    ContentBlockStop {
        index: usize,
    },
    MessageDelta {
        delta: &'a Stop,
        usage: &'a Tokens,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        warnings: &'a [Warning],
    },
    MessageStop,
}

/// Those that are yet to be sent. `None` for a reply that is no stream.
struct Events(Option<Vec<Event>>);

impl Events {
    fn emit(&mut self, payload: &Payload<'_>) {
        let name = match payload {
            Payload::MessageStart { .. } => "message_start",
            Payload::ContentBlockStart { .. } => "content_block_start",
            Payload::ContentBlockDelta { .. } => "content_block_delta",
            Payload::ContentBlockStop { .. } => "content_block_stop",
            Payload::MessageDelta { .. } => "message_delta",
            Payload::MessageStop => "message_stop",
        };
        self.push(name, || encode(payload));
    }

    fn push(&mut self, name: &str, data: impl FnOnce() -> String) {
        if let Some(events) = &mut self.0 {
            events.push(Event::default().event(name).data(data()));
        }
    }
}

impl Writer {
    /// The tokens are known only at the end, so the first event has none.
    pub(super) fn new(model: Option<String>, shows_thinking: bool, is_streamed: bool) -> Self {
        let (content, stop, usage, warnings) = Default::default();
        let message = Message {
            id: new_id("msg_"),
            role: "assistant",
            model,
            content,
            stop,
            usage,
            warnings,
        };
        let mut events = Events(is_streamed.then(Vec::new));
        events.emit(&Payload::MessageStart { message: &message });
        Self { message, shows_thinking, is_open: false, events }
    }

    pub(super) fn write(&mut self, part: Part) -> Vec<Event> {
        match part {
            Part::Reasoning(_) if !self.shows_thinking => {}
            Part::Reasoning(thinking) => {
                let empty = Block::Thinking { thinking: String::new(), signature: "" };
                self.append(empty, &thinking, Delta::Thinking { thinking: &thinking });
            }
            Part::Text(text, _) | Part::Refusal(text, _) => {
                self.append(
                    Block::Text { text: String::new() },
                    &text,
                    Delta::Text { text: &text },
                );
            }
            Part::Done(ending) => self.finish(*ending),
            Part::Failed(error) => self.events.push("error", || error_body(&error)),
        }
        self.events.0.as_mut().map(take).unwrap_or_default()
    }

    /// Adds to the open block if that is of the type of `empty`, or else to a new one.
    fn append(&mut self, empty: Block, more: &str, delta: Delta<'_>) {
        if self.message.content.last().is_none_or(|it| discriminant(it) != discriminant(&empty)) {
            self.open(empty);
        }
        if let Block::Text { text } | Block::Thinking { thinking: text, .. } = self.add(delta) {
            text.push_str(more);
        }
    }

    /// Calls come whole, once they are checked.
    fn call(&mut self, ToolCall { id, name, arguments, .. }: ToolCall) {
        self.open(Block::ToolUse { id, name, input: JsonObject::new() });
        let delta = Delta::Input { partial_json: &encode(&arguments) };
        if let Block::ToolUse { input, .. } = self.add(delta) {
            *input = arguments;
        }
    }

    fn open(&mut self, block: Block) {
        self.close();
        let index = self.message.content.len();
        self.events.emit(&Payload::ContentBlockStart { index, content_block: &block });
        self.message.content.push(block);
        self.is_open = true;
    }

    /// Sends the delta of the open block, and returns that.
    fn add(&mut self, delta: Delta<'_>) -> &mut Block {
        let index = self.message.content.len() - 1;
        self.events.emit(&Payload::ContentBlockDelta { index, delta });
        &mut self.message.content[index]
    }

    fn close(&mut self) {
        if take(&mut self.is_open) {
            self.events.emit(&Payload::ContentBlockStop { index: self.message.content.len() - 1 });
        }
    }

    fn finish(&mut self, ending: Ending) {
        let stop_reason = Some(stop_reason(&ending));
        ending.calls.into_iter().for_each(|call| self.call(call));
        self.close();
        let (input_tokens, output_tokens, _) = answer::tokens(&ending.usage.unwrap_or_default());
        let Message { stop, usage, warnings, .. } = &mut self.message;
        *stop = Stop { stop_reason, stop_sequence: ending.stop_sequence };
        (*usage, *warnings) = (Tokens { input_tokens, output_tokens }, ending.warnings);
        self.events.emit(&Payload::MessageDelta { delta: stop, usage, warnings });
        self.events.emit(&Payload::MessageStop);
    }
}

fn stop_reason(ending: &Ending) -> &'static str {
    let is_refusal = ending.warnings.iter().any(|it| it.code == WarningCode::Refusal.as_str());
    match ending.finish_reason {
        _ if is_refusal => "refusal",
        FinishReason::Stop if !ending.calls.is_empty() => "tool_use",
        FinishReason::Stop if ending.stop_sequence.is_some() => "stop_sequence",
        FinishReason::Stop => "end_turn",
        FinishReason::Length => "max_tokens",
        // Anthropic has no other word for an answer that its provider chose to end.
        FinishReason::Cancelled | FinishReason::Error => "refusal",
        _ => "refusal",
    }
}
