//! Times of day.

use super::date::CONNECTORS;
use super::value::{DAY, Found, Time};
use super::zone;
use crate::cursor::{Cursor, Text, require};
use crate::language::Language;
use crate::number::quantity::CURRENCIES;
use crate::number::words;

const HOUR: u32 = 60 * 60;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Period {
    Morning,
    Afternoon,
    /// Before midnight or after it.
    Night,
}

const PERIODS: [(&str, Period); 3] = [
    (
        "am|a . m .|a . m|in the morning|this morning|morgens|vormittags|früh|du matin|de la mañana|\
         de la madrugada",
        Period::Morning,
    ),
    (
        "pm|p . m .|p . m|noon|in the afternoon|in the evening|this afternoon|this evening|mittags|nachmittags|\
         abends|du soir|de l ' après - midi|de la tarde|del mediodía",
        Period::Afternoon,
    ),
    ("at night|tonight|midnight|nachts|de la noche", Period::Night),
];

/// The periods that stand before a time.
const LEADING_PERIODS: [(&str, Period); 2] = [
    ("上 午|早 上|午 前|오 전|morgens um|vormittags um", Period::Morning),
    (
        "下 午|晚 上|午 後|오 후|abends um|abend um|nachmittags um|nachmittag um|tonight at|evening at|afternoon at|soir à",
        Period::Afternoon,
    ),
];

/// The words that announce a time, so that a bare number after them may be one.
const PREPOSITIONS: &str = "at|um|gegen|las|alle";

/// What a clock shows, before it is known which half of the day is meant.
#[derive(Clone, Copy, Default)]
struct Clock {
    hour: u32,
    /// After the hour. "A quarter to" makes them negative.
    seconds: i32,
    nanoseconds: u32,
    period: Option<Period>,
    offset: Option<i32>,
    /// Whether the hour may be of either half of the day, as in "half past three" but not in "03:30".
    is_twelve_hour: bool,
    /// Whether anything but a number shows that this is a time.
    is_marked: bool,
}

impl Clock {
    fn readings(self) -> Vec<Time> {
        let Self { hour, .. } = self;
        let hours = match (self.period, hour) {
            (Some(Period::Morning), 0..=12) | (Some(Period::Night), 0..=5 | 12) => vec![hour % 12],
            (Some(Period::Afternoon | Period::Night), 0..=12) => vec![hour % 12 + 12],
            // People seldom meet in the small hours.
            (None, 1..=6) if self.is_twelve_hour => vec![hour + 12, hour],
            (None, 7..=11) if self.is_twelve_hour => vec![hour, hour + 12],
            (_, 0..=23) => vec![hour],
            (_, 24) if self.seconds <= 0 => vec![hour],
            _ => vec![],
        };
        let time = |hour: u32| {
            let seconds = (hour * HOUR).checked_add_signed(self.seconds);
            let seconds = seconds.unwrap_or_else(|| DAY - self.seconds.unsigned_abs());
            Time { seconds, nanoseconds: self.nanoseconds, offset: self.offset }
        };
        hours.into_iter().map(time).collect()
    }
}

/// The times of `text`, in its order.
pub(super) fn times(text: &Text) -> Vec<Found<Time>> {
    text.scan(range).into_iter().flatten().filter(|it| !it.readings.is_empty()).collect()
}

/// Reads a time, or two of which the second says what both are: "3-5pm", "9 bis 17 Uhr".
fn range(cursor: &mut Cursor) -> Option<Vec<Found<Time>>> {
    let start = *cursor;
    let mut first = clock(cursor)?;
    let mut first_end = cursor.at;
    let second = cursor.attempt(|cursor| {
        require(cursor.eat_near(CONNECTORS))?;
        cursor.eat("las");
        let start = cursor.at;
        let second = clock(cursor).filter(|it| it.is_marked && !it.readings().is_empty())?;
        Some((start..cursor.at, second))
    });
    let Some((tokens, second)) = second else {
        require(first.is_marked || is_announced(start, *cursor))?;
        return Some(vec![Found { tokens: start.at..first_end, readings: first.readings() }]);
    };
    if !first.is_marked {
        // The number may be the end of a date, as in "3 May 24 - 5pm" or "2024-05-03 - 17:00".
        let before = start.back();
        require(!before.is_between_digits("-|/|.") && first.hour < 24)?;
        let has_colon = tokens.clone().any(|at| start.to(at).is(":"));
        require(second.period.is_some() && first.hour <= 12 || !has_colon)?;
        (first.is_twelve_hour, first_end) = (second.is_twelve_hour, tokens.end);
    }
    first.offset = first.offset.or(second.offset);
    let mut readings = first.readings();
    if first.period.is_none() && second.period.is_some() && (1..=12).contains(&first.hour) {
        // It is the last such time before the second: "11-1pm" begins in the morning.
        let end = second.readings()[0].seconds;
        let halves =
            [Period::Morning, Period::Afternoon].map(|it| Clock { period: Some(it), ..first });
        let halves = halves.into_iter().flat_map(Clock::readings);
        readings = halves.min_by_key(|it| (end + DAY - it.seconds) % DAY).into_iter().collect();
    }
    let first = Found { tokens: start.at..first_end, readings };
    Some(vec![first, Found { tokens, readings: second.readings() }])
}

