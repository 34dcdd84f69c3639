//! Tables of spellings, and seeded property tests.

mod numbers;
mod passages;
mod properties;
mod temporals;

/// Compares what `read` makes of each text with what is beside it, and reports all that differ.
fn check(read: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let results = cases.iter().map(|&(text, expected)| (text, expected, read(text)));
    let wrong = results.filter(|(_, expected, found)| expected != found);
    let wrong: Vec<_> = wrong
        .map(|(text, expected, found)| format!("{text:?}: {found:?}, not {expected:?}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
