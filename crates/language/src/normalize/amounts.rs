//! Rules for numbers that count or measure, with their units and currencies.

use super::cursor::{Cursor, DASHES, value};
use super::language::{Gender, Language, Unit, join};

/// A longer run of digits with no separators is a code, and is read digit by digit.
const LONGEST_PLAIN: usize = 9;
/// The groups of three digits after the first in 999 billion.
const MAX_GROUPS: usize = 3;
/// These separate thousands in any language: spaces of several widths, and the Swiss apostrophe.
const THOUSANDS: [&str; 6] = [" ", "\u{a0}", "\u{202f}", "\u{2009}", "'", "’"];
const FRACTIONS: [(&str, u64, u64); 6] =
    [("½", 1, 2), ("⅓", 1, 3), ("⅔", 2, 3), ("¼", 1, 4), ("¾", 3, 4), ("⅛", 1, 8)];

/// A number as it is written.
#[derive(Clone, Copy)]
struct Number<'a> {
    whole: u64,
    /// Whether it is only digits, as a year is.
    is_plain: bool,
    /// The decimal mark, and the digits after it.
    decimals: Option<(&'a str, &'a str)>,
}

impl<'a> Number<'a> {
    fn read(cursor: &mut Cursor<'a>, language: &dyn Language) -> Option<Self> {
        let first = cursor.digits(1..=LONGEST_PLAIN)?;
        let (mut whole, mut separator) = (value(first), None);
        if first.len() > 1 && first.starts_with('0') {
            return None;
        }
        for _ in 0..if first.len() <= 3 && whole > 0 { MAX_GROUPS } else { 0 } {
            let group = cursor.attempt(|at| {
                let mark = at.any(&THOUSANDS).or_else(|| at.eat(language.thousands_mark()))?;
                Some((mark, at.integer(3..=3)?)).filter(|_| separator.is_none_or(|it| it == mark))
            });
            let Some((mark, group)) = group else { break };
            (whole, separator) = (whole * 1000 + group, Some(mark));
        }
        let decimals = cursor.attempt(|at| Some((at.any(&[",", "."])?, at.digits(1..=20)?)));
        // A price with no cents: "5,–".
        cursor.attempt(|at| at.any(&[",", "."]).and(at.any(DASHES)).filter(|_| at.ends_word()));
        Some(Self { whole, is_plain: separator.is_none() && decimals.is_none(), decimals })
    }

    /// The words for it, before a noun of this gender if one follows.
    fn words(self, noun: Option<Gender>, language: &dyn Language, at: Cursor<'_>) -> String {
        let vocabulary = language.vocabulary();
        match (self.decimals, noun) {
            (Some((mark, digits)), _) => {
                let mark = if mark == "," { vocabulary.comma } else { vocabulary.point };
                join([&language.cardinal(self.whole), mark, &language.decimals(digits)])
            }
            (None, Some(gender)) => language.count(self.whole, gender, at),
            (None, None) => language.cardinal(self.whole),
        }
    }

    fn name(self, (_, one, many, _): Unit, language: &dyn Language) -> &'static str {
        if language.is_singular(self.whole, self.decimals.is_some()) { one } else { many }
    }
}

/// A number with what belongs to it: `12,50 €`, `$3`, `2 Mio. t`, `21 personas`, `1998`.
pub(super) fn amount(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (start, vocabulary) = (*cursor, language.vocabulary());
    let symbols = vocabulary.currencies.iter().map(|(unit, _)| (*unit, unit.0.split('|')));
    let local = language.dollar_sign().filter(|_| cursor.eat("$").is_some());
    let prefix = local.or_else(|| longest(cursor, symbols));
    let number = Number::read(cursor.spaces(), language)?;
    let scale = read_unit(cursor, vocabulary.scales.iter().copied());
    // A currency after the number says what a sign before it meant: "$5 USD".
    let currencies = || vocabulary.currencies.iter().map(|(unit, _)| *unit);
    let unit = match prefix {
        Some(_) => read_unit(cursor, currencies()).or(prefix),
        None => any_unit(cursor, language),
    };

    let words = match (scale, unit) {
        (None, None) => return Some(without_unit(number, start, cursor, language)),
        (Some(scale), _) => join([
            number.words(Some(scale.3), language, start),
            number.name(scale, language).to_owned(),
            unit.map_or_else(String::new, |unit| language.after_scale(unit.2)),
        ]),
        (None, Some(unit)) => measure(number, unit, start, language),
    };
    let per = cursor.attempt(|at| at.eat("/").and(any_unit(at, language)));
    let per = per.map_or_else(String::new, |unit| join([vocabulary.per, unit.1]));
    Some(join([words, per]) + language.stop(*cursor))
}

/// So many of a unit, as in "two hours".
pub(super) fn quantity(n: u64, unit: Unit, at: Cursor<'_>, language: &dyn Language) -> String {
    measure(Number { whole: n, is_plain: true, decimals: None }, unit, at, language)
}

