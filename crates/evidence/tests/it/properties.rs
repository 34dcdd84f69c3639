use fastrand::Rng;
use nearside_evidence::{
    Temporal, as_value, boundaries, numbers, parts, passages, same_temporal, temporals,
};

const FORMATS: [Temporal; 4] =
    [Temporal::Date, Temporal::Time, Temporal::DateTime, Temporal::Duration];

/// A jumble of what the readers look for.
fn jumble(rng: &mut Rng) -> String {
    let pieces: Vec<_> = "0|1|3|05|12|24|31|59|000|123|2024|20240503|99999999999999999999|.|.|,|:|:|-|-|/|'|(|)|+|%|$|\
        €|½|e|k|m|h|T|Z|P|pm|Uhr|UTC|May|mai|to|and|at|a|half|past|quarter|hour|days|noon|one|twenty|hundred|\
        thousand|million|billion|point|zero|und|tausend|ein|halb|cent|mille|vingt|et|mil|millones|y|las|the|\
        vorrei|não|het|miljoen|mila|年|月|時|é|\u{301}|ß|ﬁ|\u{200d}|\u{feff}|\u{a0}|\n|\r\n|\t"
        .split('|')
        .collect();
    let piece =
        |rng: &mut Rng| [pieces[rng.usize(..pieces.len())], ["", " "][rng.usize(..2)]].concat();
    (0..rng.usize(..24)).map(|_| piece(rng)).collect()
}

#[test]
fn any_text_gives_spans_of_itself_and_values_that_equal_themselves() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2_000 {
        let text = jumble(&mut rng);
        for mention in numbers(&text) {
            assert!(text.get(mention.span).is_some_and(|it| !it.is_empty()), "{text:?}");
        }
        for format in FORMATS {
            let mentions = temporals(&text, format);
            assert!(mentions.is_sorted_by_key(|it| it.span.start), "{text:?}");
            for it in mentions {
                assert!(text.get(it.span).is_some_and(|it| !it.is_empty()), "{text:?}");
                assert!(same_temporal(format, &it.value, &it.value), "{} in {text:?}", it.value);
            }
        }
    }
}

#[test]
fn what_is_between_two_boundaries_is_found_again() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2_000 {
        let text = jumble(&mut rng);
        let offsets = boundaries(&text);
        let start = rng.usize(..offsets.len());
        let value = as_value(&text[offsets[start]..offsets[rng.usize(start..offsets.len())]]);
        let found = passages(&text, &value);
        assert!(
            !value.contains(char::is_alphanumeric) || !found.is_empty(),
            "{value:?} in {text:?}"
        );
        assert!(found.iter().all(|it| offsets.contains(&it.start) && offsets.contains(&it.end)));
    }
}

#[test]
fn parts_cover_the_text_within_their_limit() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..2_000 {
        let (text, limit) = (jumble(&mut rng), rng.usize(..50));
        let parts = parts(&text, limit);
        assert_eq!((parts[0].start, parts[parts.len() - 1].end), (0, text.len()));
        for pair in parts.windows(2) {
            let [first, second] = pair else { unreachable!("a window has two") };
            assert!(
                first.start < second.start && second.start <= first.end && first.end < second.end
            );
        }
        for part in parts.into_iter().map(|it| &text[it]) {
            assert!(
                part.len() <= limit || part.chars().count() == 1,
                "{part:?} of {text:?} in {limit}"
            );
        }
    }
}

#[test]
fn an_amount_is_read_back_in_each_convention() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..2_000 {
        let digits = rng.u32(1..13);
        let (whole, cents) = (rng.u64(..10_u64.pow(digits)).to_string(), rng.u8(..100));
        let (separator, mark) =
            [(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ".")][rng.usize(..5)];
        let groups: Vec<_> =
            whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let written = format!("{}{mark}{cents:02}", groups.join(separator));
        let text = format!("Total: {written} EUR");
        let first = numbers(&text).remove(0);
        assert_eq!(text[first.span], written);
        assert_eq!(first.value.as_f64(), format!("{whole}.{cents:02}").parse().ok(), "{text}");
    }
}

/// Work that grew with the square of the length would not end on these.
#[test]
fn long_repetitions_are_read_to_their_end() {
    for unit in ["1,", "100 ", "3 to ", "9", "one ", "3.5.24 9:00 "] {
        let text = unit.repeat(40_000 / unit.len()) + "\n\nx 7 June 2031, 18:45";
        assert_eq!(numbers(&text).pop().unwrap().value, 45.into());
        assert_eq!(
            temporals(&text, Temporal::DateTime).pop().unwrap().value,
            "2031-06-07T18:45:00"
        );
        assert_eq!(passages(&text, "X 7 JUNE").len(), 1);
    }
}
