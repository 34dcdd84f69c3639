//! A place among a text's tokens, from which the readers of numbers and dates go forward.
//!
//! A reader takes a `&mut Cursor` and moves it past what it has read. One that returns `None` may leave it
//! anywhere, so a caller that has an alternative goes through [`Cursor::attempt`]. No reader looks more
//! than a fixed number of tokens ahead, which keeps the work linear.

use std::ops::{Range, RangeInclusive};

use crate::language::Languages;
use crate::token::{Gap, Kind, Token, tokenize};

pub(crate) struct Text<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    pub(crate) languages: Languages,
}

impl<'a> Text<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let tokens = tokenize(source);
        Self { source, languages: Languages::of(&tokens), tokens }
    }

    pub(crate) fn cursor(&self, at: usize) -> Cursor<'_> {
        Cursor { text: self, at }
    }

    /// A cursor at each token.
    pub(crate) fn cursors(&self) -> impl Iterator<Item = Cursor<'_>> {
        (0..self.tokens.len()).map(|at| self.cursor(at))
    }

    /// What `read` finds from the first token to the last. Where it finds something, the search goes on
    /// after that.
    pub(crate) fn scan<T>(&self, mut read: impl FnMut(&mut Cursor) -> Option<T>) -> Vec<T> {
        let mut found = Vec::new();
        let mut cursor = self.cursor(0);
        while cursor.at < self.tokens.len() {
            let start = cursor.at;
            found.extend(cursor.attempt(&mut read));
            cursor.at = cursor.at.max(start + 1);
        }
        found
    }

    /// The bytes of a range of tokens.
    pub(crate) fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].span.start..self.tokens[tokens.end - 1].span.end
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a Text<'a>,
    /// The index of the next token. There may be no such token.
    pub(crate) at: usize,
}

impl<'a> Cursor<'a> {
    fn token(self) -> Option<&'a Token<'a>> {
        self.text.tokens.get(self.at)
    }

    pub(crate) fn languages(self) -> &'a Languages {
        &self.text.languages
    }

    /// The next token's plain text, which is empty outside the text.
    pub(crate) fn word(self) -> &'a str {
        self.token().map_or("", |it| &it.text)
    }

    /// The next token as the text has it.
    pub(crate) fn written(self) -> &'a str {
        self.token().map_or("", |it| &self.text.source[it.span.clone()])
    }

    pub(crate) fn gap(self) -> Gap {
        self.token().map_or(Gap::Line, |it| it.gap)
    }

    /// Whether the next token touches the one before it.
    pub(crate) fn is_glued(self) -> bool {
        self.gap() == Gap::None
    }

    /// Whether at most one space is before the next token.
    pub(crate) fn is_near(self) -> bool {
        self.gap() <= Gap::Space
    }

    pub(crate) fn is_digits(self) -> bool {
        self.token().is_some_and(|it| it.kind == Kind::Digits)
    }

    pub(crate) fn is_word(self) -> bool {
        self.token().is_some_and(|it| it.kind == Kind::Word)
    }

    pub(crate) fn to(self, at: usize) -> Self {
        Self { at, ..self }
    }

    pub(crate) fn next(self) -> Self {
        self.to(self.at.wrapping_add(1))
    }

    /// The cursor one token earlier. Before the first token it is outside the text.
    pub(crate) fn back(self) -> Self {
        self.to(self.at.wrapping_sub(1))
    }

    /// Whether one of `phrases` is next. See [`Self::eat`].
    pub(crate) fn is(mut self, phrases: &str) -> bool {
        self.eat(phrases)
    }

    /// Moves past the first of `phrases` that is next. They are separated by `|`, and their tokens by a
    /// space, which matches any gap or none.
    pub(crate) fn eat(&mut self, phrases: &str) -> bool {
        let word = self.word();
        if word.is_empty() || !phrases.contains(word) {
            return false;
        }
        let after = phrases.split('|').find_map(|phrase| {
            phrase.split(' ').try_fold(*self, |it, word| (it.word() == word).then(|| it.next()))
        });
        after.map(|after| *self = after).is_some()
    }

    /// Like [`Self::eat`], if nothing is between the phrase and the token before it.
    pub(crate) fn eat_glued(&mut self, phrases: &str) -> bool {
        self.is_glued() && self.eat(phrases)
    }

    /// Like [`Self::eat`], if at most one space is before the phrase.
    pub(crate) fn eat_near(&mut self, phrases: &str) -> bool {
        self.is_near() && self.eat(phrases)
    }

    /// Like [`Self::eat`], for use with `?`.
    pub(crate) fn need(&mut self, phrases: &str) -> Option<()> {
        self.eat(phrases).then_some(())
    }

    /// Moves past the first phrase of `table` that is next, and returns the value beside it.
    pub(crate) fn look_up<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(phrases, _)| self.eat(phrases)).map(|&(_, value)| value)
    }

    /// Reads a run of digits that has one of `lengths`, which are below 10.
    pub(crate) fn digits(&mut self, lengths: RangeInclusive<usize>) -> Option<u32> {
        if !self.is_digits() || !lengths.contains(&self.word().len()) {
            return None;
        }
        let value = self.word().parse().expect("nine digits fit in 32 bits");
        self.at += 1;
        Some(value)
    }

    /// Whether one of `marks` is next, with digits glued on both sides of it.
    pub(crate) fn is_between_digits(self, marks: &str) -> bool {
        let (before, after) = (self.back(), self.next());
        before.is_digits()
            && after.is_digits()
            && self.is_glued()
            && after.is_glued()
            && self.is(marks)
    }

    /// Runs `read`, and stays in place if that finds nothing.
    pub(crate) fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }
}

/// `Some` if `condition` holds, for use with `?`.
pub(crate) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
