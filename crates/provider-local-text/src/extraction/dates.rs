//! A date in a field that takes any string. A small model copies the time of day with it, or only its end.

use std::ops::Range;

use nearside_evidence::{Mention, key_words};

use super::plan::Node;

/// How many bytes may stand between a date and its time of day, as `, at ` does.
const GAP_BYTES: usize = 5;

/// Whether a field's key asks for a date, and neither that nor its description for a time.
pub(super) fn is_wanted_by(field: &Node) -> bool {
    let (key, description) = (key_words(&field.key), field.description.as_deref().unwrap_or(""));
    let is_denial = |word: &String| ["no", "not", "without", "excluding"].contains(&word.as_str());
    let asked = key_words(description).into_iter().take_while(|word| !is_denial(word));
    let mut words = key.iter().cloned().chain(asked);
    key.iter().any(|word| word == "date") && !words.any(|word| word.contains("time"))
}

/// The date in which a passage begins, if the passage has nothing more than the time that follows it.
pub(super) fn whole_date(
    passage: &Range<usize>,
    dates: &[Mention<String>],
    times: &[Mention<String>],
) -> Option<Range<usize>> {
    let date = &dates.iter().find(|it| it.span.contains(&passage.start))?.span;
    let follows = |time: &&Mention<_>| (date.end..=date.end + GAP_BYTES).contains(&time.span.start);
    let end = times.iter().filter(follows).map(|it| it.span.end).fold(date.end, usize::max);
    (passage.end <= end).then(|| date.clone())
}