/// Whether the bare number from `start` to `end` is a time, as in "at 3 tomorrow" but not "at 3 Mill Lane".
fn is_announced(start: Cursor, end: Cursor) -> bool {
    const SEQUELS: &str = "on|in|at|for|with|and|or|to|today|tomorrow|i|we|sharp|please|am|im|mit|und|en|el|del|con|para";
    let is_spanish = start.back().is("las") && start.back().back().is("a|son|sobre|de|desde|hasta")
        || start.back().back().is("a la una");
    let is_other = start.back().is(PREPOSITIONS)
        && !start.back().is("las")
        && (!start.back().is("alle") || start.languages().has(Language::Italian));
    let goes_on =
        end.is_near() && (end.is_word() && !end.is(SEQUELS) || end.is("%|°") || end.is(CURRENCIES));
    (is_spanish || is_other) && !goes_on && !end.is_between_digits(".|,|/|-|:")
}

/// Reads a time with its period and its zone, or a number that may be one.
fn clock(cursor: &mut Cursor) -> Option<Clock> {
    let start = *cursor;
    let is_spoken =
        |it: &mut Cursor| it.attempt(before_the_hour).or_else(|| it.attempt(from_the_hour));
    let mut clock = cursor
        .attempt(compact)
        .or_else(|| cursor.attempt(digital))
        .or_else(|| is_spoken(cursor))?;
    // In German, "um 15:30 am Bahnhof" has no period.
    let languages = cursor.languages();
    let is_german =
        cursor.is("am") && languages.has(Language::German) && !languages.has(Language::English);
    if cursor.is_near() && !is_german {
        clock.period = cursor.look_up(&PERIODS).or(clock.period);
    }
    clock.is_marked |= clock.period.is_some();
    clock.period = clock.period.or_else(|| start.back().back().look_up(&LEADING_PERIODS));
    if clock.is_marked {
        let has_seconds = start.to(start.at + 3).is_between_digits(":");
        let is_timestamp = has_seconds || start.is_glued() && start.back().is("t");
        clock.offset = cursor.attempt(|it| zone::read(it, is_timestamp));
        clock.is_twelve_hour &= !is_timestamp;
    }
    Some(clock)
}

fn on_the_clock(hour: u32, minute: u32, second: u32) -> Option<Clock> {
    require(hour <= 24 && minute < 60 && second < 60)?;
    let seconds = (minute * 60 + second).cast_signed();
    Some(Clock { hour, seconds, is_marked: true, ..Clock::default() })
}

/// Reads the time of "20240503T153000" and "20240503153000", and "1530 hrs".
fn compact(cursor: &mut Cursor) -> Option<Clock> {
    require(cursor.is_digits())?;
    let (start, digits) = (*cursor, cursor.word());
    *cursor = cursor.next();
    let follows_date =
        start.is_glued() && start.back().is("t") && start.back().back().word().len() == 8;
    let digits = match digits.len() {
        4 | 6 if follows_date => digits,
        4 if cursor.eat_near("hrs") => digits,
        14 if digits.starts_with("20") && !(start.is_glued() && start.back().is_word()) => {
            &digits[8..]
        }
        _ => return None,
    };
    let pair = |at: usize| digits.get(at..at + 2).map_or(Some(0), |it| it.parse().ok());
    on_the_clock(pair(0)?, pair(2)?, pair(4)?)
}

/// Reads "15:30", "15:30:45.25" and "15.30 Uhr". "15.30" alone is not marked.
fn digital(cursor: &mut Cursor) -> Option<Clock> {
    let start = *cursor;
    require(!start.back().is_between_digits(":|."))?;
    let hour = cursor.digits(1..=2)?;
    let has_colon = cursor.is(":");
    require(cursor.is_between_digits(":|.") && cursor.eat(":|."))?;
    let minute = cursor.digits(2..=2)?;
    let has_seconds = has_colon && cursor.is_between_digits(":") && cursor.eat(":");
    let mut clock =
        on_the_clock(hour, minute, if has_seconds { cursor.digits(2..=2)? } else { 0 })?;
    // Logs put a comma before the milliseconds, and CSV before the next cell.
    let is_fraction = cursor.is_between_digits(".")
        || cursor.is_between_digits(",") && cursor.next().word().len() == 3;
    if has_seconds && is_fraction {
        clock.nanoseconds = format!("{:0<9.9}", cursor.next().word()).parse().ok()?;
        cursor.at += 2;
    }
    require(!cursor.is_between_digits(":|."))?;
    let has_unit = cursor.eat_near("uhr|h|hrs|hs|horas|uur");
    let languages = cursor.languages();
    let speaks_so = languages.has(Language::English) || languages.has(Language::Spanish);
    clock.is_twelve_hour = speaks_so && !has_unit && !start.word().starts_with('0');
    clock.is_marked = has_colon || has_unit;
    Some(clock)
}

