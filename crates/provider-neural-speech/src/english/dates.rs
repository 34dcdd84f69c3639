//! Rules for dates and times.

use regex::Captures;

use super::numbers::{cardinal, ordinal, pair, year};
use super::rule::{DateOrder, Rule, integer};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const MERIDIEM: &str = r"(?i: ?(?<half>[ap])(?:m\b|\.m\b\.?))";

pub(super) fn rules() -> Vec<Rule> {
    let short = MONTHS.map(|name| &name[..3]).join("|");
    let month = format!(r"(?<month>(?:{})\b|(?:Sept|{short})\b\.?)", MONTHS.join("|"));
    let day = r"(?<day>\d\d?)(?:st|nd|rd|th)?\b";
    vec![
        Rule::new(r"\b(\d{4})[-/](\d\d)[-/](\d\d)(?:T|\b)", |found, order| {
            date(integer(found, 1)?, integer(found, 2)?, integer(found, 3)?, order)
        }),
        Rule::new(r"\b(\d\d?)[/.-](\d\d?)[/.-](\d{4})\b", numeric_date),
        Rule::new(r"\b(\d\d?)/(\d\d?)/(\d\d)\b", numeric_date),
        Rule::new(&format!(r"\b(\d\d?):(\d\d)(?::(\d\d))?(?:{MERIDIEM}|Z?\b)"), |found, _| {
            time(found)
        }),
        Rule::new(&format!(r"\b(\d\d?)(?:\.(\d\d))?{MERIDIEM}"), |found, _| time(found)),
        Rule::new(&format!(r"\b(?:[Tt]he )?{day} (?:of )?{month}"), |found, _| {
            let (month, day) = named_date(found)?;
            Some(format!("the {day} of {month}"))
        }),
        Rule::new(&format!(r"\b{month} {day}"), |found, _| {
            let (month, day) = named_date(found)?;
            Some(format!("{month} {day}"))
        }),
        Rule::new(r"\b(1\d\d0|20\d0|[2-9]0)'?s\b", |found, _| {
            let words = year(integer(found, 1)?);
            Some(words.strip_suffix('y').map_or(format!("{words}s"), |stem| format!("{stem}ies")))
        }),
    ]
}

/// A date such as 3/4/2026, read in the speaker's order unless only the other is possible.
fn numeric_date(found: &Captures, order: DateOrder) -> Option<String> {
    let (first, second, year) = (integer(found, 1)?, integer(found, 2)?, integer(found, 3)?);
    let month_first = date(year, first, second, order);
    let day_first = date(year, second, first, order);
    match order {
        DateOrder::MonthFirst => month_first.or(day_first),
        DateOrder::DayFirst => day_first.or(month_first),
    }
}

fn date(in_year: u64, month: u64, day: u64, order: DateOrder) -> Option<String> {
    let month = MONTHS.get((month as usize).checked_sub(1)?)?;
    let (day, year) = (day_of_month(day)?, year(in_year));
    Some(match order {
        DateOrder::MonthFirst => format!("{month} {day}, {year}"),
        DateOrder::DayFirst => format!("the {day} of {month} {year}"),
    })
}

fn named_date(found: &Captures) -> Option<(&'static str, String)> {
    let month = MONTHS.iter().find(|name| name.starts_with(&found["month"][..3]));
    Some((
        month.expect("the pattern is made from the months"),
        day_of_month(found["day"].parse().ok()?)?,
    ))
}

fn day_of_month(day: u64) -> Option<String> {
    (1..=31).contains(&day).then(|| ordinal(day))
}

fn time(found: &Captures) -> Option<String> {
    let hour = integer(found, 1).filter(|&hour| hour <= 24)?;
    let half = found.name("half");
    let mut words = vec![cardinal(hour)];
    match integer(found, 2).unwrap_or(0) {
        0 if half.is_some() => {}
        0 => words.push(if (1..=12).contains(&hour) { "o'clock" } else { "hundred" }.to_owned()),
        minute => words.push(pair(minute)),
    }
    // In the pattern without seconds, the third group is the half of the day and so no integer.
    match integer(found, 3).unwrap_or(0) {
        0 => {}
        1 => words.push("and one second".to_owned()),
        seconds => words.push(format!("and {} seconds", cardinal(seconds))),
    }
    words.extend(half.map(|half| format!("{}.m.", half.as_str().to_lowercase())));
    Some(words.join(" "))
}
