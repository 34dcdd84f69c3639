//! Penalties on repetition, and the end of an answer that would never end.
//!
//! Repetition is often what was asked for: a table, a refrain, a line written fifty times. So nothing
//! is penalized unless the request or the model's publisher says so, and an answer is ended only long
//! after any such request would have been met.
//!
//! A cycle is found by counting n-grams. One is stale once it has come more often than any number in
//! the prompt could account for, and an answer cycles when nearly all its latest n-grams are stale. That
//! also finds loops that vary a little, such as a numbered list of one item.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use nearside_transformer::Token;

use super::sampler::Options;
use crate::vocabulary::Vocabulary;

/// A request that limits its answer to this many tokens has an end in sight, and is never cut short.
const NEAR_LIMIT: usize = 8192;
/// The largest number in a prompt that is taken for a count, and those that are taken for years.
const MAX_COUNT: usize = 10_000;
const YEARS: std::ops::Range<usize> = 1900..2100;

pub(super) struct Repetition {
    /// How often the answer has had each token.
    counts: HashMap<Token, f32>,
    frequency_penalty: f32,
    presence_penalty: f32,
    may_end: bool,
    context: Context,
    is_prose: bool,
    /// Of the words of prose, which tolerates less.
    words: NgramCounter,
    /// Of all tokens, which tolerates what data and code need.
    tokens: NgramCounter,
    /// A number that opens a line. It is no word if it turns out to number an item of a list.
    number: Vec<Token>,
}

impl Repetition {
    pub(super) fn new(prompt: &[Token], vocabulary: &Vocabulary, options: &Options) -> Self {
        let is_word = |token: &Token| is_word(vocabulary.text(*token));
        let words: Vec<_> = prompt.iter().copied().filter(is_word).collect();
        let text: Vec<u8> =
            prompt.iter().flat_map(|&token| vocabulary.text(token)).copied().collect();
        let digits = text.split(|byte| !byte.is_ascii_digit());
        let numbers = digits.filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok());
        let counts = numbers.filter(|number| *number <= MAX_COUNT && !YEARS.contains(number));
        let allowed = 2 * counts.fold(1, usize::max) as i32;
        Self {
            counts: HashMap::new(),
            frequency_penalty: options.frequency_penalty,
            presence_penalty: options.presence_penalty,
            may_end: options.max_tokens.is_none_or(|limit| limit > NEAR_LIMIT),
            context: Context { is_line_start: true, ..Context::default() },
            is_prose: false,
            words: NgramCounter::new(&words, 4, allowed, 1200, 1020),
            tokens: NgramCounter::new(prompt, 24, allowed, 2048, 2048),
            number: Vec::new(),
        }
    }

    /// Takes the answer's next token, and says whether the answer now cycles.
    pub(super) fn push(&mut self, token: Token, text: &[u8], is_guided: bool) -> bool {
        let is_line_start = self.context.is_line_start;
        self.context.push(text);
        *self.counts.entry(token).or_default() += 1.0;
        self.is_prose = !is_guided && self.context.is_prose();

        let mut cycles = self.tokens.push(token);
        let is_digits = !text.is_empty() && text.iter().all(u8::is_ascii_digit);
        if is_digits && (is_line_start || !self.number.is_empty()) {
            self.number.push(token);
        } else {
            let mut words = std::mem::take(&mut self.number);
            words.retain(|_| !matches!(text.first(), Some(b'.' | b')')));
            words.extend(is_word(text).then_some(token));
            for word in words.into_iter().filter(|_| self.is_prose) {
                cycles |= self.words.push(word);
            }
        }
        cycles && self.may_end
    }

    /// Applies the request's penalties, as OpenAI defines them, to each token that the answer has had.
    /// `divisor` is the model's own, which would ruin JSON and code and so applies only to words of prose.
    pub(super) fn penalize(
        &self,
        logits: &mut [f32],
        vocabulary: &Vocabulary,
        divisor: Option<f32>,
    ) {
        let divisor = divisor.filter(|_| self.is_prose);
        for (&token, count) in &self.counts {
            let logit = &mut logits[token as usize];
            if let Some(divisor) = divisor.filter(|_| is_word(vocabulary.text(token))) {
                *logit = if *logit > 0.0 { *logit / divisor } else { *logit * divisor };
            }
            *logit -= count * self.frequency_penalty + self.presence_penalty;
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
    /// By an n-gram's hash: its occurrences in the answer, less those in the prompt.
    counts: HashMap<u64, i32>,
    allowed: i32,
    latest: VecDeque<bool>,
    stale: usize,
    window: usize,
    limit: usize,
}

impl NgramCounter {
    /// An n-gram of this `length` is stale past `allowed` occurrences. The sequence cycles when `limit`
    /// of the last `window` are.
    fn new(prompt: &[Token], length: usize, allowed: i32, window: usize, limit: usize) -> Self {
        let mut counts = HashMap::new();
        prompt.windows(length).for_each(|gram| *counts.entry(hash(gram)).or_default() -= 1);
        let (gram, latest) = (Vec::new(), VecDeque::new());
        Self { length, gram, counts, allowed, latest, stale: 0, window, limit }
    }

    fn push(&mut self, token: Token) -> bool {
        self.gram.push(token);
        if self.gram.len() > self.length {
            self.gram.remove(0);
        }
        let count = self.counts.entry(hash(&self.gram)).or_default();
        *count += 1;
        self.latest.push_back(*count > self.allowed);
        self.stale += usize::from(*count > self.allowed);
        if self.latest.len() > self.window {
            self.stale -= usize::from(self.latest.pop_front() == Some(true));
        }
        self.stale >= self.limit
    }
}

fn hash(gram: &[Token]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(gram)
}
