//! The zone after a time.

use crate::cursor::{Cursor, require};

/// Abbreviations with one usual meaning, and their minutes east of UTC. "IST" and "CST" have several, and
/// the offset of "ET" depends on the day.
const ZONES: [(&str, i32); 15] = [
    ("pst", -480),
    ("pdt|mst", -420),
    ("mdt", -360),
    ("cdt|est", -300),
    ("edt", -240),
    ("brt", -180),
    ("wet", 0),
    ("bst|cet|mez|west", 60),
    ("cest|mesz|eet|sast", 120),
    ("eest|msk", 180),
    ("hkt|sgt|myt|awst", 480),
    ("jst|kst", 540),
    ("aest", 600),
    ("aedt", 660),
    ("nzst", 720),
];

/// Reads a zone, as minutes east of UTC. Only in a `timestamp` is "-11:00" an offset, and not a range's end.
pub(super) fn read(cursor: &mut Cursor, is_timestamp: bool) -> Option<i32> {
    require(cursor.is_near())?;
    if cursor.eat_glued("z") {
        return Some(0);
    }
    // E-mail has "15:30:00 -0500".
    let is_mail = !cursor.is_glued() && cursor.next().word().len() == 4;
    if cursor.is("+") && cursor.next().word().len() > 1
        || cursor.is("-") && (is_timestamp || is_mail)
    {
        let offset = offset(cursor)?;
        // With seconds it is a time, and with more digits a telephone number.
        let goes_on = cursor.is_between_digits(":|-") || cursor.is_near() && cursor.is_digits();
        return Some(offset).filter(|_| !goes_on);
    }
    let is_bracketed = cursor.eat("(");
    let offset = if cursor.eat("utc|gmt") {
        cursor.attempt(|it| require(it.is_near()).and_then(|()| offset(it))).unwrap_or(0)
    } else {
        // In lower case, "est" and "cet" are French.
        require(cursor.written().bytes().all(|it| it.is_ascii_uppercase()))?;
        cursor.look_up(&ZONES)?
    };
    require(!is_bracketed || cursor.eat(")"))?;
    Some(offset)
}

/// Reads "+2", "-0500" and "+05:30".
fn offset(cursor: &mut Cursor) -> Option<i32> {
    let sign = cursor.look_up(&[("+", 1), ("-", -1)])?;
    require(cursor.is_glued())?;
    let (hours, minutes) = match cursor.digits(4..=4) {
        Some(both) => (both / 100, both % 100),
        None => {
            let hours = cursor.digits(1..=2)?;
            let has_minutes = cursor.is_between_digits(":") && cursor.eat(":");
            (hours, if has_minutes { cursor.digits(2..=2)? } else { 0 })
        }
    };
    require(hours <= 14 && matches!(minutes, 0 | 30 | 45))?;
    Some(sign * i32::try_from(hours * 60 + minutes).ok()?)
}
