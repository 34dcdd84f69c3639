//! Text normalization: numbers, dates, times, units and abbreviations become the words that a reader
//! would say.
//!
//! The text is read once, from left to right. At the start of each word the rules are tried in order,
//! and the first that fits gives its words. The rules are shared, and a [`Language`] supplies the
//! vocabulary and the grammar. They look at neighbouring words and parse no sentence, so case and
//! gender are a good guess and no more.

mod amounts;
mod codes;
mod cursor;
mod dates;
mod french;
mod german;
mod language;
mod spanish;
mod words;

use std::borrow::Cow;

use self::cursor::{Cursor, DASHES, capitalize};
use self::french::French;
use self::german::German;
use self::language::Language;
use self::spanish::Spanish;
use crate::minus::after_minus;

/// Reads something at the cursor, and returns the words for it.
type Rule = fn(&mut Cursor<'_>, &dyn Language) -> Option<String>;

/// The rules for numbers, the most particular first. The last takes any digits.
const NUMBERS: [Rule; 11] = [
    dates::iso_date,
    dates::numeric_date,
    dates::named_date,
    dates::time,
    codes::telephone,
    codes::version,
    |cursor, language| language.own_rule(cursor),
    codes::score,
    amounts::fraction,
    amounts::amount,
    codes::digits,
];
const WORDS: [Rule; 4] = [sign, dates::month, words::abbreviation, words::roman_numeral];

/// `text` with its numbers, dates, times, units and abbreviations in words, if `locale` is German,
/// French or Spanish. In any other language it is returned as it is.
///
/// A full stop is left only where it ends a sentence, so split the result, and not the original.
///
/// ```
/// let spoken = nearside_language::normalize("Am 8. Januar, z. B. um 14:30 Uhr.", "de-DE");
/// assert_eq!(spoken, "Am achten Januar, zum Beispiel um vierzehn Uhr dreißig.");
/// ```
pub fn normalize<'a>(text: &'a str, locale: &str) -> Cow<'a, str> {
    let locale = locale.to_ascii_uppercase();
    let mut subtags = locale.split(['-', '_']);
    let language = subtags.next();
    let region = subtags.find(|it| matches!(it.len(), 2 | 3));
    match language {
        Some("DE") => rewrite(text, &German::of(region)).into(),
        Some("FR") => rewrite(text, &French::of(region)).into(),
        Some("ES") => rewrite(text, &Spanish::of(region)).into(),
        _ => text.into(),
    }
}

fn rewrite(text: &str, language: &dyn Language) -> String {
    let (mut cursor, mut spoken) = (Cursor::new(text), String::with_capacity(text.len()));
    while let Some(first) = cursor.rest().chars().next() {
        let start = cursor;
        let mut apply =
            |rules: &[Rule]| rules.iter().find_map(|rule| cursor.attempt(|at| rule(at, language)));
        if first.is_whitespace() {
            spoken.push_str(cursor.take_while(char::is_whitespace));
        } else if is_address(start) {
            spoken.push_str(cursor.take_while(|it| !it.is_whitespace()));
        } else if let Some(words) = apply(&NUMBERS) {
            let link = cursor.attempt(|at| range(at, start, language));
            append(&mut spoken, &language::join([&words, link.unwrap_or("")]), cursor);
        } else if let Some(words) = apply(&WORDS) {
            append(&mut spoken, &words, cursor);
        } else if first.is_alphanumeric() {
            // Digits within a word, as in "MP3", stay there.
            spoken.push_str(cursor.take_while(char::is_alphanumeric));
        } else {
            spoken.push_str(cursor.advance(first.len_utf8()));
        }
    }
    spoken
}

/// Adds words, apart from their neighbours. At the start of a sentence they get a capital, by which
/// the start is known.
fn append(spoken: &mut String, words: &str, after: Cursor<'_>) {
    let before = spoken.trim_end_matches([' ', '\t']);
    let is_spaced = before.len() < spoken.len();
    let starts_sentence = before.is_empty()
        || before.ends_with('\n')
        || is_spaced && before.ends_with(['.', '!', '?', '…']);
    if spoken.ends_with(char::is_alphanumeric) {
        spoken.push(' ');
    }
    spoken.push_str(&if starts_sentence { capitalize(words) } else { words.to_owned() });
    if after.rest().starts_with(|it: char| it.is_alphanumeric() || "€$£".contains(it)) {
        spoken.push(' ');
    }
}

/// Whether an e-mail or web address starts here.
fn is_address(mut cursor: Cursor<'_>) -> bool {
    if cursor.before().ends_with(|it: char| !it.is_whitespace()) {
        return false;
    }
    let word = cursor.take_while(|it| !it.is_whitespace());
    ["://", "www.", "@"].iter().any(|mark| word.contains(mark))
}

/// The word for a dash between the number that began at `start` and another.
fn range(
    cursor: &mut Cursor<'_>,
    start: Cursor<'_>,
    language: &dyn Language,
) -> Option<&'static str> {
    let vocabulary = language.vocabulary();
    // In "3 -4" the dash is a sign.
    let is_sign = cursor.peek(|at| after_minus(at.spaces().before(), at.rest()).is_some());
    cursor.spaces().any(DASHES).filter(|_| !is_sign)?;
    cursor.peek(|at| at.spaces().digits(1..=usize::MAX).or_else(|| at.any(&["€", "$", "£"])))?;
    let is_sum = cursor.rest().chars().take(12).any(|it| it == '=');
    Some(match (is_sum, start.follows(vocabulary.between)) {
        (true, _) => vocabulary.minus,
        (false, true) => vocabulary.and,
        (false, false) => vocabulary.to,
    })
}

/// The sign of a number, or an ampersand.
fn sign(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let vocabulary = language.vocabulary();
    if let Some(after) = after_minus(cursor.before(), cursor.rest()) {
        cursor.advance(cursor.rest().len() - after.len());
        return Some(vocabulary.minus.to_owned());
    }
    if cursor.eat("+").is_some() {
        return cursor.at_digit().then(|| vocabulary.plus.to_owned());
    }
    cursor.eat("&").map(|_| vocabulary.and.to_owned())
}
