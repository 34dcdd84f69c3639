//! Numbers in digits, with their decimal marks and group separators.

use std::ops::Range;

use super::ratio::Ratio;
use crate::cursor::{Cursor, Text, require};
use crate::language::Language;
use crate::token::Gap;

/// No number that fits has more groups of digits.
const MAX_GROUPS: usize = 14;

/// One way to read some tokens as a number without a sign.
#[derive(Clone)]
pub(crate) struct Reading {
    pub(crate) tokens: Range<usize>,
    pub(crate) value: Ratio,
}

/// The decimal marks that a text may mean in "1.284" and "1,234".
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Convention {
    Point,
    Comma,
    ProbablyPoint,
    ProbablyComma,
}

impl Convention {
    /// Decides by the numbers that have one reading only, and then by the language.
    pub(crate) fn of(text: &Text) -> Self {
        let (mut points, mut commas) = (0, 0);
        for vote in text.scan(|cursor| Some(vote(&groups(cursor, false)?, *cursor))) {
            match vote {
                Some((".", weight)) => points += weight,
                Some((_, weight)) => commas += weight,
                None => {}
            }
        }
        let languages = &text.languages;
        let (english, continental) =
            (languages.has(Language::English), languages.has_continental());
        let is_clear = languages.is_clear();
        let has_euros = text.cursors().any(|it| it.is("€|eur|euro|euros"));
        match (points, commas) {
            // One number against the language may be that of a section or a version.
            (1.., 0) if points > 1 || !continental => Self::Point,
            (0, 1..) if commas > 1 || !english => Self::Comma,
            // Writers of English in Europe may keep their own marks.
            (0, 0) if is_clear && !continental && !has_euros => Self::Point,
            // Mexico and its neighbours use the point.
            (0, 0) if is_clear && !english && (has_euros || !languages.has(Language::Spanish)) => {
                Self::Comma
            }
            _ if points + 2 * usize::from(english) < commas + 2 * usize::from(continental) => {
                Self::ProbablyComma
            }
            (0, 0) if has_euros && !english => Self::ProbablyComma,
            _ => Self::ProbablyPoint,
        }
    }

    fn marks(self) -> &'static [&'static str] {
        match self {
            Self::Point => &["."],
            Self::Comma => &[","],
            Self::ProbablyPoint => &[".", ","],
            Self::ProbablyComma => &[",", "."],
        }
    }
}

/// The decimal mark that a number shows the text to use, and how clearly it does.
fn vote(groups: &[Group], after: Cursor) -> Option<(&'static str, usize)> {
    let mark = match (value(groups, "."), value(groups, ",")) {
        (Some(_), None) => ".",
        (None, Some(_)) => ",",
        (Some(_), Some(_)) | (None, None) => return None,
    };
    // "14.30 Uhr" is a time, and "3.5." a date.
    let is_date = after.is_glued() && after.is(".") && after.languages().has(Language::German);
    require(mark == "," || !is_date && !after.is("uhr|h"))?;
    Some((mark, groups.len() - 1))
}

/// A run of digits, with the separator before it.
struct Group<'a> {
    separator: &'a str,
    digits: &'a str,
    at: usize,
}

/// Reads runs of digits that are joined by separators. An ordinary space is one only `across_spaces`.
fn groups<'a>(cursor: &mut Cursor<'a>, across_spaces: bool) -> Option<Vec<Group<'a>>> {
    require(cursor.is_digits())?;
    let mut groups = Vec::new();
    let mut separator = "";
    loop {
        groups.push(Group { separator, digits: cursor.word(), at: cursor.at });
        *cursor = cursor.next();
        let is_space = cursor.gap() == Gap::Thin || across_spaces && cursor.gap() == Gap::Space;
        let takes_space = matches!(separator, "" | " ") && cursor.back().word().len() <= 3;
        if groups.len() == MAX_GROUPS {
            return Some(groups);
        } else if cursor.is_between_digits(".|,|'") {
            separator = cursor.word();
            *cursor = cursor.next();
        } else if is_space && takes_space && cursor.is_digits() && cursor.word().len() == 3 {
            separator = " ";
        } else {
            return Some(groups);
        }
    }
}

/// The digits before and after the decimal mark, if `groups` are one number when `mark` is that mark.
fn value<'a>(groups: &[Group<'a>], mark: &str) -> Option<(String, &'a str)> {
    let (whole, fraction) = match groups {
        [whole @ .., last] if !whole.is_empty() && last.separator == mark => (whole, last.digits),
        whole => (whole, ""),
    };
    if let [first, middle @ .., last] = whole {
        let all_have = |length| middle.iter().all(|it| it.digits.len() == length);
        let is_indian = last.separator == "," && first.digits.len() <= 2 && all_have(2);
        require(last.separator != mark && middle.iter().all(|it| it.separator == last.separator))?;
        require(first.digits.len() <= 3 && !first.digits.starts_with('0'))?;
        require(last.digits.len() == 3 && (all_have(3) || is_indian))?;
    }
    Some((whole.iter().map(|it| it.digits).collect(), fraction))
}

