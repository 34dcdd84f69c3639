//! Building a response from the parts of an answer, with an event for each step.
//!
//! Clients build their copy from the events, and fail on one whose item they have not been told of.
//!
//! ```text
//! created, in_progress
//!   output_item.added, content_part.added, TEXT.delta…, TEXT.done, content_part.done, output_item.done
//!   output_item.added, INPUT.delta, INPUT.done, output_item.done                     for each call
//! completed | incomplete | error, failed
//! ```
//!
//! TEXT is `reasoning_text`, `output_text` or `refusal`, and INPUT is `function_call_arguments` or
//! `custom_tool_call_input`.

use std::mem::{discriminant, take};

use axum::response::sse::Event;

use super::events::{Emitter, Payload, Position};
use super::item::{Body, Carried, Content, Item, Status};
use super::reply::Reply;
use crate::error::Detail;
use crate::foreign::answer::{Ending, Part};
use crate::foreign::logprobs::Logprob;
use crate::openai::calls::Call;
use crate::openai::tools::ToolNames;

pub(super) struct Writer {
    pub(super) reply: Reply,
    out: Emitter,
    /// The item that text is being added to, and its part.
    open: Option<(Item, Content)>,
    options: Options,
}

/// What the request asks of the items.
pub(super) struct Options {
    /// Whether a refusal is a part of its own kind. That keeps a client from parsing it as the JSON
    /// that it asked for, but some clients can't read such a part.
    pub(super) marks_refusal: bool,
    /// Whether `include` asks for `encrypted_content`.
    pub(super) carries_reasoning: bool,
    pub(super) tool_names: ToolNames,
}

impl Writer {
    pub(super) fn new(reply: Reply, is_streamed: bool, options: Options) -> Self {
        let mut out = Emitter::new(is_streamed);
        out.emit("response.created", Payload::Response { response: &reply });
        out.emit("response.in_progress", Payload::Response { response: &reply });
        Self { reply, out, open: None, options }
    }

    pub(super) fn write(&mut self, part: Part) -> Vec<Event> {
        match part {
            Part::Reasoning(delta) => {
                self.append(Content::ReasoningText { text: String::new() }, &delta, &[])
            }
            Part::Refusal(delta, _) if self.options.marks_refusal => {
                self.append(Content::Refusal { refusal: String::new() }, &delta, &[]);
            }
            Part::Text(delta, logprobs) | Part::Refusal(delta, logprobs) => {
                self.append(output_text(), &delta, &logprobs)
            }
            Part::Done(ending) => self.finish(*ending),
            Part::Failed(error) => {
                let detail @ Detail { code, message, param, .. } = error.detail();
                self.out.emit("error", Payload::Error { code, message, param, error: detail });
                self.reply.fail(&error);
                self.out.emit("response.failed", Payload::Response { response: &self.reply });
            }
        }
        take(&mut self.out.events)
    }

    /// Adds to the open part if that is of the kind of `empty`, or else to a new item.
    fn append(&mut self, empty: Content, delta: &str, logprobs: &[Logprob]) {
        if self.open.as_ref().is_none_or(|(_, part)| discriminant(part) != discriminant(&empty)) {
            self.open(empty);
        }
        let (item, part) = self.open.as_mut().expect("an item has been opened");
        part.text().push_str(delta);
        if let Content::OutputText { logprobs: all, .. } = part {
            all.extend_from_slice(logprobs);
        }
        let position = Position::new(&item.id, self.reply.output.len());
        let name = format!("{}.delta", part.event_prefix());
        self.out.emit(&name, Payload::TextDelta { position, delta, logprobs });
    }

    fn open(&mut self, part: Content) {
        self.close(Status::Completed);
        let is_reasoning = matches!(part, Content::ReasoningText { .. });
        let item = if is_reasoning { Item::reasoning(None) } else { Item::message() };
        let position = Position::new(&item.id, self.announce(&item));
        self.out.emit("response.content_part.added", Payload::Part { position, part: &part });
        self.open = Some((item, part));
    }

