use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::DateOrder::{DayFirst, MonthFirst};
use super::*;

static BRITISH: LazyLock<English> = LazyLock::new(|| English::load(Accent::British));

fn words(text: &str, order: DateOrder) -> String {
    normalize(text, order).replace(" ,", ",").replace(" .", ".")
}

#[test]
fn text_is_read_as_a_person_would() {
    let cases = [
        ("at 10:30.", "at ten thirty."),
        ("7:05 PM, 9am, 8.15 a.m.", "seven oh five p.m., nine a.m., eight fifteen a.m."),
        ("6:00 or 18:00", "six o'clock or eighteen hundred"),
        ("9:00-17:30", "nine o'clock to seventeen thirty"),
        ("12:01:30", "twelve oh one and thirty seconds"),
        ("won 3:1", "won three : one"),
        ("2026-12-25", "December twenty fifth, twenty twenty six"),
        ("3/4/2005", "March fourth, two thousand five"),
        ("25.12.1905", "December twenty fifth, nineteen oh five"),
        ("Dec. 3, 1900", "December third, nineteen hundred"),
        ("on 1st May", "on the first of May"),
        ("May 2020", "May twenty twenty"),
        ("the 1990s and '80s", "the nineteen nineties and ' eighties"),
        ("$1,234.56", "one thousand two hundred thirty four dollars and fifty six cents"),
        ("$1, £0.01, 5 €, ¥300", "one dollar, one penny, five euros, three hundred yen"),
        ("$2.5 million or $3bn", "two point five million dollars or three billion dollars"),
        ("$5-$10", "five dollars to ten dollars"),
        ("-5°C and 1 km", "minus five degrees Celsius and one kilometre"),
        ("10-20%", "ten to twenty percent"),
        ("3.14 or .5", "three point one four or point five"),
        ("the 21st and 100th", "the twenty first and one hundredth"),
        ("2 3/4 or ½", "two and three quarters or one half"),
        ("24/7", "twenty four slash seven"),
        ("007", "zero zero seven"),
        ("1,000,000,000,001", "one trillion one"),
        ("12345678901", "one two three four five six seven eight nine zero one"),
        ("555-0142", "five five five, zero one four two"),
        ("v1.20.3", "v one point twenty point three"),
        ("MP3 and COVID-19", "MP three and COVID- nineteen"),
        ("2 * 3 = 6 < 7", "two times three equals six less than seven"),
        ("Dr. Lee of St. Ives, e.g.", "Doctor Lee of Saint Ives, for example"),
        (
            "**-4°C**, –7 or (−3%)",
            "** minus four degrees Celsius **, minus seven or ( minus three percent )",
        ),
        (
            "-$25, $-3, 10–20, -5–-2",
            "minus twenty five dollars, minus three dollars, ten to twenty, minus five to minus two",
        ),
        (
            "12 kWh, 25 m, 1 W, 3 ft²",
            "twelve kilowatt hours, twenty five metres, one watt, three square feet",
        ),
        (
            "a 60 W bulb, 5m people, 9 m/s",
            "a sixty watt bulb, five million people, nine metres per second",
        ),
        ("5 W Elm St, 100s of 2 kHz", "five W Elm Street, one hundred s of two kilohertz"),
        ("Henry VIII's son, King Charles I", "Henry the eighth's son, King Charles the first"),
        ("I told Charles I would", "I told Charles I would"),
        ("Chapter IV, World War I, Rocky II", "Chapter four, World War one, Rocky two"),
        ("the part I like, an IV, size XL", "the part I like, an IV, size XL"),
        ("on Main St. Then St. Ives", "on Main Street. Then Saint Ives"),
        ("Visit St. Paul or Mount St. Helens", "Visit Saint Paul or Mount Saint Helens"),
        ("Dear Dr. Reed, 40 Maple Dr.", "Dear Doctor Reed, forty Maple Drive."),
        ("https://www.example.com/a", "example dot com slash a"),
        ("jo@example.com", "jo at example dot com"),
        ("R&D in C#, No. 1", "R and D in C sharp, number one"),
        ("Zoë’s cafe\u{301} in Łódź", "Zoë's café in Lodz"),
        ("Москва ４２", "Moskva forty two"),
        ("soft\u{ad}ware\0bug", "software bug"),
    ];
    for (text, expected) in cases {
        assert_eq!(words(text, MonthFirst), expected, "{text}");
    }
    assert_eq!(words("3/4/2005", DayFirst), "the third of April two thousand five");
}

