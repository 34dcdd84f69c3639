//! Text normalization: rewrites text as the words that a reader would say.

use std::sync::LazyLock;

use nearside_language::spell_minus;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::rule::{DateOrder, Rule, pattern};
use super::{amounts, context, dates};

/// Patterns and their replacements, for signs whose reading depends on their neighbours.
const REWRITES: &[(&str, &str)] = &[
    (r"(?i)\b(?:https?://(?:www\.)?|mailto:)", ""),
    (r"\bNo\. ?(\d)|#(\d)", "number $1$2"),
    (r"\b([CF])#", "$1 sharp "),
    (r"\b([A-Z])\. ([A-Z])\. ", "$1.$2. "),
    (r" ([B-HJ-Z])\. ([A-Z])", " $1 $2"),
    (r"(\d) ?\* ?(\d)|(\d) x (\d)", "$1$3 times $2$4"),
    (r"(\d) - (\d[\d.]* ?=)", "$1 minus $2"),
    (r"(\w) ?\^ ?(\d)", "$1 to the power of $2"),
    (r"~ ?(\d)", "about $1"),
    (r"<=|≤", " less than or equal to "),
    (r">=|≥", " greater than or equal to "),
    (r"!=|≠", " not equal to "),
    (r"(\w) < |< ?(\d)", "$1 less than $2"),
    (r"(\w) > |(?:^| )>(\d)|(\d)>(\d)", "$1$3 greater than $2$4"),
    (r"(?:\b| )\.([a-z]{2})", " dot $1"),
    (r" -+ |--+", ", "),
    (r"(\d:\d\d)[-–](\d\d?:\d)", "$1 to $2"),
    (r"([$€£¥₹]) minus ", " minus $1"),
    (r"([\d%CF]) ?– minus ", "$1 to minus "),
];

const ABBREVIATIONS: &[(&str, &str)] = &[
    ("Mr", "Mister"),
    ("Mrs", "Missus"),
    ("Ms", "Miz"),
    ("Prof", "Professor"),
    ("Jr", "Junior"),
    ("Sr", "Senior"),
    ("Ave", "Avenue"),
    ("Rd", "Road"),
    ("Mt", "Mount"),
    ("Ltd", "Limited"),
    ("approx", "approximately"),
    ("etc", "et cetera"),
    ("vs", "versus"),
    ("e.g", "for example"),
    ("i.e", "that is"),
];

/// Signs that have a name. Brackets, quotes and the marks of Markdown have none.
const SIGNS: &[(char, &str)] = &[
    ('%', "percent"),
    ('&', "and"),
    ('+', "plus"),
    ('=', "equals"),
    ('@', "at"),
    ('/', "slash"),
    ('\\', "backslash"),
    ('°', "degrees"),
    ('¢', "cents"),
    ('×', "times"),
    ('÷', "divided by"),
    ('±', "plus or minus"),
    ('≈', "about"),
    ('∞', "infinity"),
    ('√', "the square root of"),
    ('²', "squared"),
    ('³', "cubed"),
    ('π', "pi"),
    ('§', "section"),
    ('©', "copyright"),
];

/// `text` in Latin letters and ASCII punctuation, with no digit or sign left.
pub(super) fn normalize(text: &str, order: DateOrder) -> String {
    static COMPILED: LazyLock<Vec<(Regex, &str)>> =
        LazyLock::new(|| REWRITES.iter().map(|&(from, to)| (pattern(from), to)).collect());
    static WORDS: LazyLock<Rule> = LazyLock::new(abbreviations);
    static NUMBERS: LazyLock<Vec<Rule>> =
        LazyLock::new(|| dates::rules().into_iter().chain(amounts::rules()).collect());

    let mut text = context::expand(&transliterate(&spell_minus(text, " minus ")));
    for (from, to) in COMPILED.iter() {
        text = from.replace_all(&text, *to).into_owned();
    }
    text = WORDS.apply(&text, order);
    for rule in NUMBERS.iter() {
        text = rule.apply(&text, order);
    }
    for (sign, name) in SIGNS {
        text = text.replace(*sign, &format!(" {name} "));
    }
    text.replace('–', ",").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn abbreviations() -> Rule {
    let names: Vec<_> = ABBREVIATIONS.iter().map(|(short, _)| regex::escape(short)).collect();
    Rule::new(&format!(r"\b({})\b\.?", names.join("|")), |found, _| {
        let entry = ABBREVIATIONS.iter().find(|(short, _)| *short == &found[1]);
        Some(entry.expect("the pattern is made from the table").1.to_owned())
    })
}

/// Spells letters of any script, and emoji, in ASCII. Signs that the rules read are kept, and so
/// are the accents that can make a last "e" heard.
fn transliterate(text: &str) -> String {
    let mut ascii = String::with_capacity(text.len());
    for c in text.nfc() {
        match c {
            _ if c.is_control() => ascii.push(' '),
            'é' | 'ë' | '€' | '£' | '¥' | '₹' | '≤' | '≥' | '≠' | '–' => {
                ascii.push(c)
            }
            _ if c.is_ascii() || SIGNS.iter().any(|(sign, _)| *sign == c) => ascii.push(c),
            '−' => ascii.push_str(" minus "),
            '¿' | '¡' | '•' => ascii.push(' '),
            // A soft hyphen and the joiners sit inside words.
            '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{2060}' => {}
            _ => {
                let unknown = if c.is_alphanumeric() { " unknown character " } else { " " };
                let spelling = deunicode::deunicode_char(c).unwrap_or(unknown);
                if !c.is_alphabetic() && spelling.len() > 1 {
                    ascii.push(' ');
                }
                ascii.push_str(spelling);
            }
        }
    }
    ascii
}
