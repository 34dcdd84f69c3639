//! Where in the text a list has got to. Items mostly follow each other there, and an item's values stand
//! together, which a small model does not always heed.

use std::ops::Range;

use super::haystack::Candidate;
use super::reader::Part;

#[derive(Default)]
pub(super) struct Cursor {
    /// The passages of all values so far.
    used: Vec<Range<usize>>,
    /// That of the previous item's first value.
    previous: Option<Range<usize>>,
    /// That of this item's first value.
    anchor: Option<Range<usize>>,
}

/// The passage that most likely states a value, and how it lies.
pub(super) struct Place {
    pub(super) span: Range<usize>,
    /// In bytes, from the item's first value, or for that one from the previous item's.
    pub(super) distance: usize,
    /// Whether it is on another line than the item's first value.
    pub(super) is_elsewhere: bool,
    pub(super) is_reused: bool,
    /// Whether it comes before the previous item.
    pub(super) is_behind: bool,
}

impl Cursor {
    /// It is in `lines` if it can be. A judgement has none.
    pub(super) fn place(
        &self,
        part: &Part<'_>,
        candidate: &Candidate,
        lines: &Range<usize>,
    ) -> Option<Place> {
        let places = part.occurrences(candidate).into_iter().map(|span| {
            let between = |other: &Range<usize>| {
                let (end, start) = (other.end.min(span.end), other.start.max(span.start));
                &part.text[end..start.max(end)]
            };
            Place {
                distance: self
                    .anchor
                    .as_ref()
                    .or(self.previous.as_ref())
                    .map_or(0, |it| between(it).len()),
                is_elsewhere: self.anchor.as_ref().is_some_and(|it| between(it).contains('\n')),
                is_reused: self.used.iter().any(|it| it.start < span.end && span.start < it.end),
                is_behind: self.previous.as_ref().is_some_and(|it| span.start < it.start),
                span,
            }
        });
        places.min_by_key(|it| {
            (
                !lines.contains(&it.span.start),
                it.is_reused,
                it.is_behind,
                it.is_elsewhere,
                it.distance,
            )
        })
    }

    /// Notes a value of the current item, and returns its passage.
    pub(super) fn take(
        &mut self,
        part: &Part<'_>,
        candidate: &Candidate,
        lines: &Range<usize>,
    ) -> Option<Range<usize>> {
        let span = self.place(part, candidate, lines)?.span;
        self.anchor.get_or_insert(span.clone());
        self.used.push(span.clone());
        Some(span)
    }

    /// Ends an item, and returns the passage of its first value.
    pub(super) fn next_item(&mut self) -> Option<Range<usize>> {
        let anchor = self.anchor.take()?;
        self.previous = Some(anchor.clone());
        Some(anchor)
    }
}
