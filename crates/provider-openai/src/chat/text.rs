//! From the content that a server sends to the reasoning and the text of the answer.
//!
//! Some templates open the `<think>` block in the prompt, so that the content has only the closing
//! tag. Until that comes, the reasoning can't be told from an answer. It is passed on, and taken back
//! when the tag comes, unless the provider has cause to expect it. An answer may also just mention
//! the tag, so in doubt the content stays whole.

use nearside_contracts::{TokenLogprob, WarningCode};
use nearside_engine::provider::{Attempt, Scanned, StopSequences, ThinkingFilter};

const OPEN: &str = "<think>";
pub(super) const CLOSE: &str = "</think>";
pub(super) const REFUSED: &str = "the model declined to answer";
/// No closing tag is looked for after this many bytes.
const MAX_REASONING_BYTES: usize = 1 << 20;
/// No answer is waited for after this much white space behind the tag.
const MAX_GAP_BYTES: usize = 64;

/// How the content begins, if not with `<think>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    Answer,
    /// It is passed on, and taken back if it was reasoning.
    Unknown,
    /// It is held back until that is known.
    LikelyReasoning,
    Reasoning,
}

/// What a piece of a reply adds.
#[derive(Debug, Clone, Default)]
pub(super) struct Output {
    reasoning: String,
    pub(super) text: String,
    /// Of the tokens that `text` completes.
    pub(super) logprobs: Vec<TokenLogprob>,
    /// Whether `text` takes the place of all before it.
    replaces: bool,
    /// Whether a refusal begins here.
    pub(super) starts_refusal: bool,
}

impl Output {
    pub(super) fn extend(&mut self, next: Self) {
        if next.replaces {
            self.text.clear();
            self.logprobs.clear();
        }
        self.starts_refusal |= next.starts_refusal;
        self.reasoning += &next.reasoning;
        self.text += &next.text;
        self.logprobs.extend(next.logprobs);
    }

    pub(super) async fn send(self, attempt: &Attempt) {
        if self.starts_refusal {
            // Before its words, so that a reader of the stream does not take them for the answer.
            attempt.warn(WarningCode::Refusal, REFUSED);
        }
        attempt.reasoning(self.reasoning).await;
        attempt.logprobs(self.logprobs).await;
        if self.replaces {
            attempt.snapshot(self.text).await
        } else {
            attempt.text(self.text).await
        }
    }
}

#[derive(Debug)]
pub(super) struct Text {
    start: Start,
    thinking: ThinkingFilter,
    /// The content so far, while its start is in doubt.
    seen: String,
    /// For a server that is not sent the stop sequences.
    stop: Option<StopSequences>,
    has_content: bool,
    has_passed: bool,
    has_text: bool,
    is_stopped: bool,
}

