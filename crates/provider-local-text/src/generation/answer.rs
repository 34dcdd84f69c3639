//! Takes an answer apart as it comes: reasoning, then text or JSON, then calls.
//!
//! Reasoning is free. What follows is free too, or guided by a grammar. With a response format or a
//! required call it is guided at once. With optional tools it is guided from where the model opens a call:
//!
//! ```text
//! <think>…</think>   Let me look.   <tool_call>{"name": "weather", "arguments": {…}}</tool_call>
//! └─ reasoning ──┘   └── text ──┘   └───────────── guided, and kept until the end ─────────────┘
//! ```

use nearside_engine::contracts::Tool;
use nearside_engine::provider::{Scanned, StopSequences, ThinkingFilter};

use super::opener::CallDetector;
use super::output::Delta;
use crate::calls::{CallFormat, WrittenCall};
use crate::chat::Dialect;
use crate::conversation::Conversation;
use crate::error::Error;
use crate::grammar::{Guide, Shape, Violation};

pub(super) struct Answer {
    format: CallFormat,
    tools: Vec<Tool>,
    keeps_to_one_tool: bool,
    /// What is left of the label with which the model's reasoning will begin.
    label: &'static str,
    /// `None` once the answer is guided.
    thinking: Option<ThinkingFilter>,
    /// `None` if the answer is guided as soon as its reasoning ends.
    free: Option<Free>,
    guide: Option<Guide>,
    has_reported_withholding: bool,
}

struct Free {
    /// `None` if there is no tool to call.
    detector: Option<CallDetector>,
    stop: StopSequences,
}

impl Answer {
    /// `is_thinking` says that the prompt has opened the reasoning.
    pub(super) fn new(
        conversation: &Conversation,
        Dialect { format, thinking: marks, .. }: Dialect,
        guide: Option<Guide>,
        is_thinking: bool,
        stop: Vec<String>,
    ) -> Self {
        let free = (!conversation.is_constrained()).then(|| Free {
            detector: guide.as_ref().map(|_| CallDetector::new(format, &conversation.tools)),
            stop: StopSequences::new(stop),
        });
        let thinking = if is_thinking {
            Some(ThinkingFilter::inside_block())
        } else {
            free.as_ref().map(|_| ThinkingFilter::default())
        };
        Self {
            format,
            tools: conversation.tools.clone(),
            keeps_to_one_tool: conversation.keeps_to_one_tool,
            label: if is_thinking { "" } else { marks.label },
            thinking,
            free,
            guide,
            has_reported_withholding: false,
        }
    }

    /// The guide that the next token has to satisfy.
    pub(super) fn guide(&mut self) -> Option<&mut Guide> {
        self.guide.as_mut().filter(|_| self.thinking.is_none())
    }

    pub(super) fn stop_sequence(&self) -> Option<&str> {
        self.free.as_ref()?.stop.found()
    }

    pub(super) fn is_thinking(&self) -> bool {
        self.thinking.as_ref().is_some_and(ThinkingFilter::is_thinking)
    }

    /// Takes the text of a token that no guide chose, and adds to `deltas`. Says whether a stop
    /// sequence has come.
    pub(super) fn push(
        &mut self,
        text: String,
        last: bool,
        deltas: &mut Vec<Delta>,
    ) -> Result<bool, Error> {
        let thinking = self.thinking.as_mut().expect("an answer that is not guided has a filter");
        let mut text = thinking.pass(text);
        let reasoning = without_label(&thinking.take_reasoning(), &mut self.label).to_owned();
        deltas.extend(Some(reasoning).filter(|it| !it.is_empty()).map(Delta::Reasoning));
        if thinking.is_thinking() {
            return Ok(false);
        } else if last {
            text += &std::mem::take(thinking).finish();
        }
        let Some(free) = &mut self.free else { return self.begin_guided(&text).map(|()| false) };
        let (text, calls) = match &mut free.detector {
            Some(detector) => detector.scan(&text, last),
            None => (text, None),
        };
        let (text, is_stopped) = match free.stop.scan(&text, last || calls.is_some()) {
            Scanned::Passed(text) => (text, false),
            Scanned::Stopped(text) => (text, true),
        };
        deltas.extend((!text.is_empty()).then_some(Delta::Text(text)));
        if let Some(calls) = calls.filter(|_| !is_stopped) {
            self.begin_guided(&calls)?;
        }
        Ok(is_stopped)
    }

    /// The token that led here was free, and may run on in a way that the guide leaves out.
    fn begin_guided(&mut self, text: &str) -> Result<(), Error> {
        self.thinking = None;
        self.guide().expect("a constrained answer, or one with tools, has a guide").take_text(text)
    }

    /// Adds to `deltas` what the guide has settled.
    pub(super) fn show_guided(&mut self, last: bool, deltas: &mut Vec<Delta>) -> Result<(), Error> {
        let Some(guide) = self.guide() else { return Ok(()) };
        let (text, withholds) = (guide.show(last)?, guide.withholds());
        deltas.extend((!text.is_empty()).then_some(Delta::Text(text)));
        if withholds && !std::mem::replace(&mut self.has_reported_withholding, true) {
            deltas.push(Delta::Withholding);
        }
        Ok(())
    }

    /// At the end of an answer that keeps to one tool: its first call, if that is whole, and those to the
    /// same tool that follow. They end before a repeat, a `violation` or a call that was cut off, since the
    /// model can make any further call once it has their results.
    ///
    /// A grammar can't do this. Where the model opens a call to another tool, it would force one more
    /// to the first, with made-up arguments.
    pub(super) fn calls_to_first_tool(
        &self,
        violation: Option<&Violation>,
    ) -> Option<Vec<WrittenCall>> {
        let guide = self.guide.as_ref().filter(|it| self.keeps_to_one_tool && it.is_call())?;
        let text = String::from_utf8_lossy(violation.map_or(guide.text(), |it| &it.kept));
        let mut kept: Vec<WrittenCall> = Vec::new();
        for call in self.format.read(&text, &self.tools) {
            let is_other = kept.first().is_some_and(|first| first.name != call.name);
            if call == WrittenCall::default() || is_other || kept.contains(&call) {
                break;
            }
            kept.push(call);
        }
        (!kept.is_empty()).then_some(kept)
    }

    /// At the end: the JSON that has not been shown, and the calls.
    pub(super) fn finish(&mut self) -> Result<(String, Vec<WrittenCall>), Error> {
        let Some(guide) = self.guide() else { return Ok(Default::default()) };
        let (shape, rest) = (guide.shape(true)?, guide.rest());
        Ok(match shape {
            Some(Shape::Calls) => (String::new(), self.format.read(&rest, &self.tools)),
            Some(Shape::Json) | None => (rest, Vec::new()),
        })
    }
}

/// Takes off as much of `label` as the next piece of reasoning has.
fn without_label<'a>(reasoning: &'a str, label: &mut &'static str) -> &'a str {
    match label.strip_prefix(reasoning) {
        Some(rest) => {
            *label = rest;
            ""
        }
        None => reasoning.strip_prefix(std::mem::take(label)).unwrap_or(reasoning),
    }
}
