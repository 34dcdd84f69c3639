use nearside_evidence::{as_value, boundaries, parts, passages};

use crate::check;

#[test]
fn a_value_is_found_as_the_text_spells_it() {
    let found = |case: &str| {
        let (text, value) = case.split_once(" <- ").expect("a text and a value");
        passages(text, value).into_iter().map(|it| &text[it]).collect::<Vec<_>>().join("|")
    };
    check(
        found,
        &[
            ("Ada and ADA and Ada's <- Ada", "Ada|Ada"),
            ("ADA, Canada <- ada", "ADA"),
            ("Monitor 27” with stand <- Monitor 27\" with stand", "Monitor 27” with stand"),
            ("12 Mill Lane\r\n  Leeds <- 12 Mill Lane, Leeds", "12 Mill Lane\r\n  Leeds"),
            ("Mill Lane,\nLeeds <- Mill Lane Leeds", "Mill Lane,\nLeeds"),
            ("José Müller <- Jose Muller", "José Müller"),
            ("Jose\u{301} <- José", "Jose\u{301}"),
            ("Jose\u{301} <- Jose", "Jose\u{301}"),
            ("HAUPTSTRASSE 5–7 <- Hauptstraße 5-7", "HAUPTSTRASSE 5–7"),
            ("the oﬃce <- office", "oﬃce"),
            ("DE89 3704 0044 <- DE8937040044", "DE89 3704 0044"),
            ("RM12.00 <- 12.00", "12.00"),
            ("我住在北京市 <- 北京", "北京"),
            ("ba a a <- a a", "a a"),
            ("no table <- notable", ""),
            ("2 15 <- 215", ""),
            ("12.50, 1,200, 312 <- 12", ""),
            ("1,5 <- 15", ""),
            ("が <- か", ""),
            ("a, b <-  ", ""),
        ],
    );
}

#[test]
fn a_passage_does_not_begin_inside_a_word_or_a_number() {
    let cut = |text: &str| {
        boundaries(text).windows(2).map(|it| &text[it[0]..it[1]]).collect::<Vec<_>>().join("|")
    };
    check(
        cut,
        &[
            ("RM12.00  No.41", "RM|12.00|  |No|.|41"),
            ("Ada's 1,200 54,46400", "Ada|'|s| |1,200| |54|,|46400"),
            ("東京Tower", "東|京|Tower"),
            ("e\u{301}te\u{301} हिन्दी", "e\u{301}te\u{301}| |हिन्दी"),
            ("👩‍💻ok", "👩‍💻|ok"),
        ],
    );
}

#[test]
fn a_value_has_single_spaces() {
    assert_eq!(as_value(" 12 Mill\u{a0}Lane,\r\n\tLeeds "), "12 Mill Lane, Leeds");
}

#[test]
fn a_long_text_is_cut_at_the_best_place_and_overlaps() {
    let cut =
        |text: &str| parts(text, 40).into_iter().map(|it| &text[it]).collect::<Vec<_>>().join("|");
    check(
        cut,
        &[
            ("Short.", "Short."),
            (
                "The first paragraph is\nit\n\nNext one.\nAnd its last line.",
                "The first paragraph is\nit\n\n|it\n\nNext one.\nAnd its last line.",
            ),
            (
                "This sentence ends right at me. Then one more follows.",
                "This sentence ends right at me. |me. Then one more follows.",
            ),
        ],
    );
}
