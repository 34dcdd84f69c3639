//! Dates: in digits, with a month's name, and in ranges that name the month or the year once.

use std::ops::Range;

use super::value::{Date, Found};
use crate::cursor::{Cursor, Text, require};
use crate::language::Language;
use crate::number::quantity::{CURRENCIES, ORDINAL_ENDINGS};
use crate::number::words;
use crate::token::Gap;

/// In English, German, French, Spanish, Italian, Portuguese and Dutch, also without their accents.
const MONTHS: [(&str, u32); 12] = [
    ("january|jan|januar|jänner|jän|janvier|janv|enero|ene|gennaio|gen|janeiro|januari", 1),
    (
        "february|feb|februar|febr|février|fevrier|févr|fevr|fév|fev|febrero|febbraio|fevereiro|februari",
        2,
    ),
    ("march|mar|märz|maerz|marz|mär|mrz|mars|marzo|março|maart|mrt", 3),
    ("april|apr|avril|avr|abril|abr|aprile", 4),
    ("may|mai|mayo|maggio|mag|maio|mei", 5),
    ("june|jun|juni|juin|junio|giugno|giu|junho", 6),
    ("july|jul|juli|juillet|juil|julio|luglio|lug|julho", 7),
    ("august|aug|août|aout|agosto|ago|augustus", 8),
    ("september|sep|sept|septembre|septiembre|setiembre|settembre|set|setembro", 9),
    ("october|oct|oktober|okt|octobre|octubre|ottobre|ott|outubro", 10),
    ("november|nov|novembre|noviembre|novembro", 11),
    ("december|dec|dezember|dez|décembre|decembre|déc|diciembre|dic|dicembre|dezembro", 12),
];

const WEEKDAYS: &str = "monday|tuesday|wednesday|thursday|friday|saturday|sunday|mon|tue|wed|thu|fri|sat|sun|\
    montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag|lundi|mardi|mercredi|jeudi|vendredi|samedi|\
    dimanche|lunes|martes|miércoles|jueves|viernes|sábado|domingo";

/// What is between the ends of a range, or before the last item of a list.
pub(super) const CONNECTORS: &str = "-|to|until|till|through|thru|and|or|&|bis|und|oder|au|à|jusqu ' au|et|ou|al|a|hasta|y|o|~|〜|至|到";

/// The most dates of one list that share a month or a year.
const MAX_LISTED: usize = 6;

/// The dates of `text`, in its order.
pub(super) fn dates(text: &Text) -> Vec<Found<Date>> {
    let orders = orders(text);
    text.scan(|cursor| list(cursor, orders)).into_iter().flatten().collect()
}

/// The order of day, month and year.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Dmy,
    Mdy,
    Ymd,
}

/// The orders that the text leaves open for "04/03/18", the likelier first.
fn orders(text: &Text) -> &'static [Order] {
    let (mut day_first, mut month_first) = (false, false);
    for Numeric { numbers: [first, second, _], separator, year_first, .. } in text.scan(numeric) {
        // Points put the day first everywhere, so they say nothing of a date with slashes.
        if !year_first && separator != "." {
            day_first |= (13..=31).contains(&first) && (1..=12).contains(&second);
            month_first |= (1..=12).contains(&first) && (13..=31).contains(&second);
        }
    }
    let is_american = |it: Cursor| {
        let is_month_first =
            it.is_word() && { it }.attempt(month_and_day).is_some() && !it.back().is_digits();
        it.is("$|usd|usa") || is_month_first
    };
    let languages = &text.languages;
    match (day_first, month_first) {
        _ if text.cursors().any(|it| it.is("年|月|日|년|월|일")) => {
            &[Order::Ymd, Order::Dmy, Order::Mdy]
        }
        (true, false) => &[Order::Dmy],
        (false, true) => &[Order::Mdy],
        _ if languages.is_clear() && !languages.has(Language::English) => &[Order::Dmy],

        _ if text.cursors().any(is_american) => &[Order::Mdy, Order::Dmy],
        _ => &[Order::Dmy, Order::Mdy],
    }
}

