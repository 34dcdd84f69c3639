//! What the shared rules need to know of a language.

use super::cursor::{Cursor, is_among, is_capitalized};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gender {
    Masculine,
    Feminine,
    Neuter,
}

/// The symbols of a unit, separated by `|`; its singular; its plural; and its gender.
pub(super) type Unit = (&'static str, &'static str, &'static str, Gender);

/// An abbreviation, and the words for it.
pub(super) type Abbreviation = (&'static str, &'static str);

/// A language's words. A `&str` that is called a list holds lower-case words with spaces between them.
pub(super) struct Vocabulary {
    pub(super) months: [&'static str; 12],
    /// What may follow the digits of a day in a date.
    pub(super) day_suffixes: &'static [&'static str],
    /// The word between the parts of a date, if there is one.
    pub(super) date_link: Option<&'static str>,
    /// A list of the words after which `8.1.` or `08/01` is a date.
    pub(super) before_date: &'static str,
    /// A list of the words after which four digits are a year, even before a noun.
    pub(super) before_year: &'static str,
    /// The words that mark the number before them as a time of day.
    pub(super) after_time: &'static [&'static str],
    /// A list of the words after which `14.30` is a time.
    pub(super) before_time: &'static str,
    /// A list of the words after which `21:19` is a score, and no time.
    pub(super) before_score: &'static str,
    /// A list of the nouns whose number names one of them and counts nothing: "page 1".
    pub(super) labels: &'static str,
    /// A list of the words after which digits are a telephone number.
    pub(super) before_telephone: &'static str,
    /// A list of the articles, pronouns, prepositions, conjunctions and common adverbs.
    pub(super) function_words: &'static str,

    pub(super) minus: &'static str,
    pub(super) plus: &'static str,
    pub(super) comma: &'static str,
    pub(super) point: &'static str,
    pub(super) and: &'static str,
    pub(super) between: &'static str,
    /// The dash of a range.
    pub(super) to: &'static str,
    /// The colon of a score or a ratio.
    pub(super) against: &'static str,
    /// The slash between two units.
    pub(super) per: &'static str,
    /// The `x` after or between numbers.
    pub(super) times: &'static str,
    /// The word between euros and their cents, if there is one.
    pub(super) cents_link: Option<&'static str>,

    /// Millions and the like.
    pub(super) scales: &'static [Unit],
    /// Each currency, with the singular and plural of its hundredth.
    pub(super) currencies: &'static [(Unit, [&'static str; 2])],
    /// Hours, minutes and seconds.
    pub(super) durations: [Unit; 3],
    pub(super) units: &'static [Unit],

    /// Abbreviations that the sentence goes on after.
    pub(super) leading: &'static [Abbreviation],
    /// Abbreviations whose full stop may also end the sentence.
    pub(super) trailing: &'static [Abbreviation],
    /// Abbreviations that are such only before a number.
    pub(super) numbered: &'static [Abbreviation],
    /// Abbreviations that are such only before a date.
    pub(super) dated: &'static [Abbreviation],
    /// Abbreviations that are such only before a name.
    pub(super) titles: &'static [Abbreviation],
    /// Lists of the names that a Roman numeral follows as an ordinal: kings and popes, then queens.
    pub(super) rulers: [&'static str; 2],
}

/// The grammar of a language. A cursor `at` is at the start of the words that are asked for.
pub(super) trait Language {
    fn vocabulary(&self) -> &'static Vocabulary;

    /// Reads what only this language writes, such as its ordinals. It is tried before other numbers.
    fn own_rule(&self, cursor: &mut Cursor<'_>) -> Option<String>;

    /// A number below 10¹², as in counting.
    fn cardinal(&self, n: u64) -> String;

    /// The same before a noun, with which it may have to agree.
    fn count(&self, n: u64, gender: Gender, at: Cursor<'_>) -> String;

    /// A proper fraction whose denominator is at most 10, before a noun of this gender if one follows.
    fn fraction(&self, above: u64, below: u64, noun: Option<Gender>, at: Cursor<'_>) -> String;

    /// The number after a ruler's name.
    fn regnal(&self, n: u64, gender: Gender, at: Cursor<'_>) -> String;

    /// The day in a date.
    fn day(&self, day: u64, at: Cursor<'_>) -> String;

    /// A time of day. `after` is just past it, where the language may read more.
    fn time(&self, hour: u64, minute: u64, after: &mut Cursor<'_>) -> String;

    /// The likely gender of the word after a number, or `None` if it is no noun.
    fn gender(&self, word: &str, is_plural: bool) -> Option<Gender>;

    fn year(&self, year: u64) -> String {
        self.cardinal(year)
    }

    /// The digits after a decimal mark.
    fn decimals(&self, digits: &str) -> String {
        let (zeros, number) = digits.split_at(digits.len() - digits.trim_start_matches('0').len());
        match number.parse() {
            Ok(n) if digits.len() <= 3 => join([self.digits(zeros), self.cardinal(n)]),
            _ => self.digits(digits),
        }
    }

    /// One group of a telephone number.
    fn telephone(&self, digits: &str) -> String {
        self.digits(digits)
    }

    /// The mark between thousands, beside the space.
    fn thousands_mark(&self) -> &'static str {
        "."
    }

    /// The currency that `$` before a number stands for in this region, if that is not the dollar.
    fn dollar_sign(&self) -> Option<Unit> {
        None
    }

    fn is_singular(&self, whole: u64, has_decimals: bool) -> bool {
        whole == 1 && !has_decimals
    }

    /// A unit as it follows "millions".
    fn after_scale(&self, unit: &str) -> String;

    /// Each digit by its name.
    fn digits(&self, digits: &str) -> String {
        join(digits.bytes().map(|digit| self.cardinal(u64::from(digit - b'0'))))
    }

    /// Whether a sentence ends at `after`, which is just past a full stop that belongs to a number or
    /// a unit. A capital is no proof, since names and German nouns have one too.
    fn ends_sentence(&self, after: Cursor<'_>) -> bool {
        let next = after.next_word();
        after.ends_line()
            || after.peek(|it| it.spaces().any(&["¿", "¡"])).is_some()
            || is_capitalized(next)
                && is_among(self.vocabulary().function_words, &next.to_lowercase())
    }

    /// The full stop to put back after the words for something that ended in one.
    fn stop(&self, after: Cursor<'_>) -> &'static str {
        if after.before().ends_with('.') && self.ends_sentence(after) { "." } else { "" }
    }
}

/// The words that are not empty, with spaces between them.
pub(super) fn join(words: impl IntoIterator<Item = impl Into<String>>) -> String {
    let words = words.into_iter().map(Into::into).filter(|it: &String| !it.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// The gender whose list has the longest ending of any of these forms of a noun. An entry that starts
/// with `^` is a whole word.
pub(super) fn gender_by_ending(forms: &[&str], endings: &[(Gender, &str)]) -> Option<Gender> {
    let fits = |ending: &&str| match ending.strip_prefix('^') {
        Some(word) => forms.contains(&word),
        None => forms.iter().any(|form| form.ends_with(ending)),
    };
    let found = endings.iter().flat_map(|&(gender, list)| {
        list.split_ascii_whitespace().filter(fits).map(move |ending| (ending.len(), gender))
    });
    found.max_by_key(|&(length, _)| length).map(|(_, gender)| gender)
}
