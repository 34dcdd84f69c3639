//! Tests of the public API. The expected words are model-labelled.
#![cfg(test)]

mod detect;
mod french;
mod german;
mod spanish;

use nearside_language::normalize;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each line of `table` is a text, ` => `, and its words. A text alone stays as it is.
fn check(locale: &str, table: &str) {
    let rows = table.lines().map(str::trim).filter(|line| !line.is_empty());
    let wrong = rows.filter_map(|row| {
        let (text, expected) = row.split_once(" => ").unwrap_or((row, row));
        let words = normalize(text, locale);
        (words != expected).then(|| format!("{text}\n     gave {words}\n  and not {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{locale}:\n{wrong}");
}

#[test]
fn other_languages_are_left_as_they_are() {
    check("it-IT", "Il treno parte alle 14:30, ca. il 8. gennaio.");
    check("den", "14:30");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_number_is_left_and_no_other_word_is_lost(
        parts in prop::collection::vec(
            "[0-9]{1,4}|[0-9]{5,24}|[-–.,:/+'() \n€$%°½§]|\\. | (h|Uhr|am|Mai|déc|de|Mio\\.|km|M\\.|XIV|Karl|er|º|Zebra) |\\PC ",
            1..14,
        ),
    ) {
        let text = parts.concat();
        for locale in ["de", "de-CH", "fr", "fr-BE", "es", "es-MX"] {
            let words = normalize(&text, locale);
            prop_assert_eq!(words.matches("Zebra").count(), text.matches("Zebra").count());
            let mut starts = words.split(|it: char| !it.is_alphanumeric());
            let has_number = starts.any(|word| word.starts_with(|it: char| it.is_ascii_digit()));
            prop_assert!(!has_number || text.contains('@'), "{words}");
        }
    }
}
mod split;