/// Three numbers that may be a date.
struct Numeric {
    numbers: [u32; 3],
    separator: &'static str,
    /// Whether the first number has four digits.
    year_first: bool,
    /// Whether the last number has.
    year_last: bool,
}

fn numeric(cursor: &mut Cursor) -> Option<Numeric> {
    let start = *cursor;
    let year = |it: &mut Cursor| it.attempt(long_year);
    let first_year = year(cursor);
    let first = first_year.or_else(|| cursor.digits(1..=2))?;
    let separator = ["/", "-", "."].into_iter().find(|it| cursor.eat_near(it))?;
    let second = cursor.digits(1..=2)?;
    require(cursor.eat_near(separator))?;
    let last_year = if first_year.is_none() { year(cursor) } else { None };
    let third =
        last_year.or_else(|| cursor.digits(if first_year.is_some() { 1..=2 } else { 2..=2 }))?;
    let widest = (start.at + 1..cursor.at).map(|at| start.to(at).gap()).max()?;
    // Without a long year, a version, an IP address or a telephone number looks much the same.
    if first_year.or(last_year).is_some() {
        require(widest <= Gap::Space)?;
    } else {
        require(widest == Gap::None && !start.back().is("v|version"))?;
        require(
            !start.back().is_between_digits(separator) && !cursor.is_between_digits(separator),
        )?;
    }
    let (year_first, year_last) = (first_year.is_some(), last_year.is_some());
    Some(Numeric { numbers: [first, second, third], separator, year_first, year_last })
}

impl Numeric {
    fn readings(&self, orders: &[Order]) -> Vec<Parts> {
        let [first, second, third] = self.numbers;
        let under = |orders: &[Order]| -> Vec<Parts> {
            let each = orders.iter().filter_map(|order| match order {
                Order::Dmy => Some((third, second, first)),
                Order::Mdy => Some((third, first, second)),
                Order::Ymd => (!self.year_last).then_some((first, second, third)),
            });
            let each = each.flat_map(|(year, month, day)| {
                years(year).into_iter().map(move |year| Parts {
                    day,
                    month: Some(month),
                    year: Some(year),
                })
            });
            each.filter(|it| it.date().is_some()).collect()
        };
        if self.year_first {
            return under(&[Order::Ymd]);
        }
        let has_points = self.separator == "." && orders[0] != Order::Ymd;
        let usual = if has_points && orders != [Order::Mdy] { &[Order::Dmy] } else { orders };
        // A date that the usual order can't read is in another.
        let choices = [usual, &[Order::Dmy, Order::Mdy], &[Order::Ymd]];
        choices.into_iter().map(under).find(|it| !it.is_empty()).unwrap_or_default()
    }
}

/// The years that `written` may mean. In the middle of the century, two digits are a birth or an expiry.
fn years(written: u32) -> Vec<u32> {
    match written {
        0..40 => vec![2000 + written],
        40..50 => vec![2000 + written, 1900 + written],
        50..69 => vec![1900 + written, 2000 + written],
        69..100 => vec![1900 + written],
        _ => vec![written],
    }
}

/// What one item of a list says of a date.
#[derive(Clone, Copy)]
struct Parts {
    day: u32,
    month: Option<u32>,
    year: Option<u32>,
}

impl Parts {
    fn date(self) -> Option<Date> {
        Date::new(self.year?, self.month?, self.day)
    }
}

