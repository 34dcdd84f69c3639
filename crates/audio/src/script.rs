//! Which letters a voice can read, and what becomes of a text that has others.
//!
//! Given a letter that it has no sound for, espeak-ng says "Chinese letter". Another voice may do
//! better, so such a text fails the attempt before any sound is made. But no voice reads every
//! script, so a few foreign letters are left out, with a warning.

use std::borrow::Cow;

use nearside_engine::provider::ProviderError;
use unicode_script::{Script, UnicodeScript};

/// A text fails if more than one letter in this many is foreign, or if more than `LONGEST_RUN` follow
/// each other. One alone never fails it.
const ONE_IN: usize = 10;
const LONGEST_RUN: usize = 12;

/// For these, espeak-ng switches to a language of the script, whatever the voice.
const READ_BY_ALL: [Script; 12] = [
    Script::Armenian,
    Script::Bengali,
    Script::Devanagari,
    Script::Georgian,
    Script::Gujarati,
    Script::Gurmukhi,
    Script::Hangul,
    Script::Kannada,
    Script::Latin,
    Script::Malayalam,
    Script::Sinhala,
    Script::Tamil,
];
/// The others, with the languages of espeak-ng that read them.
const READ_BY: [(Script, &[&str]); 13] = [
    (Script::Arabic, &["ar", "fa", "ps", "sd", "ug", "ur"]),
    (Script::Cherokee, &["chr"]),
    (
        Script::Cyrillic,
        &[
            "ab", "ba", "be", "bg", "bs", "cv", "hr", "kk", "ky", "mk", "mn", "nog", "os", "ru",
            "sr", "tt", "uk", "uz",
        ],
    ),
    (Script::Ethiopic, &["am", "ti"]),
    (Script::Greek, &["el", "grc", "ru"]),
    (Script::Han, &["cmn", "yue"]),
    (Script::Hebrew, &["he"]),
    (Script::Hiragana, &["ja"]),
    (Script::Katakana, &["ja"]),
    (Script::Myanmar, &["my", "shn"]),
    (Script::Oriya, &["or"]),
    (Script::Telugu, &["te"]),
    (Script::Thai, &["th"]),
];

/// What a voice makes of one letter or digit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// It says it.
    Read,
    /// It can't, and the text may do without it.
    Foreign,
    /// It can't, though the language needs it, as Japanese does its kanji.
    Essential,
}

/// A text without the letters that a voice can't read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Legible<'a> {
    /// What to speak.
    pub text: Cow<'a, str>,
    /// What a listener should know.
    pub warning: Option<String>,
}

/// Screens a text for a voice of espeak-ng, such as `de` or `sit/cmn+f3`.
pub fn legible_to_espeak<'a>(text: &'a str, voice: &str) -> Result<Legible<'a>, ProviderError> {
    let language = crate::espeak::language(voice);
    let is_own = |script| {
        READ_BY.iter().any(|(it, readers)| *it == script && readers.contains(&language.as_str()))
    };
    // It names Greek letters, which is how those of a formula are read.
    let has_greek_words =
        text.split(|it: char| it.script() != Script::Greek).any(|run| run.chars().count() > 2);
    let mut legible = legible(text, |letter| {
        let script = letter.script();
        let is_named = script == Script::Greek && !has_greek_words;
        if is_unlettered(script) || READ_BY_ALL.contains(&script) || is_own(script) || is_named {
            Reading::Read
        } else if script == Script::Han && language == "ja" {
            Reading::Essential
        } else {
            Reading::Foreign
        }
    })?;
    let is_vowel_mark = |mark| ('\u{64b}'..='\u{652}').contains(&mark);
    let count = |test: &dyn Fn(char) -> bool| text.chars().filter(|it| test(*it)).count();
    if language == "ar"
        && count(&is_vowel_mark) * 4
            < count(&|it| it.script() == Script::Arabic && it.is_alphabetic())
    {
        let note = "The Arabic text has few vowel marks. espeak-ng leaves out the short vowels of words that it does not know.";
        legible.warning = Some(
            legible.warning.iter().map(String::as_str).chain([note]).collect::<Vec<_>>().join(" "),
        );
    }
    Ok(legible)
}

/// Screens a text for a voice that spells other scripts in Latin letters. That is a guess for those that
/// don't write their vowels, or whose signs have several readings, and will do only for a word or two.
pub fn legible_in_latin(text: &str) -> Result<Legible<'_>, ProviderError> {
    let reading = |letter: char| {
        let is_guessed =
            [Script::Arabic, Script::Han, Script::Hebrew, Script::Thai].contains(&letter.script());
        if is_guessed { Reading::Foreign } else { Reading::Read }
    };
    find_foreign(text, &reading, 2).map(|_| Legible { text: text.into(), warning: None })
}

