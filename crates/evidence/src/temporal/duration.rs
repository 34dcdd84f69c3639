//! Durations.

use super::value::{Duration, Found, Unit};
use crate::cursor::{Cursor, Text, require};
use crate::number::digits::Convention;
use crate::number::quantity;
use crate::number::ratio::Ratio;
use crate::number::words::ARTICLES;

const UNITS: [(&str, Unit); 7] = [
    ("years|year|yrs|yr|jahre|jahren|jahr|jahres|ans|an|années|année|años|año", Unit::Year),
    ("months|month|monate|monaten|monat|monats|mois|meses|mes|个 月|か 月|ヶ 月", Unit::Month),
    ("weeks|week|wks|wk|wochen|woche|semaines|semaine|semanas|semana|週 間|周", Unit::Week),
    ("days|day|d|tage|tagen|tag|tages|jours|jour|días|día|dias|天|日 間", Unit::Day),
    ("hours|hour|hrs|hr|h|stunden|stunde|std|heures|heure|horas|hora|時 間|小 时", Unit::Hour),
    ("minutes|minute|mins|min|minuten|minutos|minuto|分 钟|分", Unit::Minute),
    (
        "seconds|second|secs|sec|sekunden|sekunde|sek|secondes|seconde|segundos|segundo|秒",
        Unit::Second,
    ),
];

/// Words that are a whole duration.
const NAMES: [(&str, (u128, Unit)); 3] = [
    ("a fortnight|fortnight", (2, Unit::Week)),
    ("viertelstunde|quarter of an hour", (15, Unit::Minute)),
    ("dreiviertelstunde", (45, Unit::Minute)),
];

/// The durations of `text`, in its order.
pub(super) fn durations(text: &Text) -> Vec<Found<Duration>> {
    let convention = Convention::of(text);
    text.scan(|cursor| {
        let start = cursor.at;
        let readings = (cursor.attempt(iso).map(|it| vec![it]))
            .or_else(|| cursor.attempt(stopwatch))
            .or_else(|| in_units(cursor, convention).map(|it| vec![it]))?;
        Some(Found { tokens: start..cursor.at, readings })
    })
}

/// Reads "P1DT2H30M".
fn iso(cursor: &mut Cursor) -> Option<Duration> {
    let mut is_time = cursor.look_up(&[("pt", true), ("p", false)])?;
    let mut duration = Duration::default();
    let mut last = None;
    while cursor.is_glued() && cursor.is_digits() {
        let whole = cursor.word();
        *cursor = cursor.next();
        let fraction = if cursor.is_between_digits(".|,") { cursor.next().word() } else { "" };
        cursor.at += if fraction.is_empty() { 0 } else { 2 };
        // The "T" is in one word with the letter before it.
        let letter = cursor.word().strip_suffix('t');
        let unit = match (letter.unwrap_or(cursor.word()), is_time) {
            ("y", false) => Unit::Year,
            ("m", false) => Unit::Month,
            ("w", false) => Unit::Week,
            ("d", false) => Unit::Day,
            ("h", true) => Unit::Hour,
            ("m", true) => Unit::Minute,
            ("s", true) => Unit::Second,
            _ => return None,
        };
        require(cursor.is_glued() && last < Some(unit))?;
        duration = duration.plus(Ratio::decimal(whole, fraction)?, unit)?;
        (last, is_time) = (Some(unit), is_time || letter.is_some());
        *cursor = cursor.next();
    }
    last.map(|_| duration)
}

/// Reads "1:30:00", and "3:30" as hours or as minutes.
fn stopwatch(cursor: &mut Cursor) -> Option<Vec<Duration>> {
    require(!cursor.back().is_between_digits(":") && !cursor.back().is("at|um|à|las"))?;
    let mut counts = vec![cursor.digits(1..=3)?];
    while counts.len() < 3 && cursor.is_between_digits(":") && cursor.eat(":") {
        counts.push(cursor.digits(2..=2).filter(|&it| it < 60)?);
    }
    require(counts.len() > 1 && !cursor.is("am|pm|uhr"))?;
    let from = |units: &[Unit]| {
        let mut parts = counts.iter().zip(units);
        parts.try_fold(Duration::default(), |sum, (&count, &unit)| {
            sum.plus(Ratio::whole(count.into()), unit)
        })
    };
    let units = [Unit::Hour, Unit::Minute, Unit::Second];
    let named = cursor.attempt(|it| it.look_up(&UNITS[4..6]).filter(|_| counts.len() == 2));
    let starts = units.windows(counts.len()).filter(|it| named.is_none_or(|named| named == it[0]));
    starts.map(from).collect()
}

/// Reads "2 hours and 30 minutes", "1h30", "half an hour" and "a day and a half".
fn in_units(cursor: &mut Cursor, convention: Convention) -> Option<Duration> {
    let (count, mut unit) = part(cursor, convention, None)?;
    let mut duration = Duration::default().plus(count, unit)?;
    while let Some((count, smaller)) = cursor.attempt(|cursor| {
        cursor.eat_glued(",");
        cursor.eat("and|und|et|y");
        require(cursor.is_near())?;
        part(cursor, convention, Some(unit)).filter(|it| it.1 > unit)
    }) {
        (duration, unit) = (duration.plus(count, smaller)?, smaller);
    }
    let rest =
        cursor.attempt(|it| duration.plus(quantity::added_fraction(it)?, unit)).or_else(|| {
            cursor.attempt(|cursor| {
                require(cursor.back().is("h|heure|heures") && cursor.is_near())?;
                let minutes = cursor.digits(2..=2).filter(|&it| it < 60)?;
                duration.plus(Ratio::whole(minutes.into()), Unit::Minute)
            })
        });
    Some(rest.unwrap_or(duration))
}

/// Reads a count and its unit, which follows the unit `before` in the same duration.
fn part(
    cursor: &mut Cursor,
    convention: Convention,
    before: Option<Unit>,
) -> Option<(Ratio, Unit)> {
    if let Some((count, unit)) = cursor.look_up(&NAMES) {
        return Some((Ratio::whole(count), unit));
    }
    let start = *cursor;
    let count = match cursor.attempt(|it| quantity::read(it, convention)) {
        Some(readings) => {
            // Of "1/2" and "1 000", the longest reading is the count.
            let longest = readings.into_iter().rev().max_by_key(|it| it.tokens.end)?;
            // The "m" of "1h 30m" is no million.
            let is_letter = start.to(longest.tokens.end - 1).is("m");
            cursor.at = longest.tokens.end - usize::from(is_letter);
            if is_letter { longest.value.over(1_000_000)? } else { longest.value }
        }
        None => cursor.eat(ARTICLES).then_some(Ratio::whole(1))?,
    };
    // "The 3rd day" is no duration.
    require(!cursor.back().is("st|nd|rd|th|first|second|third|er|e|ème"))?;
    if count.to_whole().is_none() {
        cursor.eat("of an|of a|an|a|d '|de");
    }
    cursor.eat_glued("-");
    require(cursor.is_near())?;
    cursor.eat("business|working|calendar|full");
    // Alone, "m" is metres and "s" a plural.
    let letters = [("m", Unit::Minute), ("s", Unit::Second)];
    let has_sequel = cursor.next().is_near() && cursor.next().next().is("s");
    let is_letter = cursor.is_glued() && (before.is_some() || has_sequel);
    let unit = cursor.look_up(&UNITS).or_else(|| cursor.look_up(&letters).filter(|_| is_letter))?;
    Some((count, unit))
}
