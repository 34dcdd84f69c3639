//! Keeps an answer from going round in circles, and notices when it does all the same.
//!
//! The usual penalty, on every token that has occurred, ruins JSON and code, which must repeat their
//! keys and brackets. This one is on phrases, like llama.cpp's DRY sampler: a word is penalized if it
//! would prolong a run of prose that the answer has had before, and the more the longer the run.
//! It spares code blocks, JSON, and whatever is quoted from the prompt.
//!
//! A cycle is found by counting n-grams. One is stale at its third occurrence beyond those in the
//! prompt, and an answer cycles when nearly all its latest n-grams are stale. That finds loops that
//! vary a little, such as a numbered list of one item, and lets a passage be said twice.

use std::collections::{HashMap, HashSet, VecDeque};

use nearside_transformer::Token;

use crate::vocabulary::Vocabulary;

/// A run of this many tokens may recur freely.
const FREE_RUN: usize = 6;
/// The penalty on a logit at that length, and its growth with each further token.
const PENALTY: [f32; 2] = [1.0, 1.5];
/// Beyond this length the penalty is prohibitive anyway.
const LONGEST_RUN: usize = 24;
/// A token with one of these belongs to code or a table, and ends a run.
const NOT_PROSE: &[u8] = b"{}[]<>=;_|\\`\t";

pub(super) struct Repetition {
    answer: Vec<Token>,
    /// How many tokens at the answer's end are prose.
    prose_length: usize,
    /// The prompt's runs of `FREE_RUN + 1` tokens.
    quotes: HashSet<Vec<Token>>,
    context: Context,
    /// Of the words of prose, which tolerates little.
    words: NgramCounter,
    /// Of all tokens, which tolerates what data and code need.
    tokens: NgramCounter,
    /// A number that opens a line. It is no word if it turns out to number an item of a list.
    number: Vec<Token>,
}

impl Repetition {
    /// `least_items` is the largest minimum in the answer's schema, which may force that many repeats.
    pub(super) fn new(prompt: &[Token], vocabulary: &Vocabulary, least_items: usize) -> Self {
        let is_word = |token: &Token| is_word(vocabulary.text(*token));
        let words: Vec<_> = prompt.iter().copied().filter(is_word).collect();
        let patience = 384_usize.saturating_add(least_items.saturating_mul(32));
        Self {
            answer: Vec::new(),
            prose_length: 0,
            quotes: prompt.windows(FREE_RUN + 1).map(<[Token]>::to_vec).collect(),
            context: Context { is_line_start: true, ..Context::default() },
            words: NgramCounter::new(&words, 4, 100, 85),
            tokens: NgramCounter::new(prompt, 24, patience, patience),
            number: Vec::new(),
        }
    }

    /// Takes the answer's next token, and says whether the answer now cycles.
    pub(super) fn push(&mut self, token: Token, text: &[u8], is_guided: bool) -> bool {
        let is_line_start = self.context.is_line_start;
        self.context.push(text);
        self.answer.push(token);
        let is_prose = !is_guided && self.context.is_prose();
        let is_plain = is_prose && !text.iter().any(|byte| NOT_PROSE.contains(byte));
        self.prose_length = if is_plain { self.prose_length + 1 } else { 0 };

        let mut cycles = self.tokens.push(token);
        let is_digits = !text.is_empty() && text.iter().all(u8::is_ascii_digit);
        if is_digits && (is_line_start || !self.number.is_empty()) {
            self.number.push(token);
        } else {
            let mut words = std::mem::take(&mut self.number);
            words.retain(|_| !matches!(text.first(), Some(b'.' | b')')));
            words.extend(is_word(text).then_some(token));
            for word in words.into_iter().filter(|_| is_prose) {
                cycles |= self.words.push(word);
            }
        }
        cycles
    }