/// Screens a text for a voice that reads each letter or digit as `reading` says.
pub fn legible(
    text: &str,
    reading: impl Fn(char) -> Reading,
) -> Result<Legible<'_>, ProviderError> {
    let Some((count, place)) = find_foreign(text, &reading, ONE_IN)? else {
        return Ok(Legible { text: text.into(), warning: None });
    };
    let warning =
        format!("The voice left out {count} of the letters, since it can't read {place}.");
    let text = text.replace(|it: char| it.is_alphanumeric() && reading(it) != Reading::Read, " ");
    Ok(Legible { text: text.into(), warning: Some(warning) })
}

/// How many letters are foreign, and where the first is. It fails for more than one in `one_in`.
fn find_foreign(
    text: &str,
    reading: &dyn Fn(char) -> Reading,
    one_in: usize,
) -> Result<Option<(usize, String)>, ProviderError> {
    let (mut total, mut foreign, mut run, mut first) = (0, 0, 0, None);
    for (at, letter) in text.char_indices().filter(|(_, it)| it.is_alphanumeric()) {
        total += 1;
        match reading(letter) {
            Reading::Read => run = 0,
            Reading::Essential => return Err(illegible(text, at, letter)),
            Reading::Foreign => {
                (foreign, run) = (foreign + 1, run + 1);
                let (at, letter) = *first.get_or_insert((at, letter));
                if run > LONGEST_RUN {
                    return Err(illegible(text, at, letter));
                }
            }
        }
    }
    match first {
        Some((at, letter)) if foreign == total || (foreign > 1 && foreign * one_in > total) => {
            Err(illegible(text, at, letter))
        }
        first => Ok(first.map(|(at, letter)| (foreign, place(text, at, letter)))),
    }
}

/// Digits, signs and marks.
fn is_unlettered(script: Script) -> bool {
    matches!(script, Script::Common | Script::Inherited)
}

fn illegible(text: &str, at: usize, letter: char) -> ProviderError {
    ProviderError::mismatch(format!("the voice can't read {}", place(text, at, letter)))
}

/// It does not quote the text, since errors end up in logs.
fn place(text: &str, at: usize, letter: char) -> String {
    let before = &text[..at];
    let line = before.matches('\n').count() + 1;
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    let what = match letter.script() {
        script if is_unlettered(script) => "the digit or sign".to_owned(),
        script => format!("the {} letter", script.full_name()),
    };
    format!("{what} at line {line}, column {column}")
}

#[cfg(test)]
mod tests {
    use super::legible_to_espeak;

    #[test]
    fn a_few_foreign_letters_are_left_out_and_many_fail_the_text() {
        let long = format!("{} 今天天气很好我们去公园散步吧", "word ".repeat(100));
        let cases = [
            ("gmw/en-US", "Łódź, 안녕 and α + β", Ok("Łódź, 안녕 and α + β")),
            ("de", "Das Zeichen 中", Ok("Das Zeichen  ")),
            (
                "en",
                "Tokyo (東京) is the capital of Japan.",
                Ok("Tokyo (  ) is the capital of Japan."),
            ),
            ("jpx/ja+f3", "ラーメンです。", Ok("ラーメンです。")),
            ("sit/cmn-Latn-pinyin", "你好 OK", Ok("你好 OK")),
            ("sr", "Здраво zdravo", Ok("Здраво zdravo")),
            ("ja", "こんにちは。\nあしたは雨です。", Err("the Han letter at line 2, column 5")),
            ("en", "中", Err("the Han letter at line 1, column 1")),
            ("de", "Nach Москва", Err("the Cyrillic letter at line 1, column 6")),
            ("en", "Say Ελλάδα", Err("the Greek letter at line 1, column 5")),
            ("en", &long, Err("the Han letter at line 1, column 502")),
        ];
        for (voice, text, expected) in cases {
            match (legible_to_espeak(text, voice), expected) {
                (Ok(legible), Ok(spoken)) => {
                    assert_eq!(
                        (&*legible.text, legible.warning.is_some()),
                        (spoken, spoken != text)
                    );
                }
                (Err(error), Err(place)) => assert!(error.to_string().ends_with(place), "{error}"),
                (outcome, _) => panic!("{text}: {outcome:?}"),
            }
        }
    }

    #[test]
    fn arabic_keeps_its_vowel_marks_and_is_warned_of_without() {
        let (marked, bare) = ("يَشْرَبُ الطَّبِيبُ", "يشرب الطبيب");
        let legible = legible_to_espeak(marked, "sem/ar").unwrap();
        assert_eq!((&*legible.text, legible.warning), (marked, None));
        assert!(
            legible_to_espeak(bare, "sem/ar").unwrap().warning.unwrap().contains("short vowels")
        );
    }
}