/// Reads a date, or several of which the last has the year: "3 to 5 May 2024", "May 3 - June 5, 2024".
fn list(cursor: &mut Cursor, orders: &[Order]) -> Option<Vec<Found<Date>>> {
    let mut items: Vec<(Range<usize>, Vec<Parts>)> = Vec::new();
    let mut follows_comma = false;
    loop {
        let start = cursor.at;
        let readings = item(cursor, orders)?;
        let has_year = readings.first()?.year.is_some();
        items.push((start..cursor.at, readings));
        if has_year {
            break;
        }
        follows_comma = cursor.eat_glued(",");
        follows_comma &= !cursor.is(CONNECTORS);
        require(items.len() < MAX_LISTED && (follows_comma || cursor.eat(CONNECTORS)))?;
        cursor.eat("zum");
        if cursor.eat(WEEKDAYS) {
            cursor.eat(",|.");
        }
        cursor.eat("the|dem|den|le|el");
    }
    // A list ends with "and", so "room 3, 5 May 2024" is none.
    require(!follows_comma)?;

    // In "May 3-5, 2024" the month is before the days.
    let mut lender: Option<(usize, u32)> = None;
    for (tokens, readings) in &mut items {
        match (readings[0].month, lender) {
            (Some(month), _) if cursor.to(tokens.start).look_up(&MONTHS).is_some() => {
                lender = Some((tokens.start, month));
            }
            (None, Some((start, month))) => {
                readings.iter_mut().for_each(|it| it.month = Some(month));
                tokens.start = start;
            }
            (Some(_) | None, _) => lender = None,
        }
    }
    // The rest comes from the next item, which is later than this one.
    for at in (1..items.len()).rev() {
        let (own, end) = (items[at - 1].1[0], items[at].0.end);
        let complete = |next: &Parts| {
            let parts = Parts { month: own.month.or(next.month), year: next.year, ..own };
            let spans_new_year = own.month > next.month;
            let parts = Parts { year: Some(parts.year? - u32::from(spans_new_year)), ..parts };
            (parts.date()? < next.date()?).then_some(parts)
        };
        items[at - 1].1 = items[at].1.iter().filter_map(complete).collect();
        items[at - 1].0.end = end;
        require(!items[at - 1].1.is_empty())?;
    }
    let found = items.into_iter().map(|(tokens, readings)| {
        let mut readings: Vec<Date> = readings.into_iter().filter_map(Parts::date).collect();
        readings.dedup();
        (!readings.is_empty()).then_some(Found { tokens, readings })
    });
    found.collect()
}

/// Reads a date, which may lack its year or its month too.
fn item(cursor: &mut Cursor, orders: &[Order]) -> Option<Vec<Parts>> {
    if let Some(numeric) = cursor.attempt(numeric) {
        return Some(numeric.readings(orders));
    }
    let whole = [compact, east_asian, year_month_day].into_iter().find_map(|it| cursor.attempt(it));
    if let Some(parts) = whole {
        return Some(vec![parts]);
    }
    let (day, month) = cursor.attempt(month_and_day).or_else(|| day_and_month(cursor))?;
    let parts = |year| Parts { day, month, year };
    // With the month in digits, a short year is for `numeric` to take or refuse.
    let has_name = month.is_some() && !cursor.back().is(".");
    Some(match cursor.attempt(|it| year(it, has_name)) {
        Some(year) => years(year).into_iter().map(Some).map(parts).collect(),
        None => vec![parts(None)],
    })
}

/// Reads "20240503", which may go on with the time.
fn compact(cursor: &mut Cursor) -> Option<Parts> {
    let digits = cursor.word();
    require(cursor.is_digits() && matches!(digits.len(), 8 | 14))?;
    require(
        !(cursor.is_glued() && cursor.back().is_word() || cursor.back().is_between_digits(".|,")),
    )?;
    let number = |at: Range<usize>| digits[at].parse().ok();
    let year = number(0..4).filter(|it| (1900..2100).contains(it))?;
    *cursor = cursor.next();
    Some(Parts { day: number(6..8)?, month: number(4..6), year: Some(year) })
}

/// Reads "2024年5月3日" and "2024년 5월 3일".
fn east_asian(cursor: &mut Cursor) -> Option<Parts> {
    let year = long_year(cursor)?;
    cursor.need("年|년")?;
    let month = cursor.digits(1..=2)?;
    cursor.need("月|월")?;
    let day = cursor.digits(1..=2)?;
    cursor.eat("日|号|號|일");
    Some(Parts { day, month: Some(month), year: Some(year) })
}

