//! Matches the regular expressions of schemas, as generated code will.

use std::cell::RefCell;
use std::collections::HashMap;

use regress::Regex;

use super::pattern_flags;

/// The pattern with each `\k<name>` as a reference by number, since regress miscounts the groups before a
/// named one.
pub(super) fn with_numbered_references(pattern: &str) -> String {
    let (mut groups, mut references) = (Vec::new(), Vec::new());
    let (mut characters, mut is_in_class) = (pattern.char_indices(), false);
    let name = |text, start| Some(str::strip_prefix(text, start)?.split_once('>')?.0);
    while let Some((at, character)) = characters.next() {
        let rest = &pattern[at..];
        match character {
            '\\' => {
                references.extend(name(rest, r"\k<").filter(|_| !is_in_class).map(|it| (at, it)));
                characters.next();
            }
            '[' | ']' => is_in_class = character == '[',
            '(' if is_in_class || rest.starts_with("(?<=") || rest.starts_with("(?<!") => {}
            '(' if rest.starts_with("(?<") || !rest.starts_with("(?") => {
                groups.push(name(rest, "(?<"))
            }
            _ => {}
        }
    }
    let mut pattern = pattern.to_owned();
    for (at, name) in references.into_iter().rev() {
        // Groups in different alternatives may have one name, and only one of them has then matched.
        let numbers = (1..).zip(&groups).filter(|(_, it)| **it == Some(name));
        let numbered: String = numbers.map(|(number, _)| format!(r"\{number}")).collect();
        if !numbered.is_empty() {
            pattern.replace_range(at..at + r"\k<>".len() + name.len(), &format!("(?:{numbered})"));
        }
    }
    pattern
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_reference_matches_what_its_group_did() {
        let cases = [
            (r"^(?:x)(?<h>a|b)\k<h>1$", "xaa1", "xab1"),
            (r"^(?=.)[(]\((.)(?<!y)(?<q>.)\k<q>+$", "((xyyy", "((xyx"),
            (r"^\\k<h>(?<h>a)$", r"\k<h>a", "aa"),
        ];
        for (pattern, valid, invalid) in cases {
            let (patterns, pattern) = (Patterns::default(), with_numbered_references(pattern));
            assert!(
                patterns.matches(&pattern, valid) && !patterns.matches(&pattern, invalid),
                "{pattern}"
            );
        }
    }
}
