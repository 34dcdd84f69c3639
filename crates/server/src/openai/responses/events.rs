//! An answer as the events of a streamed response.
//!
//! Clients build the response from these, and fail on an event whose item they have not been told of.
//!
//! ```text
//! created, in_progress
//!   output_item.added, content_part.added, output_text.delta…, output_text.done, content_part.done, output_item.done
//!   output_item.added, function_call_arguments.delta, function_call_arguments.done, output_item.done    for each call
//! completed | incomplete | error, failed
//! ```

use axum::response::sse::Event;
use serde::Serialize;

use super::item::{Item, OutputText, Status};
use super::reply::Reply;
use crate::error::Detail;
use crate::openai::answer::Part;
use crate::reply::encode;

pub(super) struct EventWriter {
    pub(super) reply: Reply,
    /// Set once the message has been announced.
    message_id: Option<String>,
    sequence_number: u64,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Payload<'a> {
    Response {
        response: &'a Reply,
    },
    Item {
        output_index: usize,
        item: &'a Item,
    },
    Part {
        #[serde(flatten)]
        position: Position<'a>,
        part: &'a OutputText,
    },
    TextDelta {
        #[serde(flatten)]
        position: Position<'a>,
        delta: &'a str,
        logprobs: [(); 0],
    },
    Text {
        #[serde(flatten)]
        position: Position<'a>,
        text: &'a str,
        logprobs: [(); 0],
    },
    ArgumentsDelta {
        item_id: &'a str,
        output_index: usize,
        delta: &'a str,
    },
    Arguments {
        item_id: &'a str,
        output_index: usize,
        name: &'a str,
        arguments: &'a str,
    },
    /// OpenAI documents the members at the top, and sends them in `error`. Clients read either.
    Error {
        code: &'a str,
        message: &'a str,
        param: Option<&'a str>,
        error: Detail<'a>,
    },
}

/// Where the text is: always in the first part of the first item.
#[derive(Clone, Copy, Serialize)]
struct Position<'a> {
    item_id: &'a str,
    output_index: usize,
    content_index: usize,
}

impl<'a> Position<'a> {
    fn new(item_id: &'a str) -> Self {
        Self { item_id, output_index: 0, content_index: 0 }
    }
}

/// Numbers the events.
struct Emitter<'a> {
    events: &'a mut Vec<Event>,
    sequence_number: &'a mut u64,
}

impl EventWriter {
    pub(super) fn new(reply: Reply) -> Self {
        Self { reply, message_id: None, sequence_number: 0 }
    }

    pub(super) fn write(&mut self, part: Part, events: &mut Vec<Event>) {
        let Self { reply, message_id, sequence_number } = self;
        let mut out = Emitter { events, sequence_number };
        if *out.sequence_number == 0 {
            out.emit("response.created", Payload::Response { response: reply });
            out.emit("response.in_progress", Payload::Response { response: reply });
        }
        match part {
            Part::Text(delta) => {
                let id = message_id.get_or_insert_with(|| out.open_message(Item::message_id()));
                let delta =
                    Payload::TextDelta { position: Position::new(id), delta: &delta, logprobs: [] };
                out.emit("response.output_text.delta", delta);
            }
            Part::Done(answer) => {
                if message_id.is_none() && answer.calls.is_empty() {
                    *message_id = Some(out.open_message(Item::message_id()));
                }
                reply.finish(*answer, message_id.take());
                reply.output.iter().enumerate().for_each(|(index, item)| out.close(index, item));
                let is_whole = reply.status == Status::Completed;
                let name = if is_whole { "response.completed" } else { "response.incomplete" };
                out.emit(name, Payload::Response { response: reply });
            }
            Part::Failed(error) => {
                let detail @ Detail { code, message, param, .. } = error.detail();
                out.emit("error", Payload::Error { code, message, param, error: detail });
                reply.fail(&error);
                out.emit("response.failed", Payload::Response { response: reply });
            }
        }
    }
}

impl Emitter<'_> {
    fn open_message(&mut self, id: String) -> String {
        let item = &Item::message(id.clone(), Status::InProgress, Vec::new());
        self.emit("response.output_item.added", Payload::Item { output_index: 0, item });
        let part = Payload::Part { position: Position::new(&id), part: &OutputText::default() };
        self.emit("response.content_part.added", part);
        id
    }

    /// Ends the message, or announces a call from its start: calls come whole, once they are checked.
    fn close(&mut self, output_index: usize, item: &Item) {
        match item {
            Item::Message { id, content, .. } => {
                let (position, text) = (Position::new(id), item.text());
                self.emit(
                    "response.output_text.done",
                    Payload::Text { position, text, logprobs: [] },
                );
                for part in content {
                    self.emit("response.content_part.done", Payload::Part { position, part });
                }
            }
            Item::FunctionCall { id: item_id, call_id, name, arguments, .. } => {
                let item = &Item::FunctionCall {
                    id: item_id.clone(),
                    status: Status::InProgress,
                    call_id: call_id.clone(),
                    name: name.clone(),
                    arguments: String::new(),
                };
                self.emit("response.output_item.added", Payload::Item { output_index, item });
                let delta = Payload::ArgumentsDelta { item_id, output_index, delta: arguments };
                self.emit("response.function_call_arguments.delta", delta);
                let whole = Payload::Arguments { item_id, output_index, name, arguments };
                self.emit("response.function_call_arguments.done", whole);
            }
        }
        self.emit("response.output_item.done", Payload::Item { output_index, item });
    }

    fn emit(&mut self, name: &'static str, payload: Payload<'_>) {
        #[derive(Serialize)]
        struct Data<'a> {
            #[serde(rename = "type")]
            name: &'static str,
            sequence_number: u64,
            #[serde(flatten)]
            payload: Payload<'a>,
        }
        let data = encode(&Data { name, sequence_number: *self.sequence_number, payload });
        self.events.push(Event::default().event(name).data(data));
        *self.sequence_number += 1;
    }
}