/// The readings of `groups` as one number, or `None` if they are not one.
fn as_one(groups: &[Group], convention: Convention) -> Option<Vec<Reading>> {
    let under =
        |marks: &[&str]| marks.iter().filter_map(|it| value(groups, it)).collect::<Vec<_>>();
    // A number that can be read in only one way is read so, whatever the others are like.
    let mut values = under(convention.marks());
    if values.is_empty() {
        values = under(&[".", ","]);
    }
    values.dedup();
    require(!values.is_empty())?;
    let tokens = groups[0].at..groups[groups.len() - 1].at + 1;
    let values = values.iter().filter_map(|(whole, fraction)| Ratio::decimal(whole, fraction));
    Some(values.map(|value| Reading { tokens: tokens.clone(), value }).collect())
}

/// The readings of `groups` as a list with commas, such as a row of CSV. What is still no number, such as a
/// date with points, has each run of digits read alone.
fn as_list(groups: &[Group], convention: Convention) -> Vec<Reading> {
    let alone = |item: &[Group]| -> Vec<Reading> {
        item.chunks(1).filter_map(|it| as_one(it, convention)).flatten().collect()
    };
    let items = groups.chunk_by(|_, next| next.separator != ",");
    items.flat_map(|item| as_one(item, convention).unwrap_or_else(|| alone(item))).collect()
}

/// Reads the digits at `cursor` in each way that the text leaves open, the likelier first.
///
/// "2 150" may be one number or two, so the cursor stops at the space, and the first reading goes beyond it.
pub(crate) fn read(cursor: &mut Cursor, convention: Convention) -> Option<Vec<Reading>> {
    let start = *cursor;
    if let Some(reading) = cursor.attempt(bare_fraction).or_else(|| cursor.attempt(scientific)) {
        return Some(vec![reading]);
    }
    let own = groups(cursor, false)?;
    let mut after_spaces = start;
    let spaced = groups(&mut after_spaces, true)?;
    let mut readings = Vec::new();
    if spaced.len() > own.len()
        && let Some(joined) = as_one(&spaced, convention)
    {
        // No number of its own begins as the second group of "10 000" does.
        if spaced[own.len()].digits.starts_with('0') {
            *cursor = after_spaces;
            return Some(joined);
        }
        readings = joined;
    }
    let Some(one) = as_one(&own, convention) else {
        readings.extend(as_list(&own, convention));
        return Some(readings);
    };
    readings.extend(one);
    let is_cell_edge = |it: Cursor| it.is(",") && it.is_glued() && it.next().is_glued();
    let is_in_row = is_cell_edge(start.back()) || is_cell_edge(*cursor);
    let is_stray_comma = convention == Convention::Point && value(&own, ".").is_none();
    if own.iter().any(|it| it.separator == ",") && (is_in_row || is_stray_comma && own.len() == 2) {
        readings.extend(as_list(&own, convention));
    }
    Some(readings)
}

/// Reads ".5", but not the end of "No.5" or "...5".
fn bare_fraction(cursor: &mut Cursor) -> Option<Reading> {
    let start = *cursor;
    cursor.need(".")?;
    require(!start.is_glued() || start.back().is("(|[|-|+|=|:|<|>|$|€|£"))?;
    require(cursor.is_glued() && cursor.is_digits() && !cursor.next().is_between_digits("."))?;
    let value = Ratio::decimal("", cursor.word())?;
    *cursor = cursor.next();
    Some(Reading { tokens: start.at..cursor.at, value })
}

/// Reads "6.02e23" and "1E-3", but not a part of a code such as "a3e4f".
fn scientific(cursor: &mut Cursor) -> Option<Reading> {
    let start = *cursor;
    let groups = groups(cursor, false)?;
    require(cursor.eat_glued("e") && !(start.is_glued() && start.back().is_word()))?;
    let is_negative = !cursor.eat_glued("+") && cursor.eat_glued("-");
    require(cursor.is_glued())?;
    let scale = 10_u128.checked_pow(cursor.digits(1..=2)?)?;
    require(!(cursor.is_glued() && cursor.is_word()) && groups[0].digits.len() == 1)?;
    let (whole, fraction) = value(&groups, groups.get(1).map_or(".", |it| it.separator))?;
    let value = Ratio::decimal(&whole, fraction)?;
    let value = if is_negative { value.over(scale) } else { value.times(Ratio::whole(scale)) }?;
    Some(Reading { tokens: start.at..cursor.at, value })
}
