//! Other spellings of a value that does not fit its schema. Each means the same, so the first that
//! fits can take its place without asking the model again.

use jiff::civil::Date;

use super::format::clock;
use super::stated::Stated;

/// Dates in English, whose month is a word and so can't be taken for the day.
const DATES: [&str; 4] = ["%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y"];

/// `5.0` and `005` are `5`, and `1e-3` is `0.001`.
pub(super) fn number(spelling: &str) -> Option<String> {
    let whole = spelling.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|it| it == b'0'));
    match whole.map_or(spelling, |(whole, _)| whole).parse::<i128>() {
        Ok(integer) => Some(integer.to_string()),
        Err(_) => Some(spelling.parse::<f64>().ok().filter(|it| it.is_finite())?.to_string()),
    }
}

/// A date or a time in the spellings of RFC 3339. What that requires and the model left out is
/// midnight, zero seconds and UTC. A time that is `stated` gets its own zone, or none, if it may.
pub(super) fn string(value: &str, stated: &Stated) -> Vec<String> {
    let words = value.split([' ', ',']).filter(|word| !["", "of"].contains(word)).map(|word| {
        let day = ["st", "nd", "rd", "th", "."].iter().find_map(|ending| word.strip_suffix(ending));
        day.filter(|day| day.parse::<u8>().is_ok()).unwrap_or(word)
    });
    let words = words.collect::<Vec<_>>().join(" ");
    let date = DATES.iter().find_map(|layout| Date::strptime(layout, &words).ok());
    let text = date
        .filter(|date| date.year() >= 1000)
        .map_or_else(|| value.to_owned(), |it| it.to_string());
    if text.contains(|it: char| !it.is_ascii_digit() && !"-:.+ TZ".contains(it)) {
        return Vec::new();
    }
    let is_date = |text: &str| Date::strptime("%Y-%m-%d", text).is_ok();
    let text = match text.split_once(' ') {
        Some((date, time)) if is_date(date) => format!("{date}T{time}"),
        _ => text,
    };
    let endings: &[&str] = match text.matches(':').count() {
        0 if is_date(&text) => &["", "T00:00:00Z"],
        0 => &[],
        _ => &["", "Z", ":00", ":00Z"],
    };
    let mut spellings: Vec<_> = endings.iter().map(|ending| format!("{text}{ending}")).collect();
    let own_zones = spellings.iter().flat_map(|spelling| {
        let local = spelling.trim_end_matches('Z').trim_end_matches("+00:00");
        let (date, time) = local.split_at(local.find('T').map_or(0, |at| at + 1));
        let same = stated
            .times
            .iter()
            .filter(move |it| time.starts_with(clock(it)) && !time.contains(['+', '-']));
        same.map(move |it| format!("{date}{it}"))
    });
    spellings.splice(..0, own_zones.collect::<Vec<_>>());
    spellings.extend(text.trim_end_matches('Z').strip_suffix("T00:00:00").map(str::to_owned));
    spellings
}