/// Reads a number below 60, in digits or in words.
fn small_number(cursor: &mut Cursor) -> Option<u32> {
    require(!cursor.back().is_between_digits(".|,|:"))?;
    let is_one = cursor.is("une heure|ein uhr") || cursor.back().is("la una");
    let number = match cursor.digits(1..=2) {
        Some(number) => number,
        None if is_one && cursor.eat("une|ein|una") => 1,
        None => words::whole(cursor)?.try_into().ok()?,
    };
    Some(number).filter(|&it| it < 60)
}

/// Reads noon or midnight.
fn named_hour(cursor: &mut Cursor) -> Option<Clock> {
    let names = [
        ("noon|midday|mittag|midi|mediodía|mediodia", 12),
        ("midnight|mitternacht|minuit|medianoche", 0),
    ];
    require(!cursor.back().back().is("après -|apres -"))?;
    on_the_clock(cursor.look_up(&names)?, 0, 0)
}

/// Reads the minutes and then the hour: "half past three", "ten to 4", "Viertel nach drei", "halb vier".
fn before_the_hour(cursor: &mut Cursor) -> Option<Clock> {
    let start = *cursor;
    let fixed = [("half past", 30), ("halb", -30), ("dreiviertel", -15)];
    let minutes = match cursor.look_up(&fixed) {
        Some(minutes) => minutes,
        None => {
            let is_quarter = cursor.eat("quarter|viertel");
            let minutes = if is_quarter { 15 } else { small_number(cursor)?.cast_signed() };
            let has_unit = cursor.eat_near("minutes|minuten");
            // "Five to ten" is more often a range.
            let is_clear = is_quarter || has_unit || start.back().is("at") && minutes % 5 == 0;
            let sign = cursor.look_up(&[("past|nach", 1), ("vor", -1)]);
            let sign = sign.or_else(|| (is_clear && cursor.eat("to")).then_some(-1))?;
            sign * minutes - if cursor.eat("halb") { 30 } else { 0 }
        }
    };
    let hour = cursor.attempt(named_hour).or_else(|| {
        let hour = small_number(cursor).filter(|it| (1..=12).contains(it))?;
        require(!cursor.is_between_digits(".|,|:"))?;
        cursor.eat_near("o ' clock|uhr");
        Some(Clock { is_twelve_hour: true, ..on_the_clock(hour, 0, 0)? })
    })?;
    Some(Clock { seconds: minutes * 60, ..hour })
}

/// Reads the hour and then any minutes: "3 o'clock", "15h30", "15 Uhr 30", "tres y media", "15時30分".
fn from_the_hour(cursor: &mut Cursor) -> Option<Clock> {
    let start = *cursor;
    let mut clock = match cursor.attempt(named_hour) {
        Some(clock) => clock,
        None => {
            let hour = small_number(cursor)?;
            let is_spoken = cursor.eat_near("o ' clock|oclock|en punto");
            // "Trois heures" and "2h" are durations too, and Spanish has "horas" for a time after "las".
            let is_length = start.back().is("pendant|durant|en|dans|depuis|for|in|within");
            let is_time = cursor.eat_near("uhr|uur|時|时|点|點|시")
                || !is_length
                    && (cursor.eat_near("h|heures|heure")
                        || start.back().is("las") && cursor.eat_near("horas"));
            require(!cursor.is("間|间|간"))?;
            let is_twelve_hour = !is_time || start.is_word();
            Clock { is_twelve_hour, is_marked: is_spoken || is_time, ..on_the_clock(hour, 0, 0)? }
        }
    };
    let is_spanish = start.back().is("las|la");
    let minutes = cursor.attempt(|cursor| {
        require(cursor.is_near())?;
        let fixed = [
            ("et demie|et demi|半|반", 30),
            ("et quart", 15),
            ("moins le quart", -15),
            ("y media", 30),
            ("y cuarto", 15),
            ("menos cuarto", -15),
        ];
        if (clock.is_marked || is_spanish)
            && let Some(minutes) = cursor.look_up(&fixed)
        {
            return Some(minutes);
        }
        let sign = if cursor.eat("moins|menos") { -1 } else { 1 };
        let is_joined = sign < 0 || is_spanish && cursor.eat("y");
        let is_pair = cursor.is_digits() && cursor.word().len() == 2;
        // "Seven thirty", but not "seven two".
        let is_said = start.is_word() && cursor.is_word();
        let minutes = small_number(cursor)?;
        let has_unit = cursor.eat_glued("分|분|min");
        require(
            is_joined
                || has_unit
                || clock.is_marked && is_pair
                || is_said && (clock.is_marked || minutes >= 10),
        )?;
        require(!cursor.is_between_digits(".|,|:|/"))?;
        Some(sign * minutes.cast_signed())
    });
    clock.seconds = minutes.unwrap_or(0) * 60;
    Some(clock)
}