    /// Lowers the logits of words that would prolong a repeated run. `divisor` is the model's own
    /// penalty on every token that the answer has had. Neither applies outside prose.
    pub(super) fn penalize(&self, logits: &mut [f32], vocabulary: &Vocabulary, divisor: f32) {
        if self.prose_length == 0 {
            return;
        }
        let answer = &self.answer;
        let mut runs = HashMap::new();
        for (index, &next) in answer.iter().enumerate() {
            let pairs = answer[..index].iter().rev().zip(answer.iter().rev());
            let same = pairs.take(self.prose_length.min(LONGEST_RUN)).take_while(|(a, b)| a == b);
            let run = runs.entry(next).or_insert(0);
            *run = same.count().max(*run);
        }
        let latest = &answer[answer.len().saturating_sub(FREE_RUN)..];
        for (token, run) in runs {
            let text = vocabulary.text(token);
            if !is_word(text) {
                continue;
            }
            let logit = &mut logits[token as usize];
            *logit = if *logit > 0.0 { *logit / divisor } else { *logit * divisor };
            // Within a word, the only way out of a penalty would be to misspell it.
            let is_word_start = text.first().is_some_and(|&first| first == b' ' || first >= 0xe3);
            if run >= FREE_RUN
                && is_word_start
                && !self.quotes.contains(&[latest, &[token]].concat())
            {
                *logit -= PENALTY[0] * PENALTY[1].powi((run - FREE_RUN) as i32);
            }
        }
    }
}

fn is_word(text: &[u8]) -> bool {
    text.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

/// Where in the answer's layout the text has got to.
#[derive(Default)]
struct Context {
    /// Whether the answer opens as JSON does. `None` while it is blank.
    is_data: Option<bool>,
    is_fenced: bool,
    backticks: usize,
    /// Of the line so far, while that is blank.
    indentation: usize,
    is_line_start: bool,
}

impl Context {
    fn push(&mut self, text: &[u8]) {
        for &byte in text {
            self.backticks = if byte == b'`' { self.backticks + 1 } else { 0 };
            self.is_fenced ^= self.backticks == 3;
            match byte {
                b'\n' => (self.is_line_start, self.indentation) = (true, 0),
                b' ' if self.is_line_start => self.indentation += 1,
                b'\t' if self.is_line_start => self.indentation += 4,
                _ => {
                    self.is_line_start = false;
                    self.is_data.get_or_insert(matches!(byte, b'{' | b'['));
                }
            }
        }
    }

    /// As in Markdown, code is what is fenced or indented by four.
    fn is_prose(&self) -> bool {
        self.is_data != Some(true) && !self.is_fenced && self.indentation < 4
    }
}

/// Counts the n-grams of a sequence, and how many of the latest are stale.
struct NgramCounter {
    length: usize,
    gram: Vec<Token>,
    /// Occurrences in the answer, less those in the prompt.
    counts: HashMap<Vec<Token>, i32>,
    latest: VecDeque<bool>,
    stale: usize,
    window: usize,
    limit: usize,
}

impl NgramCounter {
    /// It raises the alarm when `limit` of the last `window` n-grams of this `length` are stale.
    fn new(prompt: &[Token], length: usize, window: usize, limit: usize) -> Self {
        let mut counts = HashMap::new();
        prompt.windows(length).for_each(|gram| *counts.entry(gram.to_vec()).or_default() -= 1);
        Self { length, gram: Vec::new(), counts, latest: VecDeque::new(), stale: 0, window, limit }
    }

    fn push(&mut self, token: Token) -> bool {
        self.gram.push(token);
        if self.gram.len() > self.length {
            self.gram.remove(0);
        }
        let count = self.counts.entry(self.gram.clone()).or_default();
        *count += 1;
        self.latest.push_back(*count >= 3);
        self.stale += usize::from(*count >= 3);
        if self.latest.len() > self.window {
            self.stale -= usize::from(self.latest.pop_front() == Some(true));
        }
        self.stale >= self.limit
    }
}
