//! Numbers in words. `text2num` has the grammar of each language; this decides which words to give it.

use std::sync::LazyLock;

use text2num::LangInterpreter;
use text2num::digit_string::DigitString;
use text2num::error::Error;

use super::ratio::Ratio;
use crate::cursor::{Cursor, require};
use crate::language::Language;

/// No number that people write out has more words.
const MAX_WORDS: usize = 24;
/// Nor has one a longer word, in bytes.
const MAX_WORD: usize = 100;

/// The words for "one" that are also the indefinite article.
pub(crate) const ARTICLES: &str = "a|an|ein|eine|einen|einem|einer|eines|un|une|una|um|uma|een";

/// Number words that mean something else in another language, and so count alone only in a text of their own.
const FALSE_FRIENDS: &str =
    "cent|cents|dos|elf|mil|null|once|premier|première|primer|seize|sept|ten";

/// Words that begin no number, though `text2num` reads one in them.
const VAGUE: &str = "o|uns|unes|unos|unas|cents|cientos|millions|milliards|millionen|milliarden|millones|milioni|milhões|achten";

static INTERPRETERS: LazyLock<[(Language, text2num::Language); 7]> = LazyLock::new(|| {
    [
        (Language::English, text2num::Language::english()),
        (Language::German, text2num::Language::german()),
        (Language::French, text2num::Language::french()),
        (Language::Spanish, text2num::Language::spanish()),
        (Language::Italian, text2num::Language::italian()),
        (Language::Portuguese, text2num::Language::portugese()),
        (Language::Dutch, text2num::Language::dutch()),
    ]
});

/// Reads the longest cardinal or ordinal, such as "twenty-first" or "deux cent trois". An article alone is none.
pub(crate) fn whole(cursor: &mut Cursor) -> Option<u128> {
    whole_within(cursor, MAX_WORDS)
}

fn whole_within(cursor: &mut Cursor, max_words: usize) -> Option<u128> {
    require(cursor.is_word())?;
    let (start, languages) = (*cursor, cursor.languages());
    let readings = INTERPRETERS.iter().filter_map(|(language, interpreter)| {
        let is_own =
            languages.has(*language) || *language == Language::English && languages.is_unknown();
        // The short number words of these three are too often words of another language.
        require(
            is_own
                || !matches!(language, Language::Italian | Language::Portuguese | Language::Dutch),
        )?;
        let (value, after) = whole_in(interpreter, start, max_words)?;
        let is_alone = after.at == start.at + 1;
        require(!is_alone || !start.is(ARTICLES) && (is_own || !start.is(FALSE_FRIENDS)))?;
        Some((value, after))
    });
    let (value, after) = readings.reduce(|best, it| if it.1.at > best.1.at { it } else { best })?;
    require(!start.is(VAGUE))?;
    *cursor = after;
    Some(value)
}

fn whole_in<'a>(
    language: &text2num::Language,
    mut cursor: Cursor<'a>,
    max_words: usize,
) -> Option<(u128, Cursor<'a>)> {
    let is_english = matches!(language, text2num::Language::English(_));
    let mut digits = DigitString::new();
    let mut longest = None;
    for _ in 0..max_words {
        let word = cursor.word();
        // "Tens" and "hundreds" are no numbers, and "drei und zwanzig" is two.
        let is_plural = is_english && word.ends_with('s');
        if !cursor.is_word() || word.len() > MAX_WORD || is_plural || word == "und" {
            break;
        }
        cursor = cursor.next();
        match language.apply(word, &mut digits) {
            Ok(()) if digits.marker.is_fraction() => break,
            Ok(()) => longest = Some((digits.to_string().parse().ok()?, cursor)),
            Err(Error::Incomplete) if longest.is_some() => {}
            Err(_) => break,
        }
        cursor.eat_glued("-");
        if !cursor.is_near() || longest.is_some_and(|(value, _)| value == 0) {
            break;
        }
    }
    longest
}

/// Reads a number in words, with any decimals: "two point five", "zweieinhalb".
pub(crate) fn read(cursor: &mut Cursor) -> Option<Ratio> {
    if let Some(value) = cursor.attempt(compound) {
        return Some(value);
    }
    let value = whole(cursor)?;
    let decimals = cursor.attempt(|cursor| {
        require(cursor.eat_near("point|komma|virgule|coma|punto|virgola|vírgula"))?;
        let mut decimals = String::new();
        // The last word of "two point five million" is not among the decimals.
        while decimals.len() < MAX_WORDS
            && cursor.is_near()
            && let Some(digits) = [MAX_WORDS, 1].into_iter().find_map(|words| {
                cursor.attempt(|it| whole_within(it, words).filter(|&it| it < 1000))
            })
        {
            decimals += &digits.to_string();
        }
        Some(decimals).filter(|it| !it.is_empty())
    });
    Ratio::decimal(&value.to_string(), &decimals.unwrap_or_default())
}

/// Reads German's compounds "anderthalb", "zweieinhalb" and "dreimal".
fn compound(cursor: &mut Cursor) -> Option<Ratio> {
    let word = cursor.word();
    *cursor = cursor.next();
    let (stem, rest) = match word {
        "anderthalb" => ("ein", Ratio::HALF),
        _ => (word.strip_suffix("einhalb").map(|it| (it, Ratio::HALF)))
            .or_else(|| word.strip_suffix("mal").map(|it| (it, Ratio::whole(0))))?,
    };
    require(stem.len() <= MAX_WORD)?;
    let (_, german) = INTERPRETERS.iter().find(|it| it.0 == Language::German)?;
    let digits = german.exec_group([stem].into_iter()).ok()?;
    Ratio::whole(digits.to_string().parse().ok()?).plus(rest)
}