/// Reads "2024-May-03" and "2024 May 3", unless another year follows.
fn year_month_day(cursor: &mut Cursor) -> Option<Parts> {
    let first = long_year(cursor)?;
    require(cursor.eat_glued("-|/|.") || cursor.is_near())?;
    let (day, month) = month_and_day(cursor)?;
    require(year(&mut { *cursor }, false).is_none())?;
    Some(Parts { day, month, year: Some(first) })
}

/// Reads "May 3", "Sept. 3rd" and "May the third".
fn month_and_day(cursor: &mut Cursor) -> Option<(u32, Option<u32>)> {
    require(cursor.is_word())?;
    let month = cursor.look_up(&MONTHS)?;
    cursor.eat_glued(".|-|/");
    cursor.eat("the");
    Some((day(cursor)?, Some(month)))
}

/// Reads "3rd of May", "3. Mai", "3 de mayo", "3-MAY" and "3.5.", or else the day alone.
fn day_and_month(cursor: &mut Cursor) -> Option<(u32, Option<u32>)> {
    require(!cursor.back().is_between_digits(".|,|:|/"))?;
    let day = day(cursor)?;
    let has_point = cursor.eat_glued(".");
    let in_digits = cursor.attempt(|cursor| {
        require(has_point && cursor.is_glued())?;
        cursor.digits(1..=2).filter(|_| cursor.eat_glued("."))
    });
    let month = in_digits.or_else(|| {
        cursor.attempt(|cursor| {
            let _ = cursor.eat_near("-|/") || cursor.eat("of|day of|de|°");
            cursor.look_up(&MONTHS)
        })
    });
    Some((day, month))
}

fn day(cursor: &mut Cursor) -> Option<u32> {
    let day = match cursor.digits(1..=2) {
        Some(day) => {
            require(!cursor.is_between_digits(":"))?;
            cursor.eat_glued(ORDINAL_ENDINGS);
            day
        }
        None => words::whole(cursor)?.try_into().ok()?,
    };
    Some(day).filter(|it| (1..=31).contains(it))
}

fn long_year(cursor: &mut Cursor) -> Option<u32> {
    cursor.digits(4..=4).filter(|it| (1000..2200).contains(it))
}

/// Reads the year after a day and a month. It may have two digits if it `may_be_short`.
fn year(cursor: &mut Cursor, may_be_short: bool) -> Option<u32> {
    cursor.eat_glued(".");
    // As in C's `asctime`, "May 3 15:30:00 UTC 2024".
    if cursor.next().is_between_digits(":") && cursor.to(cursor.at + 3).is_between_digits(":") {
        cursor.at += 5;
        cursor.eat("utc|gmt");
        return long_year(cursor);
    }
    let is_dashed = cursor.is("-") && cursor.back().is_digits();
    let is_marked =
        cursor.eat_glued("-|/") || cursor.eat_near("'") || cursor.is_glued() && cursor.is_digits();
    if !is_marked {
        let _ = cursor.eat_near(",|-|/") || cursor.eat("of|del|de");
    }
    let is_in_range = cursor.back().is("-") && !cursor.is_glued();
    let is_near = cursor.is_near();
    if let Some(year) = cursor.attempt(long_year) {
        return Some(year)
            .filter(|_| !cursor.is_between_digits(".") && !cursor.eat_glued(CURRENCIES));
    }
    if cursor.is_word() {
        return words::whole(cursor)?.try_into().ok().filter(|it| (1000..2200).contains(it));
    }
    let start = *cursor;
    let year = cursor.digits(2..=2)?;
    // "May 3-15" is a range, "3 May 10 guests" a count, and "3 May 10:30" a time.
    let is_range = is_in_range || is_dashed && !start.to(start.at.wrapping_sub(3)).is("-");
    let is_count = !is_marked
        && cursor.is_near()
        && (cursor.is_word() && !cursor.is("at|um|à") || cursor.is("%"));
    let has_month = { *cursor }.look_up(&MONTHS).is_some();
    let goes_on = cursor.is_between_digits(":|.|,|/") || cursor.eat_glued(CURRENCIES);
    require(may_be_short && is_near && !is_range && !is_count && !has_month && !goes_on)?;
    Some(year)
}
