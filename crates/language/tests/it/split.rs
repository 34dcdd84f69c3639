use nearside_language::{is_silent, passages, sentences};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[test]
fn sentences_end_where_a_reader_would_stop() {
    let cases: &[&[&str]] = &[
        &["One.", "Two!", "Three?"],
        &["He said \"Stop.\"", "Then he left."],
        &["Dr. Lee and J. K. Smith paid $3.50 on Dec. 25 at example.com."],
        &["Use a tool, e.g. Cargo, etc. and go on."],
        &["The train leaves at 10:30.", "So do I.", "Hurry."],
        &["Wir kommen am 3. Mai."],
        &["Obst, z. B. Äpfel bzw. Birnen, d. h. Kernobst.", "El Sr. Ruiz, p. ej. Ana."],
        &["Really?!", "Well...", "Yes."],
    ];
    for &expected in cases {
        assert_eq!(sentences(&expected.join(" "), 200).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn lines_scripts_and_limits() {
    let cases: &[(&str, usize, &[&str])] = &[
        ("你好。「再见！」好？", 99, &["你好。", "「再见！」", "好？"]),
        ("Title\r\n\r\n1. Milk\r\n2. Tea", 99, &["Title", "1. Milk", "2. Tea"]),
        ("a line that was\nwrapped", 99, &["a line that was\nwrapped"]),
        ("red and green, blue and black", 24, &["red and green,", "blue and black"]),
        ("one two three four", 7, &["one two", "three", "four"]),
        ("abe\u{301}cd", 3, &["ab", "e\u{301}", "cd"]),
        ("ab", 0, &["a", "b"]),
        (" \n ", 9, &[]),
    ];
    for &(text, max, expected) in cases {
        assert_eq!(sentences(text, max).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn passages_hold_as_many_sentences_as_fit() {
    let text = "One. Two. Three and four. Five.";
    assert_eq!(passages(text, 21).collect::<Vec<_>>(), ["One. Two.", "Three and four. Five."]);
    assert_eq!(passages(text, 99).collect::<Vec<_>>(), [text]);
}

#[test]
fn only_punctuation_is_silent() {
    for text in ["", "...", "?! — «»", "。", "<>", "\u{200b}\0"] {
        assert!(is_silent(text), "{text:?}");
    }
    for text in ["a", "7.", "好", "€", "👍"] {
        assert!(!is_silent(text), "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pieces_fit_and_lose_nothing(text in "[aB1é好\u{301} \n.,!。\")]{0,80}", max in 1..30usize) {
        let visible = |text: &str| text.split_whitespace().collect::<String>();
        for pieces in [sentences(&text, max).collect::<Vec<_>>(), passages(&text, max).collect()] {
            prop_assert!(pieces.iter().all(|piece| (1..=max).contains(&piece.chars().count())));
            prop_assert_eq!(visible(&pieces.concat()), visible(&text));
        }
    }
}