impl Text {
    pub(super) fn new(start: Start, stop: Vec<String>) -> Self {
        let inside = (start == Start::Reasoning).then(ThinkingFilter::inside_block);
        Self {
            start,
            thinking: inside.unwrap_or_default(),
            seen: String::new(),
            stop: (!stop.is_empty()).then(|| StopSequences::new(stop)),
            has_content: false,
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

    pub(super) fn began_in_reasoning(&self) -> bool {
        self.start == Start::Reasoning
    }

    pub(super) fn stop_sequence(&self) -> Option<&str> {
        self.stop.as_ref()?.found().filter(|_| self.is_stopped)
    }

    /// Whether a stop sequence has ended the answer.
    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Takes the next piece of content, and the reasoning that came in a field of its own.
    pub(super) fn push(&mut self, reasoning: String, content: String) -> Output {
        if !reasoning.is_empty() && !self.has_content {
            // A server that has such a field leaves no reasoning in the content.
            (self.start, self.thinking) = (Start::Answer, ThinkingFilter::default());
        }
        self.has_content |= !content.is_empty();
        let start = self.start_given(&content);
        let mut output = self.take(content, start);
        output.reasoning.insert_str(0, &reasoning);
        output
    }

    /// What was held back. A call after a closing tag stands for the answer.
    pub(super) fn finish(&mut self, has_calls: bool) -> Output {
        let before = self.seen.trim_end().strip_suffix(CLOSE).filter(|it| !it.contains(CLOSE));
        let was_reasoning = has_calls && before.is_some_and(|it| ends_reasoning(it, "\n\n"));
        let start = if was_reasoning { Start::Reasoning } else { Start::Answer };
        let mut output = self.take(String::new(), start);
        let rest = std::mem::take(&mut self.thinking).finish();
        output.text += &self.show(rest, true);
        output
    }

    /// What is known of the start, with this piece of content too.
    fn start_given(&mut self, content: &str) -> Start {
        if matches!(self.start, Start::Answer | Start::Reasoning) {
            return self.start;
        }
        // A tag is judged once the answer after it has begun, so the search starts that much earlier.
        let overlap = CLOSE.len() + MAX_GAP_BYTES;
        let from = self.seen.floor_char_boundary(self.seen.len().saturating_sub(overlap));
        self.seen.push_str(content);
        let Some(at) = self.seen[from..].find(CLOSE).map(|at| from + at) else {
            return if self.seen.len() > MAX_REASONING_BYTES { Start::Answer } else { self.start };
        };
        let (before, after) = (&self.seen[..at], &self.seen[at + CLOSE.len()..]);
        if after.trim_start().is_empty() && after.len() < MAX_GAP_BYTES {
            self.start
        } else if ends_reasoning(before, after) {
            Start::Reasoning
        } else {
            Start::Answer
        }
    }

    /// Takes `content`, or all that was `seen` where `start` settles how that is to be read.
    fn take(&mut self, content: String, start: Start) -> Output {
        let mut replaces = false;
        let content = match (self.start, start) {
            (Start::Answer | Start::Reasoning, _) | (Start::Unknown, Start::Unknown) => content,
            (_, Start::Unknown | Start::LikelyReasoning) => String::new(),
            (earlier, Start::Answer) => {
                self.start = start;
                let seen = std::mem::take(&mut self.seen);
                if earlier == Start::Unknown { content } else { seen }
            }
            (_, Start::Reasoning) => {
                (self.start, self.thinking) = (start, ThinkingFilter::inside_block());
                (replaces, self.has_text) = (std::mem::take(&mut self.has_passed), false);
                // What the search for stop sequences holds back is reasoning too.
                self.stop.iter_mut().for_each(|stop| drop(stop.scan("", true)));
                std::mem::take(&mut self.seen)
            }
        };
        let text = self.thinking.pass(content);
        let (reasoning, text) = (self.thinking.take_reasoning(), self.show(text, false));
        Output { reasoning, text, replaces, ..Output::default() }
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
}

/// Whether a closing tag between these texts is placed as models place the end of their reasoning,
/// and not as prose or code mentions it.
fn ends_reasoning(before: &str, after: &str) -> bool {
    const STOPS: [char; 6] = ['.', '!', '?', '。', '！', '？'];
    let is_open = |text: &str, mark: &str| text.matches(mark).count() % 2 == 1;
    let line = before.rsplit_once('\n').map_or(before, |(_, line)| line);
    let is_quoted = is_open(before, "```")
        || is_open(before, "~~~")
        || is_open(line, "`")
        || is_open(line, "\"")
        || line.rsplit_once('\'').is_some_and(|(lead, _)| lead.ends_with([' ', '(', '=']));
    if is_quoted || before.contains(OPEN) || before.trim_end().ends_with([':', '：']) {
        return false;
    }
    let sentence = before.trim_end().strip_suffix(STOPS);
    let ends_sentence = before.trim().is_empty()
        || sentence
            .is_some_and(|it| it.ends_with(|last: char| last.is_alphanumeric() || last == ')'));
    let gap = &after[..after.len() - after.trim_start().len()];
    let is_joined = gap.is_empty() && line.ends_with(STOPS);
    let starts_answer = after.starts_with(|it: char| it.is_alphanumeric() || "{[*#".contains(it));
    match gap.matches('\n').count() {
        // GLM and DeepSeek leave no space on either side.
        0 => ends_sentence && is_joined && starts_answer,
        1 => ends_sentence && line.is_empty(),
        _ => ends_sentence || line.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Output, Start, Text};

    fn read(mut text: Text, content: &str, size: usize) -> (String, String) {
        let mut all = Output::default();
        for piece in Vec::from_iter(content.chars()).chunks(size) {
            all.extend(text.push(String::new(), piece.iter().collect()));
        }
        all.extend(text.finish(false));
        (all.reasoning.trim().to_owned(), all.text)
    }

    #[test]
    fn a_lone_closing_tag_ends_reasoning_unless_it_is_spoken_of() {
        let reasoned = [
            ("Let me sée\n</think>\n\nHi", "Let me sée", "Hi"),
            ("It's easy.</think>Hi", "It's easy.", "Hi"),
            ("Hm.\n</think>\nHi", "Hm.", "Hi"),
            ("Hm. </think>\r\n\r\nHi", "Hm.", "Hi"),
            ("</think>\n\nHi", "", "Hi"),
            ("<think>a</think>b.\n</think>\n\nc", "a", "b.\n</think>\n\nc"),
        ];
        let spoken_of = [
            r#"Call sub(r"(?s)^.*?</think>", "", reply) on it."#,
            "Run sed s/.*?</think>x/ on it.",
            "Write <think> and then </think>.",
            "End with </think> please.",
            "It is done. </think> marks that.",
            "</think> is a closing tag.",
            "</think>",
            "Use `Done.</think>Hi`",
            "Try split('Done.</think>Hi')",
            "See.\n```\nHm.\n</think>\n\nHi\n```",
            "The last line is:\n</think>\n\nThat is all.",
            "Its lines are\n</think>\nand the answer.",
            "Look.\n\n    </think>\nand so on",
            r#"{"tag": "a.</think>b"}"#,
            "a</think>b",
            "So it ends.\n</think>\n",
        ];
        for (content, reasoning, text) in
            reasoned.into_iter().chain(spoken_of.map(|it| (it, "", it)))
        {
            for start in [Start::Unknown, Start::LikelyReasoning] {
                for size in 1..=content.len() {
                    let found = read(Text::new(start, Vec::new()), content, size);
                    assert_eq!(found, (reasoning.into(), text.into()), "{start:?} by {size}");
                }
            }
        }
    }

    #[test]
    fn a_stop_sequence_ends_the_answer_and_not_the_reasoning() {
        for size in 1..9 {
            let text = Text::new(Start::Reasoning, vec!["END".to_owned()]);
            assert_eq!(
                read(text, "END?</think> An END. More", size),
                ("END?".into(), "An ".into())
            );
        }
    }
}
