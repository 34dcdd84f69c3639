//! Words whose reading depends on their neighbours: Roman numerals, `St.` and `Dr.`.
//!
//! Each is also something else: `I` a pronoun, `IV` a drip, `St.` a saint or a street. The rules take
//! the commoner reading unless a neighbour says otherwise.

use super::numbers::{cardinal, ordinal};

/// These are followed by a number: "Chapter IV" is "Chapter four".
const COUNTED: &str = "act acts amendment annex appendix article articles book books bowl canto category chapter chapters \
    class division episode factor figure grade level mark part parts phase phases plate psalm round scene schedule season \
    section sections series stage table tier title type vatican vol volume volumes war wars";
/// These are followed by an ordinal: "Henry VIII" is "Henry the eighth".
const RULERS: &str = "Albert Alexander Alfonso Benedict Boniface Carl Carlos Catherine Charles Christian Clement Cleopatra \
    Constantine Darius David Edward Elizabeth Felipe Ferdinand Francis Frederick Frederik George Gregory Gustav Gustaf Harald \
    Henri Henry Innocent Isabella Ivan James John Joseph Julius Leo Leopold Louis Ludwig Margrethe Mary Mehmed Napoleon Nicholas \
    Otto Paul Peter Philip Pius Rama Ramesses Ramses Richard Robert Rudolf Sixtus Thutmose Urban Wilhelm William Xerxes";
/// After one of these, "Charles I" is not "I told Charles I would".
const BEFORE_RULER: &str = "by emperor empress king of pope queen tsar under";
/// Words that start a sentence, or follow a street's name, and are no one's name.
const NOT_NAMES: &str = "A After An And Apt As At But East Go He Her His I If In It Its My N NE NW Next North Now On Our S SE SW She So \
    South Suite Take That The Their Then There They This Turn Unit Walk We West When You Your";
const PREPOSITIONS: &str = "along and at down of off on onto to up";
/// Names that come before a saint's: "Mount St. Helens".
const BEFORE_SAINT: &str =
    "Bay Bury Cape Fort Lake Mont Mount Mt New Old Port Rue East West North South";

/// The text, on one line, with those words spelled out.
pub(super) fn expand(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().map(Word::new).collect();
    let read = |(at, word): (usize, &Word<'_>)| {
        // A mark between two words separates them, so each side ends there.
        let mut before =
            words[..at].iter().rev().take_while(|it| word.prefix.is_empty() && it.is_open());
        let context = Context {
            before: std::array::from_fn(|_| before.next().map_or("", |it| it.letters)),
            after: words
                .get(at + 1)
                .filter(|it| it.prefix.is_empty() && word.is_open_or_stopped())
                .map_or("", |it| it.letters),
        };
        let (reading, suffix) = match word.letters {
            "St" | "Dr" => context.abbreviation(word),
            "WWI" => ("World War One".to_owned(), word.suffix),
            "WWII" => ("World War Two".to_owned(), word.suffix),
            letters => (context.numeral(word).unwrap_or_else(|| letters.to_owned()), word.suffix),
        };
        [word.prefix, &reading, suffix].concat()
    };
    words.iter().enumerate().map(read).collect::<Vec<_>>().join(" ")
}

/// A word, with the punctuation before and after it.
struct Word<'a> {
    prefix: &'a str,
    letters: &'a str,
    suffix: &'a str,
}

impl<'a> Word<'a> {
    fn new(word: &'a str) -> Self {
        let (prefix, rest) = word.split_at(word.find(char::is_alphanumeric).unwrap_or(word.len()));
        let (letters, suffix) =
            rest.split_at(rest.find(|it: char| !it.is_alphanumeric()).unwrap_or(rest.len()));
        Self { prefix, letters, suffix }
    }

    /// Whether the phrase goes on after it.
    fn is_open(&self) -> bool {
        self.suffix.is_empty() || (self.suffix == "." && is_among("Mt Vol vol", self.letters))
    }

    fn is_open_or_stopped(&self) -> bool {
        matches!(self.suffix, "" | ".")
    }
}