#[test]
fn phonemes_are_spelled_as_in_training() {
    let american = English::load(Accent::American);
    let cases = [
        (&*BRITISH, "The train leaves at 10:30.", "ðə tɹˈeɪn lˈiːvz at tˈɛn θˈɜːti."),
        (&*BRITISH, "They record a record!", "ðeɪ ɹɪkˈɔːd ɐ ɹˈɛkɔːd!"),
        (&*BRITISH, "...the other hair?!", "ðɪ ˈʌðə hˈeə?"),
        (&*BRITISH, "I'll read for a day.", "ˌaɪl ɹˈiːd fɔːɹ ɐ dˈeɪ."),
        (&*BRITISH, "Zoë's cafés, José", "zˈəʊiz kˈafeɪz, dʒˈəʊzeɪ"),
        (&american, "Thirty green waters, we two", "θˈɜːɾi ɡɹˈiːn wˈɔːɾɚz, wiː tˈuː"),
    ];
    for (english, text, expected) in cases {
        assert_eq!(english.phonemes(text, MonthFirst), expected);
    }
}

#[test]
fn markup_and_odd_words_sound_like_their_plain_form() {
    let cases = [
        ("[[hello]] <b>world</b>", "hello b world slash b"),
        ("[green](/blue/)", "green slash blue slash"),
        ("--help", "help"),
        ("**very** `good`", "very good"),
        ("catFood", "cat food"),
        ("xkcd", "XKCD"),
        ("KUBERNETES", "Kubernetes"),
    ];
    let sounds = |text| BRITISH.phonemes(text, MonthFirst).replace(['ˈ', 'ˌ'], "");
    for (text, plain) in cases {
        assert_eq!(sounds(text), sounds(plain), "{text}");
    }
}

/// Leaves every 500th word out of the dictionary, and guesses it from the rest.
#[test]
fn analogy_gets_most_unseen_words_right() {
    let mut words = BRITISH.plain_words();
    words.sort_unstable();
    let unseen: Vec<_> = words.iter().step_by(500).cloned().collect();
    // Its inflections would give a word away.
    words.retain(|(word, _)| {
        let before = unseen.partition_point(|(other, _)| other <= word) - 1;
        !word.starts_with(&unseen[before].0)
    });
    let analogy = Analogy::new(words);
    let plain = |phonemes: &str| phonemes.replace(['ˈ', 'ˌ'], "").replace('ᵊ', "ə");
    let right =
        unseen.iter().filter(|(word, sound)| plain(&analogy.pronounce(word)) == plain(sound));
    let (right, all) = (right.count(), unseen.len());
    println!("{right} of {all} words have every phoneme right");
    assert!(right * 100 >= all * 60, "{right} of {all}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..Default::default() })]

    #[test]
    fn no_digit_is_left_unread(text in "([0-9]{1,22}|[-.,:/$€%' ]|am|st|km|May |\\PC){1,12}") {
        let words = normalize(&text, MonthFirst);
        prop_assert!(words.chars().all(|c| c.is_ascii() && !c.is_ascii_digit() || "éë".contains(c)), "{words}");
    }

    #[test]
    fn every_word_has_a_sound(word in "[a-zA-Z]{1,4}('?[a-z]{1,8})?") {
        prop_assert!(BRITISH.phonemes(&word, MonthFirst).contains(ipa::is_vowel));
    }
}
