//! The events of a streamed response.

use axum::response::sse::Event;
use serde::Serialize;

use super::item::{Content, Item};
use super::reply::Reply;
use crate::error::Detail;
use crate::foreign::logprobs::Logprob;
use crate::reply::encode;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Payload<'a> {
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
        part: &'a Content,
    },
    TextDelta {
        #[serde(flatten)]
        position: Position<'a>,
        delta: &'a str,
        logprobs: &'a [Logprob],
    },
    Text {
        #[serde(flatten)]
        position: Position<'a>,
        text: &'a str,
        logprobs: &'a [Logprob],
    },
    Refusal {
        #[serde(flatten)]
        position: Position<'a>,
        refusal: &'a str,
    },
    CallDelta {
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
    Input {
        item_id: &'a str,
        output_index: usize,
        input: &'a str,
    },
    /// OpenAI documents the members at the top, and sends them in `error`. Clients read either.
    Error {
        code: &'a str,
        message: &'a str,
        param: Option<&'a str>,
        error: Detail<'a>,
    },
}

/// Where a text is: always in the first part of its item.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Position<'a> {
    item_id: &'a str,
    output_index: usize,
    content_index: usize,
}

impl<'a> Position<'a> {
    pub(super) fn new(item_id: &'a str, output_index: usize) -> Self {
        Self { item_id, output_index, content_index: 0 }
    }
}

/// Numbers and collects the events, if the response is streamed.
pub(super) struct Emitter {
    is_streamed: bool,
    sequence_number: u64,
    pub(super) events: Vec<Event>,
}

impl Emitter {
    pub(super) fn new(is_streamed: bool) -> Self {
        Self { is_streamed, sequence_number: 0, events: Vec::new() }
    }

    pub(super) fn emit(&mut self, name: &str, payload: Payload<'_>) {
        #[derive(Serialize)]
        struct Data<'a> {
            #[serde(rename = "type")]
            name: &'a str,
            sequence_number: u64,
            #[serde(flatten)]
            payload: Payload<'a>,
        }
        if self.is_streamed {
            let data = encode(&Data { name, sequence_number: self.sequence_number, payload });
            self.events.push(Event::default().event(name).data(data));
            self.sequence_number += 1;
        }
    }
}