/// The words around one, within its phrase. Where there is none it is empty.
struct Context<'a> {
    /// The nearest first.
    before: [&'a str; 3],
    after: &'a str,
}

impl Context<'_> {
    /// The reading of `St` or `Dr`, and what remains of the marks after it.
    fn abbreviation<'a>(&self, word: &Word<'a>) -> (String, &'a str) {
        let [last, second, third] = self.before;
        let is_saint = word.letters == "St";
        let starts_with_digit = |it: &str| it.starts_with(|first: char| first.is_ascii_digit());
        let follows_name = (is_capitalized(last) && !is_among(NOT_NAMES, last))
            || (starts_with_digit(last) && last.ends_with(char::is_alphabetic));
        let is_address =
            starts_with_digit(second) || (is_capitalized(second) && starts_with_digit(third));
        let is_road = if is_capitalized(self.after) {
            follows_name
                && !is_among(BEFORE_SAINT, last)
                && (is_address
                    || is_among(NOT_NAMES, self.after)
                    || (is_saint && is_among(PREPOSITIONS, second)))
        } else {
            follows_name || is_saint
        };
        let reading = match (is_saint, is_road) {
            (true, true) => "Street",
            (true, false) => "Saint",
            (false, true) => "Drive",
            (false, false) => "Doctor",
        };
        let ends_sentence = word.suffix == "."
            && (self.after.is_empty() || (is_road && is_capitalized(self.after)));
        let suffix = if ends_sentence {
            word.suffix
        } else {
            word.suffix.strip_prefix('.').unwrap_or(word.suffix)
        };
        // In `St.Ives`, the name is a part of the suffix.
        if suffix.starts_with(char::is_uppercase) {
            return (if is_saint { "Saint " } else { "Doctor " }.to_owned(), suffix);
        }
        (reading.to_owned(), suffix)
    }

    fn numeral(&self, word: &Word<'_>) -> Option<String> {
        let (number, [last, second, _]) = (roman(word.letters)?, self.before);
        let is_letter = word.letters.len() == 1;
        // "I'm", "X-ray", and the initial in "John V. Smith".
        let is_initial = is_letter
            && word.suffix == "."
            && is_capitalized(self.after)
            && !is_among(NOT_NAMES, self.after);
        if is_letter && word.suffix.contains(char::is_alphabetic) && word.suffix != "'s" {
            return None;
        }
        if is_among(RULERS, last) && !is_initial {
            let is_pronoun = word.letters == "I"
                && word.suffix.is_empty()
                && !(self.after.is_empty() || is_among("is has of", self.after))
                && !(second.is_empty() || is_among(BEFORE_RULER, &second.to_lowercase()));
            return (!is_pronoun).then(|| format!("the {}", ordinal(number)));
        }
        let is_counted = is_among(COUNTED, &last.to_lowercase());
        let is_number = match word.letters {
            // "the part I like", "the Book I read".
            "I" => {
                is_counted
                    && (!word.suffix.is_empty()
                        || (is_capitalized(last)
                            && (last == "War" || !second.eq_ignore_ascii_case("the"))))
            }
            "V" | "X" => is_counted,
            // These are a drip, sizes and a rating.
            "IV" | "XL" | "XX" | "XXL" | "XXX" | "LI" | "LV" | "LX" => is_counted,
            _ => true,
        };
        is_number.then(|| cardinal(number))
    }
}

/// The value of a numeral up to 89. Beyond that, and as `L` alone, they are more often initials.
fn roman(word: &str) -> Option<u64> {
    const TENS: [&str; 9] = ["", "X", "XX", "XXX", "XL", "L", "LX", "LXX", "LXXX"];
    const ONES: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    let value = (0..).zip(TENS).find_map(|(tens, start)| {
        let rest = word.strip_prefix(start)?;
        Some(tens * 10 + ONES.iter().position(|ones| *ones == rest)? as u64)
    });
    value.filter(|&value| value > 0 && word != "L")
}

fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// Whether `word` is in a list that is separated by spaces.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    !word.is_empty() && list.split_whitespace().any(|it| it == word)
}
