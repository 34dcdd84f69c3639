//! Parting the reasoning that a model writes from the answer after it.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";
/// After this much white space, a tag is no longer at the start.
const MOST_HELD: usize = 64;

/// Takes a `<think>` block off the start of an answer, whatever the pieces in which it arrives.
#[derive(Debug, Default)]
pub struct ThinkingFilter {
    stage: Stage,
    /// Text that may turn out to be part of a tag.
    held: String,
    reasoning: String,
    has_reasoning: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Start,
    Thinking,
    /// In the white space after the closing tag.
    Gap,
    Answer,
}

impl ThinkingFilter {
    /// For an answer whose prompt has already opened the block.
    pub fn inside_block() -> Self {
        Self { stage: Stage::Thinking, ..Self::default() }
    }

    /// Whether a block has been opened and not yet closed.
    pub fn is_thinking(&self) -> bool {
        self.stage == Stage::Thinking
    }

    /// Takes the next piece of content, and returns what is now known to be answer.
    pub fn pass(&mut self, piece: String) -> String {
        if self.stage == Stage::Answer {
            return piece;
        }
        self.held.push_str(&piece);
        while let Some((dropped, next)) = self.step() {
            let dropped = self.held.drain(..dropped);
            if self.stage == Stage::Thinking {
                let text = dropped.as_str();
                let text = if next == Stage::Gap {
                    text[..text.len() - CLOSE.len()].trim_end()
                } else {
                    text
                };
                let text = if self.has_reasoning { text } else { text.trim_start() };
                self.has_reasoning |= !text.is_empty();
                self.reasoning.push_str(text);
            }
            if std::mem::replace(&mut self.stage, next) == next {
                break;
            }
        }
        if self.stage == Stage::Answer { std::mem::take(&mut self.held) } else { String::new() }
    }

    /// The reasoning that has passed since the last call, without the white space around the block.
    pub fn take_reasoning(&mut self) -> String {
        std::mem::take(&mut self.reasoning)
    }

    /// The text still held, if it was no tag after all.
    pub fn finish(self) -> String {
        if self.stage == Stage::Start { self.held } else { String::new() }
    }

    /// How many of the held bytes to drop, and the stage after that.
    fn step(&self) -> Option<(usize, Stage)> {
        let text = self.held.trim_start();
        let blank = self.held.len() - text.len();
        Some(match self.stage {
            Stage::Start if blank > MOST_HELD => (0, Stage::Answer),
            Stage::Start if text.starts_with(OPEN) => (blank + OPEN.len(), Stage::Thinking),
            Stage::Start if OPEN.starts_with(text) => return None,
            Stage::Start => (0, Stage::Answer),
            Stage::Thinking => match self.held.find(CLOSE) {
                Some(start) => (start + CLOSE.len(), Stage::Gap),
                // Only the beginning of the tag, and white space before it, can't be passed on yet.
                None => {
                    let mut ends =
                        (1..CLOSE.len()).filter_map(|end| self.held.strip_suffix(&CLOSE[..end]));
                    let before = ends.next().unwrap_or(&self.held);
                    let settled =
                        before.floor_char_boundary(before.len().saturating_sub(MOST_HELD));
                    (before.trim_end().len().max(settled), Stage::Thinking)
                }
            },
            Stage::Gap => (blank, if text.is_empty() { Stage::Gap } else { Stage::Answer }),
            Stage::Answer => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::ThinkingFilter;

    #[test]
    fn only_a_leading_block_goes_however_the_text_is_cut() {
        for (content, reasoning, answer) in [
            (
                "<think>\nLet </me> sée…\n</think>\n\nParis <think>",
                "Let </me> sée…",
                "Paris <think>",
            ),
            ("\n<think></think>Paris", "", "Paris"),
            ("<think>cut off by the limit", "cut off by the limit", ""),
            ("<thin", "", "<thin"),
            ("<thinker>", "", "<thinker>"),
            (" Use <think>this</think> tag", "", " Use <think>this</think> tag"),
            ("\n", "", "\n"),
        ] {
            let characters: Vec<char> = content.chars().collect();
            for size in 1..=characters.len() {
                let mut filter = ThinkingFilter::default();
                let passed: String = characters
                    .chunks(size)
                    .map(|piece| filter.pass(piece.iter().collect()))
                    .collect();
                assert_eq!(filter.take_reasoning(), reasoning, "{content:?} in pieces of {size}");
                assert_eq!(passed + &filter.finish(), answer, "{content:?} in pieces of {size}");
            }
        }
    }
}
