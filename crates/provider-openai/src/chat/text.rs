//! From the content that a server sends to the text of the answer.
//!
//! Some templates open the `<think>` block in the prompt, so that the content has only the closing
//! tag. Until that comes, the reasoning can't be told from an answer. It is passed on, and taken back
//! when the tag comes, unless the provider is set to expect it.

use nearside_engine::provider::{Scanned, StopSequences, ThinkingFilter};

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";
/// No closing tag is looked for after this many bytes.
const MAX_REASONING_BYTES: usize = 1 << 20;

/// What a piece of content does to the answer.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Change {
    Append(String),
    Replace(String),
}

#[derive(Debug)]
pub(super) struct Text {
    thinking: ThinkingFilter,
    /// The content so far, while it may turn out to be reasoning.
    unopened: Option<String>,
    /// For a server that is not sent the stop sequences.
    stop: Option<StopSequences>,
    has_passed: bool,
    has_text: bool,
    is_stopped: bool,
}

impl Text {
    pub(super) fn new(starts_in_reasoning: bool, stop: Vec<String>) -> Self {
        Self {
            thinking: if starts_in_reasoning {
                ThinkingFilter::inside_block()
            } else {
                ThinkingFilter::default()
            },
            unopened: (!starts_in_reasoning).then(String::new),
            stop: (!stop.is_empty()).then(|| StopSequences::new(stop)),
            has_passed: false,
            has_text: false,
            is_stopped: false,
        }
    }

    /// Whether the answer has more than white space.
    pub(super) fn has_text(&self) -> bool {
        self.has_text
    }

    pub(super) fn is_thinking(&self) -> bool {
        self.thinking.is_thinking()
    }

    /// Whether a stop sequence has ended the answer.
    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// A server that has a field for reasoning leaves none in the content.
    pub(super) fn reasons_elsewhere(&mut self) {
        self.unopened = None;
    }

    pub(super) fn push(&mut self, content: String) -> Change {
        let Some(from_tag) = self.find_close(&content) else {
            let text = self.thinking.pass(content);
            return Change::Append(self.show(text, false));
        };
        let takes_back = std::mem::take(&mut self.has_passed);
        (self.thinking, self.has_text) = (ThinkingFilter::inside_block(), false);
        // What the search for stop sequences holds back is reasoning too.
        self.stop.iter_mut().for_each(|stop| drop(stop.scan("", true)));
        let text = self.thinking.pass(from_tag);
        let text = self.show(text, false);
        if takes_back { Change::Replace(text) } else { Change::Append(text) }
    }

    /// The text that was held back.
    pub(super) fn finish(&mut self) -> String {
        let rest = std::mem::take(&mut self.thinking).finish();
        self.show(rest, true)
    }

    fn show(&mut self, text: String, last: bool) -> String {
        let text = match self.stop.as_mut().map(|stop| stop.scan(&text, last)) {
            _ if self.is_stopped => String::new(),
            None => text,
            Some(Scanned::Passed(text)) => text,
            Some(Scanned::Stopped(text)) => {
                self.is_stopped = true;
                text
            }
        };
        self.has_passed |= !text.is_empty();
        self.has_text = self.has_text || !text.trim().is_empty();
        text
    }

    /// The content from a closing tag on, if that ends reasoning which was never opened.
    fn find_close(&mut self, content: &str) -> Option<String> {
        let seen = self.unopened.as_mut()?;
        // A tag is judged once the character after it is there, so the search starts a tag earlier.
        let from = seen.floor_char_boundary(seen.len().saturating_sub(CLOSE.len()));
        seen.push_str(content);
        let found = seen[from..].contains('<').then(|| seen[from..].find(CLOSE)).flatten();
        let Some(at) = found.map(|at| from + at) else {
            self.unopened.take_if(|seen| seen.len() > MAX_REASONING_BYTES);
            return None;
        };
        let (before, after) = (&seen[..at], &seen[at + CLOSE.len()..]);
        let is_quoted = before.ends_with([' ', '`', '"', '\'', '(']);
        if is_quoted && after.is_empty() {
            return None;
        }
        let is_mentioned = (is_quoted && !after.starts_with('\n'))
            || before.contains(OPEN)
            || before.matches("```").count() % 2 == 1
            || before.trim_start().starts_with(['{', '[']);
        self.unopened.take().filter(|_| !is_mentioned).map(|mut seen| seen.split_off(at))
    }
}

#[cfg(test)]
mod tests {
    use super::{Change, Text};

    fn answer(mut text: Text, content: &str, size: usize) -> String {
        let (characters, mut answer) = (Vec::from_iter(content.chars()), String::new());
        for piece in characters.chunks(size) {
            match text.push(piece.iter().collect()) {
                Change::Append(more) => answer += &more,
                Change::Replace(all) => answer = all,
            }
        }
        answer + &text.finish()
    }

    #[test]
    fn a_lone_closing_tag_ends_reasoning_unless_it_is_spoken_of() {
        let reasoned =
            ["Let me sée.\n</think>\n\nHi", "Hm.</think>Hi", "Hm. </think>\nHi", "</think>Hi"];
        let spoken_of = [
            "Write <think> and then </think>.",
            "End with </think> please.",
            "Use `</think>`",
            "```\n</think>\n```",
            r#"{"tag": "a</think>b"}"#,
            "It ends with </think>",
        ];
        let cases = reasoned.map(|it| (it, "Hi")).into_iter().chain(spoken_of.map(|it| (it, it)));
        for (content, expected) in
            cases.chain([("<think>a</think>b\n</think>\nc", "b\n</think>\nc")])
        {
            for size in 1..=content.len() {
                assert_eq!(
                    answer(Text::new(false, Vec::new()), content, size),
                    expected,
                    "{content:?} by {size}"
                );
            }
        }
    }

    #[test]
    fn a_stop_sequence_ends_the_answer_and_not_the_reasoning() {
        for size in 1..9 {
            let text = Text::new(true, vec!["END".to_owned()]);
            assert_eq!(answer(text, "END?</think> An END. More", size), "An ");
        }
    }
}
