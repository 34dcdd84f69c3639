//! Rules for abbreviations and Roman numerals.

use super::cursor::{Cursor, is_among, is_capitalized};
use super::dates::{named_date, numeric_date};
use super::language::{Abbreviation, Gender, Language};

/// `z. B.`, `etc.`, `n° 4`, `M. Dupont`.
pub(super) fn abbreviation(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let vocabulary = language.vocabulary();
    let before_number = cursor.attempt(|at| {
        expand(at, vocabulary.numbered).filter(|_| at.peek(|it| it.spaces().at_digit()))
    });
    let before_date = |at: &mut Cursor<'_>| {
        let words = expand(at, vocabulary.dated)?;
        let date = |rule: fn(&mut Cursor<'_>, &dyn Language) -> _| {
            at.peek(|it| rule(it.spaces(), language))
        };
        date(named_date).or_else(|| date(numeric_date)).map(|_| words)
    };
    let before_name = |at: &mut Cursor<'_>| {
        // In "J. M. Dupont", the M is an initial.
        let is_initial =
            at.previous_words().next().is_some_and(|it| it.len() == 2 && it.ends_with('.'));
        let words = expand(at, vocabulary.titles).filter(|_| !is_initial)?;
        let is_name = is_capitalized(at.next_word()) && !language.ends_sentence(*at);
        // "M. le maire", "Dr. med. Weber".
        (is_name || is_among("le la de du von van med", at.next_word())).then_some(words)
    };
    if let Some(words) = before_number
        .or_else(|| cursor.attempt(before_date))
        .or_else(|| cursor.attempt(before_name))
    {
        return Some(words.to_owned());
    }
    let (words, ends_sentence) = match expand(cursor, vocabulary.trailing) {
        Some(words) => {
            (words, is_capitalized(cursor.next_word()) || language.ends_sentence(*cursor))
        }
        None => (expand(cursor, vocabulary.leading)?, cursor.ends_line()),
    };
    let has_stop = ends_sentence && cursor.before().ends_with('.');
    Some(format!("{words}{}", if has_stop { "." } else { "" }))
}

/// Reads the first abbreviation of `table` that comes next. One of several letters may also have a
/// capital, as at the start of a sentence.
fn expand(cursor: &mut Cursor<'_>, table: &[Abbreviation]) -> Option<&'static str> {
    let first = cursor.rest().chars().next()?;
    let found = table.iter().find(|(short, _)| {
        let is_capital = short.len() > 2 && short.starts_with(first.to_ascii_lowercase());
        let as_written = || format!("{first}{}", &short[first.len_utf8()..]);
        (short.starts_with(first) || is_capital) && cursor.phrase([&*as_written()]).is_some()
    });
    found.map(|&(_, words)| words)
}

/// `Ludwig XIV.`, `Isabel II`, `siglo XXI`.
pub(super) fn roman_numeral(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (start, vocabulary) = (*cursor, language.vocabulary());
    let (n, is_letter) = (roman(cursor)?, start.up_to(*cursor).len() == 1);
    cursor.ends_word().then_some(())?;
    let genders = [Gender::Masculine, Gender::Feminine];
    let ruler = genders.into_iter().zip(vocabulary.rulers).find(|(_, names)| start.follows(names));
    let Some((gender, _)) = ruler else {
        // One letter is more often just that, and so are the sizes XXS to XXX.
        let is_number = start.follows(vocabulary.labels) || !is_letter && n != 30;
        return is_number.then(|| language.cardinal(n));
    };
    let has_stop = vocabulary.day_suffixes.contains(&".") && cursor.eat(".").is_some();
    Some(language.regnal(n, gender, start) + if has_stop { language.stop(*cursor) } else { "" })
}

/// Reads a Roman numeral below 40. Larger ones are more often initials.
pub(super) fn roman(cursor: &mut Cursor<'_>) -> Option<u64> {
    const ONES: [&str; 10] = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"];
    cursor.attempt(|at| {
        let tens = at.take_while(|it| it == 'X').len();
        let ones = at.take_while(|it| "IVX".contains(it));
        let n = 10 * tens + ONES.iter().position(|it| *it == ones)?;
        (1..40).contains(&n).then_some(n as u64)
    })
}
