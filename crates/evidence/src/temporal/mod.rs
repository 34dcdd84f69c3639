//! The dates, times and durations that a text states.

mod date;
mod duration;
mod time;
mod value;
mod zone;

use std::ops::Range;

use self::value::{DAY, Date, DateTime, Found, Time};
use crate::cursor::Text;
use crate::mention::Mention;
use crate::token::Gap;

/// How far a time may be from its date, in tokens.
const REACH: usize = 16;
/// How many tokens the end of a line or a sentence counts as.
const BREAK: usize = 4;

/// The formats of JSON Schema that are about time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Temporal {
    /// `2024-05-03`
    Date,
    /// `15:30:00`, or with an offset `15:30:00+02:00`
    Time,
    /// `2024-05-03T15:30:00`, or with an offset
    DateTime,
    /// `PT1H30M`
    Duration,
}

impl Temporal {
    /// The one that a schema's `format` names, if any.
    pub fn of(format: &str) -> Option<Self> {
        match format {
            "date" => Some(Self::Date),
            "time" | "partial-time" | "time-local" => Some(Self::Time),
            "date-time" | "partial-date-time" | "date-time-local" => Some(Self::DateTime),
            "duration" => Some(Self::Duration),
            _ => None,
        }
    }
}

/// Every value of `format` that `text` states, in its order and in ISO 8601.
///
/// | Format | Examples |
/// |---|---|
/// | Date | `3rd May 2024`, `May 3, 2024`, `03.05.24`, `3-MAY-24`, `20240503`, `le 1er mai 2024`, `2024年5月3日`, both ends of `3 to 5 May 2024` |
/// | Time | `15:30`, `3pm`, `15h30`, `half past three`, `halb vier`, `noon`, `9:00 CET`, both ends of `3-5pm` |
/// | Date and time | A time, with the nearest date if that is at most some words away |
/// | Duration | `90 minutes`, `1h30`, `half an hour`, `zwei Wochen`, `PT2H` |
///
/// Nothing is supplied that the text lacks: "3 May" and "tomorrow" are no dates, a date alone is no date and
/// time, and a time has an offset only if the text gives its zone. The text's other dates and its language
/// decide what `04/03/2018` means. Where they don't, it has both readings, as "half past three" has.
pub fn temporals(text: &str, format: Temporal) -> Vec<Mention<String>> {
    let text = Text::new(text);
    match format {
        Temporal::Date => mentions(&text, date::dates(&text)),
        Temporal::Time => mentions(&text, time::times(&text)),
        Temporal::DateTime => mentions(&text, date_times(&text)),
        Temporal::Duration => mentions(&text, duration::durations(&text)),
    }
}

fn mentions<T: ToString>(text: &Text, mut found: Vec<Found<T>>) -> Vec<Mention<String>> {
    found.sort_by_key(|it| it.tokens.start);
    let each = found.into_iter().flat_map(|Found { tokens, readings }| {
        let span = text.span(&tokens);
        readings.into_iter().map(move |it| Mention { span: span.clone(), value: it.to_string() })
    });
    each.collect()
}

/// Joins each time with the date that is nearest to it.
fn date_times(text: &Text) -> Vec<Found<DateTime>> {
    let distance = |between: Range<usize>| {
        let is_break = |&at: &usize| {
            let it = text.cursor(at);
            it.gap() == Gap::Line || !it.is_glued() && it.back().is(".|;|!|?")
        };
        let tokens = Some(between.len()).filter(|&it| it <= REACH)?;
        let breaks = (between.start..=between.end).filter(is_break).count();
        Some(tokens + BREAK * breaks).filter(|&it| it <= REACH)
    };
    let dates = date::dates(text);
    let mut found = Vec::new();
    // The end of the last time, and the date before it that it was joined with.
    let mut last: Option<(usize, usize)> = None;
    for time in time::times(text) {
        let next = dates.partition_point(|it| it.tokens.start <= time.tokens.start);
        let before = next.checked_sub(1).and_then(|at| {
            // In "3 May 2024, from 9:00 to 17:00" the first time leads on to the second.
            let chained = last.filter(|it| it.1 == at).map(|it| it.0);
            let direct = distance(dates[at].tokens.end..time.tokens.start);
            let is_close = time.tokens.start.saturating_sub(dates[at].tokens.end) <= 4 * REACH;
            let chained =
                chained.filter(|_| is_close).and_then(|end| distance(end..time.tokens.start));
            Some((direct.or(chained)?, at))
        });
        let after = dates
            .get(next)
            .and_then(|it| Some((distance(time.tokens.end..it.tokens.start)?, next)));
        // A time usually follows its date, so the one before it has a small lead.
        let after = after.filter(|after| before.is_none_or(|before| after.0 + 1 < before.0));
        let Some((_, at)) = after.or(before) else { continue };
        last = Some((time.tokens.end, at));
        // The dates of a range end together, and the time is of each.
        let shares_end = |it: &&Found<Date>| it.tokens.end == dates[at].tokens.end;
        let first = at - dates[..at].iter().rev().take_while(shares_end).count();
        for date in dates[first..].iter().take_while(shares_end) {
            let tokens =
                date.tokens.start.min(time.tokens.start)..date.tokens.end.max(time.tokens.end);
            let on =
                |&date| time.readings.iter().filter_map(move |&time| DateTime::new(date, time));
            found.push(Found { tokens, readings: date.readings.iter().flat_map(on).collect() });
        }
    }
    found
}

/// Whether the value that a model has `given` is the one that a mention has `stated`.
///
/// Spelling does not count, so `15:30` is `15:30:00` and `PT90M` is `PT1H30M`. If both have an offset, they
/// must be the same instant. Otherwise the clocks must agree.
pub fn same_temporal(format: Temporal, given: &str, stated: &str) -> bool {
    let (given, stated) = (Text::new(given), Text::new(stated));
    match format {
        Temporal::Date => {
            both(date::dates, &given, &stated).is_some_and(|(given, stated)| given == stated)
        }
        Temporal::Time => both(time::times, &given, &stated).is_some_and(|(given, stated)| {
            lead(given, stated).is_some_and(|it| it % DAY.cast_signed() == 0)
        }),
        Temporal::DateTime => both(date_times, &given, &stated).is_some_and(|(given, stated)| {
            let days = match (given.date, stated.date) {
                (given, stated) if given == stated => 0,
                (given, stated) if stated.next() == Some(given) => 1,
                (given, stated) if given.next() == Some(stated) => -1,
                _ => return false,
            };
            lead(given.time, stated.time) == Some(-days * DAY.cast_signed())
        }),
        Temporal::Duration => both(duration::durations, &given, &stated)
            .is_some_and(|(given, stated)| given.length() == stated.length()),
    }
}

/// The value of each text, if each has exactly one.
fn both<T: Copy>(find: fn(&Text) -> Vec<Found<T>>, given: &Text, stated: &Text) -> Option<(T, T)> {
    let only = |text| match &find(text)[..] {
        [Found { readings, .. }] if readings.len() == 1 => Some(readings[0]),
        _ => None,
    };
    only(given).zip(only(stated))
}

/// By how many seconds `given` is later than `stated` on the same date, if that is a whole number.
fn lead(given: Time, stated: Time) -> Option<i32> {
    let zones = given.offset.zip(stated.offset).map_or(0, |(given, stated)| (given - stated) * 60);
    let clocks = given.seconds.cast_signed() - stated.seconds.cast_signed();
    (given.nanoseconds == stated.nanoseconds).then_some(clocks - zones)
}
