//! Matches the regular expressions of schemas, as generated code will.

use std::cell::RefCell;
use std::collections::HashMap;

use regress::Regex;

use super::pattern_flags;

/// Compiles each pattern once.
#[derive(Default)]
pub(crate) struct Patterns(RefCell<HashMap<String, Regex>>);

impl Patterns {
    pub(crate) fn matches(&self, pattern: &str, text: &str) -> bool {
        let mut compiled = self.0.borrow_mut();
        let regex = compiled.entry(pattern.to_owned());
        let regex = regex.or_insert_with(|| {
            Regex::with_flags(pattern, pattern_flags(pattern)).expect("the loader has checked it")
        });
        regex.find(text).is_some()
    }
}
