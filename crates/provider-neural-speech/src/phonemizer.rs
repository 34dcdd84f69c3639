//! Text to the symbols that a voice was trained on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nearside_audio::{
    Espeak, Readable, Support, is_silent, readable, readable_by_espeak, readable_in_latin,
};
use unicode_normalization::UnicodeNormalization;

use crate::english::{Accent, DateOrder, English};
use crate::error::Error;
use crate::lazy::{Lazy, run_blocking};
use crate::settings::{Phonemes, Settings};

/// The sources of phonemes, shared by a provider's voices.
#[derive(Default)]
pub(crate) struct Phonemizer {
    espeak: Espeak,
    espeak_works: AtomicBool,
    british: Lazy<English>,
    american: Lazy<English>,
}

impl Phonemizer {
    pub(crate) fn new(espeak: Espeak) -> Self {
        Self { espeak, ..Self::default() }
    }

    /// Fails if a voice's source of phonemes is missing. Loads nothing.
    pub(crate) async fn check(&self, settings: &Settings) -> Result<(), Error> {
        if let Phonemes::Espeak(_) = settings.phonemes()?
            && !self.espeak_works.load(Ordering::Relaxed)
        {
            self.espeak.voices().await?;
            self.espeak_works.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Loads the dictionary that a voice needs, or tries espeak-ng on its language.
    pub(crate) async fn load(&self, settings: &Settings) -> Result<(), Error> {
        match settings.phonemes()? {
            Phonemes::Dictionary(accent) => self.english(accent).await.map(drop),
            Phonemes::Espeak(voice) => self.through_espeak(voice, "1").await.map(drop),
            Phonemes::Letters => Ok(()),
        }
    }

    pub(crate) async fn close(&self) {
        self.british.clear().await;
        self.american.clear().await;
    }

    /// A sentence in the voice's symbols, ending in a punctuation mark, which sets the intonation.
    pub(crate) async fn phonemize(
        &self,
        settings: &Settings,
        sentence: &str,
        dates: DateOrder,
    ) -> Result<String, Error> {
        let mut symbols: String = match settings.phonemes()? {
            Phonemes::Dictionary(accent) => {
                let (english, sentence) = (self.english(accent).await?, sentence.to_owned());
                run_blocking(move || Ok(english.phonemes(&sentence, dates))).await?
            }
            Phonemes::Espeak(voice) => self.through_espeak(voice, sentence).await?.nfd().collect(),
            Phonemes::Letters => letters(sentence).collect(),
        };
        if !symbols.contains(|c: char| c.is_alphanumeric() && settings.knows(c)) {
            let has_words = sentence.contains(char::is_alphanumeric);
            return if has_words { Err(Error::Unpronounceable) } else { Ok(String::new()) };
        }
        if !symbols.ends_with(['.', ',', ';', ':', '!', '?']) {
            symbols.push('.');
        }
        Ok(symbols)
    }

    async fn english(&self, accent: Accent) -> Result<Arc<English>, Error> {
        let dictionary = match accent {
            Accent::British => &self.british,
            Accent::American => &self.american,
        };
        dictionary.get_or_load(move || Ok(English::load(accent))).await
    }

    /// The program prints no punctuation, so it gets a clause at a time and the marks are put back.
    async fn through_espeak(&self, voice: &str, sentence: &str) -> Result<String, Error> {
        // Since version 1.51, `cmn` reads its own pinyin as English. Older ones lack the other voice.
        if voice == "cmn"
            && let Ok(spoken) = Box::pin(self.through_espeak("cmn-latn-pinyin", sentence)).await
        {
            return Ok(spoken);
        }
        let mut spoken = Vec::new();
        for (clause, mark) in clauses(sentence) {
            let phonemes = self.espeak.phonemes(voice, clause).await;
            let mut phonemes =
                phonemes.inspect_err(|_| self.espeak_works.store(false, Ordering::Relaxed))?;
            phonemes.extend(mark);
            spoken.push(phonemes);
        }
        Ok(spoken.join(" "))
    }
}

/// The parts of a sentence that have something to say, each with the mark that closes it.
fn clauses(sentence: &str) -> Vec<(&str, Option<char>)> {
    let ends = sentence.char_indices().filter_map(|(at, c)| {
        let end = at + c.len_utf8();
        // With no space after it, a mark is part of a number or a time.
        let spaced = sentence[end..].starts_with(char::is_whitespace);
        (spaced && ",;:،".contains(c) || "，、；：".contains(c)).then_some(end)
    });
    let mut start = 0;
    let parts = ends.chain([sentence.len()]).map(|end| {
        let part = sentence[start..end].trim();
        start = end;
        part
    });
    let mark = |part: &str| part.chars().rev().take_while(|c| !c.is_alphanumeric()).find_map(pause);
    parts.filter(|part| !is_silent(part)).map(|part| (part, mark(part))).collect()
}

/// The mark that Piper voices know for this one.
fn pause(mark: char) -> Option<char> {
    match mark {
        '.' | '。' | '…' | '।' => Some('.'),
        ',' | '，' | '、' | '،' => Some(','),
        '?' | '？' | '؟' => Some('?'),
        '!' | '！' => Some('!'),
        ';' | '；' => Some(';'),
        ':' | '：' => Some(':'),
        _ => None,
    }
}

/// The text without a few letters that the voice can't read, or an error if there are many.
pub(crate) fn readable_text<'a>(settings: &Settings, text: &'a str) -> Result<Readable<'a>, Error> {
    let support = |letter: char| {
        if letters(letter.encode_utf8(&mut [0; 4]))
            .all(|it| !it.is_alphanumeric() || settings.knows(it))
        {
            Support::Supported
        } else if letter.is_numeric() {
            Support::Required
        } else {
            Support::Unsupported
        }
    };
    let readable = match settings.phonemes()? {
        Phonemes::Dictionary(_) => readable_in_latin(text),
        Phonemes::Espeak(voice) => readable_by_espeak(text, voice),
        Phonemes::Letters => readable(text, support),
    };
    Ok(readable?)
}

/// The symbols of a voice that reads letters.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .flat_map(char::to_lowercase)
        .map(|it| if it.is_whitespace() { ' ' } else { it })
        .nfd()
}

#[cfg(test)]
mod tests {
    use super::clauses;

    #[test]
    fn clauses_keep_their_marks_and_numbers_stay_whole() {
        assert_eq!(
            clauses("Um 10:30, , für 2,50 €: „wirklich?“"),
            [("Um 10:30,", Some(',')), ("für 2,50 €:", Some(':')), ("„wirklich?“", Some('?'))]
        );
        assert_eq!(clauses("你好，世界"), [("你好，", Some(',')), ("世界", None)]);
    }
}
