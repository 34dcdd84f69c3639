//! What `embed` and `rerank` do with a text that is too long. Only a provider can tell that it is, so
//! the provider reports it here, and is then given shorter passages or the error.

use std::collections::VecDeque;
use std::ops::Range;

use nearside_contracts::{Overflow, PassageChars, RunWarning, TextSpan, WarningCode};

use crate::attempt::Failure;
use crate::limits::Limits;
use crate::provider_error::ProviderError;
use crate::validation::Issues;

/// A model that takes fewer characters than this, beside a prompt or a query, has no room for a text.
const LEAST_CHARS: usize = 16;
/// A warning names this many texts.
const NAMED: usize = 5;

/// One of a request's texts, or a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub(super) index: usize,
    pub(super) bytes: Range<usize>,
}

/// The passages that a provider has yet to do, in their order.
#[derive(Debug)]
pub struct Passages {
    texts: Vec<String>,
    left: VecDeque<Passage>,
    pointer: &'static str,
    overflow: Overflow,
    max_chars: Option<usize>,
}

impl Passages {
    /// `pointer` is that of the texts in the request.
    pub(super) fn new(
        texts: impl IntoIterator<Item = impl AsRef<str>>,
        pointer: &'static str,
        overflow: Option<Overflow>,
        max_chars: Option<PassageChars>,
    ) -> Self {
        let texts = Vec::from_iter(texts.into_iter().map(|text| text.as_ref().to_owned()));
        let whole = |(index, text): (usize, &String)| Passage { index, bytes: 0..text.len() };
        Self {
            left: texts.iter().enumerate().map(whole).collect(),
            texts,
            pointer,
            overflow: overflow.unwrap_or(Overflow::Error),
            max_chars: max_chars.map(|it| usize::try_from(it.get()).unwrap_or(usize::MAX)),
        }
    }

    /// Takes the next one, which keeps to the request's `maxChars`.
    pub fn take(&mut self) -> Result<Option<Passage>, ProviderError> {
        while let Some(passage) = self.left.pop_front() {
            match self.max_chars.filter(|&most| self.text(&passage).chars().nth(most).is_some()) {
                Some(most) => {
                    self.shorten(passage, most, &format!("`maxChars`, which is {most}"))?
                }
                None => return Ok(Some(passage)),
            }
        }
        Ok(None)
    }

    /// Whether all have been taken.
    pub fn is_empty(&self) -> bool {
        self.left.is_empty()
    }

    /// A passage's text.
    pub fn text(&self, passage: &Passage) -> &str {
        &self.texts[passage.index][passage.bytes.clone()]
    }

    /// Gives back passages that were taken, for [`take`](Self::take) to give again.
    pub fn put_back(&mut self, passages: Vec<Passage>) {
        passages.into_iter().rev().for_each(|passage| self.left.push_front(passage));
    }

    /// Gives back the last passage that was taken, of which only about `chars` characters fit.
    /// `limit` names what it is over, for the error if the request does not allow cutting it.
    pub fn shorten(
        &mut self,
        passage: Passage,
        chars: usize,
        limit: &str,
    ) -> Result<(), ProviderError> {
        let (text, Passage { index, bytes }) = (self.text(&passage), &passage);
        if self.overflow == Overflow::Error || chars < LEAST_CHARS {
            let remedy = match self.overflow {
                Overflow::Error if chars >= LEAST_CHARS => {
                    "`overflow` can have it split or truncated"
                }
                Overflow::Error | Overflow::Split | Overflow::Truncate => {
                    "the query or prompt leaves it no room"
                }
                _ => unreachable!("the contract has no other overflow"),
            };
            let pointer = format!("{}/{index}", self.pointer);
            let mut error =
                ProviderError::too_long(format!("{pointer} is longer than {limit}; {remedy}"));
            error.pointer = Some(pointer);
            return Err(error);
        }
        let fitting = text.char_indices().take(chars + 1).last().map_or(0, |(at, _)| at);
        let first = nearside_language::passages(text, chars)
            .next()
            .filter(|_| self.overflow == Overflow::Split);
        let start = first.map_or(0, |_| text.len() - text.trim_start().len());
        let end = first.map_or(fitting, |first| start + first.len());
        let rest = bytes.end - text[end..].trim_start().len()..bytes.end;
        let parts = [bytes.start + start..bytes.start + end, rest]
            .map(|bytes| Passage { index: *index, bytes });
        let [first, rest] = parts;
        if self.overflow == Overflow::Split && !rest.bytes.is_empty() {
            self.left.push_front(rest);
        }
        self.left.push_front(first);
        Ok(())
    }
}

pub(super) fn check_count(count: usize, pointer: &str, limits: &Limits, issues: &mut Issues) {
    if count > limits.search_texts {
        issues.add(pointer, format!("{count} texts are over the limit of {}", limits.search_texts));
    }
}

/// Follows the passages that a provider has done, and sees that it leaves nothing out unasked.
pub(super) struct Coverage<'a> {
    texts: Vec<&'a str>,
    may_truncate: bool,
    /// The text that is being done, and the bytes and characters of it that are.
    index: Option<usize>,
    done: (usize, u64),
    truncated: Vec<usize>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(texts: impl Iterator<Item = &'a str>, overflow: Option<Overflow>) -> Self {
        let may_truncate = overflow == Some(Overflow::Truncate);
        Self {
            texts: texts.collect(),
            may_truncate,
            index: None,
            done: (0, 0),
            truncated: Vec::new(),
        }
    }

    /// Returns the passage's span, unless it is a whole text.
    pub(super) fn add(
        &mut self,
        Passage { index, bytes }: &Passage,
    ) -> Result<Option<TextSpan>, Failure> {
        if self.index != Some(*index) {
            self.move_to(*index)?;
        }
        let text = self.texts.get(*index).ok_or_else(incomplete)?;
        let skipped = text.get(self.done.0..bytes.start).filter(|it| it.trim().is_empty());
        let (skipped, own) = skipped.zip(text.get(bytes.clone())).ok_or_else(incomplete)?;
        let start = self.done.1 + skipped.chars().count() as u64;
        self.done = (bytes.end, start + own.chars().count() as u64);
        Ok((own.len() < text.len()).then(|| TextSpan::new(start, self.done.1, own)))
    }

    /// Returns the warning for the texts that were truncated, if any was.
    pub(super) fn finish(mut self, pointer: &str) -> Result<Option<RunWarning>, Failure> {
        self.move_to(self.texts.len())?;
        let named = self.truncated.iter().take(NAMED).map(|index| format!("{pointer}/{index}"));
        let mut names = Vec::from_iter(named).join(", ");
        if self.truncated.len() > NAMED {
            names += &format!(" and {} more", self.truncated.len() - NAMED);
        }
        let message = format!("Only the start was read of {names}.");
        Ok((!self.truncated.is_empty()).then(|| RunWarning::new(WarningCode::Truncated, message)))
    }

    fn move_to(&mut self, index: usize) -> Result<(), Failure> {
        let unread = self.index.filter(|&it| !self.texts[it][self.done.0..].trim().is_empty());
        if index != self.index.map_or(0, |it| it + 1) || (unread.is_some() && !self.may_truncate) {
            return Err(incomplete());
        }
        self.truncated.extend(unread);
        (self.index, self.done) = (Some(index), (0, 0));
        Ok(())
    }
}

fn incomplete() -> Failure {
    Failure::mismatch("the provider did not answer for each text in its turn")
}
