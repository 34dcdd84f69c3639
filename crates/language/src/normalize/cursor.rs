//! A position in a text, from which rules read forward and look back.

use std::ops::RangeInclusive;

/// How many bytes a rule can look back. The bound keeps the time linear in the text's length.
const LOOK_BACK: usize = 80;

pub(super) const DASHES: &[&str] = &["-", "–", "‑", "‒", "—"];

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    pub(super) fn rest(self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The end of the text that has been read.
    pub(super) fn before(self) -> &'a str {
        let start = self.text.floor_char_boundary(self.offset.saturating_sub(LOOK_BACK));
        &self.text[start..self.offset]
    }

    /// The text from here up to a later cursor.
    pub(super) fn up_to(self, end: Self) -> &'a str {
        &self.text[self.offset..end.offset]
    }

    pub(super) fn advance(&mut self, bytes: usize) -> &'a str {
        let read = &self.rest()[..bytes];
        self.offset += bytes;
        read
    }

    /// Runs `read`, and moves only if it succeeds.
    pub(super) fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    /// Runs `read` without moving.
    pub(super) fn peek<T>(mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        read(&mut self)
    }

    pub(super) fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest().find(|it| !test(it)).unwrap_or(self.rest().len()))
    }

    /// Skips white space within the line.
    pub(super) fn spaces(&mut self) -> &mut Self {
        self.take_while(is_space);
        self
    }

    /// Reads the first of `options` that comes next.
    pub(super) fn any(&mut self, options: &[&str]) -> Option<&'a str> {
        let found = options.iter().find(|it| self.rest().starts_with(**it))?;
        Some(self.advance(found.len()))
    }

    /// Reads `literal`, if it comes next.
    pub(super) fn eat(&mut self, literal: &str) -> Option<&'a str> {
        self.any(&[literal])
    }

    /// Skips spaces, and reads the first of `options` that comes next and is not the start of a
    /// longer word. A space in an option stands for any spaces or none, so `z. B.` finds `z.B.`.
    pub(super) fn phrase<'o>(
        &mut self,
        options: impl IntoIterator<Item = &'o str>,
    ) -> Option<&'o str> {
        let start = *self.clone().spaces();
        let first = start.rest().as_bytes().first();
        let mut candidates = options.into_iter().filter(|it| it.as_bytes().first() == first);
        candidates.find(|option| {
            let read = |at: &mut Self| {
                option.split(' ').try_for_each(|part| at.spaces().eat(part).map(drop))?;
                (!option.ends_with(char::is_alphanumeric) || at.ends_word()).then_some(())
            };
            self.attempt(read).is_some()
        })
    }

    /// Reads a run of letters, which may be empty.
    pub(super) fn word(&mut self) -> &'a str {
        self.take_while(char::is_alphabetic)
    }

    /// Reads a whole run of digits, if it has one of these lengths.
    pub(super) fn digits(&mut self, lengths: RangeInclusive<usize>) -> Option<&'a str> {
        self.attempt(|at| {
            Some(at.take_while(|it| it.is_ascii_digit())).filter(|it| lengths.contains(&it.len()))
        })
    }

    /// Like [`digits`](Self::digits), for a run that is short enough to be a number.
    pub(super) fn integer(&mut self, lengths: RangeInclusive<usize>) -> Option<u64> {
        self.digits(lengths).map(value)
    }

    pub(super) fn at_digit(self) -> bool {
        self.rest().starts_with(|it: char| it.is_ascii_digit())
    }

    pub(super) fn ends_word(self) -> bool {
        !self.rest().starts_with(char::is_alphanumeric)
    }

    /// Whether only spaces and closing marks are left of the line.
    pub(super) fn ends_line(mut self) -> bool {
        self.take_while(|it| is_space(it) || "\"'“”’»«*".contains(it));
        self.rest().is_empty() || self.rest().starts_with(['\n', '\r'])
    }

    pub(super) fn starts_line(self) -> bool {
        let before = self.before().trim_end_matches(is_space);
        before.is_empty() || before.ends_with('\n')
    }

    /// The word after the next spaces, or an empty one.
    pub(super) fn next_word(mut self) -> &'a str {
        self.spaces().word()
    }

    /// The words before this one, nearest first, in lower case. Each keeps the punctuation that
    /// follows it, so a word at the end of another sentence matches no list.
    pub(super) fn previous_words(self) -> impl Iterator<Item = String> {
        let words = self.before().split_whitespace().rev();
        let words = words.map(|it| it.trim_start_matches(|it| "([\"'„“‚«»¿¡*_".contains(it)));
        words.filter(|it| !it.is_empty()).map(str::to_lowercase)
    }

    /// Whether the word before this one is in `list`.
    pub(super) fn follows(self, list: &str) -> bool {
        self.previous_words().next().is_some_and(|word| is_among(list, &word))
    }
}

/// The value of at most 19 digits.
pub(super) fn value(digits: &str) -> u64 {
    digits.parse().expect("the rule bounds the number of digits")
}

fn is_space(character: char) -> bool {
    character.is_whitespace() && !matches!(character, '\n' | '\r')
}

/// Whether `word` is in a list that is separated by spaces.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|it| it == word)
}

pub(super) fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

pub(super) fn capitalize(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
