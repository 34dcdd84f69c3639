//! Rules for money, measures and other numbers.

use regex::Captures;

use super::numbers::{NUMBER, cardinal, digits, ordinal, written, year};
use super::rule::{Rule, integer};
use super::units;

/// A name in the singular and the plural.
#[derive(Clone, Copy)]
struct Noun(&'static str, &'static str);

impl Noun {
    fn count(self, number: &str) -> String {
        format!("{} {}", written(number), if number == "1" { self.0 } else { self.1 })
    }
}

const CENT: Noun = Noun("cent", "cents");
/// Each sign with its unit and, if it has one, its hundredth.
const CURRENCIES: [(&str, Noun, Option<Noun>); 5] = [
    ("$", Noun("dollar", "dollars"), Some(CENT)),
    ("€", Noun("euro", "euros"), Some(CENT)),
    ("£", Noun("pound", "pounds"), Some(Noun("penny", "pence"))),
    ("¥", Noun("yen", "yen"), None),
    ("₹", Noun("rupee", "rupees"), None),
];

pub(super) fn rules() -> Vec<Rule> {
    let signs = CURRENCIES.map(|(sign, ..)| sign).concat();
    let scale = r"(?<scale> (?:thousand|[mb]illion|trillion)\b|(?:[kKmMB]|bn)\b)?";
    vec![
        Rule::new(
            r"(?:\(\d{3}\) ?|\b\d+-\d{3}-|\b\d{3}-)\d{3}-\d{4}\b|\b\d{3}-\d{4}\b",
            |found, _| telephone(&found[0]),
        ),
        Rule::new(r"\d+(?:\.\d+){2,}", |found, _| {
            Some(found[0].split('.').map(written).collect::<Vec<_>>().join(" point "))
        }),
        Rule::new(&format!(r"([{signs}]?{NUMBER}%?)[-–]([{signs}]?\d\S*)"), |found, _| {
            Some(format!("{} to {}", &found[1], &found[2]))
        }),
        Rule::new(&format!(r"(?<sign>[{signs}])(?<amount>{NUMBER}){scale}"), |found, _| {
            money(found)
        }),
        Rule::new(&format!(r"(?<amount>{NUMBER}) ?(?<sign>[{signs}])"), |found, _| money(found)),
        Rule::new(&format!("[{signs}]"), |found, _| Some(currency(&found[0]).0.0.to_owned())),
        units::rule(),
        Rule::new(r"\b(\d{1,3}(?:,\d{3})+|\d+)(?i:st|nd|rd|th)\b", |found, _| {
            found[1].replace(',', "").parse().ok().map(ordinal)
        }),
        Rule::new(r"\b(?:(\d+) )?(\d)/(\d|10)\b", |found, _| fraction(found)),
        Rule::new(NUMBER, |found, _| {
            Some(match found[0].parse() {
                Ok(n @ 1100..2100) if found[0].len() == 4 => year(n),
                _ => written(&found[0]),
            })
        }),
    ]
}

fn telephone(number: &str) -> Option<String> {
    // 500-1000 is a range.
    if number.len() == 8 && number.ends_with("00") {
        return None;
    }
    let groups = number.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    Some(groups.map(digits).collect::<Vec<_>>().join(", "))
}

fn currency(sign: &str) -> (Noun, Option<Noun>) {
    let entry = CURRENCIES.into_iter().find(|(own, ..)| *own == sign);
    let (_, unit, hundredth) = entry.expect("the patterns are made from the table");
    (unit, hundredth)
}

fn money(found: &Captures) -> Option<String> {
    let (unit, hundredth) = currency(&found["sign"]);
    let amount = &found["amount"];
    if let Some(scale) = found.name("scale") {
        let scale = match scale.as_str() {
            "k" | "K" => "thousand",
            "m" | "M" => "million",
            "B" | "bn" => "billion",
            word => word,
        };
        return Some(format!("{} {scale} {}", written(amount), unit.1));
    }
    let parts = amount.split_once('.').filter(|(_, cents)| cents.len() == 2);
    let (Some((whole, cents)), Some(hundredth)) = (parts, hundredth) else {
        return Some(unit.count(amount));
    };
    Some(match (whole, cents.trim_start_matches('0')) {
        (_, "") => unit.count(whole),
        ("" | "0", cents) => hundredth.count(cents),
        (_, cents) => format!("{} and {}", unit.count(whole), hundredth.count(cents)),
    })
}

fn fraction(found: &Captures) -> Option<String> {
    let (above, below) = (integer(found, 2)?, integer(found, 3)?);
    if above == 0 || above >= below {
        return None;
    }
    let part = match below {
        2 => "half".to_owned(),
        4 => "quarter".to_owned(),
        _ => ordinal(below),
    };
    let whole = found.get(1).map(|whole| written(whole.as_str()) + " and").unwrap_or_default();
    Some(format!("{whole} {} {part}{}", cardinal(above), if above == 1 { "" } else { "s" }))
}
