//! German.

mod endings;
mod numbers;
mod vocabulary;

use self::endings::WEEKDAYS;
use self::numbers::{cardinal, ordinal, stem, year};
use self::vocabulary::VOCABULARY;
use super::cursor::{Cursor, DASHES, capitalize, is_among, is_capitalized};
use super::language::{Gender, Language, Vocabulary, join};
use super::words::roman;

pub(super) struct German {
    /// In Switzerland, "Fr. 20" is francs and no Friday.
    is_swiss: bool,
}

impl German {
    pub(super) fn of(region: Option<&str>) -> Self {
        Self { is_swiss: matches!(region, Some("CH" | "LI")) }
    }

    /// `3.`, where the full stop marks an ordinal, and does not just end a sentence.
    fn ordinal(&self, cursor: &mut Cursor<'_>) -> Option<String> {
        let start = *cursor;
        let is_ruler = || VOCABULARY.rulers.iter().any(|names| start.follows(names));
        let n = cursor.integer(1..=3).or_else(|| roman(cursor).filter(|_| !is_ruler()))?;
        cursor.eat(".").filter(|_| !cursor.at_digit())?;
        // The ordinals of "1., 2. und 3. Klasse" share one noun.
        let mut end = *cursor;
        let another = |at: &mut Cursor<'_>| {
            at.phrase(DASHES.iter().copied().chain([",", "/", "und", "oder", "bis"]))?;
            at.phrase(["zum", "dem"]);
            at.spaces().integer(1..=3).filter(|_| at.eat(".").is_some())
        };
        let in_series = (0..8).take_while(|_| end.attempt(another).is_some()).count() > 0;
        let next = end.next_word();
        // Past an adjective: "die 3. große Welle".
        let noun = if is_capitalized(next) {
            next
        } else {
            end.peek(|at| (at.spaces().word(), at.next_word()).1)
        };
        let ends_sentence = self.ends_sentence(*cursor);
        let gender = if is_capitalized(noun) && !ends_sentence {
            endings::gender(noun)
        } else {
            Gender::Masculine
        };

        let ending = match endings::after_determiner(gender, start) {
            // "Ich nehme die 5." is about a bus.
            Some(ending) if ends_sentence => {
                Some(ending).filter(|_| !start.follows("die eine ein sein"))?
            }
            Some(ending) => ending,
            None if !start.at_digit() => None?,
            None if start.starts_line()
                && !in_series
                && !cursor.ends_line()
                && !endings::is_counted(next) =>
            {
                return Some(ordinal(n) + "ens:");
            }
            None => {
                let goes_on =
                    next.starts_with(char::is_lowercase) || cursor.rest().starts_with(',');
                let is_counted = endings::is_counted(next) && !start.follows(VOCABULARY.labels);
                (in_series || goes_on || is_counted && !ends_sentence)
                    .then(|| endings::ordinal(gender, start))?
            }
        };
        Some(ordinal(n) + ending + self.stop(*cursor))
    }

    /// `Goethestr.`.
    fn street(&self, cursor: &mut Cursor<'_>) -> Option<String> {
        let name = cursor.word().strip_suffix("str").filter(|name| is_capitalized(name))?;
        cursor.eat(".")?;
        Some(format!("{name}straße{}", self.stop(*cursor)))
    }

    /// `Mo.–Fr.`, and `Di.` before a date or a time. Alone, "So" and "Fr." are other words.
    fn weekdays(&self, cursor: &mut Cursor<'_>) -> Option<String> {
        let day = |at: &mut Cursor<'_>| {
            let word = at.word();
            let (_, name) = WEEKDAYS.iter().find(|(short, _)| *short == word)?;
            Some((*name, at.eat(".").is_some()))
        };
        let (first, has_stop) = day(cursor)?;
        let last = cursor.attempt(|at| {
            at.phrase(DASHES.iter().copied().chain(["bis"]))?;
            day(at.spaces())
        });
        if let Some((last, _)) = last {
            return Some(format!("{first} bis {last}{}", self.stop(*cursor)));
        }
        let has_comma = cursor.rest().starts_with([',', ':']);
        let before_number = cursor.peek(|at| {
            at.any(&[",", ":"]);
            at.phrase(["den", "dem", "der"]);
            at.spaces().at_digit()
        });
        let is_francs = self.is_swiss && first == "Freitag" && !has_comma;
        (before_number && (has_stop || first != "Sonntag") && !is_francs).then(|| first.to_owned())
    }
}

