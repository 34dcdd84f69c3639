//! The mark in `27"`. It would end a JSON string, so a model stops at it, or before it. The model is
//! shown `27″` instead.

pub(super) const DOUBLE_PRIME: &str = "″";

/// The offsets of the quotation marks that follow a digit and close no quotation on their line.
pub(super) fn marks(text: &str) -> Vec<usize> {
    let (mut marks, mut is_quoting) = (Vec::new(), false);
    for (at, mark) in text.match_indices(['"', '\n']) {
        if mark == "\"" && !is_quoting && text[..at].ends_with(|it: char| it.is_ascii_digit()) {
            marks.push(at);
        } else {
            is_quoting = mark == "\"" && !is_quoting;
        }
    }
    marks
}

/// A text as the model is shown it.
pub(super) fn shown(text: &str) -> String {
    let mut shown = text.to_owned();
    marks(text).into_iter().rev().for_each(|at| shown.replace_range(at..=at, DOUBLE_PRIME));
    shown
}
