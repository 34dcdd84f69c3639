//! The model, with one text in its prompt.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::iter::once;
use std::ops::Range;

use nearside_evidence::{Mention, Temporal, numbers, passages, temporals};
use nearside_transformer::Token;
use serde_json::Number;

use super::haystack::{Candidate, Haystack};
use super::plan::Target;
use super::search::{Findings, Search};
use crate::error::Error;
use crate::generation::Session;

/// How many searches share their rounds. Each of their paths takes a page of KV cache.
const SEARCHES_AT_ONCE: usize = 12;

/// A part of a text, and what it states.
pub(super) struct Part<'a> {
    /// All of the text, whose other numbers and dates say how this part's are meant.
    whole: &'a Document<'a>,
    pub(super) range: Range<usize>,
    pub(super) text: &'a str,
}

pub(super) struct Document<'a> {
    pub(super) text: &'a str,
    numbers: OnceCell<Vec<Mention<Number>>>,
    temporals: RefCell<HashMap<Temporal, Vec<Mention<String>>>>,
}

impl<'a> Document<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, numbers: OnceCell::new(), temporals: Default::default() }
    }

    pub(super) fn part(&'a self, range: Range<usize>) -> Part<'a> {
        Part { whole: self, text: &self.text[range.clone()], range }
    }
}

impl<'a> Part<'a> {
    /// What a field can be in this part.
    pub(super) fn haystack(&self, target: &'a Target) -> Haystack<'a> {
        self.haystack_within(target, 0..self.text.len(), &[])
    }

    /// The same without what is `taken`, and for a passage or a number only in some `lines`.
    pub(super) fn haystack_within(
        &self,
        target: &'a Target,
        lines: Range<usize>,
        taken: &[Range<usize>],
    ) -> Haystack<'a> {
        match target {
            Target::Passage(rules) => {
                let closed = Vec::from_iter(taken.iter().cloned().chain(once(0..lines.start)));
                Haystack::passages(&self.text[..lines.end], rules, &closed)
            }
            Target::Number(rules) => {
                let mut numbers = self.numbers();
                numbers.retain(|it| lines.contains(&it.span.start));
                Haystack::numbers(self.text, &numbers, rules, taken)
            }
            Target::Temporal(format, rules) => {
                Haystack::temporals(self.text, &self.temporals(*format), rules)
            }
            Target::Judgement(values) => {
                Haystack::judgements(values.iter().map(|(value, _)| (value, value)))
            }
        }
    }

    /// Where it states a value, in order. A judgement has no place, and any other value has one at least.
    pub(super) fn occurrences(&self, candidate: &Candidate) -> Vec<Range<usize>> {
        let Some(own) = candidate.span.clone() else { return Vec::new() };
        let all = match candidate.value.as_number() {
            Some(number) => Vec::from_iter(
                self.numbers().into_iter().filter(|it| it.value == *number).map(|it| it.span),
            ),
            None => passages(self.text, &candidate.spelling),
        };
        if all.is_empty() { vec![own] } else { all }
    }

    pub(super) fn numbers(&self) -> Vec<Mention<Number>> {
        self.own(self.whole.numbers.get_or_init(|| numbers(self.whole.text)))
    }

    pub(super) fn temporals(&self, format: Temporal) -> Vec<Mention<String>> {
        let mut known = self.whole.temporals.borrow_mut();
        self.own(known.entry(format).or_insert_with(|| temporals(self.whole.text, format)))
    }

    /// The mentions in this part, by its own offsets.
    fn own<T: Clone>(&self, mentions: &[Mention<T>]) -> Vec<Mention<T>> {
        let Range { start, end } = self.range;
        let within = mentions.iter().filter(|it| start <= it.span.start && it.span.end <= end);
        let moved = |it: &Mention<T>| Mention {
            span: it.span.start - start..it.span.end - start,
            value: it.value.clone(),
        };
        within.map(moved).collect()
    }
}

pub(super) struct Reader<'a> {
    session: &'a mut Session,
    prompt: Vec<Token>,
}

impl<'a> Reader<'a> {
    /// Reads the prompt.
    pub(super) fn new(session: &'a mut Session, prompt: Vec<Token>) -> Result<Self, Error> {
        session.logits(vec![prompt.clone()])?;
        Ok(Self { session, prompt })
    }

    /// A search for what follows the beginning of an `answer`, and then `gap`.
    pub(super) fn search<'h>(
        &self,
        answer: &str,
        gap: &str,
        haystack: Haystack<'h>,
    ) -> Result<Search<'h>, Error> {
        let answer = self.session.chat.continuation(answer, &self.session.cancel)?;
        Ok(Search::new([self.prompt.as_slice(), &answer].concat(), gap, haystack))
    }

    /// Runs searches side by side.
    pub(super) fn run(&mut self, mut searches: Vec<Search<'_>>) -> Result<Vec<Findings>, Error> {
        for group in searches.chunks_mut(SEARCHES_AT_ONCE) {
            loop {
                let probes = Vec::from_iter(group.iter().flat_map(Search::probes));
                if probes.is_empty() {
                    break;
                }
                let mut logits = self.session.logits(probes)?.into_iter();
                for search in group.iter_mut() {
                    let count = search.probes().len();
                    search.advance(&self.session.lexicon, logits.by_ref().take(count));
                }
            }
        }
        Ok(searches.into_iter().map(Search::finish).collect())
    }

    pub(super) fn find(
        &mut self,
        answer: &str,
        gap: &str,
        haystack: Haystack<'_>,
    ) -> Result<Findings, Error> {
        let search = self.search(answer, gap, haystack)?;
        Ok(self.run(vec![search])?.remove(0))
    }
}
