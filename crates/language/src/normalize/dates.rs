//! Rules for dates, times of day and durations.

use super::amounts::{quantity, read_unit};
use super::cursor::{Cursor, DASHES, value};
use super::language::{Language, join};

/// `2024-01-08`.
pub(super) fn iso_date(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let start = *cursor;
    let (year, mark) = (cursor.integer(4..=4)?, cursor.any(&["-", "/"])?);
    let (month, _, day) = (cursor.integer(2..=2)?, cursor.eat(mark)?, cursor.integer(2..=2)?);
    let has_time = cursor.attempt(|at| at.eat("T").filter(|_| at.at_digit())).is_some();
    Some(date(day, month, Some(year), start, language)? + if has_time { "," } else { "" })
}

/// `8.1.2024` and `08/01/24`. Without a full year it could be a version or a section's number, so
/// it needs leading zeros, slashes, or a word before it such as "am".
pub(super) fn numeric_date(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (start, vocabulary) = (*cursor, language.vocabulary());
    let (day, mark) = (cursor.digits(1..=2)?, cursor.any(&[".", "/", "-"])?);
    let is_spaced = cursor.eat(" ").is_some();
    let month = cursor.digits(1..=2)?;
    let is_padded = day.len() == 2 && month.len() == 2;
    let is_announced = start.follows(vocabulary.before_date);
    let year = cursor.attempt(|at| {
        at.eat(mark)?;
        let short =
            at.attempt(|at| at.integer(2..=2).filter(|_| is_padded || is_announced || mark == "/"));
        short.or_else(|| at.spaces().integer(4..=4))
    });
    if year.is_none() {
        let is_date = match mark {
            "." if vocabulary.day_suffixes.contains(&".") => {
                cursor.eat(".").is_some() && (is_announced || is_padded && !is_spaced)
            }
            "/" => is_announced && month.len() == 2,
            _ => false,
        };
        is_date.then_some(())?;
    }
    // An address such as 10.10.10.10 goes on.
    let goes_on = cursor.at_digit() || cursor.peek(|it| it.eat(mark).is_some() && it.at_digit());
    let words = date(value(day), value(month), year, start, language).filter(|_| !goes_on)?;
    Some(words + language.stop(*cursor))
}

/// `8. Jan. 2024`, `1er janvier`, `8 de enero de 2024`.
pub(super) fn named_date(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (start, vocabulary) = (*cursor, language.vocabulary());
    let day = cursor.integer(1..=2)?;
    cursor.any(vocabulary.day_suffixes);
    cursor.phrase(vocabulary.date_link);
    let (month, year) = month_and_year(cursor.spaces(), language)?;
    Some(date(day, month, year, start, language)? + language.stop(*cursor))
}

/// `Okt. 1989`.
pub(super) fn month(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let start = *cursor;
    let (month, year) = month_and_year(cursor, language)?;
    // Without its full stop, a short form is too often a word: "sept", "mar".
    start.up_to(*cursor).contains('.').then_some(())?;
    let vocabulary = language.vocabulary();
    let name = vocabulary.months[month as usize - 1];
    Some(join([name, vocabulary.date_link.unwrap_or(""), &language.year(year?)]))
}

/// Reads a month's name, or its start with a full stop or a year after it, and the year if there is one.
fn month_and_year(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<(u64, Option<u64>)> {
    let vocabulary = language.vocabulary();
    let word = Some(cursor.word()).filter(|word| (3..=10).contains(&word.len()))?;
    // Only the first letter of a name differs in case, and that is ASCII in all of them.
    let begins =
        |name: &str| name.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
    let (number, name) = (1..).zip(vocabulary.months).find(|(_, name)| begins(name))?;
    let is_complete = name.len() == word.len() || cursor.eat(".").is_some();
    let year = cursor.attempt(|at| {
        at.phrase(vocabulary.date_link);
        at.spaces().integer(4..=4).filter(|&year| year >= 1000 && at.ends_word())
    });
    (is_complete || year.is_some()).then_some((number, year))
}

fn date(
    day: u64,
    month: u64,
    year: Option<u64>,
    at: Cursor<'_>,
    language: &dyn Language,
) -> Option<String> {
    let vocabulary = language.vocabulary();
    ((1..=31).contains(&day) && (1..=12).contains(&month)).then_some(())?;
    let parts = [language.day(day, at), vocabulary.months[month as usize - 1].to_owned()];
    let parts: Vec<_> = parts.into_iter().chain(year.map(|year| language.year(year))).collect();
    Some(parts.join(&vocabulary.date_link.map_or(" ".to_owned(), |link| format!(" {link} "))))
}

/// `14:30 Uhr`, `14.30 Uhr`, `14h30`, `1 Uhr`, and durations such as `3:45 min`.
pub(super) fn time(cursor: &mut Cursor<'_>, language: &dyn Language) -> Option<String> {
    let (start, vocabulary) = (*cursor, language.vocabulary());
    let marker = |at: &mut Cursor<'_>| at.phrase(vocabulary.after_time.iter().copied()).is_some();
    let sixtieth = |at: &mut Cursor<'_>| at.integer(2..=2).filter(|&it| it < 60);
    let hour = cursor.integer(1..=2)?;
    let Some(mark) = cursor.any(&[":", "."]) else {
        let minute = cursor.attempt(|at| {
            at.spaces().eat("h").filter(|_| vocabulary.after_time.contains(&"h"))?;
            sixtieth(at.spaces()).filter(|_| at.ends_word())
        });
        // A bare "14 h" is left to the units. French says the same for both, and in German it is a duration.
        let is_marked = cursor.next_word() != "h" && minute.is_none() && marker(cursor);
        let minute = minute.or(is_marked.then_some(0)).filter(|_| hour <= 24)?;
        return Some(language.time(hour, minute, cursor));
    };
    let minute = sixtieth(cursor)?;
    let second = cursor.attempt(|at| at.eat(":").and(sixtieth(at)));
    // "1:25.000" is a scale.
    let has_thousands =
        second.is_none() && cursor.peek(|at| at.eat(".").is_some() && at.at_digit());
    (!has_thousands).then_some(())?;
    let is_marked = marker(cursor);
    let [hours, minutes, seconds] = vocabulary.durations;
    if mark == "." && !is_marked && !start.follows(vocabulary.before_time) {
        // The start of "9.30–17.00 Uhr" is a time because its end is.
        let mut end = *cursor;
        end.phrase(DASHES.iter().copied().chain([vocabulary.to, vocabulary.and]))?;
        end.spaces().integer(1..=2)?;
        end.attempt(|at| at.eat(".").and(sixtieth(at)));
        marker(&mut end).then_some(())?;
    }
    if !is_marked && let Some(unit) = read_unit(cursor, [hours, minutes]) {
        let units = if unit == hours { &vocabulary.durations[..] } else { &[minutes, seconds] };
        let parts = [hour, minute].into_iter().chain(second).zip(units).enumerate();
        let parts = parts.filter(|&(index, (n, _))| index == 0 || n > 0);
        let parts: Vec<_> =
            parts.map(|(_, (n, &unit))| quantity(n, unit, start, language)).collect();
        return Some(parts.join(&format!(" {} ", vocabulary.and)) + language.stop(*cursor));
    }
    (hour <= 24 && (is_marked || !start.follows(vocabulary.before_score))).then_some(())?;
    cursor.attempt(|at| at.eat("Z").filter(|_| at.ends_word()));
    let words = language.time(hour, minute, cursor);
    Some(match second.filter(|&second| second > 0) {
        Some(second) => join([&words, vocabulary.and, &quantity(second, seconds, start, language)]),
        None => words,
    })
}
