//! Dates, times and durations as values, and their ISO 8601 text.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use crate::number::ratio::Ratio;

pub(super) const DAY: u32 = 24 * 60 * 60;

/// Some tokens, and each value that they may mean, the likelier first.
pub(super) struct Found<T> {
    pub(super) tokens: Range<usize>,
    pub(super) readings: Vec<T>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Date {
    year: u32,
    month: u32,
    day: u32,
}

impl Date {
    /// The date, if the calendar has it.
    pub(super) fn new(year: u32, month: u32, day: u32) -> Option<Self> {
        let is_leap =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let days = match month {
            2 => 28 + u32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            1..=12 => 31,
            _ => 0,
        };
        ((1..=9999).contains(&year) && (1..=days).contains(&day)).then_some(Self {
            year,
            month,
            day,
        })
    }

    pub(super) fn next(self) -> Option<Self> {
        let Self { year, month, day } = self;
        (Self::new(year, month, day + 1))
            .or_else(|| Self::new(year, month + 1, 1))
            .or_else(|| Self::new(year + 1, 1, 1))
    }
}

impl Display for Date {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Time {
    /// Since midnight. "24:00" is a whole [`DAY`].
    pub(super) seconds: u32,
    pub(super) nanoseconds: u32,
    /// Minutes east of UTC, if the text says.
    pub(super) offset: Option<i32>,
}

impl Display for Time {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let seconds = self.seconds % DAY;
        write!(formatter, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        if self.nanoseconds > 0 {
            write!(formatter, ".{}", format!("{:09}", self.nanoseconds).trim_end_matches('0'))?;
        }
        match self.offset {
            None => Ok(()),
            Some(0) => write!(formatter, "Z"),
            Some(offset) => {
                let sign = if offset < 0 { '-' } else { '+' };
                write!(formatter, "{sign}{:02}:{:02}", offset.abs() / 60, offset.abs() % 60)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DateTime {
    pub(super) date: Date,
    pub(super) time: Time,
}

impl DateTime {
    pub(super) fn new(date: Date, time: Time) -> Option<Self> {
        let date = if time.seconds == DAY { date.next()? } else { date };
        Some(Self { date, time: Time { seconds: time.seconds % DAY, ..time } })
    }
}

impl Display for DateTime {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        write!(formatter, "{}T{}", self.date, self.time)
    }
}

/// The units of a duration, the largest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unit {
    Year,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
}

/// How many of each [`Unit`] a duration has, as the text counts them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Duration([u64; 7]);

impl Duration {
    /// Adds `count` of `unit`. A fraction goes into smaller units; `None` if it can't, as half a month can't.
    pub(super) fn plus(mut self, count: Ratio, unit: Unit) -> Option<Self> {
        let (whole, rest) = count.split();
        // This keeps every sum far from overflow.
        self.0[unit as usize] += u64::from(u32::try_from(whole).ok()?);
        if rest.to_whole() == Some(0) {
            return Some(self);
        }
        let (factor, smaller) = match unit {
            Unit::Year => (12, Unit::Month),
            Unit::Week => (7, Unit::Day),
            Unit::Day => (24, Unit::Hour),
            Unit::Hour => (60, Unit::Minute),
            Unit::Minute => (60, Unit::Second),
            Unit::Month | Unit::Second => return None,
        };
        self.plus(rest.times(Ratio::whole(factor))?, smaller)
    }

    /// The months and the seconds, which are equal for two spellings of one duration.
    pub(super) fn length(self) -> (u64, u64) {
        let [years, months, weeks, days, hours, minutes, seconds] = self.0;
        (years * 12 + months, (((weeks * 7 + days) * 24 + hours) * 60 + minutes) * 60 + seconds)
    }
}

/// JSON Schema takes its grammar from RFC 3339, where weeks stand alone and no unit between two is left out.
impl Display for Duration {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let part = |counts: [u64; 3], letters: [char; 3]| -> String {
            let first = counts.iter().position(|&it| it > 0).unwrap_or(counts.len());
            let end = counts.iter().rposition(|&it| it > 0).map_or(0, |last| last + 1);
            (first..end).map(|at| format!("{}{}", counts[at], letters[at])).collect()
        };
        match self.0 {
            [0, 0, 0, 0, 0, 0, 0] => write!(formatter, "PT0S"),
            [0, 0, weeks, 0, 0, 0, 0] => write!(formatter, "P{weeks}W"),
            [years, months, weeks, days, hours, minutes, seconds] => {
                let date = part([years, months, weeks * 7 + days], ['Y', 'M', 'D']);
                let time = part([hours, minutes, seconds], ['H', 'M', 'S']);
                write!(formatter, "P{date}{}{time}", if time.is_empty() { "" } else { "T" })
            }
        }
    }
}