/// A number with a suffix: `80er`, `1990ern`, `3-mal`, `20-jährig`, `50%ig`, `1½`, `um 9h`.
fn compound(cursor: &mut Cursor<'_>) -> Option<String> {
    let is_time = cursor.follows("ab gegen um");
    let n = cursor.integer(1..=4)?;
    if is_time && cursor.phrase(["h"]).is_some() {
        return Some(stem(n) + " Uhr");
    } else if cursor.any(&["%ig", "%-ig"]).is_some() {
        return Some(format!("{}prozentig{}", stem(n), cursor.word()));
    } else if cursor.phrase(["½", "1/2"]).is_some() {
        return Some(stem(n) + "einhalb");
    }
    let hyphen = cursor.eat("-").is_some();
    match cursor.word() {
        "x" if cursor.ends_word() => Some(stem(n) + "mal"),
        suffix @ ("er" | "ern") => Some(year(n) + suffix),
        suffix if suffix.starts_with(char::is_lowercase) && suffix.len() > 2 => {
            (hyphen || suffix == "mal" || suffix.starts_with("fach")).then(|| stem(n) + suffix)
        }
        noun if hyphen && noun.len() > 2 => Some(format!("{}-{noun}", stem(n))),
        _ => None,
    }
}

impl Language for German {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn own_rule(&self, cursor: &mut Cursor<'_>) -> Option<String> {
        (cursor.attempt(|at| self.ordinal(at)))
            .or_else(|| cursor.attempt(compound))
            .or_else(|| cursor.attempt(|at| self.weekdays(at)))
            .or_else(|| self.street(cursor))
    }

    fn cardinal(&self, n: u64) -> String {
        cardinal(n)
    }

    fn count(&self, n: u64, gender: Gender, at: Cursor<'_>) -> String {
        if n == 1 { format!("ein{}", endings::article(gender, at)) } else { cardinal(n) }
    }

    fn fraction(&self, above: u64, below: u64, noun: Option<Gender>, at: Cursor<'_>) -> String {
        match (below, noun) {
            (2, Some(gender)) => {
                format!("{} halb{}", self.count(1, gender, at), endings::after_ein(gender, at))
            }
            (2, None) => "ein halb".to_owned(),
            _ => format!("{} {}el", stem(above), capitalize(&ordinal(below))),
        }
    }

    fn regnal(&self, n: u64, gender: Gender, at: Cursor<'_>) -> String {
        // The case is that of the name, or of the title before the name.
        let mut words = at.previous_words().skip(1);
        let word = words.find(|it| !is_among("könig königin kaiser kaiserin papst zar zarin", it));
        let (article, ending) = endings::definite_article(gender, &word.unwrap_or_default());
        format!("{article} {}{ending}", capitalize(&ordinal(n)))
    }

    fn day(&self, day: u64, at: Cursor<'_>) -> String {
        ordinal(day) + endings::ordinal(Gender::Masculine, at)
    }

    fn time(&self, hour: u64, minute: u64, _: &mut Cursor<'_>) -> String {
        join([
            stem(hour),
            "Uhr".to_owned(),
            if minute > 0 { cardinal(minute) } else { String::new() },
        ])
    }

    fn gender(&self, word: &str, _: bool) -> Option<Gender> {
        let is_noun =
            is_capitalized(word) && !is_among(VOCABULARY.function_words, &word.to_lowercase());
        is_noun.then(|| endings::gender(word))
    }

    fn year(&self, n: u64) -> String {
        year(n)
    }

    fn decimals(&self, digits: &str) -> String {
        self.digits(digits)
    }

    fn after_scale(&self, unit: &str) -> String {
        unit.to_owned()
    }
}
