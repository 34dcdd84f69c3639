//! Numbers as English words.

pub(super) const NUMBER: &str = r"(?:(?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?|\B\.\d+)";

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const SCALES: [(u64, &str); 5] = [
    (1_000_000_000_000, "trillion"),
    (1_000_000_000, "billion"),
    (1_000_000, "million"),
    (1_000, "thousand"),
    (100, "hundred"),
];
/// A longer run of digits with no separators is a code or a telephone number, not an amount.
const LONGEST_PLAIN: usize = 9;
/// The digits of 999 trillion.
const LONGEST_GROUPED: usize = 15;

/// 42 is "forty two".
pub(super) fn cardinal(n: u64) -> String {
    let (head, rest) = match SCALES.iter().find(|(size, _)| n >= *size) {
        Some((size, name)) => (format!("{} {name}", cardinal(n / size)), n % size),
        None if n >= 20 => (TENS[n as usize / 10 - 2].to_owned(), n % 10),
        None => (SMALL[n as usize].to_owned(), 0),
    };
    if rest == 0 { head } else { format!("{head} {}", cardinal(rest)) }
}

/// 42 is "forty second".
pub(super) fn ordinal(n: u64) -> String {
    const ENDINGS: [(&str, &str); 8] = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("five", "fifth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("twelve", "twelfth"),
        ("y", "ieth"),
    ];
    let words = cardinal(n);
    ENDINGS
        .iter()
        .find_map(|(from, to)| Some(format!("{}{to}", words.strip_suffix(from)?)))
        .unwrap_or_else(|| format!("{words}th"))
}

/// 1905 is "nineteen oh five".
pub(super) fn year(n: u64) -> String {
    match (n / 100, n % 100) {
        _ if n < 1000 || n % 1000 < 10 => cardinal(n),
        (century, 0) => format!("{} hundred", cardinal(century)),
        (century, rest) => format!("{} {}", cardinal(century), pair(rest)),
    }
}

/// The last two digits of a time or a year: 5 is "oh five".
pub(super) fn pair(n: u64) -> String {
    if n < 10 { format!("oh {}", cardinal(n)) } else { cardinal(n) }
}

/// Each digit of `text` by its name.
pub(super) fn digits(text: &str) -> String {
    let names: Vec<_> =
        text.chars().filter_map(|c| Some(SMALL[c.to_digit(10)? as usize])).collect();
    names.join(" ")
}

/// A number as it is written: "1,200.05", "007", ".5".
pub(super) fn written(text: &str) -> String {
    if let Some((whole, fraction)) = text.split_once('.') {
        return format!("{} point {}", written(whole), digits(fraction));
    }
    let plain = text.replace(',', "");
    let longest = if text.contains(',') { LONGEST_GROUPED } else { LONGEST_PLAIN };
    match plain.parse() {
        Ok(n) if plain.len() <= longest && !plain.starts_with('0') => cardinal(n),
        _ => digits(&plain),
    }
}
