//! Which letters a voice can read, and what becomes of a text that has others.
//!
//! Given a letter that it has no sound for, espeak-ng says "Chinese letter". Another voice may do
//! better, so such a text fails the attempt before any sound is made. But no voice reads every
//! script, so a few foreign letters are left out, with a warning.

use std::borrow::Cow;

use nearside_engine::contracts::WarningCode;
use nearside_engine::provider::{Attempt, ProviderError};
use nearside_language::normalize;
use tokio::task::spawn_blocking;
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

/// Whether a voice can read one letter or digit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Support {
    /// The voice reads it.
    Supported,
    /// The voice can't read it, and it may be left out.
    Unsupported,
    /// The voice can't read it, and the language needs it, as Japanese does its kanji.
    Required,
}

/// A text without the letters that a voice can't read.
#[derive(Debug)]
pub struct Readable<'a> {
    text: Cow<'a, str>,
    /// What was left out, or will be mispronounced.
    warning: Option<String>,
}

impl Readable<'_> {
    /// The text for `attempt` to speak, with its numbers and abbreviations in words where the language
    /// has rules for that. The attempt gets the warning, if there is one.
    pub async fn for_attempt(self, attempt: &Attempt) -> String {
        if let Some(warning) = self.warning {
            attempt.warn(WarningCode::UnreadText, warning);
        }
        // The longest text takes a noticeable time if it is all numbers.
        let (text, locale) = (self.text.into_owned(), locale(attempt).to_owned());
        let spoken = spawn_blocking(move || normalize(&text, &locale).into_owned());
        spoken.await.expect("normalizing a text does not panic")
    }
}

/// The locale whose conventions an attempt's text follows: the request's, or the voice's if the
/// request names no more than a language.
pub fn locale(attempt: &Attempt) -> &str {
    let asked = &attempt.speech().expect("the attempt is for speech").locale;
    let voice = attempt.voice().filter(|_| !asked.contains(['-', '_']));
    voice.map_or(asked, |voice| &voice.locale)
}

/// Checks a text for a voice of espeak-ng, such as `de` or `sit/cmn+f3`.
pub fn readable_by_espeak<'a>(text: &'a str, voice: &str) -> Result<Readable<'a>, ProviderError> {
    let language = crate::espeak::language(voice);
    let is_own = |script| {
        READ_BY.iter().any(|(it, readers)| *it == script && readers.contains(&language.as_str()))
    };
    // espeak-ng names Greek letters, which is how those of a formula are read.
    let has_greek_words =
        text.split(|it: char| it.script() != Script::Greek).any(|run| run.chars().count() > 2);
    let mut readable = readable(text, |letter| {
        let script = letter.script();
        let is_named = script == Script::Greek && !has_greek_words;
        if is_common(script) || READ_BY_ALL.contains(&script) || is_own(script) || is_named {
            Support::Supported
        } else if script == Script::Han && language == "ja" {
            Support::Required
        } else {
            Support::Unsupported
        }
    })?;
    let is_vowel_mark = |mark| ('\u{64b}'..='\u{652}').contains(&mark);
    let count = |test: &dyn Fn(char) -> bool| text.chars().filter(|it| test(*it)).count();
    if language == "ar"
        && count(&is_vowel_mark) * 4
            < count(&|it| it.script() == Script::Arabic && it.is_alphabetic())
    {
        let note = "The Arabic text has few vowel marks. espeak-ng leaves out the short vowels of words that it does not know.";
        readable.warning = Some(readable.warning.map_or(note.into(), |it| format!("{it} {note}")));
    }
    Ok(readable)
}

/// Checks a text for a voice that spells other scripts in Latin letters. That is a guess for those that
/// don't write their vowels, or whose signs have several readings, and will do only for a word or two.
pub fn readable_in_latin(text: &str) -> Result<Readable<'_>, ProviderError> {
    let support = |letter: char| {
        let is_guessed =
            [Script::Arabic, Script::Han, Script::Hebrew, Script::Thai].contains(&letter.script());
        if is_guessed { Support::Unsupported } else { Support::Supported }
    };
    find_foreign(text, &support, 2).map(|_| Readable { text: text.into(), warning: None })
}

/// Checks a text for a voice that reads each letter or digit as `support` says.
pub fn readable(
    text: &str,
    support: impl Fn(char) -> Support,
) -> Result<Readable<'_>, ProviderError> {
    let Some((count, position)) = find_foreign(text, &support, ONE_IN)? else {
        return Ok(Readable { text: text.into(), warning: None });
    };
    let warning =
        format!("The voice left out {count} of the letters, since it can't read {position}.");
    let text =
        text.replace(|it: char| it.is_alphanumeric() && support(it) != Support::Supported, " ");
    Ok(Readable { text: text.into(), warning: Some(warning) })
}

/// How many letters are foreign, and where the first is. Fails if that is more than one in `one_in`.
fn find_foreign(
    text: &str,
    support: &dyn Fn(char) -> Support,
    one_in: usize,
) -> Result<Option<(usize, String)>, ProviderError> {
    let (mut total, mut foreign, mut run, mut first) = (0, 0, 0, None);
    for (at, letter) in text.char_indices().filter(|(_, it)| it.is_alphanumeric()) {
        total += 1;
        match support(letter) {
            Support::Supported => run = 0,
            Support::Required => return Err(unreadable(text, at, letter)),
            Support::Unsupported => {
                (foreign, run) = (foreign + 1, run + 1);
                let (at, letter) = *first.get_or_insert((at, letter));
                if run > LONGEST_RUN {
                    return Err(unreadable(text, at, letter));
                }
            }
        }
    }
    match first {
        Some((at, letter)) if foreign == total || (foreign > 1 && foreign * one_in > total) => {
            Err(unreadable(text, at, letter))
        }
        first => Ok(first.map(|(at, letter)| (foreign, position(text, at, letter)))),
    }
}

/// Digits, signs and marks.
fn is_common(script: Script) -> bool {
    matches!(script, Script::Common | Script::Inherited)
}

fn unreadable(text: &str, at: usize, letter: char) -> ProviderError {
    ProviderError::mismatch(format!("the voice can't read {}", position(text, at, letter)))
}

/// Describes a letter by its script, line and column. The text is not quoted, since errors end up in logs.
fn position(text: &str, at: usize, letter: char) -> String {
    let before = &text[..at];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&it| it != '\n').count() + 1;
    let what = match letter.script() {
        script if is_common(script) => "the digit or sign".to_owned(),
        script => format!("the {} letter", script.full_name()),
    };
    format!("{what} at line {line}, column {column}")
}

#[cfg(test)]
mod tests {
    use super::readable_by_espeak;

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
            match (readable_by_espeak(text, voice), expected) {
                (Ok(readable), Ok(spoken)) => {
                    assert_eq!(
                        (&*readable.text, readable.warning.is_some()),
                        (spoken, spoken != text)
                    );
                }
                (Err(error), Err(position)) => {
                    assert!(error.to_string().ends_with(position), "{error}")
                }
                (outcome, _) => panic!("{text}: {outcome:?}"),
            }
        }
    }

    #[test]
    fn arabic_keeps_its_vowel_marks_and_is_warned_of_without() {
        let (marked, bare) = ("يَشْرَبُ الطَّبِيبُ", "يشرب الطبيب");
        let readable = readable_by_espeak(marked, "sem/ar").unwrap();
        assert_eq!((&*readable.text, readable.warning), (marked, None));
        assert!(
            readable_by_espeak(bare, "sem/ar").unwrap().warning.unwrap().contains("short vowels")
        );
    }
}