fn measure(number: Number<'_>, unit: Unit, at: Cursor<'_>, language: &dyn Language) -> String {
    let vocabulary = language.vocabulary();
    let currency = vocabulary.currencies.iter().find(|(currency, _)| *currency == unit);
    if let (Some(&(_, [one, many])), Some((_, cents))) = (currency, number.decimals)
        && cents.len() == 2
    {
        let whole = quantity(number.whole, unit, at, language);
        return match (number.whole, value(cents)) {
            (_, 0) => whole,
            (0, cents) => quantity(cents, ("", one, many, Gender::Masculine), at, language),
            (_, cents) => {
                join([&whole, vocabulary.cents_link.unwrap_or(""), &language.cardinal(cents)])
            }
        };
    }
    let name = number.name(unit, language);
    let is_millions = number.whole > 0 && number.whole.is_multiple_of(1_000_000);
    let name = if is_millions && number.decimals.is_none() {
        language.after_scale(name)
    } else {
        name.to_owned()
    };
    join([number.words(Some(unit.3), language, at), name])
}

/// A year, a number before some noun, or a number alone.
fn without_unit(
    number: Number<'_>,
    start: Cursor<'_>,
    after: &mut Cursor<'_>,
    language: &dyn Language,
) -> String {
    let vocabulary = language.vocabulary();
    // "3x" and "3 × 4".
    let times = after
        .attempt(|at| at.spaces().any(&["x", "×"]).filter(|_| at.ends_word() || at.at_digit()));
    if times.is_some() {
        return join([&number.words(Some(Gender::Feminine), language, start), vocabulary.times]);
    }
    let noun = noun_after(*after, number.whole != 1, language);
    let noun = noun.filter(|_| !start.follows(vocabulary.labels));
    let is_year = number.is_plain
        && (1100..2100).contains(&number.whole)
        && (noun.is_none() || number.whole > 1900 || start.follows(vocabulary.before_year));
    if is_year { language.year(number.whole) } else { number.words(noun, language, start) }
}

/// The gender of what a number counts. The first number of a range agrees with what follows the second.
fn noun_after(mut after: Cursor<'_>, is_plural: bool, language: &dyn Language) -> Option<Gender> {
    let range = after.attempt(|at| {
        at.phrase(DASHES.iter().copied().chain([language.vocabulary().to]))?;
        Number::read(at.spaces(), language)
    });
    let unit = any_unit(&mut after, language).map(|unit| unit.3);
    let is_spaced = after.rest().starts_with(char::is_whitespace);
    let noun = language.gender(after.next_word(), is_plural || range.is_some());
    unit.or(noun.filter(|_| is_spaced))
}

/// `3/4`, `½`, and either after a whole number.
pub(super) fn fraction(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let start = *cursor;
    let read = |at: &mut Cursor<'_>| {
        let sign = FRACTIONS.iter().find(|(sign, ..)| at.eat(sign).is_some());
        sign.map(|&(_, above, below)| (above, below)).or_else(|| {
            let (above, _, below) = (at.integer(1..=1)?, at.eat("/")?, at.integer(1..=2)?);
            (0 < above && above < below && below <= 10).then_some((above, below))
        })
    };
    let (whole, (above, below)) = match cursor.attempt(read) {
        Some(fraction) => (None, fraction),
        None => (Some(cursor.integer(1..=2)?), read(cursor.spaces())?),
    };
    let noun = noun_after(*cursor, whole.is_some(), language);
    let unit = any_unit(cursor, language);
    let words = match whole {
        None => [language.fraction(above, below, noun, start), unit.map_or("", |it| it.1).into()],
        Some(whole) => {
            let whole = language.count(whole, noun.unwrap_or(Gender::Masculine), start);
            let part = language.fraction(above, below, None, start);
            [join([&whole, language.vocabulary().and, &part]), unit.map_or("", |it| it.2).into()]
        }
    };
    Some(join(words) + language.stop(*cursor))
}

fn any_unit(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<Unit> {
    let vocabulary = language.vocabulary();
    let currencies = vocabulary.currencies.iter().map(|(unit, _)| unit);
    read_unit(cursor, currencies.chain(&vocabulary.durations).chain(vocabulary.units).copied())
}

/// Reads one of `units`, by its symbol or its name.
pub(super) fn read_unit(
    cursor: &mut Cursor<'_>,
    units: impl IntoIterator<Item = Unit>,
) -> Option<Unit> {
    let spellings = units.into_iter().map(|it| (it, it.0.split('|').chain([it.2, it.1])));
    cursor.attempt(|at| {
        let unit = longest(at, spellings)?;
        // "2020 l'année", "5 t-shirts" and "3 s.u." have no unit.
        let goes_on =
            at.peek(|it| it.any(&["'", "’", "-", "."]).is_some() && !it.word().is_empty());
        (!goes_on).then_some(unit)
    })
}

/// Reads the unit whose spelling covers the most text, so that `km/h` is not taken for `km`.
fn longest(
    cursor: &mut Cursor<'_>,
    units: impl Iterator<Item = (Unit, impl Iterator<Item = &'static str>)>,
) -> Option<Unit> {
    let found = units.filter_map(|(unit, spellings)| {
        cursor.peek(|end| end.phrase(spellings).map(|_| (unit, *end)))
    });
    let (unit, end) = found.min_by_key(|(_, end)| end.rest().len())?;
    *cursor = end;
    Some(unit)
}
