//! A value and the place where a text states it.

use std::ops::Range;

/// A value that a text states.
///
/// A span with several readings, such as "1,234" or "04/03/2018", has a mention for each one that the
/// rest of the text leaves open, the likelier first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention<T> {
    /// The bytes of the text that state the value.
    pub span: Range<usize>,
    /// What they mean.
    pub value: T,
}
