//! A rule of text normalization: a pattern, and the words for what it matches.

use regex::{Captures, Regex};

/// How a date that is written in digits is read.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DateOrder {
    MonthFirst,
    DayFirst,
}

impl DateOrder {
    /// The order that is usual in a locale such as `en-GB`.
    pub(crate) fn of(locale: &str) -> Self {
        let american = locale.split(['-', '_']).any(|part| part.eq_ignore_ascii_case("US"));
        if american { Self::MonthFirst } else { Self::DayFirst }
    }
}

/// The words for a match, or `None` to leave it to later rules.
type Replacer = fn(&Captures, DateOrder) -> Option<String>;

/// A pattern, and how to read what it matches.
pub(super) struct Rule(Regex, Replacer);

impl Rule {
    pub(super) fn new(regex: &str, reading: Replacer) -> Self {
        Self(pattern(regex), reading)
    }

    pub(super) fn apply(&self, text: &str, order: DateOrder) -> String {
        let replace = |found: &Captures| match self.1(found, order) {
            Some(words) => format!(" {words} "),
            None => found[0].to_owned(),
        };
        self.0.replace_all(text, replace).into_owned()
    }
}

/// The group at `index` as a number, if it matched one.
pub(super) fn integer(found: &Captures, index: usize) -> Option<u64> {
    found.get(index)?.as_str().parse().ok()
}

pub(super) fn pattern(regex: &str) -> Regex {
    // The text is ASCII but for a few signs, and ASCII classes compile many times faster.
    let ascii = regex.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]");
    Regex::new(&ascii).expect("the patterns are constants, and the tests compile each")
}
