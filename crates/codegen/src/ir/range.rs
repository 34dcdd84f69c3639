//! Ranges of integers.

use serde_json::Number;

/// The integers from `min` to `max`, both included. An end lies from `i64::MIN` to `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub(crate) min: Option<i128>,
    pub(crate) max: Option<i128>,
}

impl Range {
    pub(crate) const ALL: Self = Self { min: None, max: None };

    /// The widths of the integers that machines have, in bits.
    pub(crate) const WIDTHS: [u32; 4] = [8, 16, 32, 64];

    pub(crate) const fn at_least(min: i128) -> Self {
        Self { min: Some(min), max: None }
    }

    pub(crate) const fn unsigned(bits: u32) -> Self {
        Self { min: Some(0), max: Some((1 << bits) - 1) }
    }

    pub(crate) const fn signed(bits: u32) -> Self {
        Self { min: Some(-(1 << (bits - 1))), max: Some((1 << (bits - 1)) - 1) }
    }

    pub(crate) fn contains(self, value: i128) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }

    /// Whether it is just what a machine's integer holds.
    pub(crate) fn is_width(self) -> bool {
        Self::WIDTHS.iter().any(|bits| self == Self::signed(*bits) || self == Self::unsigned(*bits))
    }

    /// The least and the greatest that fit in 64 bits.
    pub(crate) fn held(self) -> [i128; 2] {
        [self.min.unwrap_or(i64::MIN.into()), self.max.unwrap_or(u64::MAX.into())]
    }

    /// `min` and `max` as JSON.
    pub(crate) fn ends(self) -> [Option<Number>; 2] {
        let number = |end| Number::from_i128(end).expect("an end fits in 64 bits");
        [self.min.map(number), self.max.map(number)]
    }

    /// Such as "integer ≥ 0".
    pub(crate) fn describe(self) -> String {
        match (self.min, self.max) {
            (None, None) => "integer".to_owned(),
            (Some(min), None) => format!("integer ≥ {min}"),
            (None, Some(max)) => format!("integer ≤ {max}"),
            (Some(min), Some(max)) => format!("integer from {min} to {max}"),
        }
    }
}
