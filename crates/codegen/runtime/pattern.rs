//! The `pattern` keyword: an ECMA-262 regular expression, compiled on first use.

use std::sync::OnceLock;

pub(crate) struct Pattern {
    source: &'static str,
    flags: &'static str,
    compiled: OnceLock<regress::Regex>,
}

impl Pattern {
    pub(crate) const fn new(source: &'static str, flags: &'static str) -> Self {
        Self { source, flags, compiled: OnceLock::new() }
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        let compile = || {
            regress::Regex::with_flags(self.source, self.flags)
                .expect("the generator has compiled it")
        };
        self.compiled.get_or_init(compile).find(text).is_some()
    }
}

/// A `&'static Pattern` that belongs to the place where this is written.
macro_rules! pattern {
    ($source:literal, $flags:literal) => {{
        static COMPILED: rt::Pattern = rt::Pattern::new($source, $flags);
        &COMPILED
    }};
}

pub(crate) use pattern;
