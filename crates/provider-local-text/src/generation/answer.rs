//! Takes an answer apart as it comes: reasoning, which is dropped, then text or JSON, then calls.
//!
//! An answer is either free or guided by a grammar. With a response format or a required call it is
//! guided from the start. With optional tools it starts free, and is guided from where the model
//! opens a call:
//!
//! ```text
//! <think>…</think>   Let me look.   <tool_call>{"name": "weather", "arguments": {…}}</tool_call>
//! └── dropped ───┘   └── shown ─┘   └───────────── guided, and kept until the end ─────────────┘
//! ```

use nearside_engine::provider::{Scanned, StopSequences, ThinkingFilter};

use super::opener::CallDetector;
use crate::calls::{CallFormat, WrittenCall};
use crate::error::Error;
use crate::grammar::{Guide, Shape};

pub(super) struct Answer {
    format: CallFormat,
    /// `None` once the answer is guided.
    free: Option<Free>,
    guide: Option<Guide>,
    /// Guided text that has not been shown: calls, or what may still turn out to be calls.
    held: String,
    has_shown_json: bool,
}

struct Free {
    thinking: ThinkingFilter,
    /// `None` if there is no tool to call.
    detector: Option<CallDetector>,
    stop: StopSequences,
}

impl Answer {
    /// An answer that starts free. With a `guide` it may go on to make calls.
    pub(super) fn free(
        format: CallFormat,
        guide: Option<Guide>,
        is_thinking: bool,
        stop: Vec<String>,
    ) -> Self {
        let thinking = is_thinking.then(ThinkingFilter::inside_block).unwrap_or_default();
        let detector = guide.as_ref().map(|_| CallDetector::new(format));
        let free = Free { thinking, detector, stop: StopSequences::new(stop) };
        Self { format, free: Some(free), guide, held: String::new(), has_shown_json: false }
    }

    /// An answer that is guided throughout.
    pub(super) fn guided(format: CallFormat, guide: Option<Guide>) -> Self {
        Self { format, free: None, guide, held: String::new(), has_shown_json: false }
    }

    /// The guide that the next token has to satisfy.
    pub(super) fn guide(&mut self) -> Option<&mut Guide> {
        self.guide.as_mut().filter(|_| self.free.is_none())
    }

    pub(super) fn is_calling(&self) -> bool {
        self.free.is_none() && self.guide.as_ref().and_then(Guide::shape) == Some(Shape::Calls)
    }

    pub(super) fn is_thinking(&self) -> bool {
        self.free.as_ref().is_some_and(|free| free.thinking.is_thinking())
    }

    /// Takes the text of the next token, which the guide has seen already if there is one, and
    /// returns what to show.
    pub(super) fn push(&mut self, text: String, last: bool) -> Result<Scanned, Error> {
        let Some(free) = &mut self.free else { return self.push_guided(&text, last) };
        let mut text = free.thinking.pass(text);
        if last && !free.thinking.is_thinking() {
            text += &std::mem::take(&mut free.thinking).finish();
        }
        let (Some(detector), Some(guide)) = (&mut free.detector, &mut self.guide) else {
            return Ok(free.stop.scan(&text, last));
        };
        let (text, calls) = detector.scan(&text, last);
        let scanned = free.stop.scan(&text, last || calls.is_some());
        if let (Some(calls), Scanned::Passed(_)) = (calls, &scanned) {
            // The token that completed the opener was free, and may run on in a way that can't be.
            self.held = guide.take_text(&calls)?.to_owned();
            self.free = None;
        }
        Ok(scanned)
    }

    fn push_guided(&mut self, text: &str, last: bool) -> Result<Scanned, Error> {
        self.held += text;
        let guide = self.guide.as_mut().expect("an answer that is not free has a guide");
        let shape = if last { guide.whole()?.or(guide.shape()) } else { guide.shape() };
        if shape != Some(Shape::Json) {
            return Ok(Scanned::Passed(String::new()));
        }
        let text = std::mem::take(&mut self.held);
        let text = if self.has_shown_json { &text } else { text.trim_start() };
        self.has_shown_json |= !text.is_empty();
        Ok(Scanned::Passed(text.to_owned()))
    }

    /// The calls, at the end.
    pub(super) fn calls(&self) -> Vec<WrittenCall> {
        self.format.read(&self.held)
    }
}