    fn close(&mut self, status: Status) {
        let Some((mut item, mut part)) = self.open.take() else { return };
        let position = Position::new(&item.id, self.reply.output.len());
        let name = format!("{}.done", part.event_prefix());
        let done = match &part {
            Content::Refusal { refusal } => Payload::Refusal { position, refusal },
            Content::OutputText { text, logprobs, .. } => {
                Payload::Text { position, text, logprobs }
            }
            Content::ReasoningText { text } => Payload::Text { position, text, logprobs: &[] },
        };
        self.out.emit(&name, done);
        self.out.emit("response.content_part.done", Payload::Part { position, part: &part });
        if let Body::Reasoning { encrypted_content, .. } = &mut item.body
            && self.options.carries_reasoning
        {
            let carried = Carried { reasoning: part.text().clone(), ..Carried::default() };
            *encrypted_content = Some(carried.encode());
        }
        item.content().expect("only text is ever open").push(part);
        self.push(item, status);
    }

    fn finish(&mut self, ending: Ending) {
        let status = Reply::status_after(ending.finish_reason);
        let mut items = self.reply.output.iter().chain(self.open.iter().map(|(item, _)| item));
        if ending.calls.is_empty() && !items.any(|item| matches!(item.body, Body::Message { .. })) {
            self.open(output_text());
        }
        self.close(status);

        let signed = ending
            .calls
            .iter()
            .filter_map(|call| Some((call.id.clone(), call.provider_data.clone()?)));
        let carried = Carried { extra_content: signed.collect(), ..Carried::default() };
        if !carried.extra_content.is_empty() {
            let item = Item::reasoning(Some(carried.encode()));
            self.announce(&item);
            self.push(item, Status::Completed);
        }
        for call in &ending.calls {
            self.add_call(Call::from_contract(call, &self.options.tool_names));
        }

        self.reply.nearside = ending.evidence;
        self.reply.finish(ending.finish_reason, ending.usage, ending.warnings);
        let name =
            if status == Status::Completed { "response.completed" } else { "response.incomplete" };
        self.out.emit(name, Payload::Response { response: &self.reply });
    }

    /// Calls come whole, once they are checked.
    fn add_call(&mut self, call: Call) {
        let name = &call.tool.name.clone();
        let (mut item, whole) = Item::call(call);
        let (output_index, item_id) = (self.announce(&item), &item.id);
        let delta = Payload::CallDelta { item_id, output_index, delta: &whole };
        match &mut item.body {
            Body::FunctionCall { arguments, .. } => {
                self.out.emit("response.function_call_arguments.delta", delta);
                *arguments = whole;
                let done = Payload::Arguments { item_id, output_index, name, arguments };
                self.out.emit("response.function_call_arguments.done", done);
            }
            Body::CustomToolCall { input, .. } => {
                self.out.emit("response.custom_tool_call_input.delta", delta);
                *input = whole;
                let done = Payload::Input { item_id, output_index, input };
                self.out.emit("response.custom_tool_call_input.done", done);
            }
            Body::Reasoning { .. } | Body::Message { .. } => unreachable!("the item is a call"),
        }
        self.push(item, Status::Completed);
    }

    /// Returns the index that the item will have.
    fn announce(&mut self, item: &Item) -> usize {
        let output_index = self.reply.output.len();
        self.out.emit("response.output_item.added", Payload::Item { output_index, item });
        output_index
    }

    fn push(&mut self, item: Item, status: Status) {
        let (item, output_index) = (Item { status, ..item }, self.reply.output.len());
        self.out.emit("response.output_item.done", Payload::Item { output_index, item: &item });
        self.reply.output.push(item);
    }
}

fn output_text() -> Content {
    Content::OutputText { text: String::new(), annotations: [], logprobs: Vec::new() }
}
