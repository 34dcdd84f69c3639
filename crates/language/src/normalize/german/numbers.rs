//! Numbers as German words.
//!
//! German writes a number below a million as one word. Here its thousands and hundreds stand apart,
//! since espeak-ng stresses a long compound on its first syllable only.

use crate::normalize::language::join;

#[rustfmt::skip]
const SMALL: [&str; 20] = [
    "null", "eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun", "zehn", "elf",
    "zwölf", "dreizehn", "vierzehn", "fünfzehn", "sechzehn", "siebzehn", "achtzehn", "neunzehn",
];
const TENS: [&str; 8] =
    ["zwanzig", "dreißig", "vierzig", "fünfzig", "sechzig", "siebzig", "achtzig", "neunzig"];

pub(super) fn cardinal(n: u64) -> String {
    let large = |size: u64, one: &str, many: &str| match n / size {
        1 => (format!("eine {one}"), n % size),
        count => (format!("{} {many}", stem(count)), n % size),
    };
    let (head, rest) = match n {
        0..20 => return SMALL[n as usize].to_owned(),
        20..100 => {
            let tens = TENS[n as usize / 10 - 2];
            return if n.is_multiple_of(10) {
                tens.to_owned()
            } else {
                stem(n % 10) + "und" + tens
            };
        }
        100..1000 => (stem(n / 100) + "hundert", n % 100),
        1000..1_000_000 => (stem(n / 1000) + "tausend", n % 1000),
        1_000_000..1_000_000_000 => large(1_000_000, "Million", "Millionen"),
        _ => large(1_000_000_000, "Milliarde", "Milliarden"),
    };
    if rest == 0 { head } else { join([head, cardinal(rest)]) }
}

/// A number as the first part of a word, where "eins" is "ein".
pub(super) fn stem(n: u64) -> String {
    let mut words = cardinal(n);
    if n % 100 == 1 {
        words.pop();
    }
    words
}

/// An ordinal without its ending: "dritt", "zwanzigst".
pub(super) fn ordinal(n: u64) -> String {
    let last = match n % 100 {
        0 if n > 0 => return cardinal(n) + "st",
        1 => "erst".to_owned(),
        3 => "dritt".to_owned(),
        7 => "siebt".to_owned(),
        8 => "acht".to_owned(),
        last @ 0..20 => cardinal(last) + "t",
        last => cardinal(last) + "st",
    };
    if n < 100 { last } else { join([cardinal(n - n % 100), last]) }
}

/// The years from 1100 to 1999 are counted in hundreds.
pub(super) fn year(n: u64) -> String {
    match (n / 100, n % 100) {
        (century @ 11..20, 0) => cardinal(century) + "hundert",
        (century @ 11..20, rest) => format!("{}hundert {}", cardinal(century), cardinal(rest)),
        _ => cardinal(n),
    }
}
